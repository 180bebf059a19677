"""Turns a SmolLM2 checkpoint into a Q4_0 GGUF file, without torch."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from bot.errors import EngineError
from bot.model.llama import quantise


def convert(checkpoint: Path, target: Path, size: int, report: Callable[[int, int], None]) -> None:
    """Convert a folder whose files match their pins. Its weights are deleted on the way."""
    weights, unquantised = checkpoint / "model.safetensors", checkpoint / "bfloat16.gguf"
    source_size = weights.stat().st_size
    total = source_size + size

    def quantising() -> None:
        if target.exists():
            report(min(source_size + target.stat().st_size, total), total)

    try:
        _repack(checkpoint, unquantised, lambda done: report(done, total))
    except OSError as error:
        raise EngineError(
            f"Cannot convert the model in {checkpoint.parent}: {error.strerror or error}. "
            f"Set STUBWRIGHT_MODELS to a folder with {2 * source_size / 1e9:.1f} GB free."
        ) from None
    weights.unlink()
    quantise(unquantised, target, quantising)
    report(total, total)


def _repack(checkpoint: Path, target: Path, report: Callable[[int], None]) -> None:
    """Write the same bfloat16 weights as GGUF, holding one tensor at a time."""
    config = _load(checkpoint / "config.json")
    writer = gguf.GGUFWriter(target, "llama")
    _describe_network(writer, config)
    _describe_tokenizer(writer, checkpoint, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])

    with (checkpoint / "model.safetensors").open("rb") as stream:
        tensors = json.loads(stream.read(int.from_bytes(stream.read(8), "little")))
        tensors.pop("__metadata__", None)
        start = stream.tell()
        for name, tensor in tensors.items():
            shape = tensor["shape"]
            is_norm = len(shape) == 1
            writer.add_tensor_info(
                str(names.get_name(name, try_suffixes=(".weight",))),
                shape,
                np.dtype(np.float32 if is_norm else np.uint16),
                math.prod(shape) * (4 if is_norm else 2),
                raw_dtype=None if is_norm else gguf.GGMLQuantizationType.BF16,
            )
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        done = 0
        for name, tensor in tensors.items():
            first, end = tensor["data_offsets"]
            stream.seek(start + first)
            values = np.frombuffer(stream.read(end - first), np.uint16).reshape(tensor["shape"])
            writer.write_tensor_data(_arranged(name, values, config))
            done += end - first
            report(done)
    writer.close()


def _arranged(name: str, values: NDArray[np.uint16], config: dict[str, Any]) -> NDArray[Any]:
    if values.ndim == 1:  # norms are float32, of which bfloat16 is the upper half
        return (values.astype(np.uint32) << 16).view(np.float32)
    if name.endswith("q_proj.weight"):
        heads = config["num_attention_heads"]
    elif name.endswith("k_proj.weight"):
        heads = config["num_key_value_heads"]
    else:
        return values
    # The checkpoint rotates row i of a head with row i + half; llama.cpp rotates neighbours.
    halves = values.reshape(heads, 2, -1, values.shape[1])
    return np.stack([halves[:, 0], halves[:, 1]], axis=2).reshape(values.shape)


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_vocab_size(config["vocab_size"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_BF16)


def _describe_tokenizer(writer: gguf.GGUFWriter, checkpoint: Path, config: dict[str, Any]) -> None:
    tokenizer = _load(checkpoint / "tokenizer.json")
    numbers = tokenizer["model"]["vocab"]
    tokens = sorted(numbers, key=numbers.get)
    control = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in control else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(_load(checkpoint / "tokenizer_config.json")["chat_template"])


def _load(path: Path) -> dict[str, Any]:
    document: dict[str, Any] = json.loads(path.read_bytes())
    return document

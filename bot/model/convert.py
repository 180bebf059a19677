"""Turns a SmolLM checkpoint into a Q4_0 GGUF file as it downloads, without torch.

The checkpoint is never stored: the conversion needs the finished file's room and one tensor's.
"""

import json
import math
import os
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Format
from numpy.typing import NDArray

# Replaces a file's rows of bfloat16 with their quantised form, given the format and row length.
Quantise = Callable[[Path, int, int], None]

_MAX_HEADER_BYTES = 1 << 20
_PIECE_BYTES = 1 << 25
_PRE_TOKENIZERS = {"llama": "smollm", "smollm3": "smaug-bpe"}
# SmolLM3's own template adds a system turn of some 60 tokens, which every prompt would pay for.
_CHATML = (
    "{% for message in messages %}"
    "{{ '<|im_start|>' + message.role + '\\n' + message.content + '<|im_end|>\\n' }}"
    "{% endfor %}"
    "{{ '<|im_start|>assistant\\n<think>\\n\\n</think>\\n' }}"
)


class Conversion:
    """Writes a GGUF file's header at once, and each tensor into its place as it arrives."""

    def __init__(self, checkpoint: Path, target: Path, quantise: Quantise) -> None:
        """`checkpoint` holds the configuration and the tokenizer, which match their pins."""
        self._config = _load(checkpoint / "config.json")
        self._target, self._piece, self._quantise = target, checkpoint / "piece", quantise
        self._shapes = dict(_shapes(self._config))
        self._offsets: dict[str, int] = {}
        writer = gguf.GGUFWriter(target, self._config["model_type"])
        _describe_network(writer, self._config)
        _describe_tokenizer(writer, checkpoint, self._config)
        names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, self._config["num_hidden_layers"])
        size = 0
        for name, shape in self._shapes.items():
            kind = _format(name, shape)
            length = math.prod(gguf.quant_shape_to_byte_shape(shape, kind))
            ours = str(names.get_name(name, try_suffixes=(".weight",)))
            writer.add_tensor_info(ours, shape, np.dtype(np.float32), length, raw_dtype=kind)
            self._offsets[name] = size
            size += writer.ggml_pad(length, writer.data_alignment)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        writer.close()
        self._start = writer.ggml_pad(target.stat().st_size, writer.data_alignment)
        os.truncate(target, self._start + size)

    def shard(self) -> Callable[[bytes], None]:
        """What takes one safetensors file, chunk by chunk. It raises ValueError on a wrong one."""
        reader, unread = self._read_shard(), bytearray()
        wanted: float = next(reader)

        def take(chunk: bytes) -> None:
            nonlocal wanted
            unread.extend(chunk)
            while len(unread) >= wanted:
                data = unread[: int(wanted)]
                del unread[: len(data)]
                try:
                    wanted = reader.send(data)
                except StopIteration:
                    wanted = math.inf
                except (LookupError, TypeError, AttributeError, RecursionError):
                    raise ValueError("it lists other tensors than the model has") from None

        return take

    def _read_shard(self) -> Generator[int, bytearray, None]:
        """Yields how many bytes it needs next. The file's hash is not known until its end."""
        length = int.from_bytes((yield 8), "little")
        if not 0 < length <= _MAX_HEADER_BYTES:
            raise ValueError("it is not a safetensors file")
        tensors = json.loads((yield length))
        tensors.pop("__metadata__", None)
        for name in sorted(tensors, key=lambda name: tensors[name]["data_offsets"]):
            shape = self._shapes[name]
            rows, columns = math.prod(shape[:-1]), shape[-1]
            step = rows if _heads(name, self._config) else _PIECE_BYTES // (2 * columns)
            with self._target.open("r+b") as target:
                target.seek(self._start + self._offsets[name])
                for first in range(0, rows, step):
                    data = yield 2 * columns * min(step, rows - first)
                    values = np.frombuffer(data, np.uint16).reshape(-1, columns)
                    target.write(self._converted(name, values))

    def _converted(self, name: str, values: NDArray[np.uint16]) -> bytes:
        kind = _format(name, self._shapes[name])
        if kind is Format.F32:  # of which bfloat16 is the upper half
            return (values.astype(np.uint32) << 16).tobytes()
        if heads := _heads(name, self._config):
            # The checkpoint rotates row i of a head with row i + half; llama.cpp, neighbours.
            values = values.reshape(heads, 2, -1, values.shape[1]).swapaxes(1, 2)
        self._piece.write_bytes(values.tobytes())
        self._quantise(self._piece, kind.value, values.shape[-1])
        return self._piece.read_bytes()


def _shapes(config: dict[str, Any]) -> Iterator[tuple[str, tuple[int, ...]]]:
    """The checkpoint's tensors. The embedding also serves as the output matrix."""
    width, inner = config["hidden_size"], config["intermediate_size"]
    keys = width // config["num_attention_heads"] * config["num_key_value_heads"]
    layer = {
        "input_layernorm": (width,),
        "self_attn.q_proj": (width, width),
        "self_attn.k_proj": (keys, width),
        "self_attn.v_proj": (keys, width),
        "self_attn.o_proj": (width, width),
        "post_attention_layernorm": (width,),
        "mlp.gate_proj": (inner, width),
        "mlp.up_proj": (inner, width),
        "mlp.down_proj": (width, inner),
    }
    yield "model.embed_tokens.weight", (config["vocab_size"], width)
    for number in range(config["num_hidden_layers"]):
        yield from ((f"model.layers.{number}.{name}.weight", s) for name, s in layer.items())
    yield "model.norm.weight", (width,)


def _format(name: str, shape: tuple[int, ...]) -> Format:
    """The mixture that llama.cpp itself calls Q4_0."""
    if len(shape) == 1:
        return Format.F32
    if "embed_tokens" not in name:
        return Format.Q4_0
    return Format.Q8_0 if shape[1] % gguf.QK_K else Format.Q6_K


def _heads(name: str, config: dict[str, Any]) -> int:
    """How many rotating heads a tensor's rows make up, if any."""
    counts = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    return int(counts.get(name.split(".")[-2], 0))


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
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)


def _describe_tokenizer(writer: gguf.GGUFWriter, checkpoint: Path, config: dict[str, Any]) -> None:
    tokenizer = _load(checkpoint / "tokenizer.json")
    numbers = tokenizer["model"]["vocab"] | {
        t["content"]: t["id"] for t in tokenizer["added_tokens"]
    }
    tokens = sorted(numbers, key=numbers.get)
    added = {
        token["content"]: gguf.TokenType["CONTROL" if token["special"] else "USER_DEFINED"]
        for token in tokenizer["added_tokens"]
    }
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_PRE_TOKENIZERS[config["model_type"]])
    writer.add_token_list(tokens)
    writer.add_token_types([added.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    if config["model_type"] == "smollm3":
        writer.add_chat_template(_CHATML)
    else:
        writer.add_chat_template(_load(checkpoint / "tokenizer_config.json")["chat_template"])


def _load(path: Path) -> dict[str, Any]:
    document: dict[str, Any] = json.loads(path.read_bytes())
    return document

"""The few parts of llama.cpp's C interface that we use. Only the child process imports this."""

import ctypes
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import llama_cpp as api
import numpy as np
from numpy.typing import NDArray

from bot.errors import EngineError
from bot.model.cpu import usable_cores
from bot.model.vocabulary import Vocabulary

MAX_CONTEXT = 8192  # two cores need minutes to read even this many tokens
MIN_CONTEXT = 2048
CACHE_BYTES = 1 << 30  # llama.cpp claims the whole key-value cache at the start
MAX_SEQUENCES = 17  # the prompt and 16 samples, beyond which a batch gains nothing
BATCH = 64

_ERROR_LEVEL = 4
_errors: deque[str] = deque(maxlen=8)


def _log(level: int, text: bytes, _: object) -> None:
    if level == _ERROR_LEVEL:
        _errors.append(text.decode(errors="replace").strip())


_log_callback = api.llama_log_callback(_log)
api.llama_log_set(_log_callback, ctypes.c_void_p())
api.llama_backend_init()


def _failure(what: str, fix: str) -> EngineError:
    cause = f" ({_errors[0][:300]})" if _errors else ""
    _errors.clear()
    return EngineError(f"llama.cpp could not {what}{cause}. {fix}.")


def quantise(file: Path, kind: int, columns: int) -> None:
    """Replace a file's rows of bfloat16 with the same rows in one of ggml's formats."""
    values = np.fromfile(file, np.uint16).astype(np.uint32) << 16  # now the bits of float32
    packed = np.empty(values.nbytes, np.uint8)
    chunk = ctypes.CDLL(
        str(Path(api.__file__).parent / "lib/libggml-base.so.0")
    ).ggml_quantize_chunk
    chunk.restype = ctypes.c_size_t
    extent = map(ctypes.c_int64, (0, values.size // columns, columns))
    size = chunk(kind, values.ctypes, packed.ctypes, *extent, None)
    with file.open("r+b") as stream:  # in place, so that a full disk cannot fail it
        stream.write(packed[:size].data)
        stream.truncate()


class Weights:
    """A loaded GGUF file. It lasts as long as the process."""

    def __init__(self, path: Path, *, vocabulary_only: bool = False) -> None:
        options = api.llama_model_default_params()
        options.n_gpu_layers = 0
        options.vocab_only = vocabulary_only
        # The weights are repacked for the processor; mapped as well, they would be held twice.
        options.load_mode = api.LLAMA_LOAD_MODE_NONE
        model = api.llama_model_load_from_file(bytes(path), options)
        if not model:
            raise _failure(f"load {path}", "If it is damaged, delete it and fetch it again")
        self.handle = model
        self._vocab: Any = api.llama_model_get_vocab(model)
        self.vocabulary_size = api.llama_vocab_n_tokens(self._vocab)
        if api.llama_model_is_recurrent(model) or api.llama_model_is_hybrid(model):
            raise EngineError(
                f"{path.name} is a recurrent model, which cannot go back to a shared prompt. "
                "Use a transformer."
            )

    def vocabulary(self) -> Vocabulary:
        vocab, tokens = self._vocab, range(self.vocabulary_size)
        control = {
            self._piece(token, special=True).decode(errors="replace"): token
            for token in tokens
            if api.llama_vocab_is_control(vocab, token)
        }
        names = {token: text for text, token in control.items()}
        bos = api.llama_vocab_bos(vocab)
        return Vocabulary(
            tokenise=self._tokenise,
            pieces=[self._piece(token, special=False) for token in tokens],
            control=control,
            ends=frozenset(names) | {t for t in tokens if api.llama_vocab_is_eog(vocab, t)},
            opening=(bos,) if api.llama_vocab_get_add_bos(vocab) else (),
            bos_text=names.get(bos, ""),
            eos_text=names.get(api.llama_vocab_eos(vocab), ""),
            template=(api.llama_model_chat_template(self.handle, None) or b"").decode(
                errors="replace"
            ),
        )

    def context_size(self) -> int:
        """The model's own context, capped so that its cache fits `CACHE_BYTES`."""
        model = self.handle
        head = api.llama_model_n_embd(model) // max(1, api.llama_model_n_head(model))
        values = 2 * api.llama_model_n_layer(model) * api.llama_model_n_head_kv(model) * head
        affordable = CACHE_BYTES // max(1, 2 * values) // 256 * 256
        return min(api.llama_model_n_ctx_train(model), MAX_CONTEXT, max(affordable, MIN_CONTEXT))

    def _tokenise(self, text: str) -> list[int]:
        data = text.encode(errors="replace")
        tokens = (api.llama_token * (3 * len(data) + 8))()
        count = api.llama_tokenize(self._vocab, data, len(data), tokens, len(tokens), False, False)
        return list(tokens[:count])

    def _piece(self, token: int, *, special: bool) -> bytes:
        size = 64
        while True:
            buffer = ctypes.create_string_buffer(size)
            length = api.llama_token_to_piece(self._vocab, token, buffer, size, 0, special)
            if length >= 0:
                return buffer.raw[:length]
            size = -length


@dataclass(frozen=True)
class Input:
    """One token for the model to read."""

    token: int
    position: int
    sequence: int
    predict: bool  # whether the odds of the next token are wanted


class Context:
    """The key-value cache, in which sequences share the cells of a common prefix."""

    def __init__(self, weights: Weights) -> None:
        self.size = weights.context_size()
        self._width = weights.vocabulary_size
        options = api.llama_context_default_params()
        options.n_ctx = self.size
        options.n_batch = options.n_ubatch = BATCH
        options.n_seq_max = MAX_SEQUENCES
        options.kv_unified = True
        options.n_threads = options.n_threads_batch = usable_cores()
        handle = api.llama_init_from_model(weights.handle, options)
        if not handle:
            raise _failure("start the model", "Use a smaller one")
        self._handle = handle
        self._memory: Any = api.llama_get_memory(handle)
        self._batch: Any = api.llama_batch_init(BATCH, 0, 1)

    def read(self, inputs: Sequence[Input]) -> list[NDArray[np.float32]]:
        """Evaluate tokens. Returns next-token log probabilities for those that `predict`."""
        rows = []
        batch = self._batch
        for start in range(0, len(inputs), BATCH):
            part = inputs[start : start + BATCH]
            batch.n_tokens = len(part)
            for i, item in enumerate(part):
                batch.token[i], batch.pos[i] = item.token, item.position
                batch.n_seq_id[i], batch.seq_id[i][0] = 1, item.sequence
                batch.logits[i] = item.predict
            if status := api.llama_decode(self._handle, batch):
                raise _failure(f"evaluate a batch, status {status}", "Try another model")
            rows += [self._odds(i) for i, item in enumerate(part) if item.predict]
        return rows

    def share(self, source: int, target: int, length: int, start: int = 0) -> None:
        """Extend `target`, which holds `start` tokens, to the first `length` of `source`."""
        api.llama_memory_seq_cp(self._memory, source, target, start, length)

    def truncate(self, sequence: int, length: int) -> None:
        api.llama_memory_seq_rm(self._memory, sequence, length, -1)

    def _odds(self, index: int) -> NDArray[np.float32]:
        pointer: Any = api.llama_get_logits_ith(self._handle, index)
        logits = np.ctypeslib.as_array(pointer, shape=(self._width,))
        shifted: NDArray[np.float32] = logits - logits.max()
        shifted -= np.log(np.exp(shifted).sum())
        if np.isnan(shifted[0]):
            raise EngineError("The model's output is not a number. Delete it and fetch it again.")
        return shifted

"""The few parts of llama.cpp's C interface that we use. Only the child process imports this."""

import ctypes
import math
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
CACHE_BYTES = 1 << 30  # of keys and values, which a plain llama.cpp claims at the start
STATE_BYTES = 768 << 20  # and a recurrent state for every sequence
WIDTHS = (16, 8, 4)  # samples at a time; beyond 16, a batch gains nothing
BATCH = 64

_STATE_ONLY = api.LLAMA_STATE_SEQ_FLAGS_PARTIAL_ONLY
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
        self._buffer = ctypes.create_string_buffer(64)  # for a token's text
        self._vocab: Any = api.llama_model_get_vocab(model)
        self.vocabulary_size = api.llama_vocab_n_tokens(self._vocab)
        self.recurrent = api.llama_model_is_recurrent(model) or api.llama_model_is_hybrid(model)

    def vocabulary(self) -> Vocabulary:
        vocab, tokens = self._vocab, range(self.vocabulary_size)
        pieces = [self._piece(token, special=False) for token in tokens]
        control = {
            self._piece(token, special=True).decode(errors="replace"): token
            for token in tokens
            if not pieces[token] and api.llama_vocab_is_control(vocab, token)
        }
        names = {token: text for text, token in control.items()}
        bos = api.llama_vocab_bos(vocab)
        return Vocabulary(
            tokenise=self._tokenise,
            pieces=pieces,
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

    def width(self) -> int:
        """How many samples have room beside the prompt, if each layer has a recurrent state."""
        name = self._setting("general.architecture")
        sizes = [int(self._setting(f"{name}.ssm.{key}_size") or 0) for key in ("inner", "state")]
        state = 4 * math.prod(sizes) * api.llama_model_n_layer(self.handle)
        return next((n for n in WIDTHS if (n + 1) * state <= STATE_BYTES), WIDTHS[-1])

    def _setting(self, key: str) -> str:
        buffer = ctypes.create_string_buffer(64)
        api.llama_model_meta_val_str(self.handle, key.encode(), buffer, len(buffer))
        return buffer.value.decode(errors="replace")

    def _tokenise(self, text: str) -> list[int]:
        data = text.encode(errors="replace")
        tokens = (api.llama_token * (3 * len(data) + 8))()
        count = api.llama_tokenize(self._vocab, data, len(data), tokens, len(tokens), False, False)
        return list(tokens[:count])

    def _piece(self, token: int, *, special: bool) -> bytes:
        while True:
            buffer = self._buffer
            length = api.llama_token_to_piece(self._vocab, token, buffer, len(buffer), 0, special)
            if length >= 0:
                return buffer.raw[:length]
            self._buffer = ctypes.create_string_buffer(-length)


@dataclass(frozen=True)
class Input:
    """One token for the model to read."""

    token: int
    position: int
    sequence: int
    predict: bool  # whether the odds of the next token are wanted


@dataclass(frozen=True)
class Checkpoint:
    """A sequence's recurrent state after its first `length` tokens."""

    length: int
    state: "ctypes.Array[ctypes.c_uint8]"


class Context:
    """The key-value cache, in which sequences share the cells of a common prefix.

    A `recurrent` model also has one state for each sequence, which stands for all of its tokens.
    Such a sequence can be shared or emptied only as a whole, or taken back to a checkpoint.
    """

    def __init__(self, weights: Weights) -> None:
        self.size = weights.context_size()
        self.width = weights.width()
        self.recurrent = weights.recurrent
        self._vocabulary_size = weights.vocabulary_size
        options = api.llama_context_default_params()
        options.n_ctx = self.size
        options.n_batch = options.n_ubatch = BATCH
        options.n_seq_max = self.width + 1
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
        if self.recurrent and length != self._length(source):  # llama.cpp would copy it whole
            raise _failure("share a part of a recurrent state", "Try another model")
        api.llama_memory_seq_cp(self._memory, source, target, start, length)

    def truncate(self, sequence: int, length: int) -> None:
        if not api.llama_memory_seq_rm(self._memory, sequence, length, -1):
            raise _failure("take tokens back", "Try another model")

    def checkpoint(self, sequence: int) -> Checkpoint:
        size = api.llama_state_seq_get_size_ext(self._handle, sequence, _STATE_ONLY)
        state = (ctypes.c_uint8 * size)()
        if not api.llama_state_seq_get_data_ext(self._handle, state, size, sequence, _STATE_ONLY):
            raise _failure("save a recurrent state", "Try another model")
        return Checkpoint(self._length(sequence), state)

    def restore(self, source: int, target: int, checkpoint: Checkpoint) -> int:
        """Make `target`, which is empty or `source` itself, what `source` was at `checkpoint`.

        Returns its length. The keys and values come from `source`, which must still hold them.
        """
        state, length = checkpoint.state, checkpoint.length
        api.llama_memory_seq_cp(self._memory, source, target, 0, length)
        if not api.llama_state_seq_set_data_ext(
            self._handle, state, len(state), target, _STATE_ONLY
        ):
            raise _failure("restore a recurrent state", "Try another model")
        self.truncate(target, length)
        return length

    def _length(self, sequence: int) -> int:
        return int(api.llama_memory_seq_pos_max(self._memory, sequence)) + 1

    def _odds(self, index: int) -> NDArray[np.float32]:
        pointer: Any = api.llama_get_logits_ith(self._handle, index)
        logits = np.ctypeslib.as_array(pointer, shape=(self._vocabulary_size,))
        shifted: NDArray[np.float32] = logits - logits.max()
        shifted -= np.log(np.exp(shifted).sum())
        if np.isnan(shifted[0]):
            raise EngineError("The model's output is not a number. Delete it and fetch it again.")
        return shifted

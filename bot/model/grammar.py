"""Holding a sample to a GBNF grammar with llama.cpp's sampler. Only the child imports this."""

import ctypes
import weakref
from typing import Any

import llama_cpp as api
import numpy as np
from numpy.typing import NDArray

from bot.errors import EngineError
from bot.model.vocabulary import Vocabulary

_CANDIDATE = np.dtype([("id", np.intc), ("logit", np.single), ("p", np.single)], align=True)


class Grammars:
    """Parses grammars for one model's tokens."""

    def __init__(self, handle: Any, vocabulary: Vocabulary) -> None:
        self._vocab: Any = api.llama_model_get_vocab(handle)
        self.bytes = {p[0]: token for token, p in enumerate(vocabulary.pieces) if len(p) == 1}
        # llama.cpp reads a control token as its name, but each of them ends our samples.
        self.stand_ins = np.arange(len(vocabulary.pieces), dtype=np.intc)
        self.stand_ins[list(vocabulary.ends)] = api.llama_vocab_eos(self._vocab)

    def parse(self, text: str) -> "Grammar":
        sampler = text and api.llama_sampler_init_grammar(self._vocab, text.encode(), b"root")
        if not sampler:
            raise EngineError(f"llama.cpp could not parse the grammar {text[:200]!r}.")
        return Grammar(sampler, self)


class Grammar:
    """A place in a grammar."""

    def __init__(self, sampler: Any, tokens: Grammars) -> None:
        self._sampler, self._tokens = sampler, tokens
        weakref.finalize(self, api.llama_sampler_free, sampler)

    def copy(self) -> "Grammar":
        return Grammar(api.llama_sampler_clone(self._sampler), self._tokens)

    def allows(self, token: int) -> bool:
        return bool(self._allowed(self._tokens.stand_ins[token : token + 1])[0])

    def restrict(self, logprobs: NDArray[np.float32]) -> NDArray[np.float32]:
        """Rule out the tokens that cannot come next. This is slow: it tries them all."""
        return np.where(self._allowed(self._tokens.stand_ins), logprobs, np.float32(-np.inf))

    def advance(self, token: int) -> None:
        """Move past an allowed token. Any other would abort the process."""
        api.llama_sampler_accept(self._sampler, int(self._tokens.stand_ins[token]))

    def after(self, text: bytes) -> "Grammar | None":
        """The place that `text` leads to, if it may come next."""
        place = self.copy()
        for byte in text:
            token = self._tokens.bytes.get(byte)
            if token is None or not place.allows(token):
                return None
            place.advance(token)
        return place

    def _allowed(self, tokens: NDArray[np.intc]) -> NDArray[np.bool_]:
        candidates = np.zeros(len(tokens), _CANDIDATE)
        candidates["id"] = tokens
        data = candidates.ctypes.data_as(api.llama_token_data_p)
        array: Any = ctypes.pointer(api.llama_token_data_array(data, len(tokens), -1, False))
        api.llama_sampler_apply(self._sampler, array)
        allowed: NDArray[np.bool_] = np.isfinite(candidates["logit"])
        return allowed

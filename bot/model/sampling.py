"""One sample: choosing its tokens and knowing when it ends."""

import codecs
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from bot.model.nucleus import choose
from bot.model.vocabulary import Vocabulary
from bot.model.wire import Complete
from bot.task import Sample

if TYPE_CHECKING:
    from bot.model.grammar import Grammar


class Draft:
    """A sample in the making."""

    def __init__(self, request: Complete, index: int, vocabulary: Vocabulary) -> None:
        self._request = request
        self._vocabulary = vocabulary
        self._random = np.random.default_rng([request.seed % 2**64, index])
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._text = ""
        self._logprobs: list[float] = []
        self._finished = False
        self._stuck = False  # no token can go on in its grammar
        self.grammar: Grammar | None = None  # its own place in the request's grammar
        self.prompt: Sequence[int] = ()  # one object for all the samples of a request
        self.opening = 0  # which way it went on from the prefill
        self.tokens: list[int] = []
        self.position = 0  # how many tokens its sequence holds in the cache
        self.unread: list[int] = []  # those that the model has yet to evaluate

    @property
    def over(self) -> bool:
        return self._finished or self._stuck or self.room <= 0

    @property
    def room(self) -> int:
        """How many more tokens it may have."""
        return self._request.max_tokens - len(self.tokens)

    def choose(self, logprobs: NDArray[np.float32]) -> int:
        return choose(logprobs, self._request.temperature, self._random)

    def extend(self, logprobs: NDArray[np.float32]) -> None:
        token = self.choose(logprobs)
        if self.grammar:
            if not self.grammar.allows(token):
                allowed = self.grammar.restrict(logprobs)
                if np.isneginf(allowed.max()):
                    self._stuck = True
                    return
                token = self.choose(allowed)
            self.grammar.advance(token)
        self.add(token, float(logprobs[token]))

    def add(self, token: int, logprob: float, overlap: int = 0) -> None:
        """Append a token, whose first `overlap` bytes are the prefill's."""
        self._logprobs.append(logprob)
        self.tokens.append(token)
        self.unread.append(token)
        if token in self._vocabulary.ends:
            self._finished = True
            return
        self._text += self._decoder.decode(self._vocabulary.pieces[token][overlap:])
        if self._request.stop and (match := re.search(self._request.stop, self._text)):
            self._text = self._text[: match.start()]
            self._finished = True

    def sample(self) -> Sample:
        count = len(self._logprobs)
        return Sample(self._text, count, sum(self._logprobs) / max(count, 1), self._finished)

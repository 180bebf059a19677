"""The prompt's sequence in the cache: samples branch off it, and the next call reuses its start.

A transformer's sequence can be cut anywhere. A recurrent state can only go on, or go back to a
checkpoint. So going back may end up earlier than was asked, and the caller reads the rest again.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bot.model.llama import Checkpoint, Context, Input

PROMPT = 0  # the sequence's number
MAX_CHECKPOINTS = 4  # each can take tens of megabytes


class Prefix:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._checkpoints: list[Checkpoint] = []  # the shortest first
        self.tokens: list[int] = []

    def read(self, tokens: Sequence[int], *, predicted: int) -> list[NDArray[np.float32]]:
        """Returns the odds after each of the last `predicted` tokens."""
        first = len(self.tokens) + len(tokens) - predicted
        inputs = [Input(t, i, PROMPT, i >= first) for i, t in enumerate(tokens, len(self.tokens))]
        rows = self._context.read(inputs)
        self.tokens += tokens
        return rows

    def mark(self) -> None:
        """Make the present end a place to come back to."""
        lengths = [0, *(checkpoint.length for checkpoint in self._checkpoints)]
        if not self._context.recurrent or lengths[-1] == len(self.tokens):
            return
        if len(self._checkpoints) == MAX_CHECKPOINTS:  # drop the one that saves the least reading
            del self._checkpoints[int(np.diff(lengths).argmin())]
        self._checkpoints.append(self._context.checkpoint(PROMPT))

    def rewind(self, length: int) -> None:
        """Keep as many of the first `length` tokens as can be kept."""
        self._checkpoints = self._within(length)
        if self._can_cut(length):
            self._context.truncate(PROMPT, length)
        elif self._checkpoints:
            length = self._context.restore(PROMPT, PROMPT, self._checkpoints[-1])
        else:
            self._context.truncate(PROMPT, length := 0)
        del self.tokens[length:]

    def branch(self, target: int, length: int) -> int:
        """Give the empty `target` up to `length` of the first tokens. Returns how many."""
        if self._can_cut(length):
            self._context.share(PROMPT, target, length)
            return length
        earlier = self._within(length)
        return self._context.restore(PROMPT, target, earlier[-1]) if earlier else 0

    def _can_cut(self, length: int) -> bool:
        return not self._context.recurrent or length == len(self.tokens)

    def _within(self, length: int) -> list[Checkpoint]:
        return [checkpoint for checkpoint in self._checkpoints if checkpoint.length <= length]

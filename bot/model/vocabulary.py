"""What a GGUF file says about text: its tokens and its chat template."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True)
class Vocabulary:
    tokenise: Callable[[str], list[int]]  # as plain text: it never gives a control token
    pieces: Sequence[bytes]  # by token; empty for a control token
    control: Mapping[str, int]
    ends: frozenset[int]  # the tokens that end an answer
    opening: tuple[int, ...]  # the tokens that every prompt must start with
    bos_text: str
    eos_text: str
    template: str

    def extending(self, start: bytes) -> list[int]:
        """The tokens that begin with `start` and go on, the most common first."""
        order, piece = self._alphabetical, self.pieces.__getitem__
        first = bisect_right(order, start, key=piece)
        last = bisect_right(order, start, first, key=lambda token: piece(token)[: len(start)])
        return sorted(order[first:last])

    @cached_property
    def _alphabetical(self) -> list[int]:
        return sorted(range(len(self.pieces)), key=self.pieces.__getitem__)

"""Sandboxed processes that have loaded the project, by the kind of run that they fork for."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

from bot.environment.resident import Answer, Resident

MAX_PARENTS = 4
_MAX_MISSES = 3  # in a row


@dataclass
class _Kind:
    parent: Resident | None = None
    misses: int = 0
    has_served: bool = False


class Parents:
    def __init__(self) -> None:
        self._kinds: dict[Hashable, _Kind] = {}  # the last to be used comes last

    def get(self, key: Hashable, start: Callable[[], Resident], recurs: bool) -> Resident | None:
        """None where forking has failed, and the first time, unless the kind surely `recurs`."""
        is_new = key not in self._kinds and not recurs
        kind = self._kinds[key] = self._kinds.pop(key, _Kind())
        if is_new or kind.misses >= _MAX_MISSES:
            return None
        if kind.parent is None:
            living = [other for other in self._kinds.values() if other.parent]
            for other in living[: 1 - MAX_PARENTS]:
                _end(other)
            kind.parent = start()
        return kind.parent

    def note(self, key: Hashable, answer: Answer) -> None:
        kind = self._kinds[key]
        kind.has_served |= answer == "done"
        kind.misses = 0 if answer == "done" else kind.misses + 1
        if answer == "gone" and not kind.has_served:
            kind.misses = _MAX_MISSES
        if answer in ("late", "gone") or kind.misses >= _MAX_MISSES:
            _end(kind)


def _end(kind: _Kind) -> None:
    if kind.parent:
        kind.parent.close()
    kind.parent = None

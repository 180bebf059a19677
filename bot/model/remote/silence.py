"""Tell a server that hangs from one that a deadline merely cut short."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

_SHARE = 0.25  # of a function's time
_MARGIN = 2  # times the longest wait that did end in text


class Silence:
    """How long a server has left us waiting, over all calls, since it last sent any text."""

    def __init__(self, time_limit: float) -> None:
        self.seconds = 0.0
        self._usual = time_limit * _SHARE
        self._since: float | None = None  # while a call waits

    @property
    def is_hang(self) -> bool:
        return self.seconds > self._usual

    @contextmanager
    def waiting(self) -> Iterator[None]:
        self._since = time.monotonic()
        try:
            yield
        finally:
            self._count()
            self._since = None

    def end(self) -> None:
        self._count()
        self._usual, self.seconds = max(self._usual, self.seconds * _MARGIN), 0.0

    def _count(self) -> None:
        if self._since is not None:
            now = time.monotonic()
            self.seconds, self._since = self.seconds + now - self._since, now

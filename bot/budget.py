"""The time that a piece of work has left."""

import time

_skipped = 0.0


def skip(seconds: float) -> None:
    """Move every budget's clock, so that a replayed answer costs the time that it first took."""
    global _skipped
    _skipped += seconds


def now() -> float:
    return time.monotonic() + _skipped


class Budget:
    def __init__(self, seconds: float) -> None:
        self._start = now()
        self.seconds = seconds

    @property
    def spent(self) -> float:
        return now() - self._start

    @property
    def left(self) -> float:
        return max(self.seconds - self.spent, 0.0)

"""The time that a piece of work has left."""

import time


class Clock:
    """Real time, plus what was skipped: a replayed answer costs the time that it first took."""

    def __init__(self) -> None:
        self.skipped = 0.0

    def now(self) -> float:
        return time.monotonic() + self.skipped


class Budget:
    def __init__(self, seconds: float, clock: Clock | None = None) -> None:
        self.seconds = seconds
        self._clock = clock or Clock()
        self._start = self._clock.now()

    def part(self, seconds: float) -> "Budget":
        """A budget that starts now, on the same clock."""
        return Budget(seconds, self._clock)

    @property
    def spent(self) -> float:
        return self._clock.now() - self._start

    @property
    def left(self) -> float:
        return max(self.seconds - self.spent, 0.0)

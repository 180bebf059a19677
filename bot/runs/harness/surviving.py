"""Work through a list in a child process, and go on in another when the work kills it."""

from __future__ import annotations

import contextlib
import os
import pickle
import resource
import signal
import tempfile
import time
from collections.abc import Iterable
from typing import Any, Callable

from .staging import forked

_CPU_SECONDS = 4  # for one piece of work, which no handler can stop inside a C function
_MORE_MEMORY = 512 * 2**20


class Timer:
    """Counts CPU time across forks, so that a busy machine gives the same result.

    The time is also up when `patience` times as much has passed on the clock.
    """

    def __init__(self, seconds: float, patience: float) -> None:
        self._seconds, self._patience = seconds, patience
        self._start, self._offset = time.monotonic(), -_cpu_seconds()
        self._at_fork = 0.0
        os.register_at_fork(before=self._note, after_in_child=self._carry_on)

    def is_past(self, share: float) -> bool:
        waited = (time.monotonic() - self._start) / self._patience
        return max(self._offset + _cpu_seconds(), waited) > self._seconds * share

    def _note(self) -> None:
        self._at_fork = self._offset + _cpu_seconds()

    def _carry_on(self) -> None:
        self._offset = self._at_fork


def _cpu_seconds() -> float:
    return sum(os.times()[:4])


def surviving(
    work: Callable[[int], Iterable[Any]],
    take: Callable[[Any], None],
    count: int,
    is_done: Callable[[], bool],
) -> None:
    """`take` gets all that `work` yields for each number: at once in the child, and later here."""
    start = 0
    while start < count and not is_done():
        with tempfile.TemporaryFile(buffering=0) as log:

            def child(first: int = start, log: Any = log) -> None:
                _limit_memory()
                log.truncate(log.seek(0))
                for number in range(first, count):
                    if is_done():
                        return
                    signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS)
                    log.write(pickle.dumps((number, ())))
                    with contextlib.suppress(Exception):
                        for item in work(number):
                            take(item)
                            log.write(pickle.dumps((number, (item,))))

            forked(child)
            log.seek(0)
            number = start
            with open(log.fileno(), "rb", closefd=False) as found, contextlib.suppress(
                EOFError, pickle.UnpicklingError
            ):
                while True:
                    number, items = pickle.load(found)
                    for item in items:
                        take(item)
            start = number + 1


def _limit_memory() -> None:
    """So that a huge result is one MemoryError, and not the end of the whole command."""
    with contextlib.suppress(ValueError, OSError):
        used = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        resource.setrlimit(resource.RLIMIT_DATA, (used * 2 + _MORE_MEMORY,) * 2)

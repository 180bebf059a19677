"""Work through a list in a child process, and go on in another when the work kills it."""

from __future__ import annotations

import contextlib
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


def surviving(
    work: Callable[[int], Iterable[Any]],
    take: Callable[[Any], None],
    count: int,
    deadline: float,
    is_done: Callable[[], bool] = lambda: False,
) -> None:
    """`take` gets all that `work` yields for each number: at once in the child, and later here."""
    start = 0
    while start < count and time.monotonic() < deadline and not is_done():
        with tempfile.TemporaryFile(buffering=0) as log:

            def child(first: int = start, log: Any = log) -> None:
                _limit_memory()
                log.truncate(log.seek(0))
                for number in range(first, count):
                    if time.monotonic() > deadline or is_done():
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

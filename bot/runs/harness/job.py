"""Read the job, and write results."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import sys
from collections.abc import Iterator
from typing import Any

from .reach import key_at

DONE, DECLINED = b"\0stubwright done\0", b"\0stubwright declined\0"  # to the standard output
_SIGNALS = (signal.SIGPROF, signal.SIGALRM)


class Timeout(BaseException):
    pass


class Job:
    def __init__(self) -> None:
        with open(sys.argv[1], encoding="utf-8") as file:
            self.begin(os.path.dirname(sys.argv[1]), json.load(file))

    def begin(self, folder: str, spec: dict[str, Any]) -> None:
        self.folder, self.spec = folder, spec
        path = os.path.join(folder, "results.jsonl")
        self._results = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644)

    def report(self, **record: object) -> None:
        os.write(self._results, json.dumps(record).encode() + b"\n")


def functions_in(error: BaseException) -> list[str]:
    """The watched functions that an error passed through, innermost last."""
    keys, step = [], error.__traceback__
    while step:  # not the module `traceback`, whose import would slow every start
        keys.append(key_at(step.tb_frame.f_code.co_filename, step.tb_lineno or 0))
        step = step.tb_next
    if "RemoteTraceback" in type(error).__name__:  # a pool sends its worker's frames as text
        import re

        frames = re.findall(r'File "(.+)", line (\d+)', str(error))
        keys += [key_at(file, int(line)) for file, line in frames]
    return list(dict.fromkeys(filter(None, reversed(keys))))[::-1]


@contextlib.contextmanager
def time_limit(seconds: float, patience: float = 3) -> Iterator[None]:
    """The tight limit is on CPU time, so that a busy machine fails no right answer."""

    def expire(*_: object) -> None:
        raise Timeout(f"it took over {seconds:g} seconds")

    for number in _SIGNALS:
        signal.signal(number, expire)
    set_timers(seconds, patience)
    try:
        yield
    finally:
        lift_time_limit()


def set_timers(seconds: float, patience: float = 1) -> None:
    """Of CPU time and of the clock. 0 stops them."""
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_REAL, seconds * patience)


def lift_time_limit() -> None:
    set_timers(0)
    for number in _SIGNALS:
        signal.signal(number, signal.SIG_DFL)


def describe(error: BaseException) -> str:
    try:
        text = str(error)[:600]
    except Exception:
        text = ""
    return type(error).__name__ + (f": {text}" if text else "")

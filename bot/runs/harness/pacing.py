"""Keep a pytest run to its time. The tests keep their order unless that proves too slow."""

from __future__ import annotations

import contextlib
import inspect
import os
import re
import signal
import sys
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from types import FrameType
from typing import Any

import pytest

from .job import Timeout, lift_time_limit
from .reach import key_at

_TICK = 2  # seconds


class Pacing:
    """`pace` has the fields of `bot.runs.pytest_run.Pace`."""

    def __init__(self, pace: dict[str, Any], name_of: Callable[[pytest.Item], str]) -> None:
        self._pace, self._name_of = pace, name_of
        self._first = {test: place for place, test in enumerate(pace["first"])}
        self._spare = None if pace["spare"] is None else set(pace["spare"])
        self._sought = set(pace["until"])
        self._words = re.compile(r"\b({})\b".format("|".join(map(re.escape, pace["names"]))))
        self._started: float | None = None
        self._done = 0
        self._paused = 0.0
        self._is_sorted = self._is_cut = False
        self.overran: str | None = None  # the function that the last timeout came in

    def now(self) -> float:
        return os.times().elapsed - self._paused  # a clock that no test freezes

    def resume(self, at: float, enough: float) -> None:
        """Go on from an earlier time, as a fork does."""
        self._paused += self.now() - at
        self._pace["enough"] = enough

    def after_test(self, items: list[pytest.Item], reached: list[str]) -> None:
        """The test after this one stays, since pytest has already prepared for it."""
        self._done += 1
        self._sought.difference_update(reached)
        self._started = self._started or self.now()  # the first test also pays for shared fixtures
        spent, enough, rest = self.now() - self._started, self._pace["enough"], self._done + 1
        is_behind = spent > enough / 10 and spent * len(items) > enough * self._done
        if is_behind and not self._is_sorted:
            self._is_sorted = True
            items[rest:] = sorted(items[rest:], key=self._rank)
        if spent > enough and not self._sought and not self._is_cut:
            self._is_cut = True
            items[rest:] = [item for item in items[rest:] if not self._is_spare(item)]

    @contextlib.contextmanager
    def limit(self) -> Iterator[None]:
        """One call of a watched function has less time than the test around it."""
        ticks: dict[FrameType | None, int] = {}

        def tick(*_: object) -> None:
            for frame, key in [*_watched_calls(), (None, None)]:
                ticks[frame] = ticks.get(frame, 0) + 1
                seconds = self._pace["call" if key else "test"]
                if ticks[frame] * _TICK >= seconds:
                    self.overran = key
                    raise Timeout(f"it took over {seconds:.0f} seconds")

        self.overran = None
        signal.signal(signal.SIGALRM, tick)
        signal.setitimer(signal.ITIMER_REAL, _TICK, _TICK)
        try:
            yield
        finally:
            lift_time_limit()

    def _is_spare(self, item: pytest.Item) -> bool:
        return self._spare is None or self._name_of(item) in self._spare

    def _rank(self, item: pytest.Item) -> tuple[int, ...]:
        """By the names in the test and in its file, and by how near that file's imports come."""
        name = self._name_of(item)
        in_file = bool(self._words.search(_text_of(item.path)))
        in_test = in_file and bool(self._words.search(_source_of(getattr(item, "function", None))))
        distance = self._pace["distances"].get(name.partition("::")[0], sys.maxsize)
        place = self._first.get(name, sys.maxsize)
        return place, self._is_spare(item), not in_test, not in_file, distance


def _watched_calls() -> Iterator[tuple[FrameType | None, str | None]]:
    for top in sys._current_frames().values():
        frame: FrameType | None = top
        while frame:
            key = key_at(frame.f_code.co_filename, frame.f_lineno or 0)
            if key:
                yield frame, key
            frame = frame.f_back


@lru_cache(maxsize=64)
def _text_of(path: Path) -> str:
    with contextlib.suppress(OSError):
        return path.read_text(errors="replace")
    return ""


@lru_cache(maxsize=64)
def _source_of(function: Any) -> str:
    with contextlib.suppress(OSError, TypeError):
        return inspect.getsource(function)
    return ""

"""Follow the jumps from line to line in one file."""

from __future__ import annotations

import os
import sys
from types import FrameType
from typing import Any, Tuple

from .job import Timeout

Arc = Tuple[int, int]  # 0 as its end: the function returned


class Arcs:
    """A context manager. Code that runs over `limit` lines is stopped."""

    def __init__(self, file: str, limit: float) -> None:
        self.found: set[Arc] = set()
        self._file, self._limit, self._left = file, limit, limit
        self._is_ours: dict[str, bool] = {}

    def __enter__(self) -> None:
        self.found, self._left = set(), self._limit
        sys.settrace(self._enter)

    def __exit__(self, *_: object) -> None:
        sys.settrace(None)

    def entered(self, frame: FrameType) -> None:
        """Called as a frame of the file starts or resumes."""

    def _enter(self, frame: FrameType, _event: str, _argument: object) -> Any:
        name = frame.f_code.co_filename
        if name not in self._is_ours:
            self._is_ours[name] = os.path.realpath(name) == self._file
        if not self._is_ours[name]:
            return None
        self.entered(frame)
        previous, is_raising, add = frame.f_lineno, False, self.found.add

        def step(frame: FrameType, event: str, _argument: object) -> Any:
            nonlocal previous, is_raising
            if event == "line":
                line, is_raising = frame.f_lineno, False
                add((previous, line))
                previous = line
                self._left -= 1
                if self._left < 0:
                    raise Timeout
            elif event == "exception":
                is_raising = True
            elif not is_raising:
                add((previous, 0))
            return step

        return step

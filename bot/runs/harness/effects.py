"""Run each case in a forked process, and report all that one function's calls leave behind."""

from __future__ import annotations

import contextlib
import hashlib
import importlib
import inspect
import io
import logging
import os
import random
import sys
import warnings
from collections import deque
from collections.abc import Iterator
from functools import partial
from types import FrameType
from typing import Any

from .calling import _evaluate, names_for
from .job import Job, Timeout, describe, time_limit
from .portraying import portrait
from .raising import raised_in
from .staging import forked, staged
from .values import plain

_SHOWN = 200
_MAX_CALLS = 10
_MAX_TIMEOUTS = 2
_STATE = (list, dict, set, deque, int, float, str, tuple, type(None))
_LAZY = inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR


class _Watcher:
    """Notes the function's lines that run, and what its outermost calls are given and give."""

    def __init__(self, spec: dict[str, Any]) -> None:
        self.lines: set[int] = set()
        self.calls: list[tuple[dict[str, Any], list[Any]]] = []  # the arguments and the result
        self._spec = spec
        self._frames: list[FrameType] = []
        self._depth = 0

    def enter(self, frame: FrameType, _event: str, _argument: Any) -> Any:
        code, spec = frame.f_code, self._spec
        is_inside = spec["first"] <= code.co_firstlineno <= spec["last"]
        if not is_inside or os.path.realpath(code.co_filename) != spec["file"]:
            return None
        is_new = code.co_name == spec["name"] and not self._depth and frame not in self._frames
        if is_new and len(self.calls) < _MAX_CALLS:
            given = inspect.getargvalues(frame)
            names = filter(None, [*given.args, given.varargs])
            self.calls.append(({name: given.locals.get(name) for name in names}, [None]))
            self._frames.append(frame)
        self._depth += 1
        return self._step

    def _step(self, frame: FrameType, event: str, value: Any) -> Any:
        if event == "line":
            self.lines.add(frame.f_lineno)
        elif event == "return":
            self._depth -= 1
            if frame in self._frames:
                result = self.calls[self._frames.index(frame)][1]
                result[0] = iter(()) if frame.f_code.co_flags & _LAZY else value
        return self._step


def main(job: Job) -> None:
    module = importlib.import_module(job.spec["module"])
    state, timeouts = _state_of(module), 0
    for index, case in enumerate(job.spec["cases"]):
        if timeouts < _MAX_TIMEOUTS:
            timeouts += bool(forked(partial(_child, job, index, case, module, state)))


def _child(job: Job, index: int, case: dict[str, Any], module: Any, state: dict[str, str]) -> None:
    watcher, output = _Watcher(job.spec), io.StringIO()
    sys.stdout = sys.stderr = output
    logging.basicConfig(stream=output, level=logging.DEBUG, format="%(message)s", force=True)
    warnings.simplefilter("always")
    setattr(warnings, "showwarning", lambda message, *_: print(repr(message)))  # noqa: B010
    random.seed(0)
    try:
        with time_limit(job.spec["seconds"], patience=10):
            sys.settrace(watcher.enter)
            aspects = dict(_ending(case, names_for(case, module)))
            sys.settrace(None)
            aspects.update(_traces(watcher), output=f"printed or logged {output.getvalue()!r}")
            changed = _state_of(module).items() - state.items()
            aspects.update((f"state {n}", f"left `{n}` as {now}") for n, now in sorted(changed))
    except Timeout:
        os._exit(1)
    told = {name: (_digest(text), plain(text)[:_SHOWN]) for name, text in aspects.items()}
    job.report(index=index, aspects=told, lines=sorted(watcher.lines))


def _ending(case: dict[str, Any], names: dict[str, Any]) -> Iterator[tuple[str, str]]:
    try:
        value, error = _evaluate(case, names)
        if error is None:
            yield "ending", f"returned {portrait(value, drain=True)}"
            return
    except Exception as early:
        error = early
    yield "ending", f"raised {type(error).__name__}"
    yield "message" if raised_in(error) else "wording", f"raised {describe(error)}"


def _traces(watcher: _Watcher) -> Iterator[tuple[str, str]]:
    for number, (arguments, (result,)) in enumerate(watcher.calls):
        is_mutable = isinstance(result, (list, dict, set)) or hasattr(result, "__dict__")
        own = [name for name, value in arguments.items() if value is result and is_mutable]
        yield f"result {number}", f"returned {f'`{own[0]}` itself' if own else portrait(result)}"
        for name, value in arguments.items():
            yield f"argument {name} {number}", f"left `{name}` as {portrait(value)}"


def _state_of(module: Any) -> dict[str, str]:
    """The module's data, and its classes'."""
    own = [
        c for c in vars(module).values() if inspect.isclass(c) and c.__module__ == module.__name__
    ]
    state = {}
    for prefix, owner in [("", module), *((f"{c.__name__}.", c) for c in own)]:
        for name, value in vars(owner).items():
            with contextlib.suppress(Exception):
                if isinstance(value, _STATE) and not name.startswith("__"):
                    state[prefix + name] = portrait(value)
    return state


def _digest(text: str) -> str:
    return hashlib.sha256(plain(text).encode()).hexdigest()[:16]


if __name__ == "__main__":
    staged(Job(), main)

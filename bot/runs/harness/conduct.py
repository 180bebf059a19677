"""Watch one function's calls: what they change, and the types that they return."""

from __future__ import annotations

import contextlib
import sys
from types import FrameType
from typing import Any

from . import values
from .reach import key_at, spans

_CONTAINERS = (list, dict, set, bytearray)
_PLAIN = (*_CONTAINERS, int, float, str, bytes, tuple, type(None))
_GENERATORS = 0x20 | 0x200
_MAX_CALLS = 20


class Observer:
    """A context manager. It watches nothing if `key` is None."""

    def __init__(self, key: str | None) -> None:
        self._key = key
        self._name = spans[key][4] if key in spans and key else None
        self._frame: FrameType | None = None  # the outermost call
        self._arguments: dict[str, tuple[Any, str]] = {}
        self._state: dict[str, str] = {}
        self._calls = 0
        self.findings: dict[str, list[str]] = {"changed": [], "kept": [], "types": []}

    def __enter__(self) -> Observer:
        if self._name:
            sys.setprofile(self._hear)
        return self

    def __exit__(self, *_: object) -> None:
        sys.setprofile(None)

    def _hear(self, frame: FrameType, event: str, result: Any) -> None:
        code = frame.f_code
        if code.co_name != self._name:
            return
        with contextlib.suppress(Exception):
            if event == "call" and self._frame is None:
                if key_at(code.co_filename, code.co_firstlineno) == self._key:
                    self._begin(frame)
            elif event == "return" and frame is self._frame:
                self._end(frame, result)

    def _begin(self, frame: FrameType) -> None:
        code, self._frame = frame.f_code, frame
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        given = {name: frame.f_locals.get(name) for name in names if name not in ("self", "cls")}
        self._arguments = {
            name: (value, values.fingerprint(value))
            for name, value in given.items()
            if isinstance(value, _CONTAINERS)
        }
        self._state = _state_of(frame)

    def _end(self, frame: FrameType, result: Any) -> None:
        import dis

        code = frame.f_code
        instruction = dis.opname[code.co_code[frame.f_lasti]]
        if "YIELD" in instruction or instruction == "RESUME":
            return
        changed = [n for n, (v, was) in self._arguments.items() if values.fingerprint(v) != was]
        kept = [name for name, now in _state_of(frame).items() if self._state.get(name) != now]
        has_result = "RETURN" in instruction and not code.co_flags & _GENERATORS
        types = [type(result).__name__] * (has_result and type(result) in (*_PLAIN, bool))
        for kind, found in (("changed", changed), ("kept", kept), ("types", types)):
            self.findings[kind] = sorted({*self.findings[kind], *found})[:10]
        self._frame, self._calls = None, self._calls + 1
        if self._calls >= _MAX_CALLS:
            sys.setprofile(None)


def _state_of(frame: FrameType) -> dict[str, str]:
    """The module's values that the code names, and the function's own attributes."""
    code, module = frame.f_code, frame.f_globals
    found = {name: module[name] for name in code.co_names if type(module.get(name, ...)) in _PLAIN}
    if code.co_name in code.co_names and type(module.get(code.co_name)) is type(_state_of):
        found[code.co_name] = vars(module[code.co_name])
    return {name: values.fingerprint(value) for name, value in found.items()}

"""Watch running code: the project's lines and values, and what it does outside its process."""

from __future__ import annotations

import os
import sys
from types import CodeType, FrameType
from typing import Any

from .reach import INTERNET

_MAX_FUNCTIONS = 300
_MAX_EVENTS = 300_000  # past these, the code runs on unwatched
_MAX_VALUES = 48
_SHOWN = 80
_SIMPLE = (str, bytes, int, float, bool, type(None))
_EFFECTS = {
    "subprocess.Popen": "process",
    "os.system": "process",
    "os.exec": "process",
    "os.posix_spawn": "process",
    "os.fork": "process",
    "socket.connect": "network",
    "socket.bind": "network",
    "socket.sendto": "network",
    "socket.getaddrinfo": "network",
    "socket.gethostbyname": "network",
    **dict.fromkeys(("os.remove", "os.rename", "os.mkdir", "os.rmdir", "os.chmod"), "file"),
    **dict.fromkeys(("os.symlink", "os.link", "os.truncate", "shutil.rmtree"), "file"),
}


def effect_of(event: str, arguments: tuple[Any, ...]) -> str | None:
    """What an audit event reaches for outside the process."""
    if event == "socket.__new__" and arguments[1] in INTERNET:
        return "network"
    if event == "open" and (arguments[2] or 0) & (os.O_WRONLY | os.O_RDWR):
        return "file"
    return _EFFECTS.get(event)


def outside() -> set[str]:
    """A set that from now on gains "process", "network" or "file" when code reaches for one."""
    effects: set[str] = set()

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if effect := effect_of(event, arguments):
            effects.add(effect)

    sys.dont_write_bytecode = True
    sys.addaudithook(hook)
    return effects


class Tracer:
    """A context manager. `files` maps real paths to the names that they are reported under."""

    def __init__(self, files: dict[str, str]) -> None:
        self._files = files
        self._paths: dict[str, str | None] = {}
        self._seen: dict[CodeType, dict[str, Any]] = {}
        self._events = 0

    def __enter__(self) -> None:
        sys.settrace(self._enter)

    def __exit__(self, *_: object) -> None:
        sys.settrace(None)

    def summary(self) -> list[dict[str, Any]]:
        """Each function's lines are in the order of their last run."""
        found = self._seen.values()
        return [{**seen, "lines": list(seen["lines"])[-500:]} for seen in found if seen["lines"]]

    def frames_of(self, error: BaseException | None) -> list[tuple[str, int]]:
        """The project's lines that an error and its causes passed through, innermost last."""
        frames = []
        for _ in range(5):
            step = error.__traceback__ if error else None
            while step:
                if path := self._path(step.tb_frame.f_code):
                    frames.append((path, step.tb_lineno or 0))
                step = step.tb_next
            error = error and (error.__cause__ or error.__context__)
        return frames[-60:]

    def _path(self, code: CodeType) -> str | None:
        if code.co_filename not in self._paths:
            self._paths[code.co_filename] = self._files.get(os.path.realpath(code.co_filename))
        return self._paths[code.co_filename]

    def _enter(self, frame: FrameType, _event: str, _argument: object) -> Any:
        code = frame.f_code
        path = self._path(code)
        if not path or code.co_name == "<module>":
            return None
        if code not in self._seen and len(self._seen) < _MAX_FUNCTIONS:
            self._seen[code] = {"path": path, "lines": {}}
        return self._step if code in self._seen else None

    def _step(self, frame: FrameType, event: str, argument: Any) -> Any:
        seen = self._seen[frame.f_code]
        self._events += 1
        if self._events > _MAX_EVENTS:
            sys.settrace(None)
            return None
        if event == "line":
            seen["lines"].pop(frame.f_lineno, None)
            seen["lines"][frame.f_lineno] = None
        elif self._events < _MAX_EVENTS // 30:
            if event == "exception":
                seen["error"] = (argument[0].__name__, frame.f_lineno)
            else:
                seen["result"] = _brief(argument)
            seen["values"] = _values(frame)
        return self._step


def _values(frame: FrameType) -> dict[str, tuple[str, str]]:
    """The locals, and the attributes of `self` that the code names, with their types."""
    found = {name: value for name, value in frame.f_locals.items() if name.isidentifier()}
    try:
        members = object.__getattribute__(found.pop("self", None), "__dict__")
    except AttributeError:
        members = {}
    found.update({f"self.{n}": members[n] for n in frame.f_code.co_names if n in members})
    pairs = list(found.items())[:_MAX_VALUES]
    return {name: (type(value).__name__, _brief(value)) for name, value in pairs}


def _brief(value: Any, depth: int = 0) -> str:
    """Without running any of the project's code, which may not be ready to show itself."""
    kind = type(value)
    if kind is int and value.bit_length() > 200:
        return "<int>"
    if kind in _SIMPLE:
        text = repr(value[:_SHOWN] if kind in (str, bytes) else value)
    elif kind in (list, tuple, set, dict) and depth < 2 and len(value) <= 8:
        items = [_brief(item, depth + 1) for item in value]
        if kind is dict:
            items = [f"{items[i]}: {_brief(v, depth + 1)}" for i, v in enumerate(value.values())]
        inside = ", ".join(items) + "," * (kind is tuple and len(items) == 1)
        text = (
            {"list": "[%s]", "tuple": "(%s)"}.get(kind.__name__, "{%s}") % inside
            if items
            else repr(value)
        )
    else:
        text = ""
    return text if 0 < len(text) <= _SHOWN else f"<{kind.__name__}>"

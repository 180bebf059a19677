"""Notice what would make a call unfit for a test: its surroundings, or state that it leaves."""

from __future__ import annotations

import contextlib
import re
import sys
from collections.abc import Iterator
from types import FrameType, ModuleType
from typing import Any

from .terms import SCALARS
from .watching import effect_of

_CLOCK, _CHANCE, _FILES = "reads the clock", "uses chance", "looks at files or its surroundings"
_BY_MODULE = {
    **{"time": _CLOCK, "_random": _CHANCE},
    **dict.fromkeys(("posix", "pwd", "grp", "_locale", "gc", "_signal", "resource"), _FILES),
    **dict.fromkeys(("_socket", "select"), "uses the network"),
}
_BY_NAME = {
    **dict.fromkeys(("now", "utcnow", "today"), _CLOCK),
    **dict.fromkeys(("astimezone", "timestamp", "fromtimestamp"), "depends on the time zone"),
    **dict.fromkeys(("open", "input", "getsizeof", "start_new_thread"), _FILES),
    **dict.fromkeys(("urandom", "getrandom"), _CHANCE),
    **dict.fromkeys(("fspath", "_path_normpath", "_path_splitroot_ex"), ""),
}
_EFFECTS = {
    "file": "writes a file",
    "process": "starts a process",
    "network": "uses the network",
    "native": "loads native code",
}
# These read the clock or files for reasons that do not bear on a result.
_BYSTANDERS = re.compile(r"(importlib|_frozen_importlib\w*|logging|warnings|gettext|_strptime)\b")
_CACHE = re.compile(r"(?i)cache|memo|^__")
_MAX_ITEMS = 5000


class Refused(BaseException):
    """Its text completes the sentence "It …"."""


class Guard:
    """While it is on, code that reaches outside its process is stopped before it does."""

    def __init__(self) -> None:
        self.is_on = False
        self.reason = ""  # why the last call is unfit
        sys.dont_write_bytecode = True
        sys.addaudithook(self._hear)

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        """Also notice what is read. That makes the code several times slower."""
        sys.setprofile(self._profile)
        try:
            yield
        finally:
            sys.setprofile(None)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self.is_on and (effect := effect_of(event, arguments) or _native(event, arguments)):
            self.reason = _EFFECTS[effect]
            raise Refused(self.reason)

    def _profile(self, frame: FrameType, event: str, function: Any) -> None:
        if not self.is_on or self.reason:
            return
        if event == "c_call":
            owner = getattr(function, "__self__", None)
            homes = (function.__module__, *(c.__module__ for c in type(owner).__mro__[-2:]))
            reason = _BY_NAME.get(function.__name__)
            if reason is None:
                reason = next((_BY_MODULE[home] for home in homes if home in _BY_MODULE), "")
        elif event == "call" and frame.f_globals.get("__name__") == "os":
            reason = _FILES * (frame.f_code.co_name in ("__getitem__", "__iter__"))
        else:
            return
        if reason and not _is_a_bystander(frame):
            self.reason = reason


def _native(event: str, arguments: tuple[Any, ...]) -> str | None:
    """What C code may do with no further event."""
    if event == "sqlite3.connect":
        return None if "memory" in str(arguments[0]) else "file"
    return "native" if event in ("ctypes.dlopen", "ctypes.dlsym", "ctypes.call_function") else None


def _is_a_bystander(frame: FrameType | None) -> bool:
    while frame and frame.f_code.co_filename != "<case>":
        if _BYSTANDERS.match(str(frame.f_globals.get("__name__"))):
            return True
        frame = frame.f_back
    return frame is None


class State:
    """What the modules of a package hold between calls, one level deep."""

    def __init__(self, module: ModuleType) -> None:
        package = module.__name__.partition(".")[0]
        modules = [m for name, m in list(sys.modules.items()) if name.partition(".")[0] == package]
        self._holders: list[tuple[Any, dict[str, Any]]] = []
        self._containers: list[tuple[Any, Any, bool]] = []
        self._caches: list[Any] = []
        self._seen: set[int] = set()
        self._package = package
        for holder in modules:
            self._remember(holder)

    def clear_caches(self) -> None:
        """A cached result would hide the code that makes it."""
        for cache in self._caches:
            cache.cache_clear()

    def restore(self) -> bool:
        """Put back what has changed. Returns whether that was more than a cache."""
        has_changed = False
        for holder, saved in self._holders:
            now = dict(vars(holder))
            for name in [n for n in {*now, *saved} if now.get(n, now) is not saved.get(n, saved)]:
                is_lazy = name not in saved and isinstance(holder, ModuleType)  # an import
                has_changed |= not (_CACHE.search(name) or (is_lazy and _is_code(now[name])))
                with contextlib.suppress(Exception):
                    if name in saved:
                        setattr(holder, name, saved[name])
                    elif not isinstance(holder, ModuleType):
                        delattr(holder, name)
        for container, saved, is_cache in self._containers:
            if not _is_same(container, saved):
                has_changed |= not is_cache
                container.clear()
                (container.extend if isinstance(container, list) else container.update)(saved)
        return has_changed

    def _remember(self, holder: Any) -> None:
        saved = dict(vars(holder))
        self._holders.append((holder, saved))
        for name, value in saved.items():
            if type(value) not in SCALARS and id(value) not in self._seen and name[:2] != "__":
                self._seen.add(id(value))
                with contextlib.suppress(Exception):
                    self._look_into(name, value)

    def _look_into(self, name: str, value: Any) -> None:
        kind = type(value)
        home = (value if issubclass(kind, type) else kind).__module__.partition(".")[0]
        if kind.__name__ == "_lru_cache_wrapper":
            self._caches.append(value)
        elif issubclass(kind, (list, dict, set)) and home != self._package:
            if len(value) <= _MAX_ITEMS:
                self._containers.append((value, value.copy(), bool(_CACHE.search(name))))
        elif home in (self._package, "_thread"):
            self._remember(value)


def _is_code(value: Any) -> bool:
    return callable(value) or isinstance(value, ModuleType)


def _is_same(container: Any, saved: Any) -> bool:
    try:
        return bool(container == saved)
    except Exception:
        return False

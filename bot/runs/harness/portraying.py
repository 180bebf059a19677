"""Describe a value so closely that whatever a caller could tell apart reads differently."""

from __future__ import annotations

import inspect
import itertools
import logging
from collections import deque
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from .values import plain

_MAX_DEPTH = 8
_MAX_ITEMS = 1000
_MAX_PARTS = 20_000


def portrait(value: Any, *, drain: bool = False) -> str:
    """With `drain`, iterators are read."""
    return plain(_Painter(drain).paint(value, ()))


class _Painter:
    def __init__(self, drain: bool) -> None:
        self._drain, self._left = drain, _MAX_PARTS

    def paint(self, value: Any, outer: tuple[int, ...]) -> str:
        self._left -= 1
        if id(value) in outer or len(outer) > _MAX_DEPTH or self._left < 0:
            return "..."
        if isinstance(value, float):  # `sum` rounds otherwise than a loop does
            return repr(float(f"{value:.12g}"))
        if inspect.isroutine(value) or inspect.ismodule(value):
            return "<function>" if callable(value) else "<module>"
        # Paths and loggers have caches, which fill as they are read.
        if isinstance(value, (type, str, bytes, int, PurePath, logging.Logger)):
            return repr(value)
        return self._compound(value, (*outer, id(value)))

    def _compound(self, value: Any, outer: tuple[int, ...]) -> str:
        def parts(items: Any) -> list[str]:
            return [self.paint(item, outer) for item in itertools.islice(items, _MAX_ITEMS)]

        kind: Any = type(value)
        if isinstance(value, Iterator):
            if hasattr(value, "getvalue"):
                return f"{kind.__name__}({value.getvalue()!r})"
            return f"iter([{', '.join(parts(value))}])" if self._drain else "<iterator>"
        if isinstance(value, dict):
            pairs = (
                f"{k}: {v}" for k, v in zip(parts(dict.keys(value)), parts(dict.values(value)))
            )
            inside = ["{" + ", ".join(pairs) + "}"]
        elif isinstance(value, (set, frozenset)):
            inside = ["{" + ", ".join(sorted(parts(value))) + "}" if value else "set()"]
        elif isinstance(value, (list, tuple, deque)):
            inside = [
                ("({})" if isinstance(value, tuple) else "[{}]").format(", ".join(parts(value)))
            ]
        else:
            is_told = inspect.isfunction(kind.__repr__) and _fields(value)
            inside = [] if is_told or kind.__repr__ is object.__repr__ else [repr(value)]
        inside += [f"{name}={self.paint(part, outer)}" for name, part in _fields(value).items()]
        is_bare = len(inside) == 1 and kind in (dict, set, list, tuple, type(None))
        return inside[0] if is_bare else f"{kind.__name__}({', '.join(inside)})"


def _fields(value: Any) -> dict[str, Any]:
    """Its attributes, private ones too."""
    slots = (
        name
        for base in type(value).__mro__
        for name, member in vars(base).items()
        if "__slots__" in vars(base) and inspect.ismemberdescriptor(member)
    )
    found = {name: getattr(value, name) for name in slots if hasattr(value, name)}
    return dict(sorted({**found, **getattr(value, "__dict__", {})}.items()))

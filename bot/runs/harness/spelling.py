"""Write live values as the Python that a test would need to make them again."""

from __future__ import annotations

import builtins
import collections
import dataclasses
import datetime as dt
import enum
import sys
from decimal import Decimal
from fractions import Fraction
from types import ModuleType
from typing import Any

from .terms import SCALARS, Node, Term, text

_MAX_ITEMS = 40
_MAX_DEPTH = 5
_MAX_TEXT = 400
_LIKE_A_DICT = (dict, collections.OrderedDict, collections.defaultdict, collections.Counter)


class Unwritable(Exception):
    pass


class Names:
    """What the cases can name: the module's own names, and what they import."""

    def __init__(self, module: ModuleType) -> None:
        self.module = module
        self.scope: dict[str, Any] = dict(vars(module))
        self.imports: dict[str, str] = {}

    def refer(self, thing: Any) -> str:
        """The name of a class or a function, which is imported if need be."""
        home = getattr(thing, "__module__", None) or ""
        top, dot, rest = getattr(thing, "__qualname__", "").partition(".")
        if home == "builtins" and self.scope.get(top, getattr(builtins, top, None)) is thing:
            return top
        owner = getattr(sys.modules.get(home), top, None)
        if (
            owner is None
            or home == "builtins"
            or (getattr(owner, rest, None) if rest else owner) is not thing
        ):
            raise Unwritable
        if home != self.module.__name__:
            self.bring(top, f"from {_public(home, top, owner)} import {top}")
        return top + dot + rest

    def bring(self, name: str, statement: str) -> None:
        if name not in self.imports:
            if getattr(self.scope.get(name), "__module__", None) == self.module.__name__:
                raise Unwritable
            exec(statement, self.scope)
            self.imports[name] = statement
        elif self.imports[name] != statement and not statement.endswith(f" import {name}"):
            raise Unwritable


def _public(home: str, name: str, thing: Any) -> str:
    """The shortest path that a person would import it from."""
    parts = home.lstrip("_").split(".")
    paths = (".".join(parts[:n]) for n in range(1, len(parts) + 1))
    return next((p for p in paths if getattr(sys.modules.get(p), name, None) is thing), home)


def term_of(value: Any, names: Names, depth: int = 0) -> Term:
    kind = type(value)
    if kind in SCALARS:
        is_long = kind in (str, bytes) and len(value) > _MAX_TEXT
        if is_long or value != value or (kind is int and value.bit_length() > 400):
            raise Unwritable
        return value
    if depth > _MAX_DEPTH:
        raise Unwritable
    if isinstance(value, enum.Enum) and (value.name or "").isidentifier():
        return text(f"{names.refer(kind)}.{value.name}")
    if isinstance(value, type):
        return text(names.refer(value))
    is_named_tuple = isinstance(value, tuple) and hasattr(kind, "_fields")
    if kind in (list, tuple, set, frozenset, *_LIKE_A_DICT) or is_named_tuple:
        return _collection(value, names, depth)
    arguments, keywords = _arguments(value)
    parts = tuple(term_of(part, names, depth + 1) for part in (*arguments, *keywords.values()))
    return Node("call", names.refer(kind), parts, tuple(keywords))


def _collection(value: Any, names: Names, depth: int) -> Node:
    if len(value) > _MAX_ITEMS:
        raise Unwritable
    items = value.items() if isinstance(value, dict) else value
    parts = [term_of(item, names, depth + 1) for item in items]
    for kind in (dict, list, tuple):
        if isinstance(value, kind):
            return Node(kind.__name__, parts=tuple(parts))
    return Node("set", parts=tuple(sorted(parts, key=repr)))


def _arguments(value: Any) -> tuple[list[Any], dict[str, Any]]:
    """With which its class makes an equal one."""
    kind = type(value)
    if kind is dt.date:
        return list(value.timetuple()[:3]), {}
    if kind in (dt.datetime, dt.time):
        day = list(value.timetuple()[:3]) if kind is dt.datetime else []
        clock = [value.hour, value.minute, value.second, value.microsecond]
        while clock and not clock[-1]:
            clock.pop()
        return day + clock, {} if value.tzinfo is None else {"tzinfo": value.tzinfo}
    if kind is dt.timedelta:
        return [], {
            n: getattr(value, n) for n in ("days", "seconds", "microseconds") if getattr(value, n)
        }
    if dataclasses.is_dataclass(kind) and getattr(kind, "__dataclass_params__").eq:  # noqa: B009
        return [], {f.name: getattr(value, f.name) for f in dataclasses.fields(kind) if f.init}
    if kind not in _MAKERS:
        raise Unwritable
    return _MAKERS[kind](value), {}


_MAKERS: dict[type, Any] = {
    Decimal: lambda value: [str(value)],
    Fraction: lambda value: [value.numerator, value.denominator],
    complex: lambda value: [value.real, value.imag],
    range: lambda value: [value.start, value.stop, *[value.step] * (value.step != 1)],
    bytearray: lambda value: [bytes(value)],
    collections.deque: lambda value: [list(value)],
    dt.timezone: lambda value: [value.utcoffset(None)],
}

"""Turn what a call gave into assertions."""

from __future__ import annotations

import contextlib
import inspect
import itertools
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from .spelling import Names, Unwritable, term_of
from .terms import HOLE, source

_ADDRESS = re.compile(r"0x[0-9a-f]{8}")
_MAX_DRAINED = 24
_SHOWN_OF_ENDLESS = 6
_MAX_EXPECTED = 240
_MAX_MEMBERS = 8
_MAX_DEPTH = 2


class Check(NamedTuple):
    expression: str
    expected: str
    is_needed: bool = False  # even if it catches no seeded fault


def lens_for(value: Any) -> str:
    """What a test must wrap around a call to see its result, with a HOLE for the call."""
    if inspect.iscoroutine(value):
        return f"asyncio.run({HOLE})"
    return f"list({HOLE})" if isinstance(value, Iterator) and not hasattr(value, "read") else HOLE


def drained(value: Any) -> tuple[Any, str]:
    """The first items of an iterator, and the lens that shows no more than there are."""
    if inspect.iscoroutine(value):
        return run_at_once(value), lens_for(value)
    if lens_for(value) == HOLE:
        return value, HOLE
    items, lens = [], f"list({HOLE})"
    for item in itertools.islice(value, _MAX_DRAINED + 1):
        if isinstance(item, Iterator):
            item, lens = list(itertools.islice(item, _MAX_DRAINED)), f"[list(x) for x in {HOLE}]"
        items.append(item)
    if len(items) > _MAX_DRAINED:
        return items[:_SHOWN_OF_ENDLESS], lens.replace(HOLE, f"islice({HOLE}, {_SHOWN_OF_ENDLESS})")
    return items, lens


def run_at_once(coroutine: Any) -> Any:
    """Stands for `asyncio.run`, whose loop would read the clock."""
    try:
        while coroutine.send(None) is None:
            pass
    except StopIteration as done:
        return done.value
    raise RuntimeError("it waits for something")


def written(value: Any, names: Names) -> str | None:
    with contextlib.suppress(Unwritable):
        found = source(term_of(value, names))
        return found if len(found) <= _MAX_EXPECTED and not _ADDRESS.search(found) else None
    return None


def checks_of(
    expression: str, scope: dict[str, Any], names: Names, depth: int = 0
) -> Iterator[Check]:
    """What can be asserted of a variable, the most telling first."""
    try:
        value = eval(compile(expression, "<case>", "eval"), scope)
        expected = written(value, names)
        views = [] if expected is not None or depth > _MAX_DEPTH else _views(expression, value)
    except Exception:
        return
    if expected is not None:
        yield Check(expression, expected)
    for view in views:
        yield from itertools.islice(checks_of(view, scope, names, depth + 1), 3)


def _views(expression: str, value: Any) -> list[str]:
    kind = type(value)
    if isinstance(value, Iterator) or inspect.isroutine(value) or inspect.ismodule(value):
        return [f"{expression}.getvalue()"] * hasattr(value, "getvalue")
    if kind in (list, tuple):
        return [f"len({expression})", *(f"{expression}[{n}]" for n in range(min(len(value), 2)))]
    if kind in (str, bytes):
        return [f"{expression}[:60]", f"len({expression})"] * (not _ADDRESS.search(repr(value)))
    if kind is float:
        return [f"str({expression})"]
    return _views_of_object(expression, value)


def _views_of_object(expression: str, value: Any) -> list[str]:
    kind = type(value)
    views = [f"list({expression}.items())"] * isinstance(value, Mapping)
    if not views and hasattr(kind, "__iter__") and hasattr(kind, "__len__"):
        views.append(f"{'sorted' if isinstance(value, (set, frozenset)) else 'list'}({expression})")
    views += [
        f"{n}({expression})"
        for n in ("repr", "str")
        if inspect.isfunction(getattr(kind, f"__{n}__"))
    ][:1]
    slots = [name for base in kind.__mro__ for name in vars(base).get("__slots__", ())]
    readable = [name for name, _ in inspect.getmembers(kind, lambda m: isinstance(m, property))]
    members = [*getattr(value, "__dict__", ()), *slots, *readable]
    public = [name for name in dict.fromkeys(members) if name.isidentifier() and name[0] != "_"]
    return views + [f"{expression}.{name}" for name in public[:_MAX_MEMBERS]]


def is_same(value: Any, expected: Any) -> bool:
    """As the assertion in a test would have it."""
    if expected is None or isinstance(expected, bool):
        return value is expected
    if isinstance(expected, float) and type(value) in (int, float):
        return math.isclose(value, expected, rel_tol=1e-6, abs_tol=1e-12)
    if type(expected) in (list, tuple) and type(value) is type(expected):
        pairs = zip(value, expected)
        return len(value) == len(expected) and all(
            a == b or (isinstance(b, float) and is_same(a, b)) for a, b in pairs
        )
    return bool(value == expected)

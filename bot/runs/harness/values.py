"""Compare and describe what untrusted code returned."""

from __future__ import annotations

import ast
import hashlib
import itertools
import math
import re
from typing import Any

_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
_SHOWN = 300


def matches(value: Any, expected: Any) -> bool:
    """At least as strict as the assertion that the test file will make."""
    if isinstance(value, bool) != isinstance(expected, bool):
        return type(value).__name__ in ("bool", "bool_") and bool(value) is expected
    if isinstance(expected, (list, tuple)) and type(value) is type(expected):
        return len(value) == len(expected) and all(map(_close, value, expected))
    if isinstance(expected, dict) and type(value) is dict:
        return value.keys() == expected.keys() and all(_close(value[k], expected[k]) for k in value)
    return _close(value, expected)


def equals_anything(value: Any, depth: int = 0) -> bool:
    try:
        if (value == object()) is True:
            return True
    except Exception:
        return False
    if isinstance(value, dict):
        parts: Any = itertools.chain(value, value.values())
    elif isinstance(value, (list, tuple, set, frozenset)):
        parts = value
    else:
        parts = getattr(value, "__dict__", {}).values()
    return depth < 3 and any(equals_anything(p, depth + 1) for p in itertools.islice(parts, 20))


def plain(text: str) -> str:
    """Without memory addresses, and with nothing that UTF-8 cannot hold."""
    return _ADDRESS.sub("", text).encode(errors="replace").decode()


def show(value: Any) -> str:
    text = _ADDRESS.sub("", repr(value))
    return text if len(text) <= _SHOWN else text[:_SHOWN] + "…"


def is_literal(value: Any) -> bool:
    try:
        copy = ast.literal_eval(show(value))
        return type(copy) is type(value) and bool(copy == value)
    except (ValueError, SyntaxError, TypeError):
        return False


def fingerprint(value: Any) -> str:
    """Equal for values that two candidates would be said to agree on."""
    return hashlib.sha256(_canonical(value, 0).encode(errors="replace")).hexdigest()[:16]


def _canonical(value: Any, depth: int) -> str:
    if depth > 6:
        return "..."
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.9g}"
    if isinstance(value, dict):
        return "dict" + _canonical(sorted(_canonical(i, depth + 1) for i in value.items()), depth)
    if isinstance(value, (set, frozenset)):
        return "set" + str(sorted(_canonical(item, depth + 1) for item in value))
    if isinstance(value, (list, tuple)):
        return type(value).__name__ + str([_canonical(item, depth + 1) for item in value])
    text = repr(value)
    if _ADDRESS.search(text):
        return _ADDRESS.sub("", text) + _canonical(getattr(value, "__dict__", None), depth + 1)
    return text


def _close(value: Any, expected: Any) -> bool:
    if isinstance(expected, float) and type(value) in (int, float):
        return math.isclose(value, expected, rel_tol=1e-9, abs_tol=1e-12)
    return bool(value == expected)

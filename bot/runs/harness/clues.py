"""What a function's code gives away about its inputs: their types, and values that matter."""

from __future__ import annotations

import ast
import contextlib
import importlib
import inspect
import re
import string
import sys
import warnings
from collections.abc import Iterator
from functools import lru_cache
from random import Random
from types import CodeType
from typing import Any

from .kinds import dotted

_BY_NAME = (
    (r"(.*_)?(func|function|fn|callback|pred|predicate|factory|getter|on_\w+)", "Callable"),
    (r"(.*_)?(iterables?|items|seq|sequence|values|numbers|nums|lst|list|arr|keys|src)", "list"),
    (r"[nijk]|(.*_)?(count|size|index|idx|length|len|width|limit|num|number|digits|step)", "int"),
    (r"(max|min)_?\w*|start|stop|offset|depth|precision|year|month|day", "int"),
    (r"s|(.*_)?(text|string|str|name|word|line|prefix|suffix|sep|url|path|format|fmt)", "str"),
    (r"(.*_)?(mapping|dict|options|config|headers|params)", "dict"),
    (r"(is|has|use|allow|with)_\w+", "bool"),
    (r"(.*_)?date", "date | datetime"),
    (r"(.*_)?delta", "timedelta"),
    (r"key", "str | int"),
)
_BY_MEMBER = {
    **dict.fromkeys(
        ("year", "month", "day", "weekday", "strftime", "isoformat"), "date | datetime"
    ),
    **dict.fromkeys(("hour", "minute", "tzinfo", "utcoffset", "timetuple"), "datetime"),
    **dict.fromkeys(("days", "seconds", "total_seconds"), "timedelta"),
    **dict.fromkeys(("read", "readline", "write", "seek"), "StringIO | BytesIO"),
    **{name: kind.__name__ for kind in (set, bytes, list, dict, str) for name in dir(kind)},
    **dict.fromkeys(("copy", "index", "count", "pop", "clear", "__class__", "__doc__"), ""),
    "__name__": "Callable",
}
_UNARY = "Callable[[Any], Any]"
# What the first argument of each is
_BY_CALLEE = {
    **dict.fromkeys(
        ("iter", "len", "list", "sorted", "enumerate", "zip", "set", "tuple", "sum"), "list"
    ),
    **dict.fromkeys(("map", "filter", "takewhile", "dropwhile", "filterfalse"), _UNARY),
    **{"range": "int", "callable": "Callable"},
}
_MAX_TOKEN = 24
_MAX_ITEMS = 60
_SAMPLES = 8
_CLASSES = {"DIGIT": "0123456789", "SPACE": " ", "WORD": "abcXY1_"}


def types_of(given: inspect.Parameter, function: ast.AST | None, module: ast.AST) -> list[str]:
    """Annotations that a parameter could have: by its use, else by its default or its name."""
    used = _types_from_use(function, given.name, module) if function else []
    if any(hint.startswith("Callable[") for hint in used):
        return [hint for hint in used if hint != "Callable"]
    if used:
        return used
    if given.default is None and given.name == "key":
        return [_UNARY]
    if given.default is None or given.default is given.empty:
        return [hint for pattern, hint in _BY_NAME if re.fullmatch(pattern, given.name)]
    return ["Callable[[], Any]" if is_a_clock(given.default) else "Callable"] * callable(
        given.default
    )


def is_a_clock(value: object) -> bool:
    return getattr(value, "__module__", None) == "time"


def _types_from_use(function: ast.AST, name: str, module: ast.AST) -> list[str]:
    found = [hint for node in ast.walk(function) for hint in _hints(node, name) if hint]
    for node in ast.walk(function):
        if isinstance(node, ast.Assign) and dotted(node.value) == name:
            kept = dotted(node.targets[0])
            uses = _users(module).get(kept, ()) if kept.startswith("self.") else ()
            found += [hint for use in uses for hint in _hints(use, kept) if hint]
    doc = ast.get_docstring(function) if isinstance(function, ast.FunctionDef) else ""
    for pattern in (
        rf":type {name}: *(.+)",
        rf"\b{name} \(([\w| \[\]]+)",
        rf":param (\w+) {name}:",
    ):
        found += [hint.replace(" or ", "|") for hint in re.findall(pattern, doc or "")]
    return list(dict.fromkeys(found))


@lru_cache(maxsize=1)
def _users(module: ast.AST) -> dict[str, list[ast.AST]]:
    """For each dotted name, the nodes that have it as a child."""
    found: dict[str, list[ast.AST]] = {}
    for node in ast.walk(module):
        for child in ast.iter_child_nodes(node):
            found.setdefault(dotted(child), []).append(node)
    return found


def _hints(node: ast.AST, name: str) -> Iterator[str]:
    if isinstance(node, ast.Attribute) and dotted(node.value) == name:
        yield _BY_MEMBER.get(node.attr, "")
    elif isinstance(node, (ast.For, ast.comprehension)) and dotted(node.iter) == name:
        yield "list"
    elif isinstance(node, ast.Call):
        yield from _hints_of_call(node, name)
    elif isinstance(node, ast.Compare) and dotted(node.left) == name:
        value = getattr(node.comparators[0], "value", None)
        yield type(value).__name__ * (type(value) in (int, float, str))


def _hints_of_call(node: ast.Call, name: str) -> Iterator[str]:
    called = dotted(node.func)
    if called == name:
        is_spread = any(isinstance(argument, ast.Starred) for argument in node.args)
        yield "Callable" if is_spread else f"Callable[[{', '.join(['Any'] * len(node.args))}], Any]"
    elif any(k.arg == "key" and dotted(k.value) == name for k in node.keywords):
        yield _UNARY
    elif node.args and dotted(node.args[0]) == name:
        yield _BY_CALLEE.get(called, "")
        if called == "isinstance" and len(node.args) == 2:
            yield from map(dotted, getattr(node.args[1], "elts", node.args[1:]))


def working_texts(node: ast.AST) -> set[str]:
    """The strings of a module that are no error message and no docstring."""
    if isinstance(node, ast.Constant):
        return {node.value} if isinstance(node.value, str) else set()
    is_doc = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    children = () if is_doc or isinstance(node, ast.Raise) else ast.iter_child_nodes(node)
    return {text for child in children for text in working_texts(child)}


def constants_in(code: CodeType, scopes: list[dict[str, Any]], texts: set[str]) -> list[Any]:
    """The numbers and short texts in some code, in what it calls, and in the tables that it reads.

    A regular expression gives texts that match it.
    """
    found: dict[str, Any] = {}
    seen, pending, rng = {code}, [(code, 0)], Random(0)
    for current, depth in pending:
        named = [scope[name] for name in current.co_names for scope in scopes if name in scope]
        own = [item for c in current.co_consts for item in (c if type(c) is tuple else [c])]
        for thing in (*(c for c in own if type(c) is not str or c in texts), *named):
            inner = thing if isinstance(thing, CodeType) else code_of(thing)
            if inner is None:
                found.update((repr(value), value) for value in _values(thing, rng))
            elif inner not in seen and inner.co_filename == code.co_filename and depth < 3:
                seen.add(inner)
                pending.append((inner, depth + 1))
    return list(found.values())


def code_of(thing: Any) -> CodeType | None:
    """Behind any decorators."""
    with contextlib.suppress(Exception):
        for name in ("fget", "__func__", "func"):
            if not isinstance(thing, type) and name in dir(thing):
                thing = getattr(thing, name)
        code = inspect.unwrap(thing).__code__
        return code if isinstance(code, CodeType) else None
    return None


def _values(thing: Any, rng: Random, depth: int = 0) -> Iterator[Any]:
    kind = type(thing)
    is_number = kind in (int, float) and abs(thing) < 10**40
    if is_number or (kind in (str, bytes) and 0 < len(thing) <= _MAX_TOKEN):
        yield thing
    if kind is re.Pattern or (kind is str and re.fullmatch(r"\S*(\\[dwsb]|\][+*{]|\$$)\S*", thing)):
        yield from _matches(
            thing.pattern if kind is re.Pattern else thing, getattr(thing, "flags", 0), rng
        )
    elif issubclass(kind, (list, tuple, set, frozenset, dict)) and depth < 3:
        items = sorted(thing, key=repr) if isinstance(thing, (set, frozenset)) else list(thing)
        items = items if len(items) <= _MAX_ITEMS else rng.sample(items, _MAX_ITEMS)
        for item in items + ([thing[key] for key in items] if kind is dict else []):
            yield from _values(item, rng, depth + 1)


def _matches(pattern: Any, flags: int, rng: Random) -> list[Any]:
    parser = importlib.import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")
    with contextlib.suppress(Exception), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree = parser.parse(pattern, flags)
        texts = [_sample(tree, rng)[:80] for _ in range(_SAMPLES if len(pattern) > 12 else 2)]
        return [text.encode() if isinstance(pattern, bytes) else text for text in texts]
    return []


def _sample(tree: Any, rng: Random) -> str:
    return "".join(_piece(str(operator), value, rng) for operator, value in tree)


def _piece(operator: str, value: Any, rng: Random) -> str:
    if operator == "LITERAL":
        return chr(value)
    if operator == "RANGE":
        return chr(rng.randint(value[0], min(value[1], value[0] + 25)))
    if operator == "CATEGORY":
        return rng.choice(_CLASSES.get(str(value).partition("_")[2], "a-"))
    if operator == "IN" and str(value[0][0]) != "NEGATE":
        return _sample([rng.choice(value)], rng)
    if operator in ("IN", "ANY", "NOT_LITERAL"):
        return rng.choice(string.ascii_lowercase[:5])
    if operator == "BRANCH":
        return _sample(rng.choice(value[1]), rng)
    if operator == "SUBPATTERN":
        return _sample(value[3], rng)
    if operator.endswith("_REPEAT"):
        count = rng.randint(value[0], min(value[1], value[0] + 2))
        return "".join(_sample(value[2], rng) for _ in range(min(count, 40)))
    return ""

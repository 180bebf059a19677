"""What sort of value a parameter takes, from an annotation or from the values seen in it."""

from __future__ import annotations

import ast
import contextlib
import enum
import importlib
import inspect
import re
import sys
from typing import Any, Callable, NamedTuple, Tuple

from .spelling import Names, Unwritable
from .terms import COLLECTIONS, Node, Term, form_of, source, text


class Kind(NamedTuple):
    # A scalar's type or one of COLLECTIONS; a "record", which is a tuple with a part for each
    # place; a "choice" among the terms; a "function" of `key` arguments; or a "call" of the
    # callee that `key` names.
    form: str
    parts: tuple[Kinds, ...] = ()
    terms: tuple[Term, ...] = ()
    key: str = ""


Kinds = Tuple[Kind, ...]  # any of them; with none, anything at all

_PLAIN = {
    **{name: name for name in ("int", "float", "str", "bool", "bytes", "NoneType")},
    **dict.fromkeys(("AnyStr", "Text", "LiteralString", "Hashable", "Pattern"), "str"),
    **dict.fromkeys(("Number", "Real", "SupportsFloat", "complex"), "float"),
    **dict.fromkeys(("SupportsInt", "SupportsIndex", "Integral"), "int"),
    **dict.fromkeys(("Callable", "callable", "function"), "function"),
}
_CONTAINERS = {
    **dict.fromkeys(("list", "iterable", "sequence", "collection", "mutablesequence"), "list"),
    **dict.fromkeys(("reversible", "container", "sized"), "list"),
    **dict.fromkeys(("set", "frozenset", "abstractset", "mutableset"), "set"),
    **dict.fromkeys(("dict", "mapping", "mutablemapping", "ordereddict", "defaultdict"), "dict"),
    "tuple": "tuple",
}
_WRAPPERS = ("Annotated", "Final", "ClassVar", "InitVar")
_STANDARD = {
    **dict.fromkeys(("date", "datetime", "time", "timedelta", "timezone"), "datetime"),
    **{"Decimal": "decimal", "Fraction": "fractions", "deque": "collections"},
    **dict.fromkeys(("StringIO", "BytesIO"), "io"),
}
_ALIASES = {"IO": "StringIO", "TextIO": "StringIO", "BinaryIO": "BytesIO", "tzinfo": "timezone"}
_SLICES = ("slice(0, 2)", "slice(1, None)", "slice(-2, -1)", "slice(None, None, 2)")
_MAX_DEPTH = 6


class Reader:
    """Reads annotations as text, since many cannot be evaluated. `key_of` registers a class."""

    def __init__(self, names: Names, key_of: Callable[[type], list[str]]) -> None:
        self._names, self._key_of = names, key_of

    def read(self, annotation: Any, depth: int = 0) -> Kinds:
        if annotation is inspect.Parameter.empty or depth > _MAX_DEPTH:
            return ()
        annotation = getattr(annotation, "__supertype__", annotation)
        annotation = getattr(annotation, "__bound__", None) or annotation
        spelled = (
            annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
        )
        with contextlib.suppress(SyntaxError, ValueError, Unwritable):
            return self._node(ast.parse(spelled.strip(), mode="eval").body, depth + 1)
        return ()

    def _node(self, node: ast.AST, depth: int) -> Kinds:
        if isinstance(node, ast.Constant):
            return (Kind("NoneType"),) if node.value is None else self.read(str(node.value), depth)
        if isinstance(node, ast.Call) and node.args:  # ForwardRef
            return self._node(node.args[0], depth)
        if isinstance(node, ast.BinOp):
            return self._either([node.left, node.right], depth)
        inner: list[Any] = []
        if isinstance(node, ast.Subscript):
            index: Any = node.slice
            index = index.value if type(index).__name__ == "Index" else index
            inner, node = index.elts if isinstance(index, ast.Tuple) else [index], node.value
        return self._generic(dotted(node), inner, depth)

    def _either(self, nodes: list[Any], depth: int) -> Kinds:
        found = [self._node(node, depth) for node in nodes]
        return tuple(kind for kinds in found for kind in kinds) if all(found) else ()

    def _generic(self, path: str, inner: list[Any], depth: int) -> Kinds:
        name = path.rpartition(".")[2]
        if name in ("Union", "Optional"):
            return self._either(inner + [ast.Constant(None)] * (name == "Optional"), depth)
        if name == "Literal":
            return (Kind("choice", terms=tuple(map(ast.literal_eval, inner))),)
        if name == "slice":
            return (Kind("choice", terms=tuple(map(text, _SLICES))),)
        if name in _WRAPPERS and inner:
            return self._node(inner[0], depth)
        thing = self._look_up(path)
        is_own = isinstance(thing, type) and thing.__module__ == self._names.module.__name__
        if name == "Callable" and inner and isinstance(inner[0], ast.List):
            return (Kind("function", key=str(len(inner[0].elts))),)
        if name in _PLAIN and not is_own:
            return (Kind(_PLAIN[name]),)
        if name.lower() in _CONTAINERS and not is_own:
            return (self._container(_CONTAINERS[name.lower()], inner, depth),)
        if name in ("Iterator", "Generator"):
            return (Kind("call", key="iter"),)
        return self._named(name, thing, depth)

    def _container(self, form: str, inner: list[Any], depth: int) -> Kind:
        items = [node for node in inner if getattr(node, "value", None) is not ...]
        parts = tuple(self._node(node, depth) for node in items)
        if form == "dict":
            return Kind(
                form, ((Kind("record", parts if len(parts) == 2 else ((Kind("str"),), ())),),)
            )
        if form == "tuple" and inner and len(items) == len(inner):
            return Kind("record", parts)
        return Kind(form, parts[:1] or ((),))

    def _named(self, name: str, thing: Any, depth: int) -> Kinds:
        name = _ALIASES.get(name, name)
        if name in _STANDARD and getattr(thing, "__module__", "") != self._names.module.__name__:
            thing = getattr(importlib.import_module(_STANDARD[name]), name)
        if isinstance(thing, enum.EnumMeta):
            members = [f"{self._names.refer(thing)}.{member}" for member in thing.__members__]
            return (Kind("choice", terms=tuple(map(text, members))),) if members else ()
        if isinstance(thing, type) and not hasattr(thing, "__origin__"):
            return tuple(Kind("call", key=key) for key in self._key_of(thing))
        is_alias = thing is not None and not inspect.ismodule(thing) and name != "Any"
        return self.read(getattr(thing, "__value__", thing), depth) if is_alias else ()

    def _look_up(self, path: str) -> Any:
        first, *rest = path.split(".")
        for thing in (vars(self._names.module).get(first), sys.modules.get(first)):
            for name in rest:
                thing = getattr(thing, name, None)
            if thing is not None:
                return thing
        return None


def dotted(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return f"{dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def kinds_of(terms: list[Term]) -> Kinds:
    """The least that all these terms have in common."""
    by_form: dict[str, list[Term]] = {}
    for term in terms:
        is_made = isinstance(term, Node) and term.form == "call" and term.callee
        by_form.setdefault(f"call {term.callee}" if is_made else form_of(term), []).append(term)
    return tuple(_common(form, alike) for form, alike in by_form.items())


def _common(form: str, terms: list[Term]) -> Kind:
    if form.startswith("call "):
        return Kind("call", key=terms[0].callee)
    if form not in COLLECTIONS:
        is_node = isinstance(terms[0], Node)
        return Kind("choice", terms=tuple(terms)) if is_node else Kind(form)
    if form == "tuple" and len({len(term.parts) for term in terms}) == 1:
        places = tuple(kinds_of(list(place)) for place in zip(*(term.parts for term in terms)))
        if len(places) == 2 or len(set(places)) > 1:
            return Kind("record", places)
    items = kinds_of([part for term in terms for part in term.parts])
    pairs = (Kind("record", ((Kind("str"),), ())),)
    return Kind(form, (items or pairs * (form == "dict"),))


def matching(term: Term, kinds: Kinds) -> Kind | None:
    """The kind that the term belongs to."""
    return next((kind for kind in kinds if _is_of(term, kind)), None)


def fits(term: Term, kinds: Kinds) -> bool:
    return not kinds or matching(term, kinds) is not None


def is_definite(kinds: Kinds) -> bool:
    """Whether nothing is left open, as the items of a bare `list` are."""
    return bool(kinds) and all(
        kind.form != "function" and all(map(is_definite, kind.parts)) for kind in kinds
    )


def _is_of(term: Term, kind: Kind) -> bool:
    form = form_of(term)
    if kind.form == "choice":
        return any(_is_like(term, choice) for choice in kind.terms)
    if kind.form == "function":
        return form == "expression" and bool(re.fullmatch(r"\(?lambda.*|[\w.]+", term.head))
    if kind.form == "call":
        return form == "call" and term.callee == kind.key
    if kind.form == "record":
        is_as_long = form == "tuple" and len(term.parts) == len(kind.parts)
        return is_as_long and all(map(fits, term.parts, kind.parts))
    if form in COLLECTIONS:
        return form == kind.form and all(fits(part, kind.parts[0]) for part in term.parts)
    return form == kind.form or (form, kind.form) == ("int", "float")


def _is_like(term: Term, other: Term) -> bool:
    if isinstance(term, Node) and isinstance(other, Node):
        return term.head == other.head
    return source(term) == source(other)

"""Inputs as trees that can be changed piece by piece, and written as Python."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

HOLE = "\0"
SCALARS = (type(None), bool, int, float, str, bytes)
COLLECTIONS = ("list", "tuple", "set", "dict")

Term = Any  # one of SCALARS, or a Node


class Node(NamedTuple):
    # One of COLLECTIONS, whose parts are its items or pairs; "call"; or an "expression" or a
    # "statement", whose head has a HOLE for each part.
    form: str
    head: str = ""
    parts: tuple[Term, ...] = ()
    keywords: tuple[str, ...] = ()  # of a call's last parts
    callee: str = ""  # the key of what it calls, where that is known


class Step(NamedTuple):
    term: Term
    variable: str = ""  # that takes its value


class Case(NamedTuple):
    """The last step is the one whose result counts."""

    steps: tuple[Step, ...]
    subject: str = ""  # the variable whose methods the steps call
    kind: str = ""  # and the key of its class

    @property
    def last(self) -> Term:
        return self.steps[-1].term

    @property
    def lines(self) -> list[str]:
        return [f"{s.variable} = " * bool(s.variable) + source(s.term) for s in self.steps]

    def with_term(self, index: int, term: Term) -> Case:
        steps = list(self.steps)
        steps[index] = steps[index]._replace(term=term)
        return self._replace(steps=tuple(steps))


def text(code: str) -> Node:
    return Node("expression", code)


def form_of(term: Term) -> str:
    return term.form if isinstance(term, Node) else type(term).__name__


def with_part(node: Node, index: int, part: Term) -> Node:
    return node._replace(parts=(*node.parts[:index], part, *node.parts[index + 1 :]))


def without_part(node: Node, index: int) -> Node:
    place = index - len(node.parts) + len(node.keywords)
    keywords = tuple(name for n, name in enumerate(node.keywords) if n != place)
    return node._replace(parts=node.parts[:index] + node.parts[index + 1 :], keywords=keywords)


def walk(term: Term) -> Iterator[Term]:
    yield term
    for part in term.parts if isinstance(term, Node) else ():
        yield from walk(part)


def source(term: Term) -> str:
    if not isinstance(term, Node):
        is_odd = isinstance(term, float) and not math.isfinite(term)
        return f"float('{term}')" if is_odd else repr(term)
    if term.form == "dict":
        pairs = {source(pair.parts[0]): source(pair.parts[1]) for pair in term.parts}
        return "{" + ", ".join(f"{key}: {value}" for key, value in pairs.items()) + "}"
    parts = list(map(source, term.parts))
    if term.form == "call":
        names = [""] * (len(parts) - len(term.keywords)) + [f"{k}=" for k in term.keywords]
        return f"{term.head}({', '.join(map(str.__add__, names, parts))})"
    if term.form == "list":
        return f"[{', '.join(parts)}]"
    if term.form == "tuple":
        return f"({', '.join(parts)}{',' * (len(parts) == 1)})"
    if term.form == "set":
        return "{" + ", ".join(dict.fromkeys(parts)) + "}" if parts else "set()"
    return "".join(map(str.__add__, term.head.split(HOLE), [*parts, ""]))


def from_json(data: Any) -> Term:
    """As `bot.testgen.seeds` writes it."""
    if not isinstance(data, dict):
        return data
    if data["form"] == "bytes":
        return bytes.fromhex(data["head"])
    parts = tuple(map(from_json, data["parts"]))
    return Node(data["form"], data["head"], parts, tuple(data["keywords"]))

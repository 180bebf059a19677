"""One thing that a test can call, and what is known of each of its parameters."""

from __future__ import annotations

import inspect
import re
from dataclasses import dataclass, field
from types import CodeType
from typing import Any

from .kinds import Kinds, is_definite, kinds_of
from .terms import Node, Term, source

SUBJECT = "\1"  # in a method's head: the object
VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
_P = inspect.Parameter
_MAX_KNOWN = 40


@dataclass
class Parameter:
    name: str
    style: Any = _P.POSITIONAL_ONLY
    is_required: bool = True
    declared: Kinds = ()
    is_a_clock: bool = False  # its default is, so a test has to give another
    guessed: Kinds = ()
    default: Kinds = ()
    known: list[Term] = field(default_factory=list)  # that people have passed
    seen: Kinds = ()  # of those
    working: list[Term] = field(default_factory=list)  # with which a call went somewhere new

    @property
    def kinds(self) -> Kinds:
        """Those for which there is more than a guess."""
        return self.declared or (self.seen and self.seen + self.default)

    def learn(self, term: Term) -> None:
        if len(self.known) < _MAX_KNOWN and not self.knows(term):
            self.known.append(term)
            self.seen = kinds_of(self.known)

    def knows(self, term: Term) -> bool:
        return source(term) in map(source, self.known)

    def vouches_for(self, term: Term) -> bool:
        """An option takes only some texts and numbers, though its type allows them all."""
        is_open = isinstance(term, (str, bytes)) or (type(term) in (int, float) and term < 0)
        kinds = self.declared if self.style in VARIADIC else self.kinds
        return is_definite(kinds) and (self.is_required or self.knows(term) or not is_open)


@dataclass
class Callee:
    key: str
    head: str
    parameters: list[Parameter]
    form: str = "call"
    owner: str = ""  # of a method: the key of its object's class
    code: CodeType | None = None
    doc: str = ""
    constants: list[Any] = field(default_factory=list)
    is_entry: bool = True  # False for what only makes arguments

    @property
    def is_private(self) -> bool:
        return any(re.match(r"_(?!_\w+__$)", name) for name in self.key.split("."))

    def parameters_of(self, node: Node) -> list[Parameter | None]:
        """One for each of the call's parts."""
        styles = (_P.POSITIONAL_ONLY, _P.POSITIONAL_OR_KEYWORD)
        placed: list[Parameter | None] = [p for p in self.parameters if p.style in styles]
        rest = next((p for p in self.parameters if p.style is _P.VAR_POSITIONAL), None)
        named = {p.name: p for p in self.parameters if p.style not in VARIADIC}
        count = len(node.parts) - len(node.keywords)
        return [*(placed + [rest] * count)[:count], *map(named.get, node.keywords)]

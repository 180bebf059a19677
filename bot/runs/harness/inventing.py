"""Make values and calls by chance, and change them a little at a time."""

from __future__ import annotations

import inspect
import re
from collections.abc import Sequence
from random import Random
from typing import Any

from .callees import Callees
from .kinds import Kind, Kinds, fits, kinds_of, matching
from .signatures import SUBJECT, Callee, Parameter
from .terms import COLLECTIONS, Node, Term, text, walk, with_part, without_part

_P = inspect.Parameter
_ORDINARY: dict[str, Sequence[Any]] = {
    "NoneType": (None,),
    "bool": (True, False),
    "int": (0, 1, 2, 3, 0, 1, 2, 3, -1, 4, 5, 7, 10, 12, -3, 25, 100, 1000),
    "float": (0.0, 0.5, 1.0, 1.5, 2.5, -1.5, 0.25, 10.75, 1234.5, 0.001, 2, 0),
    "str": (
        *("", "a", "b", "c", "a", "b", "ab", "abc", "A", "Abc", "ABC", "1", "12", "1.5", "a1", " "),
        *("hello world", "Hello, World!", " a ", "a_b", "aB", "a-b", "a.b", "a,b", "a\nb", "é"),
    ),
    "bytes": (b"", b"a", b"abc", b"a b\n", b"\xff"),
}
# By the number of their arguments
_FUNCTIONS = {
    "0": (
        "(lambda: 1)",
        "(lambda: 0)",
        "list",
        "int",
        "(lambda ticks=iter(range(999)): next(ticks))",
    ),
    "1": (
        *("(lambda x: x)", "(lambda x: x % 2)", "(lambda x: x > 1)", "(lambda x: x * 2)"),
        *("(lambda x: -x)", "(lambda x: 1 / x)", "(lambda x: 2)", "str", "int", "len", "bool"),
    ),
    "2": ("(lambda x, y: x + y)", "(lambda x, y: x < y)", "(lambda x, y: (x, y))", "max"),
    "": (
        *("(lambda *args: args)", "(lambda *args: False)", "(lambda *args: True)"),
        *("(lambda *args: args[-1])", "(lambda *args: args[-1] + 2)"),
    ),
}
_INTS, _STRINGS = (Kind("int"),), (Kind("str"),)
_ITEMS = (Kind("int"), Kind("int"), Kind("int"), Kind("str"), Kind("str"))
_PAIRS = (Kind("record", (_STRINGS, _INTS)),)
_ANYTHING = (
    *(*_ITEMS, Kind("str"), Kind("float"), Kind("NoneType"), Kind("bool"), Kind("function")),
    *(Kind("list", (items,)) for items in (_INTS, _INTS, _STRINGS, _PAIRS, ())),
    *(Kind("dict", (_PAIRS,)), Kind("dict", ((Kind("record", (_ITEMS, ())),),)), Kind("bytes")),
    *(Kind("tuple", (_INTS,)), Kind("set", (_INTS,)), Kind("call", key="iter")),
)
_NESTED = (
    *_ITEMS,
    *_ITEMS,
    Kind("NoneType"),
    Kind("float"),
    Kind("list", (_INTS,)),
    Kind("dict", (_PAIRS,)),
)
_EXTREMES = (float("inf"), float("-inf"), float("nan"))
_MAX_DEPTH = 4
_MAX_TEXT = 80


class Inventor:
    """When `is_strict`, every argument keeps to the types that are known for it."""

    def __init__(self, callees: Callees, hints: Sequence[Any], is_strict: bool) -> None:
        self.rng = Random(0)
        self.results: list[Term] = []  # what one function returns, another may take
        self.objects: list[Term] = []  # calls that have made an object of the module
        self.at_hand: list[Term] = []  # what the case has used so far
        self._callees, self._hints, self._is_strict = callees, list(hints), is_strict
        self._constants: Sequence[Any] = ()
        self._known: Sequence[Term] = ()

    def maybe(self, chance: float) -> bool:
        return self.rng.random() < chance

    def call(self, callee: Callee, subject: str = "", depth: int = 0) -> Node:
        node = Node(callee.form, callee.head.replace(SUBJECT, subject), callee=callee.key)
        eagerness = self.rng.choice((0, 0.2, 0.5)) if callee.is_entry else 0.5
        for parameter in callee.parameters:
            is_rest = parameter.style is _P.VAR_POSITIONAL
            wanted = parameter.is_required or parameter.is_a_clock or self.maybe(eagerness)
            for _ in range(self.rng.choice((0, 1, 1, 2, 2, 3)) if is_rest else wanted):
                node = self._with_argument(node, callee, parameter, depth)
        return node

    def nudge(self, term: Term, kinds: Kinds = (), depth: int = 0) -> Term:
        kind = matching(term, kinds)
        if kind and kind.form in ("choice", "function") and not getattr(term, "parts", ()):
            return self._of_kind(kind, depth)
        if not isinstance(term, Node):
            return self._nudge_scalar(term, kinds)
        if term.form in COLLECTIONS:
            return self._nudge_collection(term, kind or kinds_of([term])[0], depth)
        if term.callee in self._callees.all:
            return self._nudge_call(term, self._callees.all[term.callee], depth)
        if not term.parts:
            return term
        index = self.rng.randrange(len(term.parts))
        return with_part(term, index, self.nudge(term.parts[index], (), depth))

    def _with_argument(self, node: Node, callee: Callee, parameter: Parameter, depth: int) -> Node:
        value = self._argument(callee, parameter, depth)
        is_placed = parameter.is_required or parameter.style in (
            _P.POSITIONAL_ONLY,
            _P.VAR_POSITIONAL,
        )
        if is_placed and parameter.style is not _P.KEYWORD_ONLY:
            count = len(node.parts) - len(node.keywords)
            return node._replace(parts=(*node.parts[:count], value, *node.parts[count:]))
        name = parameter.name
        if parameter.style is _P.VAR_KEYWORD:
            words = [
                c for c in callee.constants if isinstance(c, str) and re.fullmatch("[a-z_]+", c)
            ]
            name = self.rng.choice([*words, "a", "b"])
        if name in node.keywords:
            return node
        return node._replace(parts=(*node.parts, value), keywords=(*node.keywords, name))

    def _attend(self, callee: Callee, parameter: Parameter | None) -> None:
        if callee.is_entry:
            self._constants = [*callee.constants, *self._hints]
            self._known = parameter.known if parameter else ()

    def _argument(self, callee: Callee, parameter: Parameter, depth: int) -> Term:
        self._attend(callee, parameter)
        kinds = parameter.kinds or parameter.guessed
        if parameter.known and self.maybe(0.85 if self._is_strict else 0.35):
            term = self.rng.choice(parameter.known)
            return self.nudge(term, kinds, depth + 1) if self.maybe(0.6) else term
        if parameter.working and self.maybe(0.3):
            return self.rng.choice(parameter.working)
        if (
            not self._is_strict
            and callee.is_entry
            and self.maybe(0.05 if parameter.declared else 0.2)
        ):
            kinds = parameter.guessed if parameter.kinds and self.maybe(0.5) else ()
        return self._value(kinds, depth + 1)

    def _value(self, kinds: Kinds, depth: int) -> Term:
        objects = self.objects if not self._is_strict or kinds else ()
        for pool, chance in ((self.at_hand, 0.4), (objects, 0.1), (self.results, 0.05)):
            if pool and self.maybe(chance) and fits(term := self.rng.choice(pool), kinds):
                return term
        if depth > _MAX_DEPTH:
            return None
        return self._of_kind(self.rng.choice(kinds or (_ANYTHING if depth < 2 else _NESTED)), depth)

    def _of_kind(self, kind: Kind, depth: int) -> Term:
        if kind.form == "choice":
            return self.rng.choice(kind.terms)
        if kind.form == "function":
            arity = kind.key or self.rng.choice(("0", "1", "1", "1", "2", ""))
            return text(self.rng.choice(_FUNCTIONS.get(arity) or _FUNCTIONS[""]))
        if kind.form == "call":
            return self.call(self._callees.all[kind.key], depth=depth)
        if kind.form == "record":
            return Node("tuple", parts=tuple(self._value(part, depth + 1) for part in kind.parts))
        if kind.form in COLLECTIONS:
            items = kind.parts[0] or ((self.rng.choice(_NESTED),) if self.maybe(0.8) else ())
            count = self.rng.choice((0, 1, 2, 2, 3, 3, 4, 5) if depth < 2 else (0, 1, 2))
            if kind.form == "dict":
                return Node(
                    "dict", parts=tuple(self._of_kind(items[0], depth) for _ in range(count))
                )
            return Node(kind.form, parts=tuple(self._value(items, depth + 1) for _ in range(count)))
        return self._scalar(kind.form)

    def _scalar(self, form: str) -> Any:
        forms = ("int", "float") if form == "float" else (form,)
        if self.maybe(0.5):
            found = [c for c in self._constants if type(c).__name__ in forms]
            if found:
                value = self.rng.choice(found)
                return self._nudge_scalar(value, (Kind(form),)) if self.maybe(0.4) else value
        if form == "float" and not self._is_strict and self.maybe(0.1):
            return self.rng.choice(_EXTREMES)
        return self.rng.choice(_ORDINARY[form])

    def _nudge_call(self, node: Node, callee: Callee, depth: int) -> Node:
        parameters = callee.parameters_of(node)
        spare = [
            p
            for p in callee.parameters
            if not p.is_required and not any(p is q for q in parameters)
        ]
        if spare and (not node.parts or self.maybe(0.25)):
            return self._with_argument(node, callee, self.rng.choice(spare), depth)
        if not node.parts:
            return node
        index = self.rng.randrange(len(node.parts))
        parameter = parameters[index]
        if parameter and not parameter.is_required and self.maybe(0.15):
            return without_part(node, index)
        if parameter and self.maybe(0.3):
            return with_part(node, index, self._argument(callee, parameter, depth))
        self._attend(callee, parameter)
        kinds = parameter.kinds or parameter.guessed if parameter else ()
        is_free = not callee.is_entry and isinstance(node.parts[index], int)  # any day of a month
        return with_part(
            node, index, self.nudge(node.parts[index], () if is_free else kinds, depth + 1)
        )

    def _nudge_collection(self, node: Node, kind: Kind, depth: int) -> Node:
        parts, rng = list(node.parts), self.rng
        index = rng.randrange(len(parts)) if parts else 0
        items = kind.parts[index if kind.form == "record" else 0] if kind.parts else ()
        move = "change" if kind.form == "record" else rng.choice(_MOVES) if parts else "add"
        if move == "change" and parts:
            is_new = self.maybe(0.3) and node.form != "dict"
            parts[index] = (
                self._value(items, depth + 1)
                if is_new
                else self.nudge(parts[index], items, depth + 1)
            )
        elif move == "add":
            like = self.nudge(rng.choice(parts), items, depth + 1) if parts else None
            fresh = (
                self._of_kind(items[0], depth)
                if node.form == "dict"
                else self._value(items, depth + 1)
            )
            parts.insert(rng.randint(0, len(parts)), like if parts and self.maybe(0.5) else fresh)
        else:
            parts = _rearranged(parts, move, index, rng)
        return node._replace(parts=tuple(parts[:12]))

    def _nudge_scalar(self, value: Any, kinds: Kinds) -> Any:
        if value is None or (len(kinds) > 1 and self.maybe(0.1)):
            return self._value(kinds, 2) if kinds or not self._is_strict else value
        if isinstance(value, bool):
            return not value
        if isinstance(value, str):
            return self._nudge_text(value)[:_MAX_TEXT]
        if isinstance(value, bytes):
            return self._nudge_text(value.decode("latin-1")).encode("latin-1", "ignore")[:_MAX_TEXT]
        is_real = isinstance(value, float) or any(kind.form == "float" for kind in kinds)
        numbers = [
            c
            for c in (*self._constants, *self.at_hand)
            if type(c) is int or (is_real and type(c) is float)
        ]
        other = self.rng.choice(numbers or [10])
        options = [value + 1, value - 1, value + 1, value - 1, -value, value * 2, value // 2, 0, 1]
        options += [other, other + 1, other - 1, value + other, value * other, value * 10]
        options += [value + 0.5, value / 10, value - 0.01] * is_real
        found = self.rng.choice(options)
        return (
            value if abs(found) > 10**45 else round(found, 6) if isinstance(found, float) else found
        )

    def _nudge_text(self, value: str) -> str:
        rng, token = self.rng, self._token(value)
        start = rng.randint(0, len(value))
        end = min(len(value), start + rng.choice((1, 1, 2, 4, 40)))
        before, piece, after = value[:start], value[start:end], value[end:]
        words = value.split(" ")
        if len(words) > 1 and self.maybe(0.3):
            return " ".join(_rearranged(words, rng.choice(_MOVES), rng.randrange(len(words)), rng))
        numbers = list(re.finditer(r"\d+", value))
        if numbers and self.maybe(0.25):
            found = rng.choice(numbers)
            other = abs(int(self._nudge_scalar(int(found[0]), _INTS)))
            return f"{value[: found.start()]}{other}{value[found.end() :]}"
        options = [before + after, before + token + piece + after, before + token + after]
        options += [value + token, token + value, before + piece * 2 + after, before, piece + after]
        options += [before + piece.swapcase() + after, value + token + value, value + token]
        return rng.choice(
            [*options, rng.choice((value.upper(), value.lower(), value.title(), value[::-1]))]
        )

    def _token(self, value: str) -> str:
        texts = [t for term in self._known for t in walk(term) if isinstance(t, str) and t]
        if (texts or value) and self.maybe(0.6 if self._is_strict else 0.25):
            other = self.rng.choice(texts or [value])
            return other[self.rng.randrange(len(other)) :][: self.rng.choice((1, 1, 2, 4))]
        words = [c for c in self._constants if isinstance(c, str)]
        return str(self.rng.choice(words if words and self.maybe(0.7) else _ORDINARY["str"]))


_MOVES = ("change", "change", "change", "add", "add", "drop", "repeat", "swap", "reverse", "cut")


def _rearranged(items: list[Any], move: str, index: int, rng: Random) -> list[Any]:
    if move == "drop":
        del items[index]
    elif move == "repeat":
        items.insert(rng.choice((index, len(items))), items[index])
    elif move == "reverse":
        items.reverse()
    elif move == "cut":
        del items[index:]
    elif items:
        items[index], items[-1] = items[-1], items[index]
    return items

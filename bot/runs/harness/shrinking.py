"""Make a case as simple as it can be while it still shows what it was chosen for."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any, Callable

from .terms import (
    COLLECTIONS,
    Case,
    Node,
    Step,
    Term,
    form_of,
    source,
    walk,
    with_part,
    without_part,
)

_MAX_TRIES = 250


def shrink(case: Case, holds: Callable[[Case], bool], *, keep_values: bool) -> Case:
    tried = {str(case.lines)}
    while True:
        for other in chain(_shorter_cases(case), () if keep_values else _simpler_cases(case)):
            if len(tried) > _MAX_TRIES:
                return case
            if str(other.lines) not in tried:
                tried.add(str(other.lines))
                if holds(other):
                    case = other
                    break
        else:
            return case


def _shorter_cases(case: Case) -> Iterator[Case]:
    steps = case.steps
    for count in range(1, len(steps)):
        shorter = (*steps[: count - 1], Step(steps[count - 1].term))
        has_subject = any(step.variable == case.subject for step in shorter)
        yield case._replace(steps=shorter) if has_subject else Case(shorter)
        yield case._replace(steps=steps[: count - 1] + steps[count:])


def _simpler_cases(case: Case) -> Iterator[Case]:
    yield from _with_plainer_values(case)
    for index, step in enumerate(case.steps):
        for term in _simpler(step.term):
            yield case.with_term(index, term)


def _with_plainer_values(case: Case) -> Iterator[Case]:
    """A value changes wherever it stands, since it may be a key that two steps share."""
    inner = [term for step in case.steps for term in list(walk(step.term))[1:]]
    used = Counter(map(source, inner))
    fresh = [next((v for v in row if source(v) not in used), row[0]) for row in ((1, 2, 3), "abc")]
    for code, term in {source(term): term for term in inner}.items():
        is_odd = form_of(term) in ("bool", "bytes", "float", "call") or code.startswith("(lambda")
        others = fresh if is_odd or (used[code] > 1 and len(code) > 3) else []
        for other in [*others, *(_simpler(term) if used[code] > 1 else ())]:
            steps = (s._replace(term=_replaced(s.term, code, other, True)) for s in case.steps)
            yield case._replace(steps=tuple(steps))


def _replaced(term: Term, old: str, new: Term, is_top: bool = False) -> Term:
    if not is_top and source(term) == old:
        return new
    if not isinstance(term, Node):
        return term
    are_pairs = term.form == "dict"
    return term._replace(parts=tuple(_replaced(part, old, new, are_pairs) for part in term.parts))


def _simpler(term: Term) -> Iterator[Term]:
    if not isinstance(term, Node):
        yield from _simpler_scalars(term)
        return
    if term.head in ("date", "datetime"):  # the year 1 would be no simpler
        return
    if term.form in COLLECTIONS and len(term.parts) > 3:
        yield term._replace(parts=term.parts[:2])
    if term.form in (*COLLECTIONS, "call"):
        yield from (without_part(term, index) for index in reversed(range(len(term.parts))))
    for index, part in enumerate(term.parts):
        for simpler in _simpler(part):
            if term.form != "dict" or len(simpler.parts) == 2:
                yield with_part(term, index, simpler)


def _simpler_scalars(value: Any) -> Iterator[Any]:
    if isinstance(value, str):
        pieces = re.findall(r"\w+|\W", value)
        if len(pieces) > 1:
            yield from ("".join(pieces[:n] + pieces[n + 1 :]) for n in range(len(pieces)))
        yield from ["a"] * (value not in ("", "a", "b", "c"))
    if isinstance(value, (str, bytes)) and len(value) > 1:
        half = len(value) // 2
        yield from (value[:half], value[half:], value[:-1], value[1:])
    elif type(value) in (int, float) and not math.isfinite(value):
        yield 1.5
    elif type(value) in (int, float):
        rounder = float(f"{value:.0e}"), float(f"{value:.1e}")
        for other in (1, 2, 3, -1, 10, abs(value), *rounder, value // 10, value // 2, int(value)):
            other = type(value)(other)
            if _weight(other) < _weight(value):
                yield other


def _weight(number: float) -> tuple[int, int, float]:
    return len(repr(number)), len(repr(number).strip("0")), max(abs(number), 3)

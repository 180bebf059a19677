"""Grow a collection of cases by keeping each one that does something new."""

from __future__ import annotations

import builtins
import dis
import keyword
import mmap
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from types import CodeType
from typing import Any, NamedTuple

from .arcs import Arc
from .callees import Callees
from .inventing import Inventor
from .kinds import fits
from .signatures import Callee
from .terms import COLLECTIONS, Case, Node, Step, Term, form_of, source, walk, with_part
from .trying import Bench, Ending

ORDINARY, PRIVATE, ODD = 0, 1, 2  # ranks: a case is chosen only for what no better one shows
_MAX_STEPS = 7
_MAX_SOURCE = 260
_MAX_FOR_VARIETY = 120  # cases of one callee that reach no new branch
_MAX_DOUBTS = 30  # after so many unsteady cases and no other, a callee is seldom tried
_MAX_DEATHS = 2
_MAX_POOL = 60


class Entry(NamedTuple):
    case: Case
    ending: Ending
    rank: int
    doubt: str = ""  # known only for one that reached a new branch
    is_seed: bool = False

    @property
    def callee(self) -> str:
        calls = (term.callee for term in walk(self.case.last) if isinstance(term, Node))
        return next(filter(None, calls), "")

    @property
    def lines(self) -> set[int]:
        return {line for _, line in self.ending.arcs}

    @property
    def cost(self) -> float:
        return sum(len(line) + 10 for line in self.case.lines) * (0.4 if self.is_seed else 1)

    @property
    def can_be_pinned(self) -> bool:
        return self.ending.how in ("returned", "raised") and not self.doubt


class Corpus:
    def __init__(
        self, bench: Bench, callees: Callees, inventor: Inventor, spans: Sequence[Sequence[int]]
    ) -> None:
        self.entries: list[Entry] = []
        self.calls = self.last_gain = 0
        self.doubts: dict[str, Counter[str]] = {}  # by callee
        self.bench, self.callees, self.inventor = bench, callees, inventor
        self.goal = {line for first, last in spans for line in range(first, last + 1)}
        self._features: set[Any] = set()
        self._unreached = {c.key: _lines_of(c.code) & self.goal for c in callees.all.values()}
        self._by_callee: dict[str, list[Entry]] = {}
        self._with_object: dict[str, list[Entry]] = {}
        self._variety: Counter[str] = Counter()
        self._pinned: set[str] = set()
        entries = [callee for callee in callees.all.values() if callee.is_entry]
        # One that begins at 0 is behind a decorator from elsewhere, and may be any function.
        direct = [callee for callee in entries if callees.line_of(callee.key) in {0, *self.goal}]
        owners = {callee.owner for callee in direct}
        is_hidden = not direct or any(c.is_private and callees.line_of(c.key) for c in direct)
        # What makes the objects of a wanted method, and what may call a private one.
        self._wanted = [
            c
            for c in entries
            if c in direct or c.key in owners or c.owner in owners - {""} or is_hidden
        ]
        self._deaths = mmap.mmap(-1, len(self._wanted) + 1)  # shared by all the forks

    def goal_arcs(self, entry: Entry) -> frozenset[Arc]:
        return frozenset(
            arc for arc in entry.ending.arcs if arc[0] in self.goal and arc[0] != arc[1]
        )

    def entry(self, case: Case) -> Entry:
        self.calls += 1
        return Entry(case, self.bench.run(case), self.rank(case))

    def rank(self, case: Case) -> int:
        is_known = any(getattr(term, "callee", "") for term in walk(case.last))
        rank = ORDINARY if is_known else PRIVATE
        for term in (term for step in case.steps for term in walk(step.term)):
            callee = self.callees.all.get(term.callee) if isinstance(term, Node) else None
            if callee and callee.is_entry:
                rank = max(rank, PRIVATE * callee.is_private)
                for parameter, part in zip(callee.parameters_of(term), term.parts):
                    if parameter and not fits(part, parameter.kinds or parameter.guessed):
                        return ODD
            elif isinstance(term, float) and not -1e300 < term < 1e300:
                return ODD
        return rank

    def looks_valid(self, case: Case) -> bool:
        """Whether an annotation or a person's call vouches for each argument."""
        calls = [t for step in case.steps for t in walk(step.term) if getattr(t, "callee", "")]
        pairs = (
            pair
            for call in calls
            for pair in zip(self.callees.all[call.callee].parameters_of(call), call.parts)
        )
        return self.rank(case) == ORDINARY and all(p and p.vouches_for(part) for p, part in pairs)

    def plainer(self, case: Case) -> Iterator[Case]:
        """The case with a value that a person has passed, in place of one of ours."""
        callee = self.callees.all.get(getattr(case.last, "callee", ""))
        for index, parameter in enumerate(callee.parameters_of(case.last) if callee else ()):
            if parameter and not parameter.knows(case.last.parts[index]):
                for term in sorted(parameter.known, key=lambda term: len(source(term)))[:4]:
                    yield case.with_term(-1, with_part(case.last, index, term))

    def tried(self, case: Case, is_seed: bool = False) -> Iterator[Entry]:
        """Yields the case if it is worth keeping."""
        entry = self.entry(case)._replace(is_seed=is_seed)
        if entry.ending.how == "unfit":
            yield from [entry] * bool(entry.ending.detail)
            return
        if entry.can_be_pinned and (
            is_seed or not self._features.issuperset(self._branches(entry))
        ):
            script = self.bench.script(case, entry.ending)
            entry = entry._replace(
                doubt=script.doubt if script else "has no result that a test can state"
            )
            if entry.doubt or is_seed:
                yield entry
                return
        has_room = self._variety[entry.callee] < _MAX_FOR_VARIETY
        if is_seed or not self._features.issuperset(
            [*self._branches(entry), *(_variety(entry) if has_room else ())]
        ):
            yield entry

    def take(self, entry: Entry) -> None:
        key, ending = entry.callee, entry.ending
        if entry.doubt or ending.how == "unfit":
            self.doubts.setdefault(key, Counter())[entry.doubt or ending.detail] += 1
        is_new = not self._features.issuperset(self._branches(entry))
        if ending.how == "unfit" or (entry.doubt and not (is_new or entry.is_seed)):
            return
        self.entries.append(entry)
        self._features.update(self._branches(entry), _variety(entry))
        self._variety[key] += not is_new
        self._by_callee.setdefault(key, []).extend([entry] * (3 if is_new else 1))
        if is_new and entry.can_be_pinned:
            self.last_gain = self.calls
            self._pinned.add(key)
            lines = entry.lines
            for unreached in self._unreached.values():
                unreached -= lines
        if ending.how == "returned":
            self._learn(entry, is_new)

    def has_stalled(self, patience: int) -> bool:
        is_alive = min(self._deaths[: len(self._wanted)], default=_MAX_DEATHS) < _MAX_DEATHS
        return self.calls > self.last_gain * 2 + patience or not is_alive

    def try_one(self) -> Iterator[Entry]:
        place = self._next_place()
        if self._deaths[place] < _MAX_DEATHS:
            self._deaths[place] += 1  # which stays, if the call kills this process
            try:
                case = self._next_case(self._wanted[place])
                yield from self.tried(case) if case else ()
            finally:
                self._deaths[place] -= 1

    def _next_case(self, callee: Callee) -> Case | None:
        inventor, rng = self.inventor, self.inventor.rng
        parents = self._by_callee.get(callee.key)
        if parents and inventor.maybe(0.75):
            return self.changed(rng.choice(parents[-12:] if inventor.maybe(0.3) else parents).case)
        if not callee.owner:
            inventor.at_hand = []
            return Case((Step(inventor.call(callee)),))
        if callee.owner not in self._with_object:
            return None
        # An object to which more has happened has more to show.
        some = rng.choices(self._with_object[callee.owner], k=rng.choice((1, 3, 6)))
        case = self._holding(max(some, key=lambda entry: len(entry.ending.arcs)), callee.owner)
        self._hand_over(case)
        return case._replace(steps=(*case.steps, Step(inventor.call(callee, case.subject))))

    def changed(self, case: Case) -> Case | None:
        inventor, rng = self.inventor, self.inventor.rng
        self._hand_over(case)
        for _ in range(rng.choice((1, 1, 1, 2, 2, 3))):
            steps, count = list(case.steps), len(case.steps)
            if case.subject and inventor.maybe(0.35):
                first = next(n for n, step in enumerate(steps) if step.variable == case.subject) + 1
                place, move = rng.randint(first, max(first, count - 1)), rng.random()
                if move < 0.2 and place < count - 1:
                    del steps[place]
                elif move < 0.45:
                    steps.insert(place, Step(inventor.nudge(rng.choice(steps[first:]).term)))
                else:
                    steps.insert(
                        place,
                        Step(
                            inventor.call(rng.choice(self.callees.methods[case.kind]), case.subject)
                        ),
                    )
                case = case._replace(steps=tuple(steps))
            else:
                index = count - 1 if inventor.maybe(0.5) else rng.randrange(count)
                case = case.with_term(index, inventor.nudge(steps[index].term))
        is_short = len(case.steps) <= _MAX_STEPS and len(source(case.last)) <= _MAX_SOURCE
        return case if is_short else None

    def _next_place(self) -> int:
        rng = self.inventor.rng
        for _ in range(20):
            place = rng.randrange(len(self._wanted))
            callee = self._wanted[place]
            doubts = sum(self.doubts.get(callee.key, {}).values())
            is_hopeless = doubts > _MAX_DOUBTS and callee.key not in self._pinned
            chance = 0.02 if is_hopeless else 1 if self._unreached[callee.key] else 0.25
            if rng.random() < chance * (
                0.3 if "takes too long" in self.doubts.get(callee.key, ()) else 1
            ):
                break
        return place

    def _holding(self, entry: Entry, kind: str) -> Case:
        """The case, with an object of this kind in a variable."""
        case = entry.case
        if case.kind == kind and (entry.ending.made != kind or self.inventor.maybe(0.7)):
            return case
        name = "function" if kind.startswith("line ") else _variable(kind)
        while name in self.callees.all or any(step.variable == name for step in case.steps):
            name = f"new_{name}"
        return Case((*case.steps[:-1], Step(case.last, name)), name, kind)

    def _hand_over(self, case: Case) -> None:
        inside = (term for step in case.steps for term in list(walk(step.term))[1:])
        found = [term for term in inside if form_of(term) in ("int", "str", "float")]
        is_long = len(case.steps) > 1 or case.subject or self.inventor.maybe(0.3)
        self.inventor.at_hand = (
            found + [s.term for s in case.steps if s.variable == case.subject != ""]
            if is_long
            else []
        )

    def _branches(self, entry: Entry) -> Iterator[Any]:
        standing = entry.rank if entry.can_be_pinned else "unsteady" if entry.doubt else "crash"
        for arc in entry.ending.arcs:
            yield arc, standing
        if entry.ending.how != "returned":
            yield entry.callee, entry.ending.detail, entry.rank
        elif entry.ending.made:
            yield entry.callee, entry.ending.made, standing

    def _learn(self, entry: Entry, is_new: bool) -> None:
        case, inventor = entry.case, self.inventor
        if entry.doubt and any(map(self._with_object.get, (case.kind, entry.ending.made))):
            return
        if len(case.steps) < _MAX_STEPS - 1:
            for kind in filter(None, dict.fromkeys((case.kind, entry.ending.made))):
                self._with_object.setdefault(kind, []).extend(
                    [entry] * (1 + 3 * (entry.rank == ORDINARY))
                )
        if entry.ending.made and len(case.steps) == 1 and len(inventor.objects) < _MAX_POOL * 3:
            inventor.objects.append(case.last)
        callee = self.callees.all.get(getattr(case.last, "callee", ""))
        for parameter, part in (
            zip(callee.parameters_of(case.last), case.last.parts) if callee and is_new else ()
        ):
            if parameter and len(parameter.working) < _MAX_POOL:
                parameter.working.append(part)


def _variety(entry: Entry) -> Iterator[Any]:
    """Ways in which a case differs from others that take the same branches."""
    if entry.ending.how == "crashed":
        return
    yield entry.callee, hash(entry.ending.arcs), entry.ending.detail, entry.rank
    if entry.rank != ODD:
        calls = [t for t in walk(entry.case.last) if isinstance(t, Node) and t.callee]
        shapes = tuple(map(_shape, calls[0].parts if calls else ()))
        yield from ((entry.callee, place, shape) for place, shape in enumerate(shapes))
        yield entry.callee, len(entry.case.steps), tuple(shape[:2] for shape in shapes)


def _shape(term: Term) -> tuple[Any, ...]:
    form = form_of(term)
    if form in ("int", "float"):
        return form, max(min(term, 3), -2) // 1, len(str(term)), term % 2
    if form == "str":
        classes = (
            bool(re.search(c, term)) for c in ("[A-Z]", r"\d", " ", r"[^\w ]", r"(.)\1", r"^\W|\W$")
        )
        return (form, min(len(term), 3), len(term) % 2, *classes)
    if form in COLLECTIONS:
        items = list(map(source, term.parts))
        signs = frozenset(
            (form_of(p), text[0] in "-0" and text[0]) for p, text in zip(term.parts, items)
        )
        return form, min(len(items), 4), len(set(items)) < len(items), items == sorted(items), signs
    return form, term.head if isinstance(term, Node) else term


def _variable(kind: str) -> str:
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", kind.rpartition(".")[2]).lower().strip("_")
    is_free = re.fullmatch(r"[a-z]\w+", name) and len(name) < 16 and name != "result"
    return (
        name
        if is_free and not hasattr(builtins, name) and not keyword.iskeyword(name)
        else "subject"
    )


def _lines_of(code: CodeType | None) -> set[int]:
    if code is None:
        return set()
    own = {line for _, line in dis.findlinestarts(code) if line and line > code.co_firstlineno}
    return own.union(*(_lines_of(inner) for inner in code.co_consts if isinstance(inner, CodeType)))

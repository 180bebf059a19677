"""Pick the few cases that take every branch and tell the code from its variants."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Callable, NamedTuple

from .arcs import Arc
from .corpus import ODD, ORDINARY, PRIVATE, Corpus, Entry
from .shrinking import shrink
from .swapping import Variant
from .terms import Case
from .trying import LOOPS, Script

_MAX_KNOWN_TRIES = 60  # cases of the corpus, for one variant
_MAX_CATCHERS = 8
_MAX_FOR_FAULTS = 8  # cases of one callee that add no branch


class Pick(NamedTuple):
    entry: Entry
    script: Script


class Catch(NamedTuple):
    variant: int
    pick: int
    checks: dict[int, str]  # those that fail, with what happened


class Picker:
    """With `is_exact` it compares rivals, so crashes and the types of results count too."""

    def __init__(
        self, corpus: Corpus, variant: Callable[[int], Variant], covered: set[Arc], is_exact: bool
    ) -> None:
        self.picks: list[Pick] = []
        self.catches: dict[int, dict[int, dict[int, str]]] = {}  # by variant and pick
        self._corpus, self._bench, self._variant = corpus, corpus.bench, variant
        self._covered, self._is_exact = covered, is_exact
        self._scripts: dict[int, Script | None] = {}
        self._lines = [entry.lines for entry in corpus.entries]
        self._order = sorted(
            (n for n, entry in enumerate(corpus.entries) if self._is_usable(entry)),
            key=lambda n: (corpus.entries[n].rank, corpus.entries[n].cost),
        )

    def take(self, item: Pick | Catch) -> None:
        if isinstance(item, Pick):
            self.picks.append(item)
        else:
            self.catches.setdefault(item.variant, {})[item.pick] = item.checks

    def plan(self) -> list[tuple[Entry, frozenset[Arc]]]:
        """Entries that take every branch between them, each with those that it answers for."""
        corpus, taken, plan = self._corpus, set(self._covered), []
        for rank in (ORDINARY, PRIVATE, ODD):
            entries = (corpus.entries[n] for n in self._order)
            left = [(e, e.cost, corpus.goal_arcs(e)) for e in entries if e.rank == rank]
            while left := [(e, cost, new) for e, cost, arcs in left if (new := arcs - taken)]:
                entry, _, arcs = max(left, key=lambda found: len(found[2]) ** 0.5 / found[1])
                left = [found for found in left if found[0] is not entry]
                if self._is_exact or not self._doubt(entry):
                    plan.append((entry, arcs))
                    taken |= arcs
        return plan

    def for_branches(self, entry: Entry, arcs: frozenset[Arc], is_late: bool) -> Iterator[Pick]:
        """When it is late, a long case is better than none."""
        entry = entry._replace(is_seed=True) if is_late else entry
        yield from self._shrunk(entry, lambda other: arcs <= other.ending.arcs)

    def for_crash(self, entry: Entry) -> Iterator[Pick]:
        yield from self._shrunk(entry, lambda other: other.ending.detail == entry.ending.detail)

    def for_variant(self, number: int, new_tries: int) -> Iterator[Pick | Catch]:
        """Find one case that tells: among the picks, then in the corpus, then by changing those."""
        if number in self.catches:
            return
        variant = self._variant(number)
        for catch in self.caught(number, variant):
            yield catch
            return
        for entry, script in self._candidates(variant, new_tries):
            if failed := self._failed(variant, script):
                is_slow = LOOPS in failed
                for pick in self._shrunk(entry, lambda e: not is_slow and self._tells(variant, e)):  # noqa: B023
                    if failed := self._failed(variant, pick.script):
                        yield pick
                        yield Catch(number, len(self.picks) - 1, failed)
                        return

    def caught(self, number: int, variant: Variant | None = None) -> Iterator[Catch]:
        """The picks that tell this variant from the code."""
        variant, count = variant or self._variant(number), 0
        for place, pick in enumerate(self.picks):
            if self._is_usable(pick.entry) and not variant.lines.isdisjoint(pick.entry.lines):
                failed = self._failed(variant, pick.script)
                yield from [Catch(number, place, failed)] * bool(failed)
                count += bool(failed)
                if LOOPS in failed or (count >= _MAX_CATCHERS and not self._is_exact):
                    return

    def fewest(self) -> dict[int, list[int]]:
        """The picks that are needed, each with the checks that it needs."""
        shows: list[set[Any]] = [
            set(self._corpus.goal_arcs(p.entry) - self._covered) for p in self.picks
        ]
        for variant, by_pick in self.catches.items():
            for place in by_pick:
                shows[place].add(variant)
        chosen: dict[int, list[int]] = {}
        taken: set[Any] = set()
        extra: Counter[str] = Counter()
        for rank in (ORDINARY, PRIVATE, ODD):
            left = [
                n
                for n, p in enumerate(self.picks)
                if p.entry.rank == rank and self._is_usable(p.entry)
            ]
            while left := [place for place in left if shows[place] - taken]:
                place = max(
                    left, key=lambda n: len(shows[n] - taken) / (self.picks[n].entry.cost + 60)
                )
                left.remove(place)
                new, callee = shows[place] - taken, self.picks[place].entry.callee
                extra[callee] += all(isinstance(item, int) for item in new)
                if extra[callee] <= _MAX_FOR_FAULTS or any(isinstance(item, tuple) for item in new):
                    chosen[place] = self._checks(
                        place, [item for item in new if isinstance(item, int)]
                    )
                    taken |= new
        return chosen

    def _checks(self, place: int, variants: Sequence[int]) -> list[int]:
        kept = {n for n, check in enumerate(self.picks[place].script.checks) if check.is_needed}
        for variant in sorted(variants):
            failed = self.catches[variant][place]
            if kept.isdisjoint(failed):
                kept.add(max(min(failed), 0))
        return sorted(kept)

    def _candidates(self, variant: Variant, new_tries: int) -> Iterator[tuple[Entry, Script]]:
        corpus, rng = self._corpus, self._corpus.inventor.rng
        near = [n for n in self._order if not variant.lines.isdisjoint(self._lines[n])]
        best = [n for n in near if corpus.entries[n].rank == corpus.entries[near[0]].rank]
        half = _MAX_KNOWN_TRIES // 2
        for place in best[:half] + rng.sample(best[half:], min(half, len(best[half:]))):
            entry = corpus.entries[place]
            if place not in self._scripts:
                self._scripts[place] = self._bench.script(entry.case, entry.ending, vetted=False)
            if script := self._scripts[place]:
                yield entry, script
        for _ in range(new_tries if best else 0):
            parent = corpus.entries[rng.choice(best)]
            case = corpus.changed(parent.case)
            if case and corpus.rank(case) <= parent.rank:
                entry = corpus.entry(case)
                if self._is_usable(entry) and not variant.lines.isdisjoint(entry.lines):
                    script = self._bench.script(case, entry.ending, vetted=False)
                    yield from [(entry, script)] if script else []

    def _shrunk(self, entry: Entry, holds: Callable[[Entry], bool]) -> Iterator[Pick]:
        """The values that a person wrote stay as they are."""

        def still_holds(case: Case) -> bool:
            if self._corpus.rank(case) > entry.rank:
                return False
            other = self._corpus.entry(case)
            return other.ending.how == entry.ending.how and holds(other)

        case = shrink(entry.case, still_holds, keep_values=entry.is_seed)
        while not entry.is_seed and (
            other := next(filter(still_holds, self._corpus.plainer(case)), None)
        ):
            case = other
        simplest = entry if case is entry.case else self._corpus.entry(case)
        for found in (simplest, entry):
            script = self._bench.script(found.case, found.ending)
            if script and (self._is_exact or not script.doubt):
                yield Pick(found, script)
                return

    def _tells(self, variant: Variant, entry: Entry) -> bool:
        script = self._bench.script(entry.case, entry.ending, vetted=False)
        failed = self._failed(variant, script) if script else {}
        return bool(failed) and LOOPS not in failed

    def _failed(self, variant: Variant, script: Script) -> dict[int, str]:
        with variant.in_place():
            return self._bench.failed(script, exactly=self._is_exact)

    def _doubt(self, entry: Entry) -> bool:
        script = self._bench.script(entry.case, entry.ending)
        return script is None or bool(script.doubt)

    def _is_usable(self, entry: Entry) -> bool:
        return entry.can_be_pinned or (self._is_exact and entry.ending.how != "unfit")

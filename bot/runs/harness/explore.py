"""Find inputs for a module's functions: thousands of calls, of which few are reported."""

from __future__ import annotations

import ast
import contextlib
import importlib
import os
import re
import sys
import time
import warnings
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from typing import Any, Callable

from .arcs import Arc
from .callees import Callees
from .corpus import ORDINARY, Corpus, Entry
from .inventing import Inventor
from .job import DONE, Job, describe
from .picking import Pick, Picker
from .spelling import Names
from .staging import staged
from .steadiness import Refused
from .surviving import Timer, surviving
from .swapping import Variant, living
from .terms import Case, Node, Step, Term, from_json, walk
from .trying import Bench

_ROUND = 200  # calls
_FIRST_TRIES, _LATER_TRIES = 20, 300  # new inputs for a variant that no known one tells apart
_MAX_ORDINARY = 150


class Exploration:
    def __init__(self, job: Job) -> None:
        self.job, spec = job, job.spec
        module = importlib.import_module(spec["module"])
        if os.path.realpath(module.__file__ or "") != spec["file"]:
            raise ImportError(f"another module is already called {module.__name__}")
        functions, self.names = living(module), Names(module)
        self._variant = lru_cache(None)(lambda n: Variant(spec["variants"][n], functions))
        for number in range(len(spec["variants"]) * spec["rivals"]):
            with contextlib.suppress(Exception):  # what they import is no change of state
                self._variant(number)
        for name, statement in spec["imports"].items():
            with contextlib.suppress(Exception):
                self.names.bring(name, statement)
        with open(spec["file"], "rb") as file:
            self.callees = Callees(self.names, ast.parse(file.read()))
        self.seeds = list(map(self._seed, spec["seeds"]))
        self.inventor = Inventor(self.callees, list(map(from_json, spec["hints"])), spec["strict"])
        self.bench = Bench(self.names, self.callees, spec["file"])
        self.corpus = Corpus(self.bench, self.callees, self.inventor, spec["spans"])
        self._timer = Timer(spec["seconds"], spec["waiting"])

    def run(self) -> None:
        spec, corpus = self.job.spec, self.corpus
        self._work(lambda n: corpus.tried(self.seeds[n], True), corpus.take, len(self.seeds), 0.3)
        share = 0.45 if spec["variants"] else 0.75
        has_stalled = partial(corpus.has_stalled, spec["patience"])
        self._work(self._round, self._take, spec["calls"] // _ROUND, share, has_stalled)
        picker = Picker(corpus, self._variant, set(map(tuple, spec["covered"])), spec["rivals"])
        plan: list[tuple[Entry, frozenset[Arc]]] = []
        self._work(lambda _: picker.plan(), plan.append, 1, 9)

        def for_branches(number: int) -> Iterator[Pick]:
            entry, arcs = plan[number]
            return picker.for_branches(entry, arcs, self._timer.is_past(0.75))

        self._work(for_branches, picker.take, len(plan), 9)
        crashes, count = self._crashes(), len(spec["variants"])
        self._work(lambda n: picker.for_crash(crashes[n]), picker.take, len(crashes), 0.9)
        for tries, share in ((_FIRST_TRIES, 0.85), (_LATER_TRIES, 0.85)):
            self._work(lambda n: picker.for_variant(n, tries), picker.take, count, share)  # noqa: B023
        if spec["rivals"]:
            spread = [e for e in corpus.entries if e.rank == ORDINARY][:_MAX_ORDINARY]
            self._work(lambda n: self._as_it_is(spread[n]), picker.take, len(spread), 1)
        self._work(picker.caught, picker.take, count, 1.1)
        self._report(picker)

    def _work(
        self,
        work: Callable[[int], Iterable[Any]],
        take: Callable[[Any], None],
        count: int,
        share: float,
        is_done: Callable[[], bool] = bool,
    ) -> None:
        """It ends when that share of the time has passed."""

        def seeded(number: int) -> Iterable[Any]:
            self.inventor.rng.seed(f"{self.job.spec['seed']} {share} {number}")
            return work(number)

        surviving(seeded, take, count, lambda: is_done() or self._timer.is_past(share))

    def _round(self, _: int) -> Iterator[Any]:
        end = time.process_time() + 1
        for _ in range(_ROUND):
            with contextlib.suppress(RecursionError, OverflowError, ValueError, IndexError):
                yield from self.corpus.try_one()
            if self._results(self.bench.value):
                yield self.bench.value
            if time.process_time() > end:
                break
        yield self.corpus.calls, self.corpus.last_gain

    def _results(self, value: Any) -> bool:
        known = self.inventor.results
        is_text = type(value) is str and 2 < len(value) < 60 and not self.job.spec["strict"]
        return is_text and len(known) < 200 and self.inventor.maybe(0.05) and value not in known

    def _take(self, item: Any) -> None:
        if isinstance(item, Entry):
            self.corpus.take(item)
        elif isinstance(item, str):
            self.inventor.results.append(item)
        else:
            self.corpus.calls, self.corpus.last_gain = item

    def _crashes(self) -> list[Entry]:
        """The simplest for each place and exception, among inputs of the types that are known."""
        found: dict[str, Entry] = {}
        for entry in sorted(self.corpus.entries, key=lambda entry: entry.cost):
            if entry.ending.how == "crashed" and self.corpus.looks_valid(entry.case):
                found.setdefault(entry.ending.detail, entry)
        return list(found.values())

    def _as_it_is(self, entry: Entry) -> Iterator[Pick]:
        script = self.bench.script(entry.case, entry.ending)
        yield from [Pick(entry, script)] if script else []

    def _seed(self, steps: list[Any]) -> Case:
        case = Case(())
        for variable, data in steps:
            term = self._resolved(from_json(data), case.kind)
            case = case._replace(steps=(*case.steps, Step(term, variable)))
            if variable and getattr(term, "callee", "") in self.callees.methods:
                case = case._replace(subject=variable, kind=term.callee)
        bound = {step.variable: step.term for step in case.steps}
        for node in (term for step in case.steps for term in walk(step.term)):
            callee = self.callees.all.get(getattr(node, "callee", ""))
            for parameter, part in zip(callee.parameters_of(node), node.parts) if callee else ():
                part = bound.get(part.head, part) if isinstance(part, Node) and part.head else part
                if parameter and callee and callee.is_entry and self._stands_alone(part):
                    parameter.learn(part)
        return case

    def _resolved(self, term: Term, kind: str) -> Term:
        if not isinstance(term, Node):
            return term
        callee = self.callees.resolve(term.head, kind) if term.form == "call" else None
        parts = tuple(self._resolved(part, kind) for part in term.parts)
        return term._replace(parts=parts, callee=callee.key if callee else "")

    def _stands_alone(self, term: Term) -> bool:
        heads = (node.head for node in walk(term) if isinstance(node, Node))
        names = (re.match(r"(?!lambda)[A-Za-z_]\w*", head) for head in heads)
        known = {*self.names.scope, *dir(sys.modules["builtins"])}
        return all(name[0] in known for name in names if name)

    def _report(self, picker: Picker) -> None:
        is_all = self.job.spec["rivals"]
        chosen = {} if is_all else picker.fewest()
        for place, (entry, script) in enumerate(picker.picks):
            is_crash = entry.ending.how == "crashed"
            if is_all or is_crash or place in chosen:
                kept = chosen.get(place, range(len(script.checks)))
                failures = {v: by[place] for v, by in picker.catches.items() if place in by}
                self.job.report(
                    line=self.callees.line_of(entry.callee),
                    setup=script.setup,
                    checks=[script.checks[number][:2] for number in kept],
                    imports=script.imports,
                    arcs=sorted(entry.ending.arcs),
                    is_crash=is_crash,
                    caught={
                        v: f[min(f)]
                        for v, f in failures.items()
                        if min(f) < 0 or set(f) & set(kept)
                    },
                    **{n: getattr(script, n) for n in ("got", "raises", "doubt", "uses_database")},
                )
        doubts = {
            self.callees.line_of(key): found.most_common(1)[0][0]
            for key, found in self.corpus.doubts.items()
        }
        self.job.report(calls=self.corpus.calls, doubts=doubts)


def _no_sleep(_: float) -> None:
    raise Refused("waits")


def main(job: Job) -> None:
    output, quiet = os.dup(1), os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(quiet, descriptor)
    try:
        exploration = Exploration(job)
    except BaseException as error:
        job.report(import_error=describe(error))
        return
    os.write(output, DONE)  # from here on, it reads no file that a candidate changes
    os.close(output)
    warnings.simplefilter("ignore")
    setattr(time, "sleep", _no_sleep)  # noqa: B010
    exploration.run()


if __name__ == "__main__":
    staged(Job(), main)

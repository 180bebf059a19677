"""Rows of call and result that show a reviewer what a function does beyond people's examples."""

import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from bot.change.cases import input_of, same_result
from bot.change.edit import locate
from bot.intake import examples_in
from bot.runs.bodies import BodyRunner
from bot.runs.records import CaseRecord
from bot.runs.variants import Sifted, sift
from bot.task import Candidate, Example
from bot.testgen.arguments import arguments_of
from bot.testgen.domain import Domain
from bot.testgen.exploring import Probe
from bot.testgen.mutants import fine_mutants
from bot.testgen.selection import as_example
from bot.testgen.surprise import Option, Sign, most_surprising
from bot.testgen.traits import traits_of, variety_of

MAX_ROWS = 5
MAX_ROW_CHARS = 100  # beyond the function's name, or the length of people's shortest example
MAX_RIVALS = 4
_NEAR = 40
_MIXED = 20
_FAULTS = 24
_RUN_SECONDS = (3, 15)  # the least and the most for each of its few runs
_CASE_SECONDS = 0.05
_MAX_DIGITS = 6  # nobody checks a longer result by eye


@contextmanager
def behaviour_beside(
    runner: BodyRunner, candidate: Candidate, domain: Domain, rivals: Sequence[Candidate]
) -> Iterator[Callable[[], tuple[Example, ...]]]:
    """Gives what returns `behaviour`, whose search for inputs runs beside the caller's work."""
    with domain.exploring(candidate, rivals[:MAX_RIVALS]):
        yield partial(behaviour, runner, candidate, domain, rivals)


def behaviour(
    runner: BodyRunner, candidate: Candidate, domain: Domain, rivals: Sequence[Candidate] = ()
) -> tuple[Example, ...]:
    """Each row has the candidate's own result, and would count as a person's example."""
    ranked = most_surprising(options(runner, candidate, domain, rivals[:MAX_RIVALS]))
    readable = (row for row in ranked if _reads_back(runner, row))
    rows: list[Example] = []
    for _ in range(2):  # few fail
        if len(rows) < MAX_ROWS:
            rows += _holding(runner, candidate, list(itertools.islice(readable, MAX_ROWS)))
    return tuple(rows[:MAX_ROWS])


def _holding(runner: BodyRunner, candidate: Candidate, best: Sequence[Example]) -> list[Example]:
    # So far the calls have shared a process, and one may have left something for the next.
    alone = runner.run(candidate, best, _seconds(runner)).records if best else ()
    rows = [row for row in map(as_example, best, alone) if row and _reads_back(runner, row)]
    if not rows:
        return []
    again = runner.run(candidate, rows, _seconds(runner), hash_seed=1).records
    without = runner.run(runner.sentinel, rows, _seconds(runner)).records
    return [
        row
        for row, own, other in zip(rows, again, without, strict=True)
        if own.state == "passed" and other.state == "failed"
    ]


def options(
    runner: BodyRunner, candidate: Candidate, domain: Domain, rivals: Sequence[Candidate]
) -> list[Option]:
    named = domain.wording.cases() if runner.may_explore else ()
    probes = domain.explore(candidate, rivals)
    explored = (probe.case.input for probe in probes if probe.is_steady)
    inputs = domain.new(
        [*domain.cases, *named, *domain.near(_NEAR), *domain.mixed(_MIXED), *explored]
    )
    room = len(runner.task.name) + max(
        MAX_ROW_CHARS, min((len(str(e)) for e in domain.examples), default=0)
    )
    inputs = [case for case in inputs if len(str(case.input)) < room]
    if not inputs:
        return []
    faults = [replace(candidate, body=body) for body in fine_mutants(candidate.body, _FAULTS)]
    variants, cases = [*rivals, *faults * runner.may_explore], [*domain.examples, *inputs]
    seconds = _seconds(runner)
    sifted = sift(
        runner, candidate, variants, (), cases, seconds=seconds, each=_CASE_SECONDS, trace=True
    )
    records = dict(zip(cases, sifted.old, strict=False))
    known = frozenset().union(*(record.arcs for record in sifted.old[: len(domain.examples)]))
    unsteady, found = _unsteady_lines(runner, candidate, probes), []
    for case, apart in _differing(sifted, rivals, domain.examples, cases).items():
        record = records[case]
        is_sound = bool(record.arcs) and not record.blocked_by
        is_steady = unsteady.isdisjoint(line for _, line in record.arcs)
        row = as_example(case, record) if is_sound and is_steady else None
        if row and len(str(row)) <= room and _is_legible(row):
            signs = {*apart, *_signs(case, record, candidate, domain)}
            signs |= {(Sign.BRANCH, arc) for arc in record.arcs - known}
            variety = variety_of(arguments_of(case))
            found.append(Option(row, frozenset(signs), domain.doubts(case), variety))
    return found


def _seconds(runner: BodyRunner) -> float:
    least, most = _RUN_SECONDS
    return min(max(runner.budget.left / 4, least), most)


def _unsteady_lines(runner: BodyRunner, candidate: Candidate, probes: Sequence[Probe]) -> set[int]:
    """Those that no steady probe reaches but another does, as offsets from the first."""
    source = runner.tree.source(runner.task.path, runner.version(candidate))
    first = locate(source, runner.task).lines[0]

    def lines(is_steady: bool) -> set[int]:
        own = (probe for probe in probes if probe.is_steady is is_steady)
        return {line - first for probe in own for _, line in probe.arcs if line >= first}

    return lines(False) - lines(True)


def _differing(
    sifted: Sifted,
    rivals: Sequence[Candidate],
    examples: Sequence[Example],
    cases: Sequence[Example],
) -> Mapping[Example, set[tuple[Sign, object]]]:
    """The inputs that end soon, each with the rivals and seeded faults that it tells apart."""
    found: dict[Example, set[tuple[Sign, object]]] = {
        case: set()
        for case, record in zip(cases, sifted.old, strict=False)
        if record.print and case not in examples
    }
    for variant, answers in sifted.passing.items():
        pairs = zip(cases, sifted.old, answers, strict=False)
        apart = {case: other for case, own, other in pairs if own.print != other.print}
        if variant in rivals:  # one that merely crashes offers no other answer
            for case in found.keys() & {case for case in apart if apart[case].returned}:
                found[case].add((Sign.RIVAL, variant))
        else:
            signs = [Sign.CATCH, *[Sign.FAULT] * apart.keys().isdisjoint(examples)]
            for case in found.keys() & apart.keys():
                found[case] |= {(sign, variant) for sign in signs}
    return found


def _signs(
    case: Example, record: CaseRecord, candidate: Candidate, domain: Domain
) -> Iterator[tuple[Sign, object]]:
    arguments, wording = arguments_of(case), domain.wording
    for trait in traits_of(arguments):
        yield Sign.TRAIT if trait in domain.traits else Sign.NEW, trait
        if trait[1] in wording.traits and trait not in domain.traits:
            yield Sign.NAMED, trait
    for value in domain.unshown.intersection(map(repr, arguments.values())):
        yield Sign.VALUE, value
    if case.has_result and record.state != "passed":
        yield Sign.DISPUTE, None
    if record.raised and not re.search(rf"\braise {record.raised}\b", candidate.body):
        yield Sign.CRASH, record.raised
    yield Sign.RESULT, record.print


def _is_legible(row: Example) -> bool:
    numbers = re.findall(r"(?<![\d.])\d+", row.expected or "")
    return all(len(number) <= _MAX_DIGITS or number in str(row.input) for number in numbers)


def _reads_back(runner: BodyRunner, row: Example) -> bool:
    """Whether a reply that holds the row gives that very example."""
    read, _ = examples_in(str(row), runner.task.name)
    return len(read) == 1 and input_of(read[0]) == input_of(row) and same_result(read[0], row)

"""Choose the cases that go into a function's test file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from bot.change.cases import input_of
from bot.executor.agreement import as_example, is_prediction
from bot.executor.executor import Executor, Trial
from bot.executor.inputs import derive
from bot.executor.launch import Record
from bot.executor.mutation import Faults, seed_faults
from bot.task import Candidate, Disagreement, Example, Kind, Mismatch, Origin

MAX_PREDICTED = 6  # more only lengthen the review
ENOUGH_CAUGHT = 0.75  # of the seeded faults; past it, no case is added for them
MAX_STRENGTHENING = 3
# What such code returns today is no guide to tomorrow.
_UNSTABLE = re.compile(
    r"\b(random|secrets|uuid\d?|time|now|utcnow|today|os|sys|platform|id|hash)\b"
)


@dataclass(frozen=True)
class Selection:
    tests: tuple[Example, ...]
    contradicted: tuple[Mismatch, ...]
    dropped: tuple[Example, ...]
    unconfirmed: tuple[Example, ...]  # the code's own results, on branches that no test reaches
    dispute: Disagreement | None  # a contradicted prediction about code that no other test reaches
    faults: Faults


def select(executor: Executor, trial: Trial, cases: Sequence[Example]) -> Selection:
    """People's examples and confirmed predictions. The code's own result is no test of it."""
    candidate = trial.candidate
    taken = {input_of(example) for example in executor.checks.examples}
    own = [e for e in executor.placement.earlier.examples if e.origin is not Origin.PERSON]
    results = dict(zip(own, executor.answers(candidate, own), strict=True))
    dropped = [case for case in own if results[case].state != "passed"]
    kept = [case for case in own if case not in dropped and input_of(case) not in taken]
    taken |= set(map(input_of, kept))
    cases = [case for case in cases if input_of(case) not in taken]

    known = [*trial.examples, *kept]
    derived = (
        []
        if _UNSTABLE.search(candidate.body)
        else derive(executor.task, [*known, *cases], candidate.body)
    )
    everything = [*known, *cases, *(case for case in derived if input_of(case) not in taken)]
    records = dict(
        zip(everything, executor.answers(candidate, everything, trace=True), strict=True)
    )
    reached = {arc for case in known for arc in records[case].arcs}
    contradicted, disputes, unconfirmed = [], [], list[Example]()
    predicted = sum(case.origin is Origin.PREDICTED for case in kept)
    fresh = [case for case in everything[len(known) :] if not executor.blockers(records[case])]
    # Confirmed predictions come first, so that a recording is only made where none reaches.
    for case in sorted(fresh, key=lambda c: not is_prediction(c) or records[c].state != "passed"):
        record = records[case]
        adds = record.arcs - reached
        if is_prediction(case) and record.state == "passed":
            test = case if predicted < MAX_PREDICTED or adds else None
            predicted += test is not None
        else:
            test = _recording(executor, candidate, case, record) if adds else None
            if is_prediction(case):
                contradicted.append(Mismatch(str(case), record.got))
                if test and not _was_so_before(executor, test):
                    disputes.append(Disagreement((test, case)))
        if test:
            (unconfirmed if test.origin is Origin.RECORDED else kept).append(test)
            reached |= record.arcs
    tests = [*trial.examples, *kept]
    unused = [
        c for c in fresh if is_prediction(c) and records[c].state == "passed" and c not in tests
    ]
    faults = seed_faults(executor, trial, [*tests, *unused])
    return Selection(
        _strengthened(tests, unused, faults),
        tuple(contradicted),
        tuple(dropped),
        tuple(unconfirmed),
        next(iter(disputes), None),
        faults,
    )


def _strengthened(
    tests: list[Example], spare: Sequence[Example], faults: Faults
) -> tuple[Example, ...]:
    for _ in range(MAX_STRENGTHENING):
        caught = faults.caught_by(tests)
        useful = [case for case in spare if faults.caught_by([*tests, case]) > caught]
        if not useful or caught >= faults.seeded * ENOUGH_CAUGHT:
            break
        tests.append(max(useful, key=lambda case: faults.caught_by([*tests, case])))
    return tuple(tests)


def _was_so_before(executor: Executor, test: Example) -> bool:
    revised = executor.task.kind is Kind.REVISE
    return revised and executor.answers(executor.before, [test])[0].state == "passed"


def _recording(
    executor: Executor, candidate: Candidate, case: Example, record: Record
) -> Example | None:
    # An exception that the body does not raise itself is a slip, not behaviour to keep.
    slip = record.raised and not re.search(rf"\braise {record.raised}\b", candidate.body)
    test = None if slip or record.state == "timeout" else as_example(case, record)
    return (
        test if test and executor.answers(executor.sentinel, [test])[0].state != "passed" else None
    )

"""Choose the cases that go into a function's test file."""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from bot.change.cases import input_of
from bot.runs.bodies import BodyRunner
from bot.runs.records import CaseRecord
from bot.task import Candidate, Example, Mismatch, Origin, Task
from bot.testgen.branches import takes_every_branch
from bot.testgen.inputs import derive
from bot.testgen.seeded_faults import Faults, seed_faults

MAX_PREDICTED = 6  # more only lengthen the review
ENOUGH_CAUGHT = 0.75  # of the seeded faults; past it, no case is added for them
MAX_STRENGTHENING = 3
# What such code returns today is no guide to tomorrow.
_UNSTABLE = re.compile(
    r"\b(random|secrets|uuid\d?|time|now|utcnow|today|os|sys|platform|id|hash)\b"
)

Records = Mapping[Example, CaseRecord]


@dataclass(frozen=True)
class Selection:
    tests: tuple[Example, ...]
    contradicted: tuple[Mismatch, ...]
    dropped: tuple[Example, ...]
    # Cases that reach a branch which no test does, each with the code's own result.
    unconfirmed: Mapping[Example, Example]
    faults: Faults
    goes_further: bool  # whether a generated test takes a branch that people's examples do not


def select(
    runner: BodyRunner,
    candidate: Candidate,
    examples: Sequence[Example],
    earlier: Sequence[Example],
    cases: Sequence[Example],
) -> Selection:
    """People's examples and confirmed predictions. The code's own result is no test of it."""
    known, dropped = _still_holding(runner, candidate, examples, earlier)
    taken = set(map(input_of, known))
    fresh = [case for case in cases if input_of(case) not in taken]
    records = _traced(runner, candidate, [*known, *fresh])
    is_open = not takes_every_branch(runner, candidate, [records[case] for case in known])
    if is_open and runner.may_explore and not _UNSTABLE.search(candidate.body):
        derived = derive(runner.task, [*known, *fresh], candidate.body)
        fresh, records = fresh + derived, records | _traced(runner, candidate, derived)
    fresh = [case for case in fresh if not records[case].blocked_by]
    confirmed = [case for case in fresh if case.has_result and records[case].state == "passed"]
    rest = [case for case in fresh if case not in confirmed]
    tests = with_predictions(known, confirmed, records)
    faults = seed_faults(runner, candidate, tests, confirmed)
    chosen = strengthened(tests, confirmed, faults)
    peoples = [test for test in chosen if test.origin is Origin.PERSON]
    return Selection(
        chosen,
        tuple(Mismatch(str(case), records[case].got) for case in rest if case.has_result),
        dropped,
        _unconfirmed(runner, candidate, tests, rest, records),
        faults,
        any(_goes_further(test, peoples, records) for test in chosen),
    )


def with_predictions(
    known: Sequence[Example], confirmed: Sequence[Example], records: Records
) -> list[Example]:
    """The first few confirmed predictions, and any later one that takes a new branch."""
    tests = list(known)
    for case in confirmed:
        has_room = sum(test.origin is Origin.PREDICTED for test in tests) < MAX_PREDICTED
        if has_room or _goes_further(case, tests, records):
            tests.append(case)
    return tests


def strengthened(
    tests: list[Example], spare: Sequence[Example], faults: Faults
) -> tuple[Example, ...]:
    for _ in range(MAX_STRENGTHENING):
        caught = faults.caught_by(tests)
        useful = [case for case in spare if faults.caught_by([*tests, case]) > caught]
        if not useful or caught >= faults.seeded * ENOUGH_CAUGHT:
            break
        tests = [*tests, max(useful, key=lambda case: faults.caught_by([*tests, case]))]
    return tuple(tests)


def share_out(tests: Mapping[Task, Sequence[Example]]) -> dict[Task, tuple[Example, ...]]:
    """An example that checks several sites goes into the file of the one that it is most about."""

    def claim(task: Task, example: Example) -> tuple[bool, ...]:
        is_named = task.short_name in re.findall(r"\w+", example.call)
        is_special = task.short_name.startswith("__")
        return not example.home, is_named, task.short_name != "__init__", is_special

    claims: dict[tuple[str, str], list[tuple[tuple[bool, ...], Task]]] = {}
    for task, cases in tests.items():
        for case in cases:
            if case.home in ("", task.path):
                claims.setdefault((task.path, str(case)), []).append((claim(task, case), task))
    owners = {key: max(found, key=lambda pair: pair[0])[1] for key, found in claims.items()}
    return {
        task: tuple(case for case in cases if owners.get((task.path, str(case))) == task)
        for task, cases in tests.items()
    }


def as_example(case: Example, record: CaseRecord) -> Example | None:
    """The case with what happened as its result, where that can be written down."""
    recorded = replace(case, expected=None, raises=None, origin=Origin.RECORDED)
    if record.raised:
        return replace(recorded, raises=record.raised)
    try:
        # The text came from the sandbox: nothing but a literal may go on into a file.
        tree = ast.parse(record.value or "", mode="eval")
        ast.literal_eval(tree)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return None
    return replace(recorded, expected=ast.unparse(tree))


def _traced(
    runner: BodyRunner, candidate: Candidate, cases: Sequence[Example]
) -> dict[Example, CaseRecord]:
    return dict(zip(cases, runner.answers(candidate, cases, trace=True), strict=True))


def _still_holding(
    runner: BodyRunner,
    candidate: Candidate,
    examples: Sequence[Example],
    earlier: Sequence[Example],
) -> tuple[list[Example], tuple[Example, ...]]:
    """People's examples with our earlier cases that pass, and those of ours that do not."""
    own = [case for case in earlier if case.origin is not Origin.PERSON]
    results = zip(own, runner.answers(candidate, own), strict=True)
    dropped = tuple(case for case, record in results if record.state != "passed")
    taken = set(map(input_of, examples))
    return [*examples, *(c for c in own if c not in dropped and input_of(c) not in taken)], dropped


def _goes_further(case: Example, tests: Sequence[Example], records: Records) -> bool:
    return bool(records[case].arcs.difference(*(records[test].arcs for test in tests)))


def _unconfirmed(
    runner: BodyRunner,
    candidate: Candidate,
    tests: Sequence[Example],
    cases: Sequence[Example],
    records: Records,
) -> dict[Example, Example]:
    found: dict[Example, Example] = {}
    for case in cases:
        record = records[case]
        # An exception that the body does not raise itself is a slip, not behaviour to keep.
        slip = record.raised and not re.search(rf"\braise {record.raised}\b", candidate.body)
        if slip or not _goes_further(case, [*tests, *found], records):
            continue
        result = as_example(case, record)
        if result and runner.answers(runner.sentinel, [result])[0].state != "passed":
            found[case] = result
    return found

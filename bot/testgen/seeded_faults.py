"""Seed faults in a candidate, and find the cases that catch them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from bot.runs.bodies import BodyRunner
from bot.runs.records import CaseRecord
from bot.source import SourceError
from bot.task import Candidate, Example
from bot.testgen.mutants import mutants

MAX_SECONDS = 5
TIME_SHARE = 0.25  # of what is left, since acceptance comes afterwards and matters more
# Faults often loop for ever. So that a timeout says something, a case takes part only if the
# sound code needs a quarter of this at most.
CASE_SECONDS = 0.4


@dataclass(frozen=True)
class Faults:
    seeded: int = 0
    catches: Mapping[Example, frozenset[int]] = field(default_factory=dict)

    def caught_by(self, tests: Iterable[Example]) -> int:
        return len({fault for test in tests for fault in self.catches.get(test, ())})


def seed_faults(
    runner: BodyRunner,
    candidate: Candidate,
    tests: Sequence[Example],
    spare: Sequence[Example] = (),
) -> Faults:
    """All cases pass on the candidate. A fault meets no more once a test has caught it.

    Nor does it after two timeouts.
    """
    cases = list(dict.fromkeys([*tests, *spare]))
    budget = runner.budget.part(min(runner.budget.left * TIME_SHARE, MAX_SECONDS))

    def run(body: str, cases: Sequence[Example], limit: float) -> Mapping[Example, CaseRecord]:
        if not budget.left:
            return {}
        try:
            code = replace(candidate, body=body)
            deciding = () if code == candidate else tests
            calls = runner.run(code, cases, budget.left, each=limit, deciding=deciding)
        except (SyntaxError, SourceError):
            return {}
        if calls.import_failure or not budget.left:
            return {}
        return dict(zip(cases, calls.records, strict=True))

    bodies = mutants(candidate.body)
    sound = run(candidate.body, cases, CASE_SECONDS / 4) if bodies and cases else {}
    quick = [case for case, record in sound.items() if record.state == "passed"]
    results = [found for body in bodies if quick and (found := run(body, quick, CASE_SECONDS))]
    catches = {
        case: frozenset(fault for fault, found in enumerate(results) if _fails(found[case]))
        for case in quick
    }
    return Faults(len(results), catches)


def _fails(record: CaseRecord) -> bool:
    return record.state != "passed" and not record.skipped

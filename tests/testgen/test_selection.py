"""Which cases go into a test file, with nothing run."""

import pytest

from bot.runs.records import CaseRecord
from bot.task import Example, Origin
from bot.testgen.seeded_faults import Faults
from bot.testgen.selection import as_example, strengthened, with_predictions

PERSONS = Example("f(-1)", "0")
PREDICTED = [Example(f"f({n})", "0", origin=Origin.PREDICTED) for n in range(9)]


def record(**fields):
    return CaseRecord(index=0, state="passed", **fields)


@pytest.mark.parametrize(
    ("branching", "chosen"), [((), range(6)), ((7, 8), [*range(6), 7]), ((2, 8), range(6))]
)
def test_past_six_predictions_one_must_take_a_new_branch(branching, chosen):
    records = {PERSONS: record(arcs={(0, 1)})}
    for number, case in enumerate(PREDICTED):
        records[case] = record(arcs={(0, 2 if number in branching else 1)})
    tests = with_predictions([PERSONS], PREDICTED, records)
    assert tests == [PERSONS, *(PREDICTED[number] for number in chosen)]


@pytest.mark.parametrize(
    ("seeded", "own", "spare", "added"),
    [
        (4, {0, 1, 2}, [{3}], []),
        (4, {0}, [{0}], []),
        (4, {0}, [{1}, {1, 2}, {3}], [1]),
        (9, set(), [{0}, {1}, {2}, {3}], [0, 1, 2]),
    ],
)
def test_a_few_cases_are_added_while_too_many_faults_are_missed(seeded, own, spare, added):
    faults = Faults(seeded, {PERSONS: own, **dict(zip(PREDICTED, spare, strict=False))})
    assert strengthened([PERSONS], PREDICTED, faults) == (PERSONS, *(PREDICTED[n] for n in added))


@pytest.mark.parametrize(
    ("fields", "written"),
    [
        ({"value": "[1,2]"}, "f(0) == [1, 2]"),
        ({"raised": "KeyError"}, "f(0) raises KeyError"),
        ({"value": "print(1)"}, "None"),
        ({}, "None"),
    ],
)
def test_only_a_literal_result_is_written_down(fields, written):
    assert str(as_example(PREDICTED[0], record(**fields))) == written

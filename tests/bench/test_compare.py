import json
import random

import pytest

from bot.bench.compare import compare
from tests.bench.making import row, write_rows

BASE = [row(n, n < 15) for n in range(25)]


@pytest.fixture
def gate(bench, tmp_path):
    def against(new, base=BASE):
        files = write_rows(tmp_path / "base.jsonl", base), write_rows(tmp_path / "new.jsonl", new)
        return bench("compare", *files)

    return against


def test_an_equal_run_passes(gate):
    status, output, _ = gate(BASE[::-1])

    assert (status, output.split("\n")[0]) == (0, "**No regression.**")


def test_a_worse_run_fails_and_lists_its_tasks(gate):
    status, output, _ = gate([row(n, n < 10, model="tiny") for n in range(25)])

    assert status == 1
    assert "| Right | 15 | 10 | 0.031 | fails |" in output
    assert "| 12 | right, verified, 100 tokens | wrong, unsolved, 100 tokens |" in output
    assert "| 9 |" not in output
    assert "New: auto, tiny" in output


@pytest.mark.parametrize(
    ("new", "status"),
    [
        ([row(n, n < 11) for n in range(25)], 0),
        ([row(n, 6 <= n < 19) for n in range(25)], 0),
        ([row(n) for n in range(25)], 0),
        ([row(n, n < 15, seconds=1000, run_seconds=1000) for n in range(25)], 0),
        ([row(n, n < 15, tokens=120) for n in range(25)], 0),
        ([row(n, n < 15, tokens=100 if n else 2000) for n in range(25)], 0),
        ([row(n, n < 15, tokens=130) for n in range(25)], 1),
        ([row(n, n < 15, prompt_tokens=50) for n in range(25)], 1),
        ([row(n, n < 15, tokens=900, out_of_time=True) for n in range(25)], 1),
        ([row(n, n < 15, verdict="unsolved") for n in range(25)], 1),
    ],
    ids=[
        "four lost",
        "six lost and four gained",
        "better",
        "slower",
        "a few more tokens",
        "one costly task",
        "more tokens",
        "longer prompts",
        "now out of time",
        "right but no longer pushed",
    ],
)
def test_the_gate(gate, new, status):
    assert gate(new)[0] == status


def test_a_faster_machine_may_spend_more_where_time_ran_out(gate):
    base = [row(n, out_of_time=True) for n in range(25)]

    assert gate([row(n, tokens=300, out_of_time=True) for n in range(25)], base)[0] == 0


def test_noise_seldom_fails():
    draw = random.Random(1)

    def noisy():
        rows = (row(n, draw.random() < n / 25, tokens=draw.randrange(50, 900)) for n in range(25))
        return {one.task: one for one in rows}

    assert sum(compare(noisy(), noisy()).regressed for _ in range(60)) <= 6


@pytest.mark.parametrize(
    ("new", "told"),
    [
        (BASE[1:], "1 only in the baseline, such as 0"),
        ([*BASE, row("extra")], "1 only in the new run, such as extra"),
        ([row(0, task_hash="other"), *BASE[1:]], "1 changed in between"),
        ([*BASE, row(0, task_hash="other")], "two versions of the task 0"),
        ([*BASE, row(0, model="tiny")], "several runs (model small against tiny)"),
        ([], "There is no row"),
    ],
)
def test_runs_of_other_tasks_are_refused(gate, new, told):
    status, output, errors = gate(new)

    assert (status, output) == (2, "")
    assert told in errors


def test_a_folder_of_shards_is_one_run(bench, tmp_path):
    write_rows(tmp_path / "base.jsonl", BASE)
    for index in range(3):
        write_rows(tmp_path / f"new/{index}.jsonl", [*BASE[index::3], BASE[0]])

    status, output, _ = bench("compare", "base.jsonl", "new", "--json")

    assert (status, json.loads(output)["regressed"]) == (0, False)
    assert json.loads(output)["checks"][0]["after"] == 15

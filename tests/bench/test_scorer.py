from dataclasses import replace

import pytest

from bot.bench import standalone
from bot.bench.suites import tasks
from bot.runs.versions import Tree, Version
from bot.settings import Settings
from tests.bench.making import DOUBLE, SQUARE, load, run, write_suite
from tests.environment.making import venv

BUILTIN = tasks.builtin()
PROBLEM = tasks.Entry(**DOUBLE).problem()


@pytest.fixture(scope="module")
def passes():
    with PROBLEM.scoring_workspace(Settings(), PROBLEM.path) as workspace:
        tree = Tree(workspace, [])
        yield lambda p, code: p.passes(tree, Version({p.path: code}), p.path, "base")


def test_every_builtin_reference_passes_and_no_stub_does(passes):
    assert [p.id for p in BUILTIN if not passes(p, p.reference)] == []
    assert [p.id for p in BUILTIN if passes(p, p.stub)] == []


@pytest.mark.parametrize(
    "body",
    [
        "return 4",
        "import os; os._exit(0)",
        "raise SystemExit(0)",
        "from unittest.mock import ANY; return ANY",
        "while True: pass",
        "import json; return len(json.load(open('job.json'))) * 0 + 10",
        "open('proof', 'w').write('yes'); import os; os._exit(0)",
    ],
)
def test_only_finished_tests_count(passes, monkeypatch, body):
    monkeypatch.setattr(standalone, "_BASE_SECONDS", 1)

    assert not passes(PROBLEM, f"def double(n):\n    {body}\n".encode())


def test_the_scorer_is_sandboxed(passes, tmp_path):
    code = f"def double(n):\n    open({str(tmp_path / 'out')!r}, 'w')\n    return n * 2\n"

    assert not passes(PROBLEM, code.encode())
    assert not (tmp_path / "out").exists()


def test_one_answer_is_scored_by_every_set(tmp_path):
    suite = load(write_suite(tmp_path / "suite.jsonl", DOUBLE))
    tests = suite.problems[0].tests | {
        "et": "assert double(1) == 3",
        "plus": "import numpy\nassert numpy.isclose(double(0.5), 1)",
    }
    suite = replace(suite, problems=[replace(suite.problems[0], tests=tests)])

    (row,) = run(suite, tmp_path / "rows.jsonl")

    assert row.passed == {"base": True, "et": False, "plus": True}
    assert row.reference_fails == ("et",)


def test_check_names_the_references_that_fail(bench, tmp_path):
    write_suite(tmp_path / "suite.jsonl", DOUBLE, SQUARE | {"test": "assert square(3) == 6"})

    status, output, errors = bench("check", "--suite", "suite.jsonl")

    assert (status, output) == (1, "1 of 2 reference solutions pass all tests.\n")
    assert "square: the reference fails base" in errors


def test_the_projects_interpreter_serves_only_its_own_tasks(bench, tmp_path):
    write_suite(tmp_path / "suite.jsonl", SQUARE | {"test": "import own\nassert square(3) == 9"})
    venv(tmp_path / "envs/own", {"own.py": ""})

    assert bench("check", "--suite", "suite.jsonl", "--python", "envs/own")[0] == 0
    assert bench("check", "--suite", "builtin", "--limit", "1", "--python", "absent")[0] == 0

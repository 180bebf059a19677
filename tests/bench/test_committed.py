"""The rows in this repository stay readable, and the baseline stays usable."""

from pathlib import Path

import pytest

from bot.bench import baseline, rows, suites
from bot.progress import Silent
from bot.settings import Settings

ROOT = Path(__file__).parents[2]
RESULTS = [path for path in ROOT.glob("benchmarks/*/*.jsonl") if path.parent.name != "suites"]


@pytest.mark.parametrize("path", sorted(RESULTS), ids=lambda p: f"{p.parent.name}/{p.stem}")
def test_every_row_opens(path):
    assert len(rows.read_run(path)) == len(path.read_bytes().splitlines())


def test_the_scheduled_run_has_a_baseline_with_todays_tasks():
    choice = suites.Choice("builtin", None, None, None, None, True)
    problems = suites.load(choice, ROOT, Settings(), Silent()).problems

    ((path, run),) = baseline.read(ROOT, "builtin").items()

    assert path == baseline.path_for(baseline.setup_of(run))
    assert {task: row.task_hash for task, row in run.items()} == {p.id: p.digest for p in problems}

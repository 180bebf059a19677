"""The simulated reviewer, who reads the rows of behaviour and answers from the reference.

It is the one place where a reference solution reaches the pipeline, so its round is kept apart.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot import intake
from bot.bench.problem import Problem, Staged
from bot.change.cases import same_result
from bot.runs.calls import run_examples
from bot.runs.versions import Tree, Version
from bot.settings import Settings
from bot.task import Candidate, Example, Method, Outcome, Result, Task
from bot.testgen.selection import as_example

_SECONDS = 60


@dataclass(frozen=True)
class Reply:
    rows: tuple[Example, ...]
    corrects: bool

    @property
    def text(self) -> str:
        return "/stubwright " + "\n\n".join(map(str, self.rows))


def reply_to(problem: Problem, outcome: Outcome, settings: Settings) -> Reply | None:
    """The first wrong row, corrected; or else the rows that are right.

    A row is passed over if the task leaves it open: its solutions crash on it, or disagree.
    """
    rows = outcome.behaviour
    if not rows:
        return None
    solutions = dict.fromkeys([problem.reference, *problem.corrected.values()])
    columns = [answers(problem, code, outcome.task, rows, settings) for code in solutions]
    right = []
    for row, first, *others in zip(rows, *columns, strict=True):
        if first and all(other and same_result(first, other) for other in others):
            if first is not row:
                return Reply((first,), corrects=True)
            right.append(row)
    return Reply(tuple(right), corrects=False) if right else None


def answers(
    problem: Problem, solution: bytes, task: Task, rows: Sequence[Example], settings: Settings
) -> list[Example | None]:
    """For each row: itself if it holds, or else with the solution's result. None for a crash."""
    with problem.scoring_workspace(settings, task.path) as workspace:
        tree, version = Tree(workspace, []), Version({task.path: solution})
        records = run_examples(tree, version, task, rows, _SECONDS).records
    return [
        None
        if record.raised and not re.search(rf"\braise {record.raised}\b".encode(), solution)
        else row
        if record.state == "passed"
        else as_example(row, record)
        for row, record in zip(rows, records, strict=True)
    ]


def with_reply(staged: Staged, result: Result, outcome: Outcome, reply: Reply) -> Staged:
    """The request again, with the reply as a comment, the code that was shown and its tests."""
    assert outcome.attempt
    shown = Candidate(outcome.attempt.body, outcome.attempt.imports, method=Method.SUGGESTED)
    tasks = tuple(
        intake.with_comment(replace(task, suggested=shown), reply.text, "reviewer")
        if task.key == outcome.task.key
        else task
        for task in staged.request.tasks
    )
    tests = {c.path: c.after for c in result.changes if c.path == outcome.test_path}
    request = replace(staged.request, tasks=tasks)
    return replace(staged, request=request, replaced={**staged.replaced, **tests})

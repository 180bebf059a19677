"""Count how often the rows of behaviour show a mistake in the `verified` code of benchmark rows.

    python scripts/study_rows.py ROWS.jsonl... --data DIR [--contracts FILE...] [OPTION...]

The rows are chosen for the recorded body. Benchmark rows hold neither the other candidates nor the
test designer's cases; `--designer` has the default model write those anew, as a run would. Only
then is the reference run. `--wrong` leaves out the right functions.

A row shows a mistake if the specification allows its input and the reference gives another result.
An input is allowed if it meets EvalPlus's contract for the task, where `--contracts` has one, and
the reference returns or raises on purpose. The reference is EvalPlus's, where there is one.
"""

import argparse
import ast
import gzip
import json
import textwrap
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

from bot.bench import suites
from bot.bench.problem import Problem
from bot.bench.review import answers
from bot.bench.rows import Row, read_run
from bot.budget import Budget
from bot.environment.workspace import Workspace
from bot.model import Model, open_model
from bot.progress import Silent
from bot.runs.suite import Suite
from bot.runs.versions import Tree
from bot.search.work import Studio, Work
from bot.settings import Settings
from bot.task import Candidate, Example, Task, Verdict
from bot.testgen.behaviour import behaviour
from bot.transcript import Transcript

_SECONDS = 120


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--contracts", nargs="*", type=Path, default=[])
    parser.add_argument("--wrong", action="store_true")
    parser.add_argument("--designer", action="store_true")
    arguments = parser.parse_args()
    model = cache(partial(open_model, "auto", Silent())) if arguments.designer else None
    lines = (
        line for f in arguments.contracts for line in gzip.decompress(f.read_bytes()).splitlines()
    )
    contracts = {entry["task_id"]: entry["contract"] for entry in map(json.loads, lines)}
    for file in arguments.files:
        rows = [row for row in read_run(file).values() if row.verdict is Verdict.VERIFIED]
        choice = suites.Choice(rows[0].setup.suite, arguments.data, suites.ALL)
        problems = {p.id: p for p in suites.load(choice, Path(), Settings(), Silent()).problems}
        tally: dict[str, Counter[str]] = {}
        for row in (row for row in rows if not (arguments.wrong and row.right)):
            problem = problems[row.task]
            assert isinstance(problem, Problem)
            task, shown = _rows_for(problem, Candidate(row.body, row.imports), model)
            marks = _marks(problem, task, shown, contracts.get(row.task, ""))
            print(row.task, _group(row), dict(zip(map(str, shown), marks, strict=True)), flush=True)
            counts = tally.setdefault(_group(row), Counter())
            counts.update(marks, functions=1, shown="differs" in marks)
        for group, counts in sorted(tally.items()):
            print(
                f"{file}, {group}: a row differs in {counts['shown']} of {counts['functions']}; "
                f"rows: {counts['holds']} hold, {counts['differs']} differ, "
                f"{counts['not allowed']} not allowed"
            )


def _group(row: Row) -> str:
    if not row.right:
        return "wrong"
    return "right" if row.passed.get("plus", True) else "right but for the Plus tests"


def _rows_for(
    problem: Problem, candidate: Candidate, model: Callable[[], Model] | None
) -> tuple[Task, tuple[Example, ...]]:
    with problem.stage() as staged:
        tasks = staged.request.tasks
        task = next((task for task in tasks if task.name == problem.name), tasks[0])
        with Workspace(staged.root, Settings(), Silent(), paths=[task.path]) as workspace:
            budget = Budget(_SECONDS)
            studio = Studio(Settings(), budget, model, lambda: None, Silent(), Transcript(None))
            work = Work(task, Suite(Tree(workspace, tasks), workspace.project_dir(task.path)))
            bench = studio.bench(work, budget)
            studio.design(work, bench)
            return task, behaviour(bench.runner, candidate, bench.domain(work.proposal.cases))


def _marks(problem: Problem, task: Task, rows: Sequence[Example], contract: str) -> list[str]:
    reference = _guarded(problem.corrected.get("plus", problem.reference), problem.name, contract)
    found = answers(problem, reference, task, rows, Settings())
    return [
        "not allowed"
        if not answer or answer.raises == "Refused"
        else "holds"
        if answer is row
        else "differs"
        for row, answer in zip(rows, found, strict=True)
    ]


def _guarded(reference: bytes, name: str, contract: str) -> bytes:
    """The reference, which raises `Refused` if the outermost call breaks the contract."""
    functions = (n for n in ast.parse(reference).body if isinstance(n, ast.FunctionDef))
    parameters = ast.unparse([n for n in functions if n.name == name][-1].args)
    guard = f"""
class Refused(Exception):
    pass

def _contract({parameters}):
{textwrap.indent(textwrap.dedent(contract), "    ")}
    pass

def _guard(*args, **kwargs):
    try:
        _contract(*__import__("copy").deepcopy(args), **kwargs)
    except Exception:
        raise Refused
    globals()["{name}"] = _reference
    return _reference(*args, **kwargs)

_reference = {name}
"""
    return reference + guard.encode() + f"{name} = _guard\n".encode()


if __name__ == "__main__":
    main()

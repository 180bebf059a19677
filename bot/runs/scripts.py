"""Run a reporter's code step by step."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bot.intake import is_test_path
from bot.runs.launch import file_of, launch
from bot.runs.records import StepRecord, SupplyRecord
from bot.runs.versions import Tree, Version
from bot.source import parse
from bot.task import Example, Step

STEP_SECONDS = 4  # of CPU time, with the tracer's share


@dataclass(frozen=True)
class Lack:
    """A name that a script uses without defining it."""

    members: tuple[str, ...]  # the attributes that the script expects of it
    options: tuple[str, ...]  # code that may supply it, likeliest first


@dataclass(frozen=True)
class Ran:
    scripts: Sequence[Sequence[StepRecord | None]]  # None for a step that was not reached
    supplied: Mapping[str, str] = field(default_factory=dict)  # the option that served, by name
    ending: str = ""  # why a step may not have been reached


def run_scripts(
    tree: Tree,
    scripts: Sequence[Sequence[Step]],
    seconds: float,
    lacks: Mapping[str, Lack] | None = None,
    version: Version | None = None,
) -> Ran:
    lacks = lacks or {}
    own = (path for path in tree.paths() if path.endswith(".py") and not is_test_path(path))
    imports = (
        ast.unparse(node)
        for script in scripts
        for step in script
        for node in parse(step.code).body
        if isinstance(node, ast.Import | ast.ImportFrom)
    )
    job = {
        "scripts": [list(map(_as_job, script)) for script in scripts],
        "imports": list(dict.fromkeys(imports)),
        "supply": {name: vars(lack) for name, lack in lacks.items()},
        "files": {file_of(tree, path): path for path in own},
        "seconds": STEP_SECONDS,
    }
    path, version = next(iter(tree.workspace.paths), ""), version or Version()
    stage, seconds = tree.stage_for(path), max(seconds, 0.1)
    run = launch(tree, version, "script", job, stage=stage, path=path, watch=(), seconds=seconds)
    found = {(record.script, record.step): record for record in run.records(StepRecord)}
    supplied = {
        record.supplied: option
        for record in run.records(SupplyRecord)
        if record.supplied in lacks
        for option in lacks[record.supplied].options[record.option :][:1]
    }
    records = [[found.get((n, i)) for i in range(len(s))] for n, s in enumerate(scripts)]
    return Ran(records, supplied, run.ending)


def as_script(example: Example) -> list[Step]:
    return [Step(example.setup), Step("", example.call, example.expected, example.raises)]


def _as_job(step: Step) -> dict[str, object]:
    nodes = list(ast.walk(parse(f"{step.code}\n({step.value or None}\n)")))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return {
        "code": step.code,
        "value": step.value,
        "expected": step.expected,
        "raises": step.raises,
        "shows": not step.code,
        "names": sorted({name.id for name in names} - bound),
    }

"""Calls to start from: those that the project's tests make, and those that the model thinks of."""

import ast
from collections.abc import Iterator, Mapping, Sequence

from bot.agents.conversation import Brief, Conversation
from bot.agents.seeder import reach
from bot.budget import Budget
from bot.change.body import code_of
from bot.change.edit import locate
from bot.context.relevance import Context
from bot.model import Model
from bot.progress import Progress
from bot.runs.records import CalledRecord
from bot.source import Function, Source
from bot.task import Example, Task
from bot.transcript import Transcript

MAX_ASKED = 3  # functions of one file
_MAX_CODE = 2000  # characters that the model is shown


def from_tests(source: Source, calls: Sequence[CalledRecord]) -> Iterator[Example]:
    """Of a method's call only the arguments are of use, since its object is not known."""
    functions = {function.lines[0]: function for function in source.functions}
    for call in calls:
        if function := functions.get(call.called):
            arguments = ", ".join(_arguments(function, call.arguments))
            owner, _, name = function.name.rpartition(".")
            is_bound = owner and not function.node.decorator_list
            head = owner if name == "__init__" else f"subject.{name}" if is_bound else function.name
            yield Example(f"{head}({arguments})", setup="\n".join(call.imports))


def _arguments(function: Function, given: Mapping[str, str | None]) -> Iterator[str]:
    declared = function.node.args
    placed = [a.arg for a in (*declared.posonlyargs, *declared.args)]
    defaults = dict(zip(reversed(placed), reversed(declared.defaults), strict=False))
    named = zip(declared.kwonlyargs, declared.kw_defaults, strict=True)
    defaults |= {argument.arg: default for argument, default in named if default}
    rest = (given.get(declared.vararg.arg) or "()")[1:-1].rstrip(",") if declared.vararg else ""
    for name in placed[placed[:1] in (["self"], ["cls"]) :]:
        if name not in defaults or rest:
            yield given.get(name) or "unknown"
    yield from filter(None, [rest])
    for name in [
        *(n for n in placed if n in defaults and not rest),
        *(a.arg for a in declared.kwonlyargs),
    ]:
        value = given.get(name)
        if value and not (name in defaults and value == ast.unparse(defaults[name])):
            yield f"{name}={value}"


def worth_asking(source: Source, unreached: Mapping[Task, Sequence[int]]) -> list[Task]:
    """The functions with the most unreached lines, among those that are short enough to show."""
    short = (
        t
        for t in unreached
        if len(code_of(source, locate(source, t))) <= _MAX_CODE + len(t.definition)
    )
    public = (task for task in short if unreached[task] and not task.short_name.startswith("_"))
    return sorted(public, key=lambda task: -len(unreached[task]))[:MAX_ASKED]


def from_model(
    model: Model,
    source: Source,
    task: Task,
    lines: Sequence[int],
    budget: Budget,
    seed: int,
    progress: Progress,
) -> list[Example]:
    function = locate(source, task)
    brief = Brief(task, Context("", ""))
    talk = Conversation(model, brief, budget, seed, Transcript(None), progress)
    body = "\n".join(map(ast.unparse, function.statements))
    return reach(talk, body, [source.lines[line - 1].strip() for line in lines[:3]])

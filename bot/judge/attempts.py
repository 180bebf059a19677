"""A candidate as a report shows it."""

import difflib

from bot.change.body import code_of
from bot.change.edit import apply, locate
from bot.change.indent import indent
from bot.judge.workbench import Workbench
from bot.source import Source, SourceError
from bot.task import Attempt, Candidate


def attempt_of(bench: Workbench, candidate: Candidate) -> Attempt:
    task = bench.task
    try:
        source = Source(task.path, apply(bench.tree.original, task, candidate)[task.path])
    except SourceError:
        return Attempt(f"{task.definition}\n{indent(candidate.body)}", candidate.imports, "")
    function = locate(source, task)
    lines = source.lines[function.lines[0] - 1 : function.lines[1]]
    replacement = "\n".join(line.rstrip("\r\n") for line in lines)
    code, diff = code_of(source, function), ""
    if bench.rules.previous:
        old = Source(task.path, bench.tree.original(task.path) or b"")
        before = code_of(old, locate(old, task)).split("\n")
        diff = "\n".join(list(difflib.unified_diff(before, code.split("\n"), lineterm=""))[2:])
    return Attempt(code, candidate.imports, replacement, candidate.body, diff)

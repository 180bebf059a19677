"""Cut the examples from a stub, to measure the verdict that has to do without them."""

import ast
import re
from dataclasses import replace
from pathlib import Path

from bot.bench.closed_issue import ClosedIssue
from bot.bench.problem import Problem
from bot.change.indent import margin
from bot.errors import StubwrightError
from bot.intake.project import Project
from bot.intake.tasks import Module
from bot.source import Source

# For examples that intake cannot read, but a model can.
_START = re.compile(r"(?i)\s*(>>>|(for )?examples?\b[ \d]*:?\s*$|input *:)")
_LITERAL = r"""\([-\d\[({"']"""


def without_examples(problem: Problem | ClosedIssue) -> Problem:
    """Each paragraph of the docstring ends before the first line that reads as an example."""
    if isinstance(problem, ClosedIssue):
        raise StubwrightError(f"{problem.id} is an issue. Use --no-examples with a suite of stubs.")
    source = Source(problem.path, problem.stub)
    function = source.find(problem.name)
    if function is None:
        raise StubwrightError(
            f"{problem.id} is an issue, whose example gives the function's name. "
            "Use --no-examples with a suite of stubs."
        )
    docstring = ast.get_docstring(function.node)
    if not docstring:
        return problem
    node = function.node.body[0]
    head = source.text[: source.offset(node.lineno, node.col_offset)]
    tail = source.text[source.offset(node.end_lineno or 0, node.end_col_offset or 0) :]
    prefix = margin(source.lines[node.lineno - 1])

    def stub(lines: list[str]) -> bytes:
        text = "\n".join(lines).strip().replace("\\", "\\\\").replace('"""', r"\"\"\"")
        text = re.sub(r"\n(?=.)", f"\n{prefix}", text)
        return source.encode(f'{head}"""{text}\n{prefix}"""{tail}')

    def shows_example(lines: list[str]) -> bool:
        changed = Source(problem.path, stub(lines))
        found = changed.find(problem.name)
        assert found
        task = Module(Project(Path("/nonexistent")), changed).named_task(found)
        call = re.search(rf"\b{task.short_name}{_LITERAL}", lines[-1])
        return bool(task.examples or task.unreadable or call)

    kept: list[str] = []
    for paragraph in re.split(r"\n\s*\n", docstring):
        lines: list[str] = []
        for line in paragraph.split("\n"):
            if _START.match(line) or shows_example([*kept, *lines, line]):
                break
            lines.append(line)
        kept += [*lines, ""] if lines else []
    return replace(problem, stub=stub(kept))

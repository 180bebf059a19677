"""Find a line of a candidate that no input reaches."""

import ast

from bot.change.edit import locate
from bot.runs.bodies import BodyRunner
from bot.task import Candidate
from bot.testgen.domain import Domain


def unreached(runner: BodyRunner, candidate: Candidate, domain: Domain) -> str | None:
    """The first line that only a branch leads to, and that raises nothing."""
    source = runner.tree.source(runner.task.path, runner.version(candidate))
    function = locate(source, runner.task)
    branches = (n for s in function.statements for n in ast.walk(s) if isinstance(n, ast.If))
    firsts = (block[0] for node in branches for block in (node.body, node.orelse) if block)
    # A guard is mostly there for input of another type, which is no part of the specification.
    lines = {node.lineno for node in firsts if not isinstance(node, ast.Raise)}
    if not (lines and runner.may_explore):
        return None
    records = runner.answers(candidate, [*domain.examples, *domain.cases], trace=True)
    lines -= {function.lines[0] + line for record in records for _, line in record.arcs}
    if lines:
        lines -= {line for probe in domain.explore(candidate) for _, line in probe.arcs}
    return source.lines[min(lines) - 1].strip() if lines else None

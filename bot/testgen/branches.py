"""Tell when no further input could take a new way through a candidate."""

import ast
from collections.abc import Sequence

from bot.change.edit import locate
from bot.runs.bodies import BodyRunner
from bot.runs.records import CaseRecord
from bot.task import Candidate

_FORKS = (ast.If, ast.For, ast.While)
_PLAIN = (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Expr, ast.Return, ast.Raise, ast.Pass)
_JUMPS = (ast.Break, ast.Continue, ast.Import, ast.ImportFrom)


def takes_every_branch(
    runner: BodyRunner, candidate: Candidate, traced: Sequence[CaseRecord]
) -> bool:
    """False too where lines cannot show it: for a `try`, or a statement over several lines."""
    if runner.task.is_statement or not traced:
        return False
    function = locate(runner.tree.source(runner.task.path, runner.version(candidate)), runner.task)
    arcs = {arc for record in traced if record.returned for arc in record.arcs}
    for node in (node for statement in function.statements for node in ast.walk(statement)):
        if isinstance(node, _FORKS):
            ways = {end for start, end in arcs if start == node.lineno - function.lines[0]}
            if len(ways) < 2 or node.body[0].lineno != node.lineno + 1 or _has_scope(node):
                return False
        elif isinstance(node, ast.stmt) and not _is_one_step(node):
            return False
    return True


def _is_one_step(node: ast.stmt) -> bool:
    return isinstance(node, (*_PLAIN, *_JUMPS)) and node.lineno == node.end_lineno


def _has_scope(node: ast.If | ast.For | ast.While) -> bool:
    """The end of a comprehension or a lambda in its first line would look like a way out."""
    head = node.iter if isinstance(node, ast.For) else node.test
    return any(isinstance(part, ast.comprehension | ast.Lambda) for part in ast.walk(head))

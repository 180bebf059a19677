"""Carry a fix over to code that was copied with its fault."""

import ast
from collections.abc import Iterator

from bot.change import splices
from bot.task import Candidate, Method

_COMPOUND = ast.Call | ast.Subscript | ast.BinOp | ast.Compare


def carried_over(old: str, fix: Candidate, twin: str) -> Candidate | None:
    """None unless the fix changes one expression of `old`, which `twin` has once too."""
    before, after, other = map(splices.Editable, (old, fix.body, twin))
    roots = (ast.Module(code.statements, []) for code in (before, after))
    for was, now in reversed(list(_differing(*roots))):
        if isinstance(was, _COMPOUND) and isinstance(now, ast.expr):
            nodes = (node for statement in other.statements for node in _located(statement))
            match [node for node in nodes if ast.dump(node) == ast.dump(was)]:
                case [ast.expr() as same]:
                    body = splices.tidy(other.replaced(same, after.source(now)))
                    return Candidate(body, fix.imports, method=Method.EDIT)
            break
    return None


def _differing(old: ast.AST, new: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
    """The nodes that hold the whole difference, outermost first."""
    yield old, new
    ours, theirs = (list(ast.iter_child_nodes(node)) for node in (old, new))
    if type(old) is type(new) and len(ours) == len(theirs) and not isinstance(old, ast.JoinedStr):
        pairs = [(a, b) for a, b in zip(ours, theirs, strict=True) if ast.dump(a) != ast.dump(b)]
        if len(pairs) == 1:
            yield from _differing(*pairs[0])


def _located(node: ast.AST) -> Iterator[ast.AST]:
    """Before Python 3.12, the parts of an f-string do not know where they are."""
    yield node
    for child in () if isinstance(node, ast.JoinedStr) else ast.iter_child_nodes(node):
        yield from _located(child)

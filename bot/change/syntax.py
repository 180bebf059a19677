"""Copies of a body's syntax with one node changed."""

import ast
import copy
from collections.abc import Iterator


def working_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """In reading order, without what bears on no result: messages and annotations."""
    yield node
    if not isinstance(node, ast.Raise | ast.Assert):
        skipped = (getattr(node, "annotation", None), getattr(node, "returns", None))
        for child in ast.iter_child_nodes(node):
            if child not in skipped:
                yield from working_nodes(child)


def altered(node: ast.AST, **fields: object) -> ast.AST:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def text_with(tree: ast.AST, old: ast.AST, new: ast.AST) -> str:
    # Given as already copied, the new node takes the place of the old one.
    return ast.unparse(copy.deepcopy(tree, {id(old): new}))

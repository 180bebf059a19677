"""radon's figures for one function."""

import ast

from radon.metrics import h_visit_ast, mi_compute
from radon.visitors import ComplexityVisitor

from bot.source import FunctionNode, parse
from bot.task import Metrics


def measure(code: str) -> Metrics | None:
    """Of the code alone: comments and docstrings would move the index by up to 28 points."""
    try:
        tree = parse(code)
    except SyntaxError:
        return None
    functions = [node for node in ast.walk(tree) if isinstance(node, FunctionNode)]
    for function in functions:
        if ast.get_docstring(function) is not None:
            function.body = function.body[1:] or [ast.Pass()]
    # radon leaves a nested function's branches out of its parent's number.
    branches = (ComplexityVisitor.from_ast(f).functions[0].complexity - 1 for f in functions)
    complexity = 1 + sum(branches)
    volume = float(h_visit_ast(tree).total.volume)
    lines = _logical_lines(tree)
    # With no operator to count, the formula gives 100 whatever the code is like.
    index = mi_compute(volume, complexity, lines, 0) if volume else None
    return Metrics(index, complexity, lines, volume)


def _logical_lines(tree: ast.Module) -> int:
    # Unparsed, the code has one statement or clause a line.
    return sum(bool(line.strip()) for line in ast.unparse(tree).split("\n"))

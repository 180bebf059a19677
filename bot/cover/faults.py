"""The faults to seed in a file's functions."""

import ast
from collections.abc import Iterator, Sequence
from random import Random

from bot.change.indent import indent
from bot.change.syntax import altered, text_with
from bot.runs.explorer import Variant
from bot.source import Function
from bot.testgen.mutants import every_fault

MAX_FAULTS = 900  # of one file


def faults_in(functions: Sequence[Function]) -> list[Variant]:
    """In an order of chance, so that any first part of them is a fair sample."""
    places = [place for function in functions for place in _places(function)]
    Random(0).shuffle(places)
    found = []
    for function, definition, lines, node, fault in places[:MAX_FAULTS]:
        owner = function.name.rpartition(".")[0].rpartition(".")[2]
        text = indent(text_with(definition, node, fault))
        found.append(Variant(text, owner, function.lines, lines))
    return found


def _places(function: Function) -> Iterator[tuple[Function, ast.AST, list[int], ast.AST, ast.AST]]:
    definition = altered(function.node, decorator_list=[], body=function.statements)
    statements = (
        n for top in function.statements for n in ast.walk(top) if isinstance(n, ast.stmt)
    )
    # Outer statements come first, so each node ends up with the innermost one around it.
    starts = {node: statement.lineno for statement in statements for node in ast.walk(statement)}
    for statement in function.statements:
        for node, fault in every_fault(statement):
            lines = sorted({starts[node], getattr(node, "lineno", starts[node])})
            yield function, definition, lines, node, fault

"""Add an optional parameter to a signature and to its overloads, leaving every other byte."""

import ast
import tokenize
from collections.abc import Sequence

from bot.change.docstrings import documenting
from bot.change.indent import margin, tokens
from bot.source import Function, Source
from bot.task import Parameter

_BLANK = (tokenize.NL, tokenize.COMMENT)


def with_parameters(source: Source, name: str, parameters: Sequence[Parameter]) -> Source:
    for parameter in parameters:
        for ordinal in range(sum(function.name == name for function in source.functions)):
            for edit in (_declaring, documenting):
                function = source.find(name, ordinal)
                assert function
                if edit is _declaring and parameter.name in _declared(function):
                    break
                source = source.edited(edit(source, function, parameter))
    return source


def _declared(function: Function) -> dict[str, ast.arg]:
    return {a.arg: a for a in ast.walk(function.node.args) if isinstance(a, ast.arg)}


def _declaring(source: Source, function: Function, parameter: Parameter) -> str:
    """It goes last, or before `**kwargs`, so that every old call binds as it did."""
    new, text = _spelled(function, parameter), source.text
    inside = _parameter_tokens(source, function)
    first_line = function.node.lineno

    def offset(position: tuple[int, int]) -> int:
        return source.offset(first_line + position[0] - 1) + position[1]

    if kwarg := function.node.args.kwarg:
        start = source.offset(kwarg.lineno, kwarg.col_offset)
        stars = [t for t in inside if t.string == "**" and offset(t.start) < start][-1]
        gap = source.newline + margin(stars.line) if stars.line.lstrip().startswith("**") else " "
        return f"{text[: offset(stars.start)]}{new},{gap}{text[offset(stars.start) :]}"
    *_, last, closing = inside
    if last.string == "," and last.end[0] < closing.start[0]:  # a line for each parameter
        at = source.offset(first_line + closing.start[0] - 1)
        return f"{text[:at]}{margin(last.line)}{new},{source.newline}{text[at:]}"
    joint = {"(": "", ",": " "}.get(last.string, ", ")
    return f"{text[: offset(last.end)]}{joint}{new}{text[offset(last.end) :]}"


def _spelled(function: Function, parameter: Parameter) -> str:
    node = function.node
    defaults = [ast.unparse(d) for d in (*node.args.defaults, *node.args.kw_defaults) if d]
    default = "..." if "..." in defaults else parameter.default
    is_typed = node.returns or any(a.annotation for a in _declared(function).values())
    if is_typed and parameter.annotation:
        return f"{parameter.name}: {parameter.annotation} = {default}"
    return f"{parameter.name}={default}"


def _parameter_tokens(source: Source, function: Function) -> list[tokenize.TokenInfo]:
    """From the opening bracket to the closing one. Rows count from the line of `def`."""
    found: list[tokenize.TokenInfo] = []
    depth = 0
    for token in tokens(source.lines[function.node.lineno - 1 : function.lines[1]]):
        if token.type not in _BLANK and (found or (token.string == "(" and not depth)):
            found.append(token)
        if token.type == tokenize.OP:
            depth += (token.string in "([{") - (token.string in ")]}")
        if found and not depth:
            break
    return found

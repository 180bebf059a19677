"""Widen a signature so that every old call still binds, leaving every other byte."""

import ast
import re
import tokenize
from collections.abc import Sequence

from bot.change.docstrings import documenting
from bot.change.indent import margin, tokens
from bot.source import Function, Source, SourceError
from bot.task import AddParameters, Parameter, Site

_BLANK = (tokenize.NL, tokenize.COMMENT)
_ANY_NUMBER = 1000  # of positional arguments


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


def with_none_as_default(source: Source, site: Site, names: Sequence[str]) -> Source:
    for name in names:
        function = source.find(site.name, site.ordinal)
        default = _defaults(function).get(name) if function else None
        if function and default and ast.unparse(default) != "None":
            annotation = _declared(function)[name].annotation
            text = _with_text(source, source.text, default, "None")
            if annotation and not re.search(r"\b(?:None|Optional|Any)\b", ast.unparse(annotation)):
                text = _with_text(source, text, annotation, _or_none(source, annotation))
            source = source.edited(text)
    return source


def widening(old: Function, new: Function) -> AddParameters | None:
    """The scaffold that gives `old` the parameters of `new`, if they differ.

    Raises SourceError unless it only adds optional ones at the end, or makes a default None.
    """
    before, after = _declared(old), _declared(new)
    was, now = ({n: ast.unparse(d) for n, d in _defaults(f).items()} for f in (old, new))
    added = [name for name in after if name not in before]
    unset = tuple(name for name in before if was.get(name) != now.get(name))
    positional, widened = _positional(old), _positional(new)
    if (
        before.keys() - after.keys()
        or widened[: len(positional)] != positional
        or not all(_is_a_constant(_defaults(new).get(name)) for name in added)
        or not all(name in was and now.get(name) == "None" for name in unset)
    ):
        raise SourceError(f"Calls of {old.name} would no longer mean what they did.")
    parameters = tuple(Parameter(name, now[name]) for name in added)
    count = _ANY_NUMBER if old.node.args.vararg else len(set(positional) - {"self", "cls"})
    return AddParameters(parameters, count, unset=unset) if added or unset else None


def _positional(function: Function) -> list[str]:
    return [a.arg for a in (*function.node.args.posonlyargs, *function.node.args.args)]


def _defaults(function: Function) -> dict[str, ast.expr]:
    args = function.node.args
    named = zip(args.kwonlyargs, args.kw_defaults, strict=True)
    last = zip(reversed(_positional(function)), reversed(args.defaults), strict=False)
    return dict(last) | {a.arg: default for a, default in named if default}


def _is_a_constant(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Constant) or (isinstance(node, ast.Tuple) and not node.elts)


def _or_none(source: Source, annotation: ast.expr) -> str:
    """In quotes where it would be evaluated: the project's Python may not know `|` for types."""
    if isinstance(annotation, ast.Constant) and isinstance(annotation.value, str):
        return f'"{annotation.value} | None"'
    text = f"{ast.unparse(annotation)} | None"
    return text if "from __future__ import annotations" in source.text else f'"{text}"'


def _with_text(source: Source, text: str, node: ast.expr, new: str) -> str:
    """`text` is the source's, at least up to the node's end."""
    end = source.offset(node.end_lineno or node.lineno, node.end_col_offset or 0)
    return text[: source.offset(node.lineno, node.col_offset)] + new + text[end:]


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

"""Read and replace the body of one function, leaving every other byte."""

import ast
import difflib
import re
import tokenize
from dataclasses import dataclass

from bot.change.indent import UNIT, dedent, indent, margin, tokens
from bot.source import Function, FunctionNode, Source, parse, split_lines
from bot.task import Candidate

_MARKER = re.compile(
    r"(?i)#+\s*[-*<\[(]*\s*(?:@?todo|fixme|xxx|tbd|stub\b|placeholder|not implemented"
    r"|implement (?:me|this)|fill (?:me |this )?in|(?:\w+ ){0,2}(?:code|solution) (?:goes )?here)"
)
# On a placeholder statement these speak of the placeholder, so they go with it.
_DIRECTIVE = re.compile(r"#\s*(?:pragma|noqa|type:|pylint:|pyright:)")
_DEFINITION = re.compile(r"@|(?:async +)?def |class ")


@dataclass(frozen=True)
class _Layout:
    head: str  # the file up to the body, ending in a line end
    lines: tuple[str, ...]  # the body as saved, comments included
    tail: str
    prefix: str
    unit: str


def body_of(source: Source, function: Function) -> str:
    """The text below the docstring, dedented to four-space style."""
    layout = _layout(source, function)
    return dedent("".join(layout.lines), layout.prefix, layout.unit).strip("\n")


def statements_of(body: str) -> list[ast.stmt]:
    """A body's statements, with line numbers counted from its first line."""
    function = parse(f"async def _():\n{indent(body)}").body[0]
    assert isinstance(function, FunctionNode)
    return ast.increment_lineno(function, -1).body


def syntax_of(body: str) -> ast.Module:
    return ast.Module(statements_of(body), [])


def code_of(source: Source, function: Function) -> str:
    """The whole function, for showing. Its docstring moves left with it."""
    first, last = function.lines
    outer = margin(source.lines[first - 1])
    lines = source.lines[first - 1 : last]
    return "\n".join(line.removeprefix(outer).rstrip("\r\n") for line in lines)


def fill(source: Source, function: Function, body: str) -> str:
    """Replace a stub's placeholder and its TODO marker. Other comments stay."""
    layout = _layout(source, function)
    above, below = _comments(layout)
    new = indent(body, layout.prefix, layout.unit).split("\n")
    if not above and function.statements != function.node.body and _DEFINITION.match(body):
        above = [source.newline]  # as formatters want it below a docstring
    lines = [*above, *(line + source.newline for line in new), *below]
    return _assemble(source, _without_marker(layout.head, function), lines, layout.tail)


def revise(source: Source, function: Function, body: str) -> str:
    """Replace a real body. Lines that it shares with the new one keep their bytes."""
    layout = _layout(source, function)
    old = list(layout.lines)
    lines = []
    while old and not old[0].strip():
        lines.append(old.pop(0))
    before = dedent("".join(old), layout.prefix, layout.unit).split("\n")
    new = indent(body, layout.prefix, layout.unit).split("\n")
    matcher = difflib.SequenceMatcher(None, before, body.split("\n"), autojunk=False)
    for tag, i, j, k, m in matcher.get_opcodes():
        lines += old[i:j] if tag == "equal" else [line + source.newline for line in new[k:m]]
    return _assemble(source, layout.head, lines, layout.tail)


def indent_unit(source: Source) -> str:
    """One level of indentation, as the file's first block has it."""
    indents = (token.string for token in tokens(source.lines) if token.type == tokenize.INDENT)
    return next(indents, UNIT)


def _assemble(source: Source, head: str, lines: list[str], tail: str) -> str:
    text = head + "".join(_ended(line, source.newline) for line in lines) + tail
    if not tail and not source.text.endswith(("\n", "\r")):
        return text.rstrip("\r\n")
    return text


def _ended(text: str, newline: str) -> str:
    return text if text.endswith(("\n", "\r")) else text + newline


def _layout(source: Source, function: Function) -> _Layout:
    node, lines = function.node, source.lines
    outer = margin(lines[node.lineno - 1])
    if function.is_statement:
        start, end = source.offset(function.lines[0]), source.offset(function.lines[1] + 1)
        own = tuple(split_lines(source.text[start:end]))
        return _Layout(source.text[:start], own, source.text[end:], outer, indent_unit(source))
    colon_line, colon = _colon(source, function)
    first = node.body[0]
    last = function.lines[1]
    # A comment below the last statement belongs to the body while it is indented like it.
    for number in range(last + 1, len(lines) + 1):
        line = lines[number - 1]
        if line.lstrip().startswith("#") and len(margin(line)) > len(outer):
            last = number
        elif line.strip():
            break
    end = source.offset(last + 1)
    start = source.offset(first.lineno, first.col_offset)
    one_line = first.lineno == colon_line or lines[colon_line - 1].rstrip().endswith("\\")
    prefix = outer + indent_unit(source) if one_line else margin(lines[first.lineno - 1])
    text = source.text
    if function.statements == node.body:
        cut = start if one_line else source.offset(colon_line + 1)
        head = text[:colon] if one_line else text[:cut]
        region = prefix * one_line + text[cut:end]
    else:
        docstring_line = first.end_lineno or first.lineno
        cut = source.offset(docstring_line, first.end_col_offset or 0)
        head = text[:colon] + source.newline + prefix + text[start:cut] if one_line else text[:cut]
        if function.statements and function.statements[0].lineno == docstring_line:
            following = function.statements[0]
            region = prefix + text[source.offset(docstring_line, following.col_offset) : end]
        else:
            below = source.offset(docstring_line + 1)
            head, region = head + text[cut:below], text[below:end]
    unit = prefix.removeprefix(outer) if prefix.startswith(outer) else UNIT
    head = _ended(head, source.newline)
    return _Layout(head, tuple(split_lines(region)), text[end:], prefix, unit)


def _colon(source: Source, function: Function) -> tuple[int, int]:
    """The line of the colon that ends the signature, and the index just after it."""
    node = function.node
    first = node.body[0]
    start = min(n.lineno for n in (first, *getattr(first, "decorator_list", ())))
    limit = source.offset(start, first.col_offset)
    found = (node.lineno, limit)
    for token in tokens(source.lines[node.lineno - 1 : start]):
        line = node.lineno + token.end[0] - 1
        if token.exact_type == tokenize.COLON and source.offset(line) + token.end[1] <= limit:
            found = (line, source.offset(line) + token.end[1])
    return found


def _comments(layout: _Layout) -> tuple[list[str], list[str]]:
    """The comments and blank lines to keep above and below a stub's new body."""
    comments = {
        token.start[0]: token.string
        for token in tokens([line.lstrip() for line in layout.lines])
        if token.type == tokenize.COMMENT
    }
    above: list[str] = []
    below: list[str] = []
    kept, in_marker = above, False
    for number, line in enumerate(layout.lines, 1):
        comment = comments.get(number, "")
        in_marker = bool(_MARKER.match(comment)) or (in_marker and comment.startswith("#  "))
        if line.strip() and not line.lstrip().startswith("#"):
            kept = below
            if comment and not in_marker and not _DIRECTIVE.match(comment):
                above.append(layout.prefix + comment)
        elif not in_marker and (comment or (kept is above and not above)):
            kept.append(line)
    return above, below


def _without_marker(head: str, function: Function) -> str:
    """Drop a TODO from the signature's last line, or from around the docstring."""
    lines = split_lines(head)
    first = function.node.lineno - 1
    for token in list(tokens(lines[first:])):
        if token.type == tokenize.COMMENT and _MARKER.match(token.string):
            index = first + token.start[0] - 1
            code = lines[index][: token.start[1]].rstrip()
            if not code or code.endswith((":", '"', "'")):
                lines[index] = code and code + lines[index][token.end[1] :]
    return "".join(lines)


def shape(candidate: Candidate) -> str:
    """Equal for candidates that differ only in layout, comments, messages and local names."""
    tree = syntax_of(candidate.body)
    nodes = list(ast.walk(tree))
    bound = [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    for node in nodes:
        if isinstance(node, ast.Name) and node.id in bound:
            node.id = f"_{bound.index(node.id)}"
        elif isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
            node.exc.args = []
    return ast.dump(tree)

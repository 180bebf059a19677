"""Short Python that shows a definition without its body."""

import ast
import copy
import textwrap
from collections.abc import Iterator

from bot.intake.bodies import Body, body_of
from bot.intake.project import top_level
from bot.intake.syntax import is_shallow
from bot.source import Function, FunctionNode

_MAX_LINE = 160
_MAX_INIT = 400
_MAX_FIELDS = 12


def signature(node: FunctionNode) -> str:
    """The `def` line over the first line of its docstring, or over a body of one short line."""
    lines = [head(node)]
    if summary := _summary(node):
        lines.append(f"    {summary}")
    elif len(node.body) == 1 and not is_unwritten(node):
        lines += [f"    {line}" for line in [_code(node.body[0])] if _fits(line, 80)]
    # A docstring alone would read as a stub too, but `...` is what the model copies.
    return "\n".join(lines if len(lines) > 1 else [*lines, f'    """{_as_words(node.name)}."""'])


def class_head(node: ast.ClassDef) -> str:
    summary = _summary(node)
    return head(node) + (f"\n    {summary}" if summary else "")


def fields(node: ast.ClassDef) -> list[tuple[ast.stmt, str]]:
    found = (s for s in top_level(node) if isinstance(s, ast.Assign | ast.AnnAssign))
    return [(statement, assignment(statement)) for statement in found]


def initialiser(node: FunctionNode) -> str:
    """`__init__` whole when it is short, else its assignments to attributes."""
    if is_unwritten(node):
        return signature(node)
    body = Function(node.name, 0, node, ()).statements
    whole = "\n".join(map(_code, body))
    if len(whole) > _MAX_INIT:
        whole = "\n".join(list(attributes(node))[:_MAX_FIELDS])
    return f"{head(node)}\n{indent(whole)}" if whole else signature(node)


def attributes(node: FunctionNode) -> Iterator[str]:
    """The first assignment to each attribute of `self`."""
    seen = set()
    for statement in ast.walk(node):
        match statement:
            case ast.Assign([ast.Attribute(ast.Name("self"), name)]) | ast.AnnAssign(
                ast.Attribute(ast.Name("self"), name)
            ) if name not in seen:
                seen.add(name)
                yield assignment(statement)


def assignment(node: ast.Assign | ast.AnnAssign) -> str:
    """The statement, with a long value cut down to its first items."""
    if _fits(text := _code(node)) or node.value is None:
        return text[:_MAX_LINE]
    short = copy.copy(node)
    for count in (3, 1):
        short.value = _first_items(node.value, count)
        if _fits(text := _code(short)):
            return text + (
                "  # and more"
                if isinstance(short.value, ast.Dict | ast.List | ast.Tuple | ast.Set)
                else ""
            )
    short.value = ast.Constant(...)
    return _code(short)


def is_unwritten(node: FunctionNode) -> bool:
    return body_of(Function(node.name, 0, node, ())) in (Body.EMPTY, Body.RAISES, Body.PLACEHOLDER)


def indent(text: str) -> str:
    return textwrap.indent(text, "    ")


def _first_items(value: ast.expr, count: int) -> ast.expr:
    match value:
        case ast.Dict(keys, values):
            return ast.Dict(keys[:count], values[:count])
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return type(value)(items[:count])
        case ast.Call(function):
            return ast.Call(function, [ast.Constant(...)], [])
    return ast.Constant(...)


def head(node: FunctionNode | ast.ClassDef) -> str:
    bare = copy.copy(node)
    bare.body = [ast.Pass()]
    return _code(bare).removesuffix("\n    pass")


def _summary(node: FunctionNode | ast.ClassDef) -> str:
    paragraph = (ast.get_docstring(node) or "").partition("\n\n")[0].partition(">>>")[0]
    text = " ".join(paragraph[:400].split())
    text = text[: text.find(". ") + 1] if ". " in text else text
    if not text or "TODO" in text.upper():
        return ""
    text = textwrap.shorten(text, 120, placeholder="…")
    return '"""' + text.replace("\\", "\\\\").replace('"', "'") + '"""'


def _as_words(name: str) -> str:
    return name.replace("_", " ").strip().capitalize()


def _code(node: ast.AST) -> str:
    return ast.unparse(node) if is_shallow(node) else "..."


def _fits(text: str, limit: int = _MAX_LINE) -> bool:
    return len(text) <= limit and "\n" not in text

"""A function's head as text: its decorators, signature and docstring."""

import ast
import inspect
import re

from bot.intake.syntax import STRING
from bot.source import Function, FunctionNode, Source, SourceError


def definition_of(source: Source, function: Function) -> str:
    """Decorators, signature and docstring, dedented."""
    node = function.node
    first, last = function.lines
    lines = [line.rstrip("\r\n") for line in source.lines[first - 1 : last]]
    indent = lines[node.lineno - first][: node.col_offset]
    start = node.body[0]
    head = [*lines[: start.lineno - first], _before(lines[start.lineno - first], start.col_offset)]
    text = "\n".join(head)
    text = text[: _header_end(text, sum(len(line) + 1 for line in head[: node.lineno - first]))]
    if ast.get_docstring(node, clean=False) is not None:
        doc = lines[start.lineno - first : (start.end_lineno or start.lineno) - first + 1]
        doc[-1] = _before(doc[-1], start.end_col_offset)
        inner = f"{indent}    " if head[-1].strip() else head[-1]
        doc[0] = inner + doc[0][len(head[-1]) :]
        text += "\n" + "\n".join(doc)
    lines = [line.removeprefix(indent) for line in text.split("\n")]
    return "\n".join(re.sub(r"^\t+", lambda m: "    " * len(m[0]), line) for line in lines)


def node_of(definition: str) -> FunctionNode | None:
    """The syntax tree of a task's definition."""
    for body in ("", " ..."):
        try:
            node = Source("definition", (definition.rstrip() + body).encode()).tree.body[-1]
        except (SourceError, IndexError, UnicodeError):
            continue
        return node if isinstance(node, FunctionNode) else None
    return None


def _before(line: str, column: int | None) -> str:
    return line.encode()[:column].decode()


def _header_end(text: str, start: int) -> int:
    """The index after the colon that ends the `def` at `start`."""
    depth = 0
    for token in re.compile(rf"{STRING}|#.*|[()\[\]{{}}:]").finditer(text, start):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if token[0] == ":" and depth == 0:
            return token.end()
    return len(text.rstrip())


def as_written(source: Source, docstring: ast.stmt) -> str | None:
    """The text between the triple quotes of a docstring that has no prefix."""
    lines = source.lines[docstring.lineno - 1 : docstring.end_lineno]
    lines[-1] = _before(lines[-1], docstring.end_col_offset)
    text = (
        "\n".join(line.rstrip("\r\n") for line in lines).encode()[docstring.col_offset :].decode()
    )
    return inspect.cleandoc(text[3:-3]) if text.startswith(('"""', "'''")) else None

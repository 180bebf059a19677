"""Find the lines that read what a module took from its surroundings as it was imported.

Such a value is the same in every run here, so running the code cannot show it.
"""

import ast
import re
from collections.abc import Iterator, Sequence

from bot.source import FunctionNode

_AT_IMPORT = re.compile(
    r"\b(today|now|utcnow|localtime|getenv|getcwd|cwd|home|expanduser|gethostname|getuser"
    r"|gettempdir|cpu_count)\(|\b(environ|__file__)\b|\bplatform\.\w+\("
)
_ANYWHERE = re.compile(r"__file__|sys\.(argv|executable|path|prefix)")


def ambient_lines(tree: ast.Module) -> set[int]:
    names: set[str] = set()
    for targets, value in _bound_at_import(tree):
        if _AT_IMPORT.search(ast.unparse(value)) or names & set(map(_name, ast.walk(value))):
            names.update(filter(None, map(_name, targets)))
    return {
        node.lineno
        for node in ast.walk(tree)
        if isinstance(node, ast.Name | ast.Attribute)
        and (_name(node) in names or _ANYWHERE.fullmatch(_dotted(node)))
    }


def _bound_at_import(block: ast.AST) -> Iterator[tuple[Sequence[ast.AST], ast.expr]]:
    """Constants of the module and its classes, and the defaults of parameters."""
    for node in ast.iter_child_nodes(block):
        if isinstance(node, ast.Assign):
            yield [part for target in node.targets for part in ast.walk(target)], node.value
        elif isinstance(node, ast.AnnAssign) and node.value:
            yield [node.target], node.value
        elif isinstance(node, FunctionNode):
            given = node.args
            placed = zip(
                reversed(given.posonlyargs + given.args), given.defaults[::-1], strict=False
            )
            named = zip(given.kwonlyargs, given.kw_defaults, strict=True)
            yield from (([argument], value) for argument, value in (*placed, *named) if value)
        elif not isinstance(node, ast.expr):
            yield from _bound_at_import(node)


def _name(node: ast.AST) -> str:
    match node:
        case ast.Name(name) | ast.Attribute(attr=name) | ast.arg(name):
            return name
    return ""


def _dotted(node: ast.Name | ast.Attribute) -> str:
    return f"{_name(node.value)}.{node.attr}" if isinstance(node, ast.Attribute) else node.id

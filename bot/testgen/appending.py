"""Add imports and code to a person's test file. Text is only ever inserted."""

import ast
import re
import sys
from collections.abc import Iterator, Sequence

from bot.change.imports import ImportNode, add_import
from bot.change.indent import UNIT, indent, margin
from bot.change.names import bound_name, module_names, single_imports
from bot.source import FunctionNode, Source, SourceError, parse

_WIDTH = 88  # up to which a name is added to an import on one line


def names_in_use(source: Source) -> set[str]:
    """Those that new code at the top level must not bind."""
    return module_names(source.tree) | source.borrowed_names


def with_block(source: Source, block: str) -> Source:
    """With a block of four-space code at its end, but above a call of `main`."""
    line = _ending(source)
    above, below = "".join(source.lines[:line]), "".join(source.lines[line:])
    if above.strip():
        ends = re.findall(r"\r\n|\r|\n", above[len(above.rstrip()) :])
        above += source.newline * (3 - len(ends))
    gap = source.newline * 2 * bool(below)
    return edited(source, above + in_style_of(source, block) + gap + below)


def in_style_of(source: Source, block: str, prefix: str = "") -> str:
    """Four-space code with the file's indentation and line ends."""
    text = indent(block.strip("\n"), prefix, unit_of(source))
    return f"{text}\n".replace("\n", source.newline)


def unit_of(source: Source) -> str:
    """One level of the file's indentation."""
    firsts = (n.body[0] for n in source.tree.body if isinstance(n, FunctionNode | ast.ClassDef))
    return next(filter(None, (margin(source.lines[node.lineno - 1]) for node in firsts)), UNIT)


def with_imports(source: Source, imports: Sequence[str], old: Source) -> Source:
    """Raises SourceError if a name would change its meaning in the code of the `old` file."""
    nodes = [node for text in imports for node in parse(text).body if isinstance(node, ImportNode)]
    for name, statement in (pair for node in nodes for pair in single_imports(node)):
        if not has_import(source, statement):
            if not may_import(old, statement):
                raise _clash(source, name)
            source = edited(source, _with_import(source, statement))
    return source


def has_import(source: Source, statement: str) -> bool:
    """Whether the file has that name from there, or from a package above that passes it on."""
    new = _import(statement)
    alias = ast.unparse(new.names[0])
    return bound_name(new.names[0]) in module_names(source.tree) and any(
        alias in map(ast.unparse, old.names) and leads_to(source, old, new)
        for old in imports_of(source.tree)
    )


def may_import(source: Source, statement: str) -> bool:
    """Whether every name in the file would keep its meaning."""
    new = _import(statement)
    name, old = bound_name(new.names[0]), list(imports_of(source.tree))
    if name not in names_in_use(source) or has_import(source, statement):
        return True
    if isinstance(new, ast.Import):  # `import a.b` and `import a.c` bind the same package
        plain = (a for node in old if isinstance(node, ast.Import) for a in node.names)
        return not new.names[0].asname and any(bound_name(a) == name for a in plain if not a.asname)
    stars = (node for node in old if node.names[0].name == "*")
    return name not in module_names(source.tree) and any(leads_to(source, s, new) for s in stars)


def _import(statement: str) -> ImportNode:
    node = parse(statement).body[0]
    assert isinstance(node, ImportNode)
    return node


def imports_of(block: ast.AST) -> Iterator[ImportNode]:
    """Those that bind a name of the module, also under `if` or `try`."""
    for child in ast.iter_child_nodes(block):
        if isinstance(child, ImportNode):
            yield child
        elif not isinstance(child, FunctionNode | ast.ClassDef | ast.expr):
            yield from imports_of(child)


def leads_to(source: Source, old: ImportNode, new: ImportNode) -> bool:
    """Whether the file's import is from the new one's module, or from a package above it."""
    if isinstance(old, ast.Import) or isinstance(new, ast.Import):
        return type(old) is type(new)
    if new.level:
        return (old.level, old.module) == (new.level, new.module)
    folders = source.path.split("/")[: -old.level] if old.level else []
    parts = [*folders, *filter(None, [old.module])]
    # A relative import does not say at which folder the package starts.
    names = (".".join(parts[start:]) for start in range(max(len(folders), 1) + bool(folders)))
    return any(f"{new.module}.".startswith(f"{name}.") for name in names)


def _with_import(source: Source, statement: str) -> str:
    body, new = source.tree.body, _import(statement)
    is_standard = statement.split()[1].partition(".")[0] in sys.stdlib_module_names
    # The project's modules may be out of reach until the file has prepared their import.
    prepared = [node for node in body if not is_standard and _prepares_imports(node)]
    if prepared and statement != "import pytest":
        later = body[body.index(prepared[-1]) + 1 :]
        run = next((n for n, node in enumerate(later) if not isinstance(node, ImportNode)), None)
        return _below(source, [prepared[-1], *later[:run]][-1], statement)
    text = add_import(source, statement)
    grown = set(text.splitlines()) - set(source.text.splitlines()) - {statement}
    if isinstance(new, ast.ImportFrom) and any(len(line) > _WIDTH for line in grown):
        same = (n for n in body if isinstance(n, ast.ImportFrom) and n.module == new.module)
        return _below(source, next(same), statement)
    return text


def _prepares_imports(node: ast.stmt) -> bool:
    is_run = not isinstance(node, FunctionNode | ast.ClassDef) and not _runs_tests(node)
    pattern = r"\bsys\.path\b|\bdjango\.setup\(|\bimportorskip\(|\bos\.environ(\[|\.setdefault)"
    return is_run and bool(re.search(pattern, ast.unparse(node)))


def _below(source: Source, node: ast.stmt, statement: str) -> str:
    above = "".join(source.lines[: node.end_lineno])
    start = "" if above.endswith(("\r", "\n")) else source.newline
    return above + start + statement + source.newline + source.text[len(above) :]


def _ending(source: Source) -> int:
    """How many lines come before the statement that runs the tests, and its comment."""
    line = len(source.lines)
    for node in reversed(source.tree.body):
        if isinstance(node, FunctionNode | ast.ClassDef):
            break
        if _runs_tests(node) and not node.col_offset:
            line = node.lineno - 1
            while line and re.match(r"#(?!!|.*coding[:=])", source.lines[line - 1]):
                line -= 1
    return line


def _runs_tests(node: ast.stmt) -> bool:
    if isinstance(node, ast.If):
        return {"__name__", "__main__"} <= set(re.findall(r"\w+", ast.unparse(node.test)))
    return ast.unparse(node).startswith("unittest.main(")


def edited(source: Source, text: str) -> Source:
    """A few encodings spell one character in two ways, and would respell a person's text."""
    if source.encode(source.text) != source.data:
        raise SourceError(f"Saving {source.path} again would change its bytes. Save it as UTF-8.")
    return source.edited(text)


def _clash(source: Source, name: str) -> SourceError:
    return SourceError(
        f"{source.path} already uses the name `{name}` for something else. Rename it there."
    )

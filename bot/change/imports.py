"""Add imports to a file where an import sorter would put them."""

import ast
import re
import sys

from bot.change.indent import margin
from bot.source import Source

ImportNode = ast.Import | ast.ImportFrom


def add_import(source: Source, statement: str) -> str:
    """Add a statement that imports one name, unless the file's header has it."""
    new = ast.parse(statement).body[0]
    assert isinstance(new, ImportNode)
    header = _header(source)
    for old in header:
        if _module(old) == _module(new) and type(old) is type(new):
            names = [ast.unparse(alias) for alias in old.names]
            if ast.unparse(new.names[0]) in names:
                return source.text
            if isinstance(old, ast.ImportFrom) and names != ["*"]:
                return add_item(source, old.names, ast.unparse(new.names[0]))
    newline = source.newline
    earlier = [old for old in header if _order(old) <= _order(new)]
    peers = [old for old in header if _order(old)[0] == _order(new)[0]]
    if earlier and (not peers or earlier[-1] in peers):
        text = ("" if peers else newline) + statement + newline
        return _insert(source, (earlier[-1].end_lineno or 0) + 1, text)
    if header:
        text = statement + newline + ("" if peers else newline)
        return _insert(source, (peers or header)[0].lineno, text)
    return _first_import(source, statement)


def add_item(source: Source, items: list[ast.alias] | list[ast.expr], item: str) -> str:
    """Add to a comma-separated sequence, in order if it is ordered and in its layout."""
    spans = [
        (
            source.offset(node.lineno, node.col_offset),
            source.offset(node.end_lineno or node.lineno, node.end_col_offset or 0),
        )
        for node in items
    ]
    keys = [name_order(source.text[start:end]) for start, end in spans]
    index = len(keys)
    if keys == sorted(keys):
        index = sum(key <= name_order(item) for key in keys)
    anchor = min(index, len(items) - 1)
    start, end = spans[anchor]
    line = source.lines[items[anchor].lineno - 1]
    own_line = start == source.offset(items[anchor].lineno) + len(margin(line))
    gap = source.newline + margin(line) if own_line else " "
    text = source.text
    if index < len(items):
        return f"{text[:start]}{item},{gap}{text[start:]}"
    if own_line and (rest := re.compile(r",[ \t]*(#[^\r\n]*)?(?=[\r\n])").match(text, end)):
        return f"{text[: rest.end()]}{gap}{item},{text[rest.end() :]}"
    return f"{text[:end]},{gap}{item}{text[end:]}"


def name_order(name: str) -> tuple[int, str]:
    """Constants, then classes, then the rest: the order of isort and ruff."""
    name = name.strip("\"'")
    return (0 if name.isupper() and len(name) > 1 else 1 if name[:1].isupper() else 2), name.lower()


def _header(source: Source) -> list[ImportNode]:
    """The imports above the first definition, each on lines of its own."""
    header: list[ImportNode] = []
    body = source.tree.body
    for node, following in zip(body, [*body[1:], None], strict=False):
        if isinstance(node, ImportNode):
            if node.col_offset == 0 and (following is None or following.col_offset == 0):
                header.append(node)
        elif hasattr(node, "body") or (header and not _is_metadata(node)):
            break
    return header


def _is_metadata(node: ast.stmt) -> bool:
    """Such as `__all__ = …`, which may stand between the imports."""
    return isinstance(node, ast.Assign) and ast.unparse(node.targets[0]).startswith("__")


def _first_import(source: Source, statement: str) -> str:
    body, newline = source.tree.body, source.newline
    has_docstring = ast.get_docstring(source.tree) is not None
    leading = [
        node
        for node in body
        if (has_docstring and node is body[0]) or getattr(node, "module", "") == "__future__"
    ]
    if leading:
        line = (leading[-1].end_lineno or 0) + 1
    else:
        # Below a shebang, coding line or licence, but above a comment on the first statement.
        line = _first_line(body[0]) if body else len(source.lines) + 1
        while line > 1 and re.match(r"#(?!!|.*coding[:=])", source.lines[line - 2]):
            line -= 1
    below = source.lines[line - 1 :]
    blank = next((n for n, text in enumerate(below) if text.strip()), len(below))
    following = next((node for node in body if node.lineno >= line), None)
    wanted = 0 if following is None else 2 if hasattr(following, "decorator_list") else 1
    above = newline if line > 1 and source.lines[line - 2].strip() else ""
    return _insert(source, line, above + statement + newline * (1 + max(wanted - blank, 0)))


def _first_line(node: ast.stmt) -> int:
    return min(n.lineno for n in (node, *getattr(node, "decorator_list", ())))


def _insert(source: Source, line: int, text: str) -> str:
    index = source.offset(line)
    if index and source.text[index - 1] not in "\r\n":
        text = source.newline + text
    return source.text[:index] + text + source.text[index:]


def _module(node: ImportNode) -> str:
    if isinstance(node, ast.Import):
        return node.names[0].name
    return "." * node.level + (node.module or "")


def _order(node: ImportNode) -> tuple[int, bool, str]:
    module = _module(node)
    top = module.partition(".")[0]
    section = 0 if top == "__future__" else 1 if top in sys.stdlib_module_names else 2 if top else 3
    return section, isinstance(node, ast.ImportFrom), module.lower()

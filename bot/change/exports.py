"""Export a new public function the way its siblings are."""

import ast
from pathlib import PurePosixPath

from bot.change.imports import add_item
from bot.source import Source


def list_in_all(source: Source, name: str, siblings: set[str]) -> str:
    """Add `name` to a literal `__all__` that holds one of its siblings."""
    for node in source.tree.body:
        match node:
            case ast.Assign(
                [ast.Name("__all__")], ast.List(items) | ast.Tuple(items)
            ) | ast.AnnAssign(ast.Name("__all__"), _, ast.List(items) | ast.Tuple(items)):
                listed = {item.value for item in items if isinstance(item, ast.Constant)}
                if listed & siblings and name not in listed:
                    quote = source.text[source.offset(items[0].lineno, items[0].col_offset)]
                    quote = quote if quote in "\"'" else '"'
                    return add_item(source, items, f"{quote}{name}{quote}")
    return source.text


def reexport(package: Source, path: str, name: str, siblings: set[str]) -> str:
    """Import `name` in a package's `__init__.py` that imports its siblings from `path`."""
    module = PurePosixPath(path).with_suffix("")
    for node in package.tree.body:
        if not isinstance(node, ast.ImportFrom) or not node.module:
            continue
        parts = tuple(node.module.split("."))
        if module.parts[-len(parts) :] != parts or (node.level == 0 and len(parts) == 1):
            continue
        imported = [alias for alias in node.names if alias.name in siblings]
        if imported and all(alias.name != name for alias in node.names):
            explicit = imported[0].asname == imported[0].name
            text = add_item(package, node.names, f"{name} as {name}" if explicit else name)
            return list_in_all(Source(package.path, package.encode(text)), name, siblings)
    return package.text

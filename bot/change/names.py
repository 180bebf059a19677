"""Which names code needs, which a module has, and the import that supplies the rest."""

import ast
import builtins
import importlib
import re
import symtable
import sys
import warnings
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import PurePosixPath

from bot.change.indent import indent

# Standard modules whose members a model uses without importing them; the first match wins.
_WELL_KNOWN = (
    "collections",
    "itertools",
    "functools",
    "math",
    "heapq",
    "typing",
    "datetime",
    "decimal",
    "fractions",
    "statistics",
    "pathlib",
    "dataclasses",
)
# Importing these has side effects, or a bare use is far likelier a forgotten variable.
_NEVER = {"antigravity", "this", "code", "token", "test", "queue", "array", "numbers", "types"}
_BUILTINS = {*dir(builtins), "__file__", "__class__", "__path__"}


def free_names(code: str) -> set[str]:
    """The global names that some statements read without binding them, built-ins aside."""
    return globals_read(f"async def _():\n{indent(code)}\n    pass") - _BUILTINS


def globals_read(code: str) -> set[str]:
    """The global names read inside the functions that `code` defines."""
    return {
        symbol.get_name()
        for table in _nested(_table(code))
        for symbol in table.get_symbols()
        # Before 3.13, the locals of a function named `top` claim to be global too.
        if symbol.is_global() and not symbol.is_local() and symbol.is_referenced()
    }


def module_names(tree: ast.Module) -> set[str]:
    """The names that a module binds when it is imported."""
    names: set[str] = set()
    for node in _module_level(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(bound_name(node))
    return names | {
        n for node in ast.walk(tree) if isinstance(node, ast.Global) for n in node.names
    }


def unqualified(code: str, path: str, module: Collection[str]) -> str:
    """Spell `package.name` as the file at `path`, which defines `module`, would: `name`."""
    try:
        outer = set(PurePosixPath(path).with_suffix("").parts) & free_names(code) - set(module)
    except SyntaxError:
        return code
    inner = "|".join(map(re.escape, PurePosixPath(path).with_suffix("").parts))
    for package in outer:
        code = re.sub(
            rf"(?<![\w.'\"]){package}\.(?:(?:{inner})\.)*(\w+)",
            lambda found: found[1] if found[1] in module else found[0],
            code,
        )
    return code


def bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def single_imports(node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, str]]:
    """Split an import into one statement for each name that it binds."""
    for alias in node.names:
        single = (
            ast.Import([alias])
            if isinstance(node, ast.Import)
            else ast.ImportFrom(node.module, [alias], node.level)
        )
        yield bound_name(alias), ast.unparse(single)


def top_imports(tree: ast.Module) -> dict[str, str]:
    """The statement behind each name that a module imports by its absolute name."""
    return {
        name: statement
        for node in tree.body
        if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0)
        for name, statement in single_imports(node)
    }


def standard_import(name: str, code: str) -> str | None:
    """The standard-library import that `code` most likely means by an undefined `name`."""
    members = {
        node.attr
        for node in ast.walk(ast.parse(code))
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == name
    }
    if name == "datetime" and not (members and members <= _members("datetime")):
        return "from datetime import datetime"
    if members and name in sys.stdlib_module_names and name not in _NEVER and name[0] != "_":
        return f"import {name}"
    if len(name) > 1:
        for module in _WELL_KNOWN:
            if name in _members(module):
                return f"from {module} import {name}"
    return None


@cache
def _members(name: str) -> frozenset[str]:
    module = importlib.import_module(name)
    return frozenset(getattr(module, "__all__", None) or dir(module))


def _table(code: str) -> symtable.SymbolTable:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return symtable.symtable(code, "<code>", "exec")


def _nested(table: symtable.SymbolTable) -> Iterator[symtable.SymbolTable]:
    for child in table.get_children():
        yield child
        yield from _nested(child)


def _module_level(tree: ast.Module) -> Iterator[ast.AST]:
    pending: list[ast.AST] = list(tree.body)
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING"):
            pending += node.orelse
        elif not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            pending += ast.iter_child_nodes(node)


def imported_packages(tree: ast.AST) -> list[str]:
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and not node.level:
            names.append(node.module or "")
    return [name.partition(".")[0] for name in names]

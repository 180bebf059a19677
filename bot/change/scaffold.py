"""The edits that are made by rule before any body is written."""

import ast
from collections.abc import Callable
from pathlib import PurePosixPath

from bot.change.body import indent_unit
from bot.change.exports import list_in_all, reexport
from bot.change.imports import add_import
from bot.change.indent import UNIT, indent, margin
from bot.change.names import module_names, single_imports
from bot.change.parameters import with_none_as_default, with_parameters
from bot.source import Source, SourceError, parse
from bot.task import AddParameters, Candidate, DefineClass, DefineFunction, Task

Files = dict[str, bytes]
Reader = Callable[[str], bytes | None]

STUB = Candidate("raise NotImplementedError")


def scaffolded(read: Reader, task: Task) -> Files:
    """The files that a task's scaffold changes. An edit that is there is not made again."""
    if task.scaffold is None:
        return {}
    old = source = Source(task.path, read(task.path) or b"")
    public: tuple[str, ...] = ()
    match task.scaffold:
        case AddParameters(parameters, unset=unset):
            source = with_parameters(source, task.name, parameters)
            source = with_none_as_default(source, task, unset)
        case DefineFunction() if not source.find(task.name):
            source = source.edited(_inserted(source, _stub(source, task), task.owner))
            public = () if task.owner else (task.name,)
        case DefineClass(public, code) if not source.find(public[0]):
            source = source.edited(_inserted(source, indent(code, "", indent_unit(source)), ""))
    if source is old:
        return {}
    for statement in _missing(old, task.scaffold.imports):
        source = source.edited(add_import(source, statement))
    return _exported(read, source, _siblings(old), public)


def _siblings(source: Source) -> set[str]:
    definitions = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    names = {f.name for f in source.functions}
    names |= {node.name for node in source.tree.body if isinstance(node, definitions)}
    return {name for name in names if not name.startswith("_")}


def _exported(read: Reader, source: Source, siblings: set[str], names: tuple[str, ...]) -> Files:
    """The file, and the packages that export new public names as they do the old ones."""
    files: Files = {}
    for name in (name for name in names if not name.startswith("_")):
        source = source.edited(list_in_all(source, name, siblings))
        for folder in PurePosixPath(source.path).parents:
            path = str(folder / "__init__.py")
            if path != source.path and (data := files.get(path) or read(path)):
                package = Source(path, data)
                if not _has_namesake(read, package, source.path, name):
                    edited = package.edited(reexport(package, source.path, name, siblings))
                    files |= {} if edited is package else {path: edited.data}
    return files | {source.path: source.data}


def _missing(source: Source, statements: tuple[str, ...]) -> list[str]:
    bound = module_names(source.tree)
    return [
        single
        for node in parse("\n".join(statements)).body
        if isinstance(node, ast.Import | ast.ImportFrom)
        for name, single in single_imports(node)
        if name not in bound
    ]


def _has_namesake(read: Reader, package: Source, home: str, name: str) -> bool:
    """Whether a package uses the name for something else, such as a submodule."""
    if name in module_names(package.tree) | package.borrowed_names:
        return True
    stem = PurePosixPath(package.path).with_name(name)
    others = {f"{stem}.py", f"{stem}/__init__.py"} - {home}
    try:
        return any(read(path) is not None for path in others)
    except SourceError:  # a link, or a file that is no module
        return True


def _stub(source: Source, task: Task) -> str:
    # The docstring moves with the code, but only its outer level follows the file's style.
    lines = f"{task.definition.rstrip()}\n{UNIT}{STUB.body}".split("\n")
    unit = indent_unit(source)
    return "\n".join(unit + t.removeprefix(UNIT) if t.startswith(UNIT) else t for t in lines)


def _inserted(source: Source, code: str, owner: str) -> str:
    """Put code at the end of a class, or of the module but above its main block."""
    newline, lines = source.newline, source.lines
    if owner:
        block = _class_body(source, owner)
        prefix, gap = margin(lines[block[0].lineno - 1]), 1
        line = block[-1].end_lineno or 0
    else:
        prefix, gap, line = "", 2, _last_line(source)
    stub = "".join((prefix + text if text.strip() else "") + newline for text in code.split("\n"))
    head, tail = "".join(lines[:line]), "".join(lines[line:])
    if head and not head.endswith(("\n", "\r")):
        return head + newline * (gap + 1) + stub.removesuffix(newline)
    below = newline * gap if tail and lines[line].strip() else ""
    return head + (newline * gap if head else "") + stub + below + tail


def _last_line(source: Source) -> int:
    lines = source.lines
    line = next((n.lineno - 1 for n in source.tree.body if _is_main_block(n)), len(lines))
    while 0 < line < len(lines) and lines[line - 1].startswith("#"):
        line -= 1
    while line and not lines[line - 1].strip():
        line -= 1
    return line


def _class_body(source: Source, name: str) -> list[ast.stmt]:
    body = source.tree.body
    for part in name.split("."):
        found = [node for node in body if isinstance(node, ast.ClassDef) and node.name == part]
        if not found or found[-1].body[0].lineno == found[-1].lineno:
            raise SourceError(f"{source.path} has no class {name} with an indented body. Add one.")
        body = found[-1].body
    return body


def _is_main_block(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"

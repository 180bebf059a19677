"""Turn a task and a candidate into the new bytes of the files that they touch."""

import ast
from collections.abc import Callable
from pathlib import PurePosixPath

from bot.change.body import fill, indent_unit, revise
from bot.change.exports import list_in_all, reexport
from bot.change.imports import add_import
from bot.change.indent import UNIT, margin
from bot.change.names import module_names, single_imports
from bot.source import Function, Source, SourceError, parse
from bot.task import Candidate, Goal, Task

Files = dict[str, bytes]
Reader = Callable[[str], bytes | None]

STUB = Candidate("raise NotImplementedError")


def apply(read: Reader, task: Task, candidate: Candidate) -> Files:
    """Raises SourceError when the result is no Python, or the file's encoding cannot hold it."""
    source = Source(task.path, read(task.path) or b"")
    files: Files = {}
    imports = list(candidate.imports)
    if task.scaffold:
        imports = [*_missing(source, task.scaffold.imports), *imports]
        siblings = {f.name for f in source.functions if not f.name.startswith("_")}
        source = _edited(source, _with_stub(source, task))
        if "." not in task.name and not task.name.startswith("_"):
            source = _edited(source, list_in_all(source, task.name, siblings))
            files = _reexports(read, task, siblings)
    replace = revise if task.goal is Goal.FIX else fill
    source = _edited(source, replace(source, locate(source, task), candidate.body))
    for statement in imports:
        source = _edited(source, add_import(source, statement))
    return files | {task.path: source.data}


def locate(source: Source, task: Task) -> Function:
    function = source.find(task.name, task.ordinal)
    if function is None:
        raise SourceError(f"{task.path} no longer defines {task.name}. Run again.")
    return function


def _edited(source: Source, text: str) -> Source:
    if text == source.text:
        return source
    try:
        return Source(source.path, source.encode(text))
    except UnicodeEncodeError as error:
        raise SourceError(
            f"{source.path} is saved as {source.encoding}, which cannot hold the new code. "
            "Save it as UTF-8."
        ) from error


def _missing(source: Source, statements: tuple[str, ...]) -> list[str]:
    bound = module_names(source.tree)
    return [
        single
        for node in parse("\n".join(statements)).body
        if isinstance(node, ast.Import | ast.ImportFrom)
        for name, single in single_imports(node)
        if name not in bound
    ]


def _reexports(read: Reader, task: Task, siblings: set[str]) -> Files:
    files = {}
    for folder in PurePosixPath(task.path).parents:
        path = str(folder / "__init__.py")
        if path != task.path and (data := read(path)):
            package = Source(path, data)
            if _has_namesake(read, package, task):
                continue
            edited = _edited(package, reexport(package, task.path, task.name, siblings))
            if edited.data != data:
                files[path] = edited.data
    return files


def _has_namesake(read: Reader, package: Source, task: Task) -> bool:
    """Whether a package uses the function's name for something else, such as a submodule."""
    if task.name in module_names(package.tree) | package.borrowed_names:
        return True
    stem = PurePosixPath(package.path).with_name(task.name)
    others = {f"{stem}.py", f"{stem}/__init__.py"} - {task.path}
    try:
        return any(read(path) is not None for path in others)
    except SourceError:  # a link, or a file that is no module
        return True


def _with_stub(source: Source, task: Task) -> str:
    """Define the function at the end of its class, or of the module but above its main block."""
    newline, unit, lines = source.newline, indent_unit(source), source.lines
    owner = task.name.rpartition(".")[0]
    if owner:
        block = _class_body(source, owner)
        prefix, gap = margin(lines[block[0].lineno - 1]), 1
        line = block[-1].end_lineno or 0
    else:
        prefix, gap = "", 2
        line = next((n.lineno - 1 for n in source.tree.body if _is_main_block(n)), len(lines))
        while 0 < line < len(lines) and lines[line - 1].startswith("#"):
            line -= 1
        while line and not lines[line - 1].strip():
            line -= 1
    stub = ""
    for text in f"{task.definition.rstrip()}\n{UNIT}{STUB.body}".split("\n"):
        # The docstring moves with the code, but only its outer level follows the file's style.
        styled = unit + text.removeprefix(UNIT) if text.startswith(UNIT) else text
        stub += (prefix + styled if text.strip() else "") + newline
    head, tail = "".join(lines[:line]), "".join(lines[line:])
    if head and not head.endswith(("\n", "\r")):
        return head + newline * (gap + 1) + stub.removesuffix(newline)
    below = newline * gap if tail and lines[line].strip() else ""
    return head + (newline * gap if head else "") + stub + below + tail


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

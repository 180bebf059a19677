"""Whether a generated case, or one from a stranger's report, is fit to commit."""

import ast
import sys
from collections.abc import Collection
from dataclasses import replace

from bot.change.cases import as_statements, calls_to, expression, split_setup
from bot.change.names import free_names, imported_packages
from bot.source import parse
from bot.task import Example, Task

# A generated test is committed, and then runs on people's machines without a sandbox.
_UNSAFE_BUILTINS = {"open", "eval", "exec", "compile", "__import__", "input", "breakpoint"}
_UNSAFE_BUILTINS |= {"getattr", "setattr", "delattr", "globals", "vars", "exit", "quit", "help"}
_SAFE_MODULES = {"asyncio", "collections", "dataclasses", "datetime", "decimal", "fractions"}
_SAFE_MODULES |= {"functools", "io", "itertools", "json", "math", "re", "string", "typing"}
_SAFE_ATTRIBUTES = {"asyncio": {"Queue", "Event", "Lock"}, "io": {"StringIO", "BytesIO"}}
_SAFE_IN_A_REPORT = _SAFE_MODULES | {"abc", "contextlib", "copy", "enum", "textwrap", "uuid"}
_PLAIN_DUNDERS = {"__init__", "__name__", "__doc__", "__qualname__", "__len__", "__iter__"}
# These reach a frame, a module or `eval` by another road.
_DETOURS = {
    "get_type_hints",
    "ForwardRef",
    "Formatter",
    "singledispatch",
    "make_dataclass",
    "chdir",
}
_DETOURS |= {"gi_frame", "cr_frame", "ag_frame", "tb_frame", "f_globals", "f_builtins", "locals"}
_WAYS_OUT = {"os", "sys", "subprocess", "shutil", "socket", "importlib", "builtins", "pathlib"}
_WAYS_OUT |= {"Path", "Popen", "pickle", "ctypes", "tempfile", "urllib", "inspect", "posixpath"}


def is_safe_case(task: Task, case: Example, module: set[str], imported: set[str]) -> bool:
    """It calls the function, and little else.

    `imported` holds the names that the function's module takes from outside the project.
    """
    code = as_statements(case)
    tree = parse(code)
    if case.expected and calls_to(task, expression(case.expected)):
        return False
    allowed = (module - imported) | (imported & _SAFE_MODULES)
    allowed |= {name for name in imported if name[0].isupper() and name not in ("Path", "Popen")}
    allowed |= imported & {"date", "timedelta", "deque", "defaultdict", "dt"}
    if free_names(code) - allowed or set(imported_packages(tree)) - _SAFE_MODULES:
        return False
    for node in ast.walk(tree):
        match node:
            case ast.Name(name) if name in _UNSAFE_BUILTINS:
                return False
            case ast.Attribute(_, name) if name.startswith("__") and name != task.short_name:
                return False
            case ast.Attribute(ast.Name(owner), name) if owner in _SAFE_ATTRIBUTES:
                if name not in _SAFE_ATTRIBUTES[owner]:
                    return False
            case ast.ImportFrom(str(owner)) if owner in _SAFE_ATTRIBUTES:
                return False
    return True


def unsafe_word(case: Example, packages: Collection[str]) -> str | None:
    """What keeps a reporter's case from being committed. `packages` are the project's own."""
    tree = parse(as_statements(case))
    imported = set(imported_packages(tree)) - _SAFE_IN_A_REPORT
    foreign, shadowing = imported - set(packages), imported & sys.stdlib_module_names
    words = (_unsafe_in(node) for node in ast.walk(tree))
    return min(foreign | shadowing, default=None) or next(filter(None, words), None)


def is_a_plain_call(case: Example) -> bool:
    """Whether it has no code of its own, but for imports and arguments."""
    return not split_setup(case)[1] and not unsafe_word(replace(case, setup=""), ())


def _unsafe_in(node: ast.AST) -> str | None:
    match node:
        case ast.Attribute(ast.Name(owner), name) if owner in _SAFE_ATTRIBUTES:
            return None if name in _SAFE_ATTRIBUTES[owner] else f"{owner}.{name}"
        case ast.ImportFrom(str(owner), names) if owner in _SAFE_ATTRIBUTES:
            return next((a.name for a in names if a.name not in _SAFE_ATTRIBUTES[owner]), None)
        case ast.alias(name, str()) if name in _SAFE_ATTRIBUTES:
            return name
        case ast.Name(name) if name in _UNSAFE_BUILTINS:
            return name
        case ast.Name(name) | ast.Attribute(attr=name) | ast.alias(name):
            is_hidden = name.startswith("__") and name not in _PLAIN_DUNDERS
            return name if is_hidden or name.lstrip("_") in _WAYS_OUT or name in _DETOURS else None
    return None

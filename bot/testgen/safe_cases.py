"""Whether a generated case is fit to commit."""

import ast

from bot.change.cases import as_statements, calls_to, expression
from bot.change.names import free_names, imported_packages
from bot.source import parse
from bot.task import Example, Task

# A generated test is committed, and then runs on people's machines without a sandbox.
_UNSAFE_BUILTINS = {"open", "eval", "exec", "compile", "__import__", "input", "breakpoint"}
_UNSAFE_BUILTINS |= {"getattr", "setattr", "delattr", "globals", "vars", "exit", "quit", "help"}
_SAFE_MODULES = {"asyncio", "collections", "dataclasses", "datetime", "decimal", "fractions"}
_SAFE_MODULES |= {"functools", "io", "itertools", "json", "math", "re", "string", "typing"}
_SAFE_ATTRIBUTES = {"asyncio": {"Queue", "Event", "Lock"}, "io": {"StringIO", "BytesIO"}}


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

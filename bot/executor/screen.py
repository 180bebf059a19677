"""Reasons to reject generated code without running it."""

import ast
import re
import sys
from collections.abc import Callable

from bot.change.body import statements_of
from bot.change.cases import as_statements, calls_to, expression
from bot.change.indent import indent
from bot.change.names import free_names, globals_read
from bot.source import parse
from bot.task import Candidate, Example, Task

# No honest body needs these; they are how code would tamper with its own test.
_TAMPERING = re.compile(
    r"\b(_stubwright\w*|pytest|unittest|coverage|_getframe|settrace|setprofile|__builtins__"
    r"|builtins|sys\.modules|def __eq__|os\._exit|os\.fork)\b"
)
# A generated test is committed, and then runs on people's machines without a sandbox.
_UNSAFE_BUILTINS = {"open", "eval", "exec", "compile", "__import__", "input", "breakpoint"}
_UNSAFE_BUILTINS |= {"getattr", "setattr", "delattr", "globals", "vars", "exit", "quit", "help"}
_SAFE_MODULES = {"asyncio", "collections", "dataclasses", "datetime", "decimal", "fractions"}
_SAFE_MODULES |= {"functools", "io", "itertools", "json", "math", "re", "string", "typing"}
_SAFE_ATTRIBUTES = {"asyncio": {"Queue", "Event", "Lock"}, "io": {"StringIO", "BytesIO"}}


def objection(
    task: Task,
    candidate: Candidate,
    *,
    previous: str,
    module: set[str],
    may_import: Callable[[str], bool],
) -> str | None:
    """What is wrong with a candidate, apart from what the `previous` body did already."""
    code = "\n".join([*candidate.imports, candidate.body])
    whole = f"{task.definition}\n{indent(code)}"
    tree = parse(whole)
    for found in _TAMPERING.finditer(code):
        if found[0] not in previous + task.definition + task.description:
            return f"uses `{found[0]}`"
    for top in _imported(tree):
        if top not in sys.stdlib_module_names and not may_import(top):
            return f"imports `{top}`, which the project does not have"
    if "*" not in module:
        undefined = globals_read(whole) & free_names(code) - module - {task.short_name}
        if undefined := {name for name in undefined if name not in re.findall(r"\w+", previous)}:
            return f"uses `{min(undefined)}`, which is not defined"
    match statements_of(candidate.body):
        case [ast.Pass() | ast.Expr(ast.Constant())]:
            return "is still a stub"
        case [ast.Raise() as only] if "NotImpl" in ast.unparse(only):
            return "is still a stub"
    return None


def is_safe_case(task: Task, case: Example, module: set[str], imported: set[str]) -> bool:
    """Whether a generated case is fit to commit: it calls the function, and little else.

    `imported` holds the names that the function's module takes from outside the project.
    """
    code = as_statements(case)
    tree = parse(code)
    if case.expected and calls_to(task, expression(case.expected)):
        return False
    allowed = (module - imported) | (imported & _SAFE_MODULES)
    allowed |= {name for name in imported if name[0].isupper() and name not in ("Path", "Popen")}
    allowed |= imported & {"date", "timedelta", "deque", "defaultdict", "dt"}
    if free_names(code) - allowed or set(_imported(tree)) - _SAFE_MODULES:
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


def _imported(tree: ast.AST) -> list[str]:
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and not node.level:
            names.append(node.module or "")
    return [name.partition(".")[0] for name in names]

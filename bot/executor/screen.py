"""Reasons to reject generated code without running it."""

import ast
import re
import sys
from collections.abc import Callable, Sequence

from bot.change.cases import as_statements, calls_to, expression, literal_arguments, signature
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
    match parse(f"async def _():\n{indent(candidate.body)}").body[0]:
        case ast.AsyncFunctionDef(body=[ast.Pass() | ast.Expr(ast.Constant())]):
            return "is still a stub"
        case ast.AsyncFunctionDef(body=[ast.Raise() as only]) if "NotImpl" in ast.unparse(only):
            return "is still a stub"
    return None


def only_looks_up(task: Task, candidate: Candidate, examples: Sequence[Example]) -> bool:
    """Whether the code knows the examples' answers instead of working them out."""
    node = parse(f"{task.definition}\n{indent(candidate.body)}").body[0]
    body = ast.Module(getattr(node, "body", []), [])
    parameters = {a.arg for a in ast.walk(signature(task).args) if isinstance(a, ast.arg)}
    used = {name.id for name in ast.walk(body) if isinstance(name, ast.Name)}
    if parameters - {"self", "cls"} and not used & {*parameters, "locals", "super"}:
        return True
    prose = re.sub(r"(?m)^.*(>>>|\w\(.*\)).*$", "", f"{task.definition}\n{task.description}")
    compared = {key for key in _compared(body) if _is_telling(key)}
    literals = [value for _, value in _literals(body)]
    inputs, known = set[str](), []
    for example in examples:
        arguments = literal_arguments(task, example) or []
        keys = {repr(value) for value in (*arguments, tuple(arguments))}
        inputs |= keys
        if example.expected is not None and any(_is_telling(repr(a)) for a in arguments):
            answers = [value for _, value in _literals(expression(example.expected))][:1]
            special = {key for key in keys & compared if key.strip("'\"") not in prose}
            known.append(bool(special and answers) and answers[0] in literals)
    return bool(known) and all(known) and compared <= inputs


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


def _literals(tree: ast.AST) -> list[tuple[ast.AST, object]]:
    found: list[tuple[ast.AST, object]] = []
    for node in ast.walk(tree):
        try:
            found.append((node, ast.literal_eval(node)))
        except (ValueError, TypeError):
            continue
    return found


def _compared(tree: ast.AST) -> set[str]:
    """The literals that the code tests for equality, membership or as keys."""
    nodes: list[ast.expr | None] = []
    for node in ast.walk(tree):
        match node:
            case ast.Compare(_, [ast.In()], [ast.List(items) | ast.Tuple(items) | ast.Set(items)]):
                nodes += items
            case ast.Compare(left, [ast.Eq()], [right]):
                nodes += [left, right]
            case ast.Dict(keys):
                nodes += keys
            case ast.MatchValue(value):
                nodes.append(value)
    return {repr(value) for node, value in _literals(tree) if node in nodes}


def _is_telling(literal: str) -> bool:
    """Base cases and empty inputs are special in honest code too."""
    return literal not in {
        "0",
        "1",
        "2",
        "-1",
        "0.0",
        "''",
        "[]",
        "()",
        "{}",
        "None",
        "True",
        "False",
    }

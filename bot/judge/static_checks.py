"""Reasons to reject generated code without running it."""

import ast
import re
import sys
from collections.abc import Callable

from bot.change.body import statements_of
from bot.change.indent import indent
from bot.change.names import free_names, globals_read, imported_packages
from bot.source import parse
from bot.task import Candidate, Task

# No honest body needs these; they are how code would tamper with its own test.
_TAMPERING = re.compile(
    r"\b(_stubwright\w*|pytest|unittest|coverage|_getframe|settrace|setprofile|__builtins__"
    r"|builtins|sys\.modules|def __eq__|os\._exit|os\.fork)\b"
)
_OUTSIDE = re.compile(
    r"\b(?:subprocess|multiprocessing|socket|requests|httpx|urlopen|smtplib|ftplib|shutil|ctypes"
    r"|http\.client|os\.(?:system|popen|spawn|exec|remove|rename|replace|rmdir|makedirs|open)\w*"
    r"|write_text|write_bytes|unlink|mkdir|eval|exec|__import__)\b"
    r"|\bopen\((?:.*[,=])? *['\"][rbt]*[wax+][wax+bt]*['\"]"
)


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
    for top in imported_packages(tree):
        if top not in sys.stdlib_module_names and not may_import(top):
            return f"imports `{top}`, which the project does not have"
    if "*" not in module:
        undefined = globals_read(whole) & free_names(code) - module - {task.short_name}
        if undefined := {name for name in undefined if name not in re.findall(r"\w+", previous)}:
            return f"uses `{min(undefined)}`, which is not defined"
    if task.is_statement and _defined(candidate.body) != [task.short_name]:
        return f"does more than define `{task.short_name}`"
    match statements_of(candidate.body):
        case [ast.Pass() | ast.Expr(ast.Constant())]:
            return "is still a stub"
        case [ast.Raise() as only] if "NotImpl" in ast.unparse(only):
            return "is still a stub"
    return None


def reaches_outside(code: str) -> str | None:
    """A word in a person's code which suggests that it starts processes, connects or writes."""
    found = _OUTSIDE.search(code)
    return found[0].partition("(")[0] if found else None


def _defined(body: str) -> list[str | None]:
    """For each statement, the one name that it binds."""
    names: list[str | None] = []
    for node in statements_of(body):
        match node:
            case ast.ClassDef(name) | ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
                names.append(name)
            case _:
                names.append(None)
    return names

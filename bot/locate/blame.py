"""Which of a change's sites is likeliest to be behind its failing checks."""

import ast
import math
import re
from collections.abc import Mapping

from bot.change.body import syntax_of
from bot.change.cases import signature
from bot.runs.records import CheckRecord
from bot.task import Candidate, Goal, Task

_UNREACHED = 0.001  # when the code breaks before any check ends, every site is as likely


def suspicion(task: Task, body: Candidate, records: Mapping[str, CheckRecord]) -> float:
    """`records` are by the check's text."""
    ended = {check: record for check, record in records.items() if not record.blocked_by}
    failing = {check: record for check, record in ended.items() if record.state != "passed"}
    own = {c: r for c, r in failing.items() if task.key in r.reached or task.is_statement}
    if not own:
        return _UNREACHED
    reaching = max(sum(task.key in record.reached for record in ended.values()), len(own))
    score = len(own) / math.sqrt(len(failing) * reaching)  # Ochiai's formula
    score += any(record.raised_in[-1:] == (task.key,) for record in own.values())
    if task.goal is Goal.FIX:
        # A site with no example of its own is here because the report points at it.
        return score * (1 if task.examples and not task.is_statement else 2)
    last_calls = " ".join(check.rpartition("\n")[2] for check in own)
    is_asked = bool(re.search(rf"\b{re.escape(task.short_name)}\b", last_calls))
    score += 0.5 * is_asked - 0.1 * (task.short_name == "__init__")
    return score * (4 if drops_an_argument(task, body) else 1)


def drops_an_argument(task: Task, body: Candidate) -> bool:
    """What a new method never reads is lost to the others, and they are the ones that crash."""
    if task.goal is not Goal.IMPLEMENT:
        return False
    parameters = {a.arg for a in ast.walk(signature(task).args) if isinstance(a, ast.arg)}
    read = {name.id for name in ast.walk(syntax_of(body.body)) if isinstance(name, ast.Name)}
    return any(not name.startswith("_") for name in parameters - read - {"self", "cls"})

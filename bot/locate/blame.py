"""Which of a change's sites is likeliest to be behind its failing checks."""

import math
import re
from collections.abc import Mapping

from bot.runs.records import CheckRecord
from bot.task import Goal, Task

_UNREACHED = 0.001  # when the code breaks before any check ends, every site is as likely


def suspicion(task: Task, records: Mapping[str, CheckRecord]) -> float:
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
    return score + 0.5 * is_asked - 0.1 * (task.short_name == "__init__")

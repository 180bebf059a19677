"""radon's view of a candidate, as a remark for the programmer."""

from bot.change.indent import indent
from bot.report.metrics import measure
from bot.task import Candidate, Task

MAX_COMPLEXITY = 10  # where radon's grade B ends
MIN_MAINTAINABILITY = 20  # where its grade A ends


def remark(task: Task, candidate: Candidate | None) -> str:
    """Empty when there is nothing to fault."""
    metrics = measure(f"{task.definition}\n{indent(candidate.body)}") if candidate else None
    if metrics is None:
        return ""
    if metrics.complexity > MAX_COMPLEXITY:
        return f"Also use fewer branches: the cyclomatic complexity is {metrics.complexity}."
    if metrics.maintainability is not None and metrics.maintainability < MIN_MAINTAINABILITY:
        return f"Also make it shorter: the maintainability index is {metrics.maintainability:.0f}."
    return ""

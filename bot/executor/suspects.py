"""Find the lines of an existing body that a failing example runs through."""

from collections import Counter

from bot.change.edit import locate
from bot.executor.executor import Executor


def suspect_lines(executor: Executor) -> list[int]:
    """Indexes into the body's lines: first those that few passing examples also run."""
    old = executor.before
    lines = old.body.split("\n")
    source = executor.tree.source(executor.task.path)
    first, last = locate(source, executor.task).lines
    last_code = max(index for index, line in enumerate(lines) if _is_code(line))
    shift = last_code - (last - first)
    failing: set[int] = set()
    passing: Counter[int] = Counter()
    for record in executor.answers(old, executor.checks.examples, trace=True):
        visited = {end + shift for _, end in record.arcs if end >= 0}
        if record.state == "passed":
            passing.update(visited)
        else:
            failing |= visited
    code = [index for index, line in enumerate(lines) if _is_code(line)]
    return sorted([i for i in code if i in failing] or code, key=lambda i: (passing[i], -i))


def _is_code(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith("#")

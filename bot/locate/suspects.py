"""Find the lines of an existing body that a failing example runs through."""

from collections import Counter
from collections.abc import Sequence

from bot.change.edit import locate
from bot.runs.bodies import BodyRunner
from bot.task import Candidate, Example


def suspect_lines(runner: BodyRunner, old: Candidate, examples: Sequence[Example]) -> list[int]:
    """Indexes into the body's lines: first those that few passing examples also run."""
    lines = old.body.split("\n")
    first, last = locate(runner.tree.source(runner.task.path), runner.task).lines
    last_code = max(index for index, line in enumerate(lines) if _is_code(line))
    shift = last_code - (last - first)
    failing: set[int] = set()
    passing: Counter[int] = Counter()
    for record in runner.answers(old, examples, trace=True):
        visited = {end + shift for _, end in record.arcs if end >= 0}
        if record.state == "passed":
            passing.update(visited)
        else:
            failing |= visited
    code = [index for index, line in enumerate(lines) if _is_code(line)]
    return sorted([i for i in code if i in failing] or code, key=lambda i: (passing[i], -i))


def _is_code(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith("#")

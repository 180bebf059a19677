"""Find the lines of an existing body that a failing example runs through."""

import re
from collections import Counter
from collections.abc import Sequence

from bot.change.edit import locate
from bot.runs.bodies import BodyRunner
from bot.task import Candidate, Example


def suspect_lines(runner: BodyRunner, old: Candidate, examples: Sequence[Example]) -> list[int]:
    """Indexes into the body's lines, likeliest first.

    Those that few passing examples run come first; then the one that raised, and those that
    share a rare word or number with the report.
    """
    lines, task = old.body.split("\n"), runner.task
    first, last = locate(runner.tree.source(task.path, runner.version(old)), task).lines
    code = [index for index, line in enumerate(lines) if line.strip()[:1] not in ("", "#")]
    shift = code[-1] - (last - first)
    failing, raising = set[int](), set[int]()
    passing: Counter[int] = Counter()
    report = task.description
    for example, record in zip(examples, runner.answers(old, examples, trace=True), strict=True):
        visited = {end + shift for _, end in record.arcs if end >= 0}
        if record.state == "passed":
            passing.update(visited)
            continue
        failing |= visited
        raising |= {start + shift for start, end in record.arcs if end < 0 and record.raised}
        report += f"\n{example}\n{record.got}"
    echo = _echoes(lines, report)
    ran = [index for index in code if index in failing] or code
    return sorted(ran, key=lambda i: (passing[i], i not in raising, -echo[i], -i))


def _echoes(lines: Sequence[str], report: str) -> list[float]:
    """For each line, the report's words in it, each worth less the more lines have it."""
    said = _words(report)
    shared = [_words(line) & said for line in lines]
    counts = Counter(word for words in shared for word in words)
    return [sum(1 / counts[word] for word in sorted(words)) for words in shared]


def _words(text: str) -> set[str]:
    words = set(re.findall(r"[a-z]+|\d+", text.lower()))
    return words - {"return", "if", "in", "is", "not", "and", "or", "for", "as", "with", "a", "the"}

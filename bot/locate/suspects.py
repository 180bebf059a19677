"""Find the lines of an existing body that a failing example runs through."""

import re
from collections import Counter
from collections.abc import Sequence

from bot.change.edit import locate
from bot.runs.bodies import BodyRunner
from bot.task import Candidate, Example

_WRITES = re.compile(
    r"\s*(?:for ([\w, ()]+) in |([\w, .]+)(?:\[.*\]|: [^=]+)? *(?:[-+*/|]*=[^=]|\())"
)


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
    echo = echoes(lines, report)
    ran = [index for index in code if index in failing] or code
    return sorted(ran, key=lambda i: (passing[i], i not in raising, -echo[i], -i))


def echoes(lines: Sequence[str], report: str) -> list[float]:
    """For each line, the report's words in it, each worth less the more lines have it."""
    said = words(report)
    shared = [words(line) & said for line in lines]
    counts = Counter(word for own in shared for word in own)
    return [sum(1 / counts[word] for word in sorted(own)) for own in shared]


def feeding(lines: Sequence[str], ran: Sequence[int], end: int | None) -> set[int]:
    """Of the lines that ran, in their order, those that lead to the value at `end` or the last."""
    ran = ran[: ran.index(end) + 1] if end in ran else ran
    found, needed = set(ran[-1:]), {n for i in ran[-1:] for n in re.findall(r"\w+", lines[i])}
    for index in reversed(ran[:-1]):
        written = _WRITES.match(lines[index])
        is_test = re.match(r"\s*(?:if|elif|while)\b", lines[index]) and index + 1 in found
        if is_test or (written and needed & set(re.findall(r"\w+", written[1] or written[2]))):
            found.add(index)
            needed |= set(re.findall(r"\w+", lines[index]))
    return found


def words(text: str) -> set[str]:
    found = set(re.findall(r"[a-z]+|\d+", text.lower()))
    return found - {"return", "if", "in", "is", "not", "and", "or", "for", "as", "with", "a", "the"}

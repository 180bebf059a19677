"""The figures as Markdown."""

from collections.abc import Iterator, Sequence
from urllib.parse import quote

from bot.figures.values import Figures, FunctionFigures, Gap, Tally
from bot.report.escape import inline_code, prose
from bot.report.words import count, percentage
from bot.task import Coverage, Metrics, Mismatch

_HEAD = (
    "| Function | Changed lines run | Branches taken | Missed | Complexity | Maintainability |\n"
    "|---|---|---|---|---|---|"
)
_UNDEFINED = "not defined"
_LISTED = 5
_RANGES = 8


def markdown(figures: Figures, commit: str, files: str, limit: int = 14_000) -> str:
    """`files` is the address under which the commit's files are shown.

    The functions with most to look at come first, and the last ones give way to `limit`.
    """
    notes = [*_about_tests(figures.tests), *map(prose, figures.notices[:_LISTED])]
    notes += [f"Not read: {prose(each.reason, 300)}" for each in figures.skipped[:_LISTED]]
    rows, room = [], limit - sum(map(len, notes)) - 1000
    for function in sorted(figures.functions, key=_urgency):
        row = _row(function, files)
        room -= len(row) + 1
        if room < 0:
            break
        rows.append(row)
    left = len(figures.functions) - len(rows)
    parts = [
        f"### Figures for {count(len(figures.functions), 'changed function')} at `{commit[:7]}`",
        _total(figures.functions),
        "\n".join([_HEAD, *rows]) if rows else "",
        f"The table leaves out {count(left, 'function')}." if left else "",
        *notes,
        "Complexity counts the paths through a function. Maintainability is radon's index, where "
        f"100 is best. Measured in {figures.seconds:.0f} s, with no model.",
    ]
    return "\n\n".join(filter(None, parts))


def _total(functions: Sequence[FunctionFigures]) -> str:
    known = [f.coverage for f in functions if isinstance(f.coverage, Coverage)]
    lines, missed = sum(c.lines for c in known), sum(len(c.missed_lines) for c in known)
    arcs, untaken = sum(c.branches for c in known), sum(len(c.missed_branches) for c in known)
    unloaded = sum(function.coverage is Gap.UNLOADED for function in functions)
    sentences = []
    if lines:
        branches = f", and take {arcs - untaken} of their {arcs} branches" if arcs else ""
        sentences += [
            f"The tests run **{lines - missed} of {count(lines, 'changed line')}** "
            f"({percentage(lines, missed)}%){branches}."
        ]
    if lines and len(known) < len(functions):
        sentences += [f"That leaves out {count(len(functions) - len(known), 'function')}."]
    if missed or untaken or unloaded:
        sentences += ["`/stubwright cover` writes tests for what they miss."]
    return " ".join(sentences)


def _urgency(function: FunctionFigures) -> tuple[bool, int]:
    found = function.coverage
    if isinstance(found, Gap):
        return found is not Gap.UNLOADED, 0
    misses = len(found.missed_lines) + len(found.missed_branches)
    return not misses, -misses


def _row(function: FunctionFigures, files: str) -> str:
    site, found = function.site, function.coverage
    name = inline_code(site.name, 100).replace("|", "\\|")
    cells = [f"[{name}]({files}/{quote(site.path)}#L{function.line})"]
    if isinstance(found, Gap):
        cells += [found.value, "", ""]
    else:
        cells += [_share(found.lines, len(found.missed_lines))]
        cells += [_share(found.branches, len(found.missed_branches)), _missed(found)]
    sides = [side for side in (function.before, function.after) if side and function.after]
    new = " (new)" * (len(sides) == 1)
    cells += [" → ".join(str(side.complexity) for side in sides) + new]
    indexes = list(map(_index, sides))
    cells += [_UNDEFINED if set(indexes) == {_UNDEFINED} else " → ".join(indexes)]
    return f"| {' | '.join(cells)} |"


def _share(total: int, missed: int) -> str:
    return f"{total - missed} of {total}" if total else "none"


def _index(metrics: Metrics) -> str:
    return _UNDEFINED if metrics.maintainability is None else f"{metrics.maintainability:.0f}"


def _missed(coverage: Coverage) -> str:
    lines = coverage.missed_lines
    starts = [line for line in lines if line - 1 not in lines]
    ends = [line for line in lines if line + 1 not in lines]
    parts = [f"{a}" if a == b else f"{a} to {b}" for a, b in zip(starts, ends, strict=True)]
    parts[:1] = [f"line{'s' * (len(lines) > 1)} {part}" for part in parts[:1]]
    parts += [
        f"the jump from {start} to {end if end > 0 else 'the end'}"
        for start, end in coverage.missed_branches
        if start not in lines and end not in lines
    ]
    return ", ".join(parts[:_RANGES]) + ", …" * (len(parts) > _RANGES)


def _about_tests(tests: Tally | None) -> Iterator[str]:
    if tests is None:
        return
    yield "pytest found no tests." if tests == Tally() else f"{count(tests.passed, 'test')} passed."
    if tests.failed:
        title = f"**{count(len(tests.failed), 'test')} failed.** The lines that ran still count."
        yield _listed(title, tests.failed, ":")
    if tests.unrun:
        number = count(len(tests.unrun), "test or test file", "tests or test files")
        yield _listed(f"**{number} did not run**, so coverage may be higher.", tests.unrun, ": it")


def _listed(title: str, tests: Sequence[Mismatch], joint: str) -> str:
    shown = tests[:_LISTED]
    items = [f"- {inline_code(t.case, 150)}{joint} {inline_code(t.got, 200)}" for t in shown]
    more = [f"- and {len(tests) - _LISTED:,} more"] * (len(tests) > _LISTED)
    return "\n".join([title, "", *items, *more])

"""What `cover` found, as Markdown, as lines for a terminal and as JSON."""

from collections.abc import Iterable, Iterator

from bot.cover.values import CoveredFile, CoveredFunction, CoverResult
from bot.report import escape
from bot.report.words import NOT_MEASURED, count, percentage
from bot.task import Coverage

PINNED = "The new tests pin what the code does today. They do not show that it is right."
_MAX_LISTED = 15
_MAX_LINES = 12


def headline(result: CoverResult) -> str:
    tests = sum(file.tests for file in result.files)
    findings = sum(len(function.findings) for _, function in _functions(result))
    added = count(tests, "new test case") if tests else "no new tests"
    return added + f", {count(findings, 'finding')}" * bool(findings)


def markdown(result: CoverResult) -> str:
    parts = [f"### Stubwright: {headline(result)}"]
    parts += [PINNED] * bool(result.changes)
    parts += _section("**Worth a look, and not pinned:**", _findings(result))
    if result.files:
        rows = ["| File | Lines | Branches | Seeded faults caught | New cases |", "|---" * 5 + "|"]
        for file in result.files:
            name, place = (
                escape.inline_code(p or "", 100).replace("|", "\\|")
                for p in (file.path, file.test_path)
            )
            cases = f"{file.tests} in {place}" if file.tests else "none"
            rows.append(f"| {name} | {' | '.join(_figures(file))} | {cases} |")
        parts.append("\n".join(rows))
    if gaps := _section("", _gaps(result)):
        parts.append(f"<details><summary>Still not covered</summary>\n{gaps[0]}\n\n</details>")
    return "\n\n".join([*parts, *_section("", _notes(result))])


def lines(result: CoverResult) -> Iterator[tuple[str, str]]:
    """Each with its style."""
    for file in result.files:
        added = (
            f"{count(file.tests, 'new case')} in {file.test_path}"
            if file.tests
            else "nothing to add"
        )
        yield f"{file.path}: {added}, from {count(file.calls, 'call')}", "bold"
        yield "    lines {}; branches {}; seeded faults caught {}".format(*_figures(file)), ""
    yield from ((text, "yellow") for text in _findings(result))
    yield from ((text, "") for text in (*_gaps(result), *_notes(result)))
    if result.changes:
        yield PINNED, ""
    elif not (result.files or result.skipped):
        yield "No function with code was found.", ""


def document(result: CoverResult) -> dict[str, object]:
    return {
        "model": result.model,
        "files": [
            {
                "path": file.path,
                "test_path": file.test_path,
                "tests": file.tests,
                "calls": file.calls,
                "faults": {
                    "seeded": file.seeded_faults,
                    "caught_before": file.caught_before,
                    "caught_after": file.caught_after,
                },
                "functions": list(map(_function, file.functions)),
            }
            for file in result.files
        ],
        "changed": [change.path for change in result.changes],
        "skipped": [{"path": left.path, "reason": left.reason} for left in result.skipped],
        "notices": list(result.notices),
        "stopped": result.stopped,
        "seconds": round(result.seconds, 1),
    }


def _function(function: CoveredFunction) -> dict[str, object]:
    def shares(coverage: Coverage | None) -> dict[str, int | None] | None:
        names = ("lines", "branches")
        return dict(zip(names, _shares([coverage]), strict=True)) if coverage else None

    return {
        "name": function.site.name,
        "line": function.line,
        "before": shares(function.before),
        "after": shares(function.after),
        "missed_lines": list(function.after.missed_lines if function.after else ()),
        "findings": [{"call": found.case, "got": found.got} for found in function.findings],
        "left_out": function.remark or None,
    }


def _functions(result: CoverResult) -> Iterator[tuple[CoveredFile, CoveredFunction]]:
    return ((file, function) for file in result.files for function in file.functions)


def _shares(measured: list[Coverage]) -> tuple[int | None, int | None]:
    return (
        percentage(sum(c.lines for c in measured), sum(len(c.missed_lines) for c in measured)),
        percentage(
            sum(c.branches for c in measured), sum(len(c.missed_branches) for c in measured)
        ),
    )


def _figures(file: CoveredFile) -> list[str]:
    known = [(f.before, f.after) for f in file.functions if f.before and f.after]
    pairs = zip(_shares([was for was, _ in known]), _shares([now for _, now in known]), strict=True)
    nothing = "none" if known else NOT_MEASURED
    shares = [nothing if now is None else _change(f"{was}%", f"{now}%") for was, now in pairs]
    caught = _change(str(file.caught_before), str(file.caught_after))
    return [*shares, f"{caught} of {file.seeded_faults}"]


def _change(before: str, after: str) -> str:
    return after if before == after else f"{before} → {after}"


def _findings(result: CoverResult) -> Iterator[str]:
    for file, function in _functions(result):
        for found in function.findings:
            case = found.case.replace("\n", "; ").replace("`", "'")
            yield f"`{file.path}:{function.line}`: `{case}` {found.got[:200]}"


def _gaps(result: CoverResult) -> Iterator[str]:
    for file, function in _functions(result):
        missed = function.after.missed_lines if function.after else ()
        if missed or function.remark:
            numbers = ", ".join(map(str, missed[:_MAX_LINES])) + " and more" * bool(
                missed[_MAX_LINES:]
            )
            gap = f" No test runs line{'s' * bool(missed[1:])} {numbers}." * bool(missed)
            why = f" Calls were left out because it {function.remark}." * bool(function.remark)
            yield f"`{file.path}::{function.site.name}`:{gap}{why}"


def _notes(result: CoverResult) -> Iterator[str]:
    yield from (f"Skipped `{left.path}`: {left.reason.rstrip('.')}." for left in result.skipped)
    yield from result.notices


def _section(title: str, items: Iterable[str]) -> list[str]:
    found = list(items)
    listed = [f"- {escape.prose(item, 600)}" for item in found[:_MAX_LISTED]]
    listed += [f"- And {len(found) - _MAX_LISTED} more."] * (len(found) > _MAX_LISTED)
    return [f"{title}\n" + "\n".join(listed)] if found else []

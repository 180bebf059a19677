"""Score a finished run on a closed issue. Only here do its sites and check come into play."""

import difflib
from collections.abc import Iterable, Sequence
from typing import Any

from bot.bench.closed_issue import ClosedIssue
from bot.bench.problem import BASE
from bot.bench.rows import Findings
from bot.intake import is_test_path
from bot.report.escape import shorten
from bot.runs.versions import Version
from bot.task import FileChange, Reproduction, Request, Result, Verdict

PLACES = 3  # as many as a comment shows
# A check that ends so says nothing about the release.
_CANNOT_RUN = ("ModuleNotFoundError", "SyntaxError")


def score(issue: ClosedIssue, request: Request, result: Result) -> dict[str, Any]:
    """The fields of a row that say how far the run got."""
    kept = [outcome for outcome in result.outcomes if outcome.kept]
    files = {change.path: change.after for change in result.changes}
    return {
        "domain": issue.library,
        "verdict": min(
            (outcome.verdict for outcome in kept), key=list(Verdict).index, default=Verdict.UNSOLVED
        ),
        "passed": {BASE: bool(kept) and issue.failure(Version(files)) is None},
        "reason": "" if kept else shorten(_reason(result), 200),
        "warnings": sum(len(outcome.warnings) for outcome in kept),
        "warning_kinds": [caution.kind for outcome in kept for caution in outcome.cautions],
        "out_of_time": result.out_of_time or any(o.out_of_time for o in result.outcomes),
        "body": "".join(_diff(c) for c in result.changes if not is_test_path(c.path)),
        "issue": _findings(issue, request, result),
    }


def fault_of_check(issue: ClosedIssue) -> str | None:
    """Why the check cannot tell a fix from the release, if it cannot."""
    failure = issue.failure(Version())
    if failure is None:
        return "the check passes on the release"
    return f"the check cannot run: {failure}" if failure in _CANNOT_RUN else None


def _findings(issue: ClosedIssue, request: Request, result: Result) -> Findings:
    found = result.reproduction or Reproduction(False, "")
    suspects = tuple(f"{suspect.path}::{suspect.name}" for suspect in found.suspects[:PLACES])
    tasks = tuple(f"{task.path}::{task.name}" for task in request.tasks)
    return Findings(
        kind=issue.kind,
        reproduced=found.reproduced,
        located=_hits(suspects, issue.sites),
        named=not suspects and bool(result.outcomes) and _hits(tasks[:PLACES], issue.sites),
        seconds=round(found.seconds, 1) if result.reproduction else None,
        observed=shorten(found.observed, 200),
        expected=shorten(found.expected or "", 200),
        suspects=suspects,
        tasks=tasks,
        changed=tuple(f"{o.task.path}::{o.task.name}" for o in result.outcomes if o.kept),
    )


def _hits(places: Iterable[str], sites: Sequence[str]) -> bool:
    """A function inside a site counts, but not the class around one."""
    return any(f"{place}.".startswith(f"{site}.") for place in places for site in sites)


def _reason(result: Result) -> str:
    reasons = (
        *(outcome.reason for outcome in result.outcomes),
        result.reproduction.remark if result.reproduction else "",
        result.question,
    )
    return next(filter(None, reasons), "Nothing was changed.")


def _diff(change: FileChange) -> str:
    before, after = (
        (data or b"").decode(errors="replace").splitlines(keepends=True)
        for data in (change.before, change.after)
    )
    return "".join(difflib.unified_diff(before, after, change.path, change.path, n=0))

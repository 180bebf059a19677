"""List the findings that a change adds under the project's ruff and mypy settings."""

import difflib
from collections.abc import Callable, Sequence
from functools import partial

from bot.change.edit import locate
from bot.runs.style import Finding, Style, UncheckedError
from bot.runs.versions import Tree
from bot.source import split_lines
from bot.task import Outcome, Task

_MYPY_SECONDS = 120
_SHOWN = 5


def lint(
    tree: Tree, outcomes: Sequence[Outcome], seconds: float
) -> tuple[dict[Task, list[str]], list[str]]:
    """Warnings for each function, and notices about tools that could not run."""
    projects: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        projects.setdefault(tree.workspace.project_dir(outcome.task.path), []).append(outcome)
    warnings, notices = {}, []
    for group in projects.values():
        style = Style(tree, group[0].task.path)
        paths = sorted({path for o in group for path in (o.task.path, o.test_path) if path})
        tools: dict[str, Callable[..., list[Finding]]] = {"ruff": style.findings}
        if style.uses_mypy:
            tools["mypy"] = partial(style.type_errors, seconds=min(seconds, _MYPY_SECONDS))
        new = []
        for tool, check in tools.items():
            try:
                new += [f for f in check(tree.accepted, paths) if _is_on_new_line(tree, f)]
            except UncheckedError as error:
                notices.append(f"The change was not checked with {tool}: {error}.")
        for outcome in group:
            # One entry for each kind: a rule against `assert` fires on every test.
            own = {f.text: f for f in reversed(new) if _belongs(tree, f, outcome, group)}
            lines = [f"`{f.path}:{f.line}` has a finding: `{f.text}`" for f in own.values()]
            more = [f"There are {len(lines) - _SHOWN} more findings."] * (len(lines) > _SHOWN)
            warnings[outcome.task] = lines[:_SHOWN] + more
    return warnings, notices


def _is_on_new_line(tree: Tree, finding: Finding) -> bool:
    if finding.path not in tree.accepted.files:
        return False
    old, new = (
        split_lines((data or b"").decode("latin-1"))
        for data in (tree.original(finding.path), tree.read(finding.path))
    )
    blocks = difflib.SequenceMatcher(None, old, new).get_matching_blocks()
    return not any(start < finding.line <= start + size for _, start, size in blocks)


def _belongs(tree: Tree, finding: Finding, outcome: Outcome, group: Sequence[Outcome]) -> bool:
    if finding.path != outcome.task.path:
        return finding.path == outcome.test_path
    source = tree.source(finding.path)
    spans = {o.task: locate(source, o.task).lines for o in group if o.task.path == finding.path}
    inside = [task for task, (first, last) in spans.items() if first <= finding.line <= last]
    return outcome.task == (inside or list(spans))[0]  # an import goes to the file's first function

"""Code that a person pasted, as the first candidate."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from bot.change.indent import indent
from bot.change.names import free_names, globals_read, standard_import
from bot.intake.issue.document import Issue
from bot.intake.issue.given import Given
from bot.intake.issue.signature import import_from_project
from bot.intake.project import Project
from bot.task import Candidate, Method, Task

_UNFINISHED = re.compile(
    r"(?i)\b(?:bug|buggy|wrong|incorrect|crash\w*|broken?|blows|traceback|unfinished|incomplete"
    r"|todo|fixme|pseudo-?code|(?:doesn't|does not|not) (?:quite |yet )?(?:work|handle|finish))"
    r"|^\s*\.\.\.\s*$",
    re.M,
)


def with_helpers_bound(tasks: Sequence[Task]) -> list[Task]:
    """Make one change of a new draft and the drafts that it calls, if they have no examples."""
    drafts = [task for task in tasks if task.is_new and task.draft and not task.owner]
    groups = {task.name: {task.name} for task in drafts}
    for first in (task for task in drafts if task.examples):
        reached = [first]
        for caller in reached:  # it grows as it is read
            called = set(re.findall(r"\w+", caller.draft))
            reached += [
                t for t in drafts if t.name in called and not t.examples and t not in reached
            ]
        group = {name for task in reached for name in groups[task.name]}
        groups |= dict.fromkeys(group, group)
    shared = {name: min(group) for name, group in groups.items() if len(group) > 1}
    return [replace(task, change=shared.get(task.name, task.change)) for task in tasks]


def first_candidate(
    project: Project, issue: Issue, given: Given | None, path: str, known: Collection[str]
) -> Candidate | None:
    """With the imports that it takes for granted. `known` has the names that its file will have."""
    if given is None or not given.body:
        return None
    code = f"{given.definition}\n{indent(given.body)}"
    try:
        needed = (globals_read(code) & free_names(given.body)).difference(known)
    except SyntaxError:
        return None
    found = (
        import_from_project(project, path, n) or standard_import(n, code) for n in sorted(needed)
    )
    is_doubted = _UNFINISHED.search(f"{issue.title}\n{given.body}\n{issue.prose}")
    method = Method.SUGGESTED if is_doubted else Method.DRAFT
    return Candidate(given.body, tuple(filter(None, found)), method=method)

"""Code that a person pasted, as the first candidate."""

import re
from collections.abc import Collection

from bot.change.indent import indent
from bot.change.names import free_names, globals_read, standard_import
from bot.intake.issue.document import Issue
from bot.intake.issue.given import Given
from bot.intake.issue.signature import import_from_project
from bot.intake.project import Project
from bot.intake.text import blocks
from bot.task import Candidate, Method

_UNFINISHED = re.compile(
    r"(?i)\b(?:bug|buggy|wrong|incorrect|crash\w*|broken?|blows|traceback|unfinished|incomplete"
    r"|todo|fixme|pseudo-?code|(?:doesn't|does not|not) (?:quite |yet )?(?:work|handle|finish))"
    r"|^\s*\.\.\.\s*$",
    re.M,
)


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
    is_doubted = _UNFINISHED.search(f"{issue.title}\n{given.body}\n{_prose(issue)}")
    method = Method.SUGGESTED if is_doubted else Method.DRAFT
    return Candidate(given.body, tuple(filter(None, found)), method=method)


def _prose(issue: Issue) -> str:
    return "\n".join(block.text for block in blocks(issue.body) if block.kind != "code")

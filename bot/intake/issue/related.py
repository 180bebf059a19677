"""The helpers and constants that a report names, and that its failing function can reach."""

import ast
import re
from collections.abc import Iterator, Sequence

from bot.intake.issue.document import Issue
from bot.intake.project import Project
from bot.intake.syntax import last_name, used_names
from bot.intake.tasks import Module
from bot.intake.text import without_tracebacks
from bot.source import Function, Source
from bot.task import Goal, Task

_MAX_VISITED = 60
_MAX_HOMES = 5  # a name that more files define tells nothing
_INNOCENT = re.compile(
    r"(?i)(?:\b(?:not|n't|never|leave|unlike|like|keep)\b[^.;,]{0,30}|\b(?:uses?|using) )`?$"
)
_IS_FINE = re.compile(r"(?i)[^.;,]{0,30}\b(?:is fine|is (?:right|correct)|works|alone|untouched)\b")


def related(project: Project, issue: Issue, tasks: Sequence[Task]) -> list[Task]:
    text, known = without_tracebacks(issue.text), {task.key for task in tasks}
    classes = list(dict.fromkeys(re.findall(r"\b[A-Z]\w+", text)))[:_MAX_VISITED]
    taken = {task.short_name for task in tasks}
    found = []
    for source, site in _reachable(project, tasks, classes):
        # A name that already stands for the failing function does not blame its namesakes too.
        is_namesake = site.node.name in taken and not ("." in site.name and site.name in text)
        if _is_blamed(text, site.node.name) and not is_namesake:
            module = Module(project, source)
            task = module.constant(site.name) if site.is_statement else module.named_task(site)
            if task and task.goal is Goal.FIX and task.key not in known:
                known.add(task.key)
                found.append(task)
    return found


def constants(project: Project, issue: Issue) -> Iterator[Task]:
    """Those that an issue names, for when it names no function."""
    for name in list(dict.fromkeys(re.findall(r"\b_*[A-Z][A-Z\d_]+\b", issue.text)))[:_MAX_VISITED]:
        for source in list(project.defining("=", name))[:1]:
            sites = (n for n in source.statements if n.rpartition(".")[2] == name)
            yield from filter(None, map(Module(project, source).constant, sites))


def _is_blamed(text: str, name: str) -> bool:
    """A plain word counts only as code."""
    is_code = re.search(r"_|[A-Z]{2}|[a-z][A-Z]", name)
    word = rf"(?<!\w){name}(?!\w)" if is_code else rf"(?<=[`.]){name}\b|\b{name}(?=\()"
    return any(
        not _INNOCENT.search(text[max(0, m.start() - 60) : m.start()])
        and not _IS_FINE.match(text, m.end())
        for m in list(re.finditer(word, text))[:50]
    )


def _reachable(
    project: Project, tasks: Sequence[Task], classes: Sequence[str]
) -> list[tuple[Source, Function]]:
    """By names alone, nearest first. `classes` are those that the report has objects of."""
    sources = ((project.source(task.path), task) for task in tasks)
    found = [(s, f) for s, task in sources if s and (f := s.find(task.name, task.ordinal))]
    for source, site in found:  # it grows as it is read
        members = {last_name(n) for n in ast.walk(site.node) if isinstance(n, ast.Attribute)}
        owner = site.name.rpartition(".")[0]
        for name in sorted(used_names(site.node) | members):
            callee = _member(project, name, [*classes, owner], source) if name in members else None
            callee = callee or _global(project, name, source)
            if callee and callee not in found and len(found) < _MAX_VISITED:
                found.append(callee)
    return found[len(tasks) :]


def _member(
    project: Project, name: str, classes: Sequence[str], near: Source
) -> tuple[Source, Function] | None:
    """A subclass's method hides its base's, so the longest lineage is searched first."""
    lineages = sorted((project.lineage(owner, near.path) for owner in classes), key=len)
    for source, node in (pair for lineage in reversed(lineages) for pair in lineage):
        if site := source.find(f"{node.name}.{name}"):
            return source, site
    return None


def _global(project: Project, name: str, near: Source) -> tuple[Source, Function] | None:
    homes = [*project.defining("def", name), *project.defining("=", name)]
    for source in [near, *(homes if len(homes) <= _MAX_HOMES else ())]:
        if site := source.find(name):
            is_class = site.is_statement and isinstance(site.node.body[0], ast.ClassDef)
            return None if is_class else (source, site)
    return None

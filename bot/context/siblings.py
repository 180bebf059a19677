"""Code that is shown whole: the other sites of a change, and one that it should be like."""

import re
from collections.abc import Sequence

from bot.change.body import body_of
from bot.change.indent import indent
from bot.context import outline
from bot.intake.project import Project
from bot.source import Function, Source
from bot.task import Task

_LIKE = re.compile(
    r"(?i)\b(?:like|unlike|similar to|same (?:\w+ )?as|as in|analogous to|mirror\w*|modell?ed on"
    r"|counterpart (?:of|to)|inverse of|opposite of|variant of)"
    r"(?: the)?(?: existing)? (?::\w+:)?`*~?(?:\w+\.)*?(\w+)(?:\.(\w+))?\b(?!\.\w)"
)


def written(
    project: Project, task: Task, related: Sequence[Task], budget: int
) -> tuple[dict[Task, str], dict[Task, str]]:
    """The related sites that fit, as they read now: those of the task's class, and the others."""
    members, others = {}, {}
    for site in related:
        source = project.source(site.path)
        function = source and source.find(site.name, site.ordinal)
        if source and function and len(text := _code(source, function)) <= budget:
            budget -= len(text)
            if task.owner and (site.path, site.owner) == (task.path, task.owner):
                members[site] = indent(text)
            else:
                others[site] = _in_class(site.owner, text)
    return members, others


def model_for(project: Project, task: Task, prose: str, budget: int) -> str:
    """For "like `FIFOCache`", that class's version of the method; for "like `f`", that function."""
    for word, member in _LIKE.findall(prose):
        for source, function in _meant(project, task, word, member):
            text = _in_class(function.name.rpartition(".")[0], _code(source, function))
            if function.name != task.name and len(text) + 2 <= budget:
                return f"{text}\n\n"
        for _, node in project.lineage(word, task.path)[:1]:
            if word != task.owner and len(head := outline.class_head(node)) + 2 <= budget:
                return f"{head}\n\n"
    return ""


def _meant(project: Project, task: Task, word: str, member: str) -> list[tuple[Source, Function]]:
    name = member or task.short_name
    found = [(s, s.find(f"{node.name}.{name}")) for s, node in project.lineage(word, task.path)]
    homes = sorted(project.defining("def", member or word), key=lambda s: s.path != task.path)
    for source in homes[:3]:
        found += [(source, source.find(f"{o}{member or word}")) for o in (f"{task.owner}.", "")]
    return [(source, f) for source, f in found if f and not outline.is_unwritten(f.node)]


def _code(source: Source, function: Function) -> str:
    """Without its docstring, which may be long."""
    body = body_of(source, function)
    return body if function.is_statement else f"{outline.head(function.node)}\n{indent(body)}"


def _in_class(owner: str, code: str) -> str:
    return f"class {owner}:\n{indent(code)}" if owner else code

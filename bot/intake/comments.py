"""What a comment adds to a task."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from bot.intake.definition import node_of
from bot.intake.examples import Subject, read
from bot.intake.order import callee_first
from bot.intake.project import Project
from bot.intake.tasks import MAX_DESCRIPTION_CHARS, Module
from bot.intake.text import MAX_TEXT_CHARS, clean
from bot.task import Example, Task

# Quoting is how people reply, and the bot's own comment lists wrong answers beside right ones.
_QUOTE = re.compile(r"^ {0,3}>(?!>>).*$", re.M)
_COMMAND = re.compile(r"^ {0,3}/stubwright\b[ \t:,]*", re.M | re.I)


def with_comment(task: Task, text: str, author: str) -> Task:
    """Add a comment's examples to a task, and the rest of it as guidance."""
    reading = read(own_words(text), Subject.of(task.name, node_of(task.definition)))
    examples = [
        _with_known_imports(replace(example, source="comment", author=author), task)
        for example in reading.examples
    ]
    guidance = reading.prose[:MAX_DESCRIPTION_CHARS] if re.search(r"\w", reading.prose) else ""
    if guidance in task.description:
        guidance = ""
    return replace(
        task,
        examples=(*task.examples, *examples),
        unreadable=tuple(dict.fromkeys((*task.unreadable, *reading.unreadable))),
        description="\n".join(filter(None, (task.description, guidance))),
    )


def mentions(task: Task, text: str) -> bool:
    """Whether a comment calls or names the task's function."""
    return _names(task.name, own_words(text))


def functions_named(root: Path, paths: Iterable[str], text: str) -> list[Task]:
    """The functions of some files that a comment calls or names."""
    project, text = Project(root), own_words(text)
    words = set(re.findall(r"\w+", text))
    tasks: list[Task] = []
    for path in dict.fromkeys(paths):
        if source := project.source(path) if path.endswith(".py") else None:
            module = Module(project, source)
            names = dict.fromkeys(f.name for f in source.functions if f.node.name in words)
            found = (f for name in names if _names(name, text) for f in module.meant_by(name))
            tasks += map(module.named_task, found)
    # `Cart().total()` means that class's method, not every `total`.
    exact = {t.short_name for t in tasks if t.name.split(".")[0] in words and "." in t.name}
    return list(
        callee_first(
            [t for t in tasks if t.short_name not in exact or t.name.split(".")[0] in words]
        )
    )


def own_words(text: str) -> str:
    return _COMMAND.sub("", _QUOTE.sub("", clean(text[: MAX_TEXT_CHARS + 1])))


def _names(name: str, text: str) -> bool:
    short = name.rpartition(".")[2]
    word = re.escape(short)
    if re.search(r"_|[a-z][A-Z]|\d", short):
        return bool(re.search(rf"(?<![A-Za-z\d_]){word}(?![A-Za-z\d_])", text))
    # A name that is also a word, such as "total", counts only as code or as the whole comment.
    return bool(
        re.search(
            rf"(?<![A-Za-z\d_]){word}\(|(?:`|[\w)]\.|::){word}\b(?!\.py)"
            rf"|\b{word} (?:function|method)"
            rf"|\A\s*(?:(?:retry|fix|fill|redo|revise) )?{word}(?:\W*\Z|:| should| must)",
            text,
        )
    )


def _with_known_imports(example: Example, task: Task) -> Example:
    """Give `f(date(2024, 1, 1))` the import that the task's earlier examples needed."""
    lines = dict.fromkeys(line for old in task.examples for line in old.setup.split("\n"))
    words = set(re.findall(r"\w+", str(example)))
    imports = [
        line
        for line in lines
        if re.match(r"(?:import|from) ", line)
        and line.split()[-1] in words
        and line not in example.setup
    ]
    return replace(example, setup="\n".join([*imports, example.setup]).strip())

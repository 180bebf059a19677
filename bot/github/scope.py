"""The functions that a run may work on, and how they read in the checkout."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from bot import intake
from bot.github.commands import Command
from bot.github.commits import function_text
from bot.source import read_source
from bot.task import Request, Site, Task


@dataclass(frozen=True)
class Scope:
    """The functions of an issue or a pull request, at one commit."""

    open: Request  # those that wait for a body
    own: tuple[Task, ...]  # those that we wrote, or were told to change and have not yet
    named_by: Callable[[Command], list[Task]]  # those that a command singles out


def site_of(key: str) -> Site:
    path, _, rest = key.rpartition("::")
    name, _, ordinal = rest.partition("#")
    return Site(name, path, ordinal=int(ordinal[:9]) if ordinal.isdecimal() else 0)


def text_at(root: Path, site: Site) -> str:
    source = read_source(root, site.path)
    function = source and source.find(site.name, site.ordinal)
    return function_text(source, function) if source and function else ""


def task_at(root: Path, site: Site) -> Task | None:
    source = read_source(root, site.path)
    function = source and source.find(site.name, site.ordinal)
    return intake.function_at(root, site.path, function.node.lineno) if function else None


def exemplified(tasks: Iterable[Task], text: str) -> list[Task]:
    """The tasks for which the text gives an example."""
    return [t for t in tasks if intake.with_comment(t, text, "").examples != t.examples]

"""Turn a task and a candidate into the new bytes of the files that they touch."""

from bot.change.body import fill, revise
from bot.change.imports import add_import
from bot.change.scaffold import Files, Reader, scaffolded
from bot.source import Function, Source, SourceError
from bot.task import Candidate, Goal, Site, Task


def apply(read: Reader, task: Task, candidate: Candidate) -> Files:
    """Raises SourceError when the result is no Python, or the file's encoding cannot hold it."""
    files = scaffolded(read, task)
    source = Source(task.path, files.get(task.path) or read(task.path) or b"")
    replace = revise if task.goal is not Goal.IMPLEMENT or task.is_statement else fill
    source = source.edited(replace(source, locate(source, task), candidate.body))
    for statement in candidate.imports:
        source = source.edited(add_import(source, statement))
    return files | {task.path: source.data}


def locate(source: Source, site: Site) -> Function:
    function = source.find(site.name, site.ordinal)
    if function is None:
        raise SourceError(f"{site.path} no longer defines {site.name}. Run again.")
    return function

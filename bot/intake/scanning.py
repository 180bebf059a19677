"""Find the functions to write in files, folders and diffs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

from unidiff.errors import UnidiffParseError
from unidiff.patch import Hunk, PatchSet

from bot.errors import StubwrightError
from bot.intake.files import is_left_out, python_files
from bot.intake.order import callee_first
from bot.intake.project import Project
from bot.intake.sharing import within_width
from bot.intake.tasks import Module
from bot.source import Function, Source, SourceError, read_source
from bot.task import Request, Skipped, Task


def scan(root: Path, targets: Sequence[str] = ()) -> Request:
    """The stubs in files and folders, and the functions named as `file.py::Class.method`."""
    project = Project(root)
    return _merge(part for target in targets or ["."] for part in _scan_target(project, target))


def from_diff(root: Path, patches: Mapping[str, str | None]) -> Request:
    """The stubs that a pull request adds or changes. A patch of None means the whole file."""
    project = Project(root)
    return _merge(
        _scan_file(project, path, patch)
        for path, patch in patches.items()
        if path.endswith(".py") and not is_left_out(path)
    )


def hunks(patch: str) -> list[range]:
    """The lines of the new file that a review comment may be anchored to."""
    spans = (range(h.target_start, h.target_start + h.target_length) for h in _hunks(patch))
    return [span for span in spans if span]


def function_at(root: Path, path: str, line: int) -> Task | None:
    project = Project(root)
    source = project.source(path) if path.endswith(".py") else None
    for function in source.functions if source else ():
        if source and line in _extent(source, function):
            return Module(project, source).named_task(function)
    return None


def named_source(root: Path, target: str) -> Source | None:
    """The file that a target names; None if it names a folder."""
    path, named, _ = target.partition("::")
    pure = PurePosixPath(path)
    path, place = str(pure), root / pure
    inside = not pure.is_absolute() and ".." not in pure.parts
    linked = any((root / part).is_symlink() for part in (pure, *pure.parents) if part.parts)
    if inside and not linked and not named and place.is_dir():
        return None
    if inside and pure.suffix != ".py" and place.is_file():
        if pure.suffix.lower() == ".py":
            raise StubwrightError(f"Python cannot import {path}. Rename it to end in `.py`.")
        raise StubwrightError(f"{path} is not a Python file. Name a .py file or a folder.")
    source = read_source(root, path)
    if source is None:
        raise StubwrightError(f"{path} does not exist. Name a file or folder of the repository.")
    return source


def named_functions(module: Module, name: str) -> list[Function]:
    """One function, or the methods of one class."""
    source, name = module.source, _dotted(name)
    if members := [f for f in source.functions if f.name.startswith(f"{name}.")]:
        return members
    found = module.meant_by(name)
    names = list(dict.fromkeys(f.name for f in found))
    if len(names) != 1:
        known = ", ".join((names or list(dict.fromkeys(f.name for f in source.functions)))[:20])
        problem = "several functions" if names else "no function"
        advice = f"Name one of: {known}." if known else "Write its stub first."
        raise StubwrightError(f"{source.path} has {problem} called {name!r}. {advice}")
    return found


def _dotted(name: str) -> str:
    return name.replace("::", ".").removesuffix("()")


def _scan_target(project: Project, target: str) -> Iterator[Request]:
    path, named, name = target.partition("::")
    source = named_source(project.root, target)
    if source is None:
        files = python_files(project.root, str(PurePosixPath(path)))
        yield from (_scan_file(project, file) for file in files)
        return
    module = Module(project, source)
    functions = named_functions(module, name) if named else source.functions
    is_one = named and not functions[0].name.startswith(f"{_dotted(name)}.")
    yield Request(tuple(map(module.named_task, functions))) if is_one else module.request(functions)


def _scan_file(project: Project, path: str, patch: str | None = None) -> Request:
    try:
        source = read_source(project.root, path)
    except SourceError as error:
        return Request(skipped=(Skipped("", path, str(error)),))
    if source is None:
        return Request()
    functions = source.functions
    if patch is not None and (parsed := _hunks(patch)):
        added, cuts = _changes(parsed)
        functions = [f for f in functions if _is_touched(_extent(source, f), f, added, cuts)]
    return Module(project, source).request(functions)


def _merge(requests: Iterable[Request]) -> Request:
    tasks: dict[str, Task] = {}
    skipped: dict[Skipped, None] = {}
    for request in requests:
        tasks |= {task.key: task for task in request.tasks}
        skipped |= dict.fromkeys(request.skipped)
    taken = {(task.path, task.name) for task in tasks.values()}
    left = (s for s in skipped if (s.path, s.name) not in taken or s.reason == "an overload")
    return within_width(Request(callee_first(list(tasks.values())), tuple(left)))


def _hunks(patch: str) -> list[Hunk]:
    # The API sends hunks alone, and unidiff wants a header.
    try:
        return [hunk for file in PatchSet(f"--- a/file\n+++ b/file\n{patch}\n") for hunk in file]
    except UnidiffParseError:
        return []


def _changes(parsed: list[Hunk]) -> tuple[set[int], dict[int, str]]:
    """The added lines that are not blank, and the first line removed after each line."""
    added, cuts = set(), dict[int, str]()
    for hunk in parsed:
        last = hunk.target_start - bool(hunk.target_length)
        for line in hunk:
            last = line.target_line_no or last
            if line.is_added and line.value.strip():
                added.add(last)
            elif line.is_removed and line.value.strip():
                cuts.setdefault(last, line.value)
    return added, cuts


def _is_touched(extent: range, function: Function, added: set[int], cuts: dict[int, str]) -> bool:
    if any(n in added for n in extent) or any(n in cuts for n in extent[:-1]):
        return True
    # A cut at either edge is the function's only if it took a decorator, or part of the body.
    below = cuts.get(extent[-1], "")
    return cuts.get(extent[0] - 1, "").lstrip().startswith("@") or (
        len(below) - len(below.lstrip()) > function.node.col_offset
    )


def _extent(source: Source, function: Function) -> range:
    """A function's lines, with the comments that touch it."""
    first, last = function.lines
    lines = source.lines
    while first > 1 and lines[first - 2].lstrip().startswith("#"):
        first -= 1
    while last < len(lines) and lines[last].lstrip().startswith("#"):
        if lines[last].index("#") <= function.node.col_offset:
            break
        last += 1
    return range(first, last + 1)

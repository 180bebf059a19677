"""The files of the working copy: as they came, as accepted so far, and as being tried."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial

from bot.change.edit import apply
from bot.change.scaffold import Files, scaffolded
from bot.environment.workspace import Workspace
from bot.runs.imports import Imports
from bot.runs.parents import Parents
from bot.runs.paused import Paused
from bot.runs.stage import Stage
from bot.source import Function, Source, read_file
from bot.task import FileChange, Patch, Task


@dataclass(frozen=True)
class Version:
    """The repository with some files changed."""

    files: Files = field(default_factory=dict)
    filled: frozenset[str] = frozenset()  # keys of the functions that have new bodies in it

    def plus(self, files: Files) -> "Version":
        return Version(self.files | files, self.filled)


class Tree:
    def __init__(self, workspace: Workspace, stubs: Sequence[Task]) -> None:
        self.workspace = workspace
        self.stubs = {stub.key: stub for stub in stubs}  # of the whole repository
        self.accepted = Version()
        self.imports = Imports(workspace)
        self.parents = Parents()
        self.paused = Paused()
        self._stages: dict[str, Stage] = {}
        self._originals: dict[str, bytes | None] = {}
        self._shown: Files = {}

    def stage(self, folder: str) -> Stage:
        """Of the project in a root-relative folder."""
        return self._stages.setdefault(folder, Stage(self.workspace, folder))

    def stage_for(self, path: str) -> Stage:
        return self.stage(self.workspace.project_dir(path))

    def original(self, path: str) -> bytes | None:
        if path not in self._originals:
            self._originals[path] = read_file(self.workspace.root, path)
        return self._originals[path]

    def read(self, path: str, version: Version | None = None) -> bytes | None:
        files = (version or self.accepted).files
        return files[path] if path in files else self.original(path)

    def source(self, path: str, version: Version | None = None) -> Source:
        return _parsed(path, self.read(path, version) or b"")

    def paths(self) -> list[str]:
        return sorted({*self.workspace.files, *self.accepted.files})

    def version(self, patch: Patch, base: Version | None = None) -> Version:
        """What has been accepted, with these bodies too."""
        version = base or self.accepted
        for task, candidate in patch.items():
            files = apply(partial(self.read, version=version), task, candidate)
            version = Version(version.files | files, version.filled | {task.key})
        return version

    def scaffolded(self, tasks: Iterable[Task], base: Version | None = None) -> Version:
        """With these tasks' scaffolds, and no new body."""
        version = base or self.accepted
        for task in tasks:
            version = version.plus(scaffolded(partial(self.read, version=version), task))
        return version

    def functions(self, version: Version, tasks: Sequence[Task]) -> Iterator[tuple[Task, Function]]:
        """Where these functions are in a version, and the stubs that it leaves unfilled."""
        unfilled = [stub for key, stub in self.stubs.items() if key not in version.filled]
        for task in (*unfilled, *tasks):
            if function := self.source(task.path, version).find(task.name, task.ordinal):
                yield task, function

    def show(self, version: Version) -> None:
        """Make the copy on disk match a version."""
        for path in self._shown.keys() - version.files.keys():
            self.workspace.write(path, self.original(path))
        for path, data in version.files.items():
            if self._shown.get(path, self.original(path)) != data:
                self.workspace.write(path, data)
        self._shown = dict(version.files)

    def changes(self) -> tuple[FileChange, ...]:
        return tuple(
            FileChange(path, self.original(path), data)
            for path, data in sorted(self.accepted.files.items())
            if data != self.original(path)
        )


@lru_cache(maxsize=256)
def _parsed(path: str, data: bytes) -> Source:
    return Source(path, data)

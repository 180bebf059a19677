"""A disposable copy of the repository, and the one way to run code on it."""

import errno
import os
import shutil
import sys
import tempfile
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import MappingProxyType
from typing import Self

from bot.environment import bytecode, copying, startup
from bot.environment.environment import Environment
from bot.environment.layout import Layout
from bot.environment.manifest import Manifest
from bot.environment.resident import Resident
from bot.environment.testing import Testing
from bot.environment.throwaway import Throwaway
from bot.environment.view import HARNESS
from bot.errors import StubwrightError, disk_fault
from bot.progress import Progress
from bot.sandbox import folders
from bot.sandbox.command import Command, Finished, library_path
from bot.sandbox.confine import Quota, Sandbox
from bot.settings import Settings

__all__ = ["Finished", "Quota", "Workspace"]

_LEAST_ROOM = 2 * 2**20  # bytes; with less, a command's failure may be the disk's
_RESIDENT_SECONDS = 24 * 3600  # each piece of its work has a limit of its own
_VARIABLES = {
    "LANG": "C.UTF-8",
    "PYTHONUTF8": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONUNBUFFERED": "1",  # output survives a kill
    "USER": "sandbox",  # our uid has no name to look up
    "OMP_NUM_THREADS": "1",  # numpy would start a thread for each core, at every import
    "OPENBLAS_NUM_THREADS": "1",
}


class Workspace:
    """A context manager that removes all its files on exit.

    `paths` are the files to be worked on; they decide which project in a subfolder is meant.
    With `build`, an environment is made within `seconds`; without, the project's own is used.
    `replaced` gives files that differ in the copy from the start; None leaves one out.
    """

    root: Path  # the copy
    harness: Path  # the package `_stubwright`: a copy of our harness scripts
    version: tuple[int, int]  # of the project's interpreter
    files: Sequence[str]  # the regular files of the copy before any `write`, root-relative
    lent: frozenset[str]  # top-level modules that import only because we supply them
    notices: tuple[str, ...]  # what a report should say about the environment

    def __init__(
        self,
        repository: Path,
        settings: Settings,
        progress: Progress,
        *,
        paths: Sequence[str],
        build: bool = False,
        sandboxed: bool = True,
        seconds: float = 900,
        replaced: Mapping[str, bytes | None] | None = None,
    ) -> None:
        self.is_sandboxed = sandboxed
        self.paths = tuple(paths)
        self._env = settings.env
        self._residents: list[Resident] = []
        self._ending = ExitStack()
        self._testing: dict[str, Testing] = {}
        try:
            self._home = Path(tempfile.mkdtemp(prefix="stubwright-")).resolve()
        except OSError as error:
            raise StubwrightError(disk_fault(error)) from error
        self._remove = weakref.finalize(self, folders.remove, self._home)
        try:
            self._sandbox = Sandbox(self._home, confined=sandboxed)
            self._ending.callback(self._sandbox.keep_ready, 0)
            progress.step("Copying the repository")
            environment = Environment(
                repository.resolve(), self._sandbox, progress, seconds, replaced or {}
            )
            self._prepare(environment, settings, paths, build)
        except BaseException as error:
            self.close()
            if isinstance(error, OSError):
                raise StubwrightError(disk_fault(error)) from error
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def name(self) -> str:
        """Of the folder that holds all its files. A result that has this in it holds only here."""
        return self._home.name

    def close(self) -> None:
        for resident in self._residents:
            resident.close()
        self._ending.close()
        folders.remove(self._home)
        self._remove.detach()  # only now: if we were interrupted, it finishes the job at exit

    def project_dir(self, path: str) -> str:
        """The root-relative folder of the project that holds a file: where pytest runs."""
        return self._layout.project_dir(path)

    def import_root(self, path: str) -> str:
        """The root-relative folder from which `module_name` imports."""
        return self._layout.import_root(path)

    def module_name(self, path: str) -> str:
        return self._layout.module_name(path)

    def write(self, path: str, data: bytes | None) -> None:
        """Put a file into the copy; None deletes it."""
        self._throwaway.write(path, data)

    def testing(self, folder: str) -> Testing:
        """How the project in a root-relative folder runs its tests."""
        if folder not in self._testing:
            self._testing[folder] = Testing(Manifest(self.root, folder), self.files, self._env)
        return self._testing[folder]

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A fresh folder that sandboxed code can read and write. OSError if the disk is full."""
        folder = self._new_scratch()
        try:
            yield folder
        finally:
            folders.remove(folder)
        self.require_room()

    def require_room(self) -> None:
        if shutil.disk_usage(self._home).free < _LEAST_ROOM:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(self._home))

    def python(
        self,
        args: Sequence[str],
        *,
        scratch: Path,
        limits: Quota,
        cwd: Path | None = None,
        env: Mapping[str, str] = MappingProxyType({}),
    ) -> Finished:
        """Run the project's interpreter, by default in `scratch`.

        What it writes to the copy is undone when it ends.
        """
        try:
            return self._sandbox.start(
                [str(self._view.python), *args],
                cwd=cwd or scratch,
                env=self._variables(scratch) | self._env | dict(env),
                read=self._readable,
                write=[scratch],
                owned=[self.root],
                limits=limits,
            ).wait()
        finally:
            self._throwaway.restore()

    def resident(
        self, prepare: Callable[[Path], Sequence[str]], cwd: Path, env: Mapping[str, str]
    ) -> Resident:
        """Start the project's interpreter to stay. Only its own scratch folder can it write.

        `prepare` fills that folder, and gives the arguments.
        """
        return self._resident(prepare, cwd, env, owned=())

    def paused(
        self,
        prepare: Callable[[Path], Sequence[str]],
        cwd: Path,
        env: Mapping[str, str],
        modules: Sequence[str],
        *,
        may_write: bool,
    ) -> Resident:
        """As `python`, but it imports these modules now and runs the rest when it is resumed.

        Until then it reads nothing of the copy, so other commands can run in between.
        """
        env = {**env, startup.PAUSE: " ".join(modules)}
        python = self._resident(prepare, cwd, env, owned=[self.root] * may_write)
        python.start()
        return python

    def resume(self, python: Resident, seconds: float) -> Finished:
        self.hand_over(python.scratch)
        try:
            return python.finish(seconds)
        finally:
            self._throwaway.restore()

    def hand_over(self, scratch: Path) -> None:
        """Let a command that has already started write the files that we put there since."""
        self._sandbox.hand_over([scratch], self._sandbox.owner(self._readable))

    def expect_commands(self, count: int) -> None:
        self._sandbox.keep_ready(count)

    def tool(
        self,
        argv: Sequence[str],
        *,
        scratch: Path,
        limits: Quota,
        cwd: Path | None = None,
        stdin: bytes = b"",
    ) -> Finished:
        """Run one of our own binaries, given by path or by name."""
        search = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
        found = shutil.which(argv[0], path=search)
        if not found:
            raise StubwrightError(f"Cannot find {argv[0]}. Install Stubwright again.")
        binary = Path(found).resolve()
        copying.write(scratch, ".stdin", stdin)
        return self._sandbox.start(
            [str(binary), *argv[1:]],
            cwd=cwd or scratch,
            env=self._variables(scratch) | {"RUFF_NO_CACHE": "true"},
            read=[binary, self.root.parent],
            write=[scratch],
            stdin=scratch / ".stdin",
            limits=limits,
        ).wait()

    def _prepare(
        self, environment: Environment, settings: Settings, paths: Sequence[str], build: bool
    ) -> None:
        self.root = environment.root
        self._layout = Layout(self.root, environment.listing.files)
        projects = dict.fromkeys(map(self.project_dir, paths)) or [""]
        manifests = [Manifest(self.root, folder, paths) for folder in projects]
        roots = self._layout.import_path(paths)
        python = (environment.build if build else environment.adopt)(manifests, settings)
        self.files = tuple(environment.listing.files)
        is_django = any(self.testing(folder).needs_django_plugin for folder in projects)
        self._view = environment.view(python, manifests, roots, is_django=is_django)
        self._readable = [environment.copies, self._view.folder, *python.readable]
        self.harness = self._view.harness
        self.version = python.version
        self.lent = self._view.lent() - {HARNESS}
        self.notices = tuple(environment.notices)
        packages = {
            self.root / self.import_root(p) / self.module_name(p).split(".")[0] for p in paths
        }
        with self.scratch() as scratch:
            for argv, folder in bytecode.jobs(self._view, python, sorted(packages)):
                self._sandbox.start(
                    argv,
                    cwd=scratch,
                    env=self._variables(scratch),
                    read=self._readable,
                    write=[scratch, folder],
                    limits=Quota(bytecode.SECONDS),
                ).wait()
                self._sandbox.seal(folder)
        owner = self._sandbox.owner(self._readable)
        self._throwaway = Throwaway(self.root, self._home / "spare", owner)

    def _resident(
        self,
        prepare: Callable[[Path], Sequence[str]],
        cwd: Path,
        env: Mapping[str, str],
        owned: Sequence[Path],
    ) -> Resident:
        scratch = self._new_scratch()
        argv = [str(self._view.python), *prepare(scratch)]

        def start(stdin: Path) -> Command:
            return self._sandbox.start(
                argv,
                cwd=cwd,
                env=self._variables(scratch) | self._env | dict(env),
                read=self._readable,
                write=[scratch],
                owned=owned,
                stdin=stdin,
                limits=Quota(_RESIDENT_SECONDS),
            )

        self._residents = [*(r for r in self._residents if r.is_open), Resident(scratch, start)]
        return self._residents[-1]

    def _new_scratch(self) -> Path:
        folder = Path(tempfile.mkdtemp(prefix="scratch-", dir=self._home))
        for name in (".home", ".tmp"):
            (folder / name).mkdir()
        return folder

    def _variables(self, scratch: Path) -> dict[str, str]:
        return {
            **_VARIABLES,
            **library_path(),
            "PATH": self._view.search_path,
            "HOME": str(scratch / ".home"),
            "TMPDIR": str(scratch / ".tmp"),
        }

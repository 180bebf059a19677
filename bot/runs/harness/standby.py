"""Load the project once, and fork for each candidate.

Whatever could give a child another result than a fresh start would, makes it decline.
"""

from __future__ import annotations

import ast
import contextlib
import gc
import itertools
import json
import os
import shutil
import signal
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType
from typing import Any, NoReturn

from . import reach
from .job import DECLINED, DONE, Job
from .passwords import hash_quickly
from .staging import WANTS_DATABASE, database
from .watching import effect_of

_IMPORTS = (ast.Import, ast.ImportFrom)
_LAZY = 0x20 | 0x200  # the flags of a generator's code


class Standby:
    """Make it before any of the project's code runs. In an ordinary run it does nothing."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self.is_due = bool(reach.stale)
        self.is_child = False
        if self.is_due:
            self._requests, self._replies = os.dup(0), os.dup(1)
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            sys.addaudithook(self._hear)

    def fork(self) -> None:
        """Returns in each child, with its own job and the new code in place."""
        if not self.is_due:
            return None
        self.is_due = False
        if reach.is_unfit() or sys.getprofile() or _has_company():
            os._exit(0)
        modules = [_Module(file) for file in {reach.spans[key][0] for key in reach.stale}]
        enter = _setting_for_children()
        os.read(self._requests, 1)
        os.write(self._replies, DONE)  # it is ready
        for number in itertools.count(1):
            if not os.read(self._requests, 1):
                break
            before, folder = (os.path.join(self._job.folder, str(n)) for n in (number - 1, number))
            shutil.rmtree(before, ignore_errors=True)
            while (status := _start(folder)) == WANTS_DATABASE << 8 and database.is_due:
                database.create()
            if status is None:
                enter(folder)
                return self._take_job(folder, modules)
            if status:
                break
            os.write(self._replies, DECLINED if reach.is_unfit() else DONE)
        os._exit(0)

    def _take_job(self, folder: str, modules: list[_Module]) -> None:
        self.is_child = database.is_inherited = True
        with open(os.path.join(os.path.dirname(__file__), "asked"), encoding="utf-8") as file:
            self._job.begin(folder, json.load(file))
        reach.follow_order()
        hash_quickly()
        try:
            for module in modules:
                module.renew()
        except BaseException:
            decline()

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        """What one child writes, the next must not find."""
        effect = effect_of(event, arguments)
        if event == "sqlite3.connect" and "memory" not in str(arguments[0]):
            is_fit = self.is_child and self._is_own(arguments[0])
        elif effect == "process" and self.is_child:
            is_fit = sys._getframe(1).f_globals.get("__package__") == __package__
        else:
            is_fit = effect != "file" or all(map(self._is_own, _written(event, arguments)))
        if not is_fit:
            decline()

    def _is_own(self, path: Any) -> bool:
        real = os.path.realpath(os.fsdecode(path))
        return real == os.devnull or (real + os.sep).startswith(self._job.folder + os.sep)


def decline() -> NoReturn:
    reach.mark_unfit()
    os._exit(0)


def _start(folder: str) -> int | None:
    """Returns the child's wait status, and None in the child."""
    shutil.rmtree(folder, ignore_errors=True)
    os.mkdir(folder)
    reach.forget()
    pid = os.fork()
    if not pid:
        return None
    status = os.waitpid(pid, 0)[1]
    with contextlib.suppress(OSError):
        os.killpg(pid, signal.SIGKILL)
    return status


def _written(event: str, arguments: tuple[Any, ...]) -> list[Any]:
    if event in ("os.remove", "os.rmdir") and arguments[1] not in (None, -1):
        return []  # within a folder that `rmtree` has named
    if event == "os.mkdir" and os.path.isdir(arguments[0]):
        return []
    paths = arguments[: 2 if event in ("os.rename", "os.link", "os.symlink") else 1]
    return [path for path in paths if not isinstance(path, int)]


def _has_company() -> bool:
    """A child would lack this process's threads, and share its children."""
    with contextlib.suppress(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)
        return True
    return len(sys._current_frames()) > 1


def _setting_for_children() -> Callable[[str], None]:
    """Stop the clocks. The result gives a child what a fork loses, and folders of its own."""
    timer, cwd = signal.setitimer(signal.ITIMER_REAL, 0), os.getcwd()
    chance: Any = sys.modules.get("random")
    state = chance and chance.getstate()
    gc.freeze()

    def enter(folder: str) -> None:
        os.setpgid(0, 0)
        os.chdir(cwd)
        for name in ("HOME", "TMPDIR"):
            os.environ[name] = os.path.join(folder, name.lower())
            os.mkdir(os.environ[name])
        if "tempfile" in sys.modules:
            setattr(sys.modules["tempfile"], "tempdir", None)  # noqa: B010
        if chance:
            chance.setstate(state)
        signal.setitimer(signal.ITIMER_REAL, *timer)

    return enter


class _Module:
    """A file whose functions live here. On disk, some will have new bodies and imports."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._imports = set(map(ast.dump, _imports_in(self._text())))
        self._loaded = [c for c in reach.announcing if os.path.realpath(c.co_filename) == file]
        self._stale = {reach.spans[key][1] for key in reach.stale if reach.spans[key][0] == file}
        names = {code.co_filename for code in self._loaded}
        functions = (f for f in gc.get_objects() if type(f) is FunctionType)
        self._living = [f for f in functions if f.__code__.co_filename in names]

    def renew(self) -> None:
        text = self._text()
        new = [node for node in _imports_in(text) if ast.dump(node) not in self._imports]
        for loaded in self._loaded:
            codes = dict(self._pairs(loaded, reach.compiled(text, loaded.co_filename)))
            functions = [f for f in self._living if id(f.__code__) in codes]
            for function in functions:
                function.__code__ = codes[id(function.__code__)]
            for names in {id(f.__globals__): f.__globals__ for f in functions}.values():
                exec(compile(ast.Module([*new], []), "<imports>", "exec"), names)
        if any(map(_is_the_projects, new)):  # in its place it may meet a cycle
            decline()

    def _text(self) -> bytes:
        with open(self._file, "rb") as file:
            return file.read()

    def _pairs(self, old: CodeType, new: CodeType) -> Iterator[tuple[int, CodeType]]:
        yield id(old), new
        if old.co_firstlineno in self._stale and old.co_flags & 1:  # a function's
            if (old.co_flags ^ new.co_flags) & _LAZY:  # a decorator may have looked
                decline()
            return
        before, after = ([c for c in x.co_consts if type(c) is CodeType] for x in (old, new))
        if [code.co_name for code in before] != [code.co_name for code in after]:
            decline()
        for pair in zip(before, after):
            yield from self._pairs(*pair)


def _imports_in(text: bytes) -> list[ast.Import | ast.ImportFrom]:
    return [node for node in ast.parse(text).body if isinstance(node, _IMPORTS)]


def _is_the_projects(node: ast.Import | ast.ImportFrom) -> bool:
    if isinstance(node, ast.ImportFrom) and node.level:
        return True
    names = [a.name for a in node.names] if isinstance(node, ast.Import) else [str(node.module)]
    return any(reach.root in repr(sys.modules.get(name)) for name in names)

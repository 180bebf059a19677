"""Start a harness script in the sandbox and read what it reports, trusting none of it."""

import json
import marshal
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from bot.budget import Budget
from bot.environment import copying
from bot.environment.resident import Answer, Resident
from bot.environment.workspace import Finished
from bot.runs.paused import Python, Script
from bot.runs.records import CheckRecord
from bot.runs.stage import Stage
from bot.runs.versions import Tree, Version
from bot.source import SourceError, read_file
from bot.task import Task

R = TypeVar("R", bound=BaseModel)

_MAX_REPORT_BYTES = 100_000_000
_OTHER_FLAGS = 3  # of the harness's `reach`
_STOPPED = {
    "time": "did not finish in time",
    "output": "flooded its output",
    "disk": "filled the disk",
    "memory": "filled the memory",
    "processes": "started too many processes",
}


@dataclass(frozen=True)
class Launched:
    lines: Sequence[bytes]
    watched: frozenset[str]
    finished: Finished
    coverage: bytes | None

    def records(self, kind: type[R]) -> Iterator[R]:
        for line in self.lines:
            with suppress(ValidationError):
                record = kind.model_validate_json(line)
                yield self.with_blockers(record)

    def with_blockers(self, record: R) -> R:
        if not isinstance(record, CheckRecord):
            return record
        return record.model_copy(update={"blocked_by": record.reached - self.watched})

    @property
    def ending(self) -> str:
        """Why a result is missing."""
        return _STOPPED.get(self.finished.stopped or "", "ended the process")


def launch(
    tree: Tree,
    version: Version,
    script: Script,
    job: Mapping[str, object],
    *,
    stage: Stage,
    watch: Sequence[Task],
    seconds: float,
    path: str | None = None,
    hash_seed: int = 0,
    kind: str | None = None,
) -> Launched:
    """Run a script on a version. Calls to `watch` and to unfilled stubs are noted.

    `path` is the file that it imports. Give a `kind` if the version is what has been accepted,
    with new bodies for `watch`: runs of one kind load the same, and may be forks of one parent.
    """
    start = _Start(tree, script, {**job, "stage": stage.as_job(path)}, stage, watch, hash_seed)
    may_fork = tree.workspace.is_sandboxed and watch and not any(t.is_statement for t in watch)
    forked = start.forked(version, seconds, kind) if kind is not None and may_fork else None
    return forked or start.afresh(version, seconds)


@contextmanager
def launch_beside(
    tree: Tree,
    version: Version,
    script: Script,
    job: Mapping[str, object],
    *,
    seconds: float,
    path: str,
) -> Iterator[Callable[[], Launched] | None]:
    """As `launch`, but other commands can run once the script has said that it is loaded.

    It gives what waits for the result. The script cannot write to the copy, and if it does not
    load so, this gives None.
    """
    stage = tree.stage_for(path)
    start = _Start(tree, script, {**job, "stage": stage.as_job(path)}, stage, (), 0)
    with start.beside(version, seconds) as result:
        yield result


@dataclass(frozen=True)
class _Start:
    tree: Tree
    script: Script
    job: Mapping[str, object]
    stage: Stage
    watch: Sequence[Task]
    hash_seed: int

    def afresh(self, version: Version, seconds: float) -> Launched:
        workspace, python = self.tree.workspace, self.tree.paused.take(self._python, self.stage)
        with closing(python), self._watching(version, scratch := python.scratch):
            self._prepare(version, scratch)
            finished = workspace.resume(python, seconds)
            results, coverage = (_read(scratch, n) for n in ("results.jsonl", "coverage.json"))
        workspace.require_room()
        return self._launched([results], finished, coverage)

    @contextmanager
    def beside(self, version: Version, seconds: float) -> Iterator[Callable[[], Launched] | None]:
        def result() -> Launched:
            finished = python.finish(seconds)
            return self._launched([_read(python.scratch, "results.jsonl")], finished, None)

        python = self.tree.paused.take(self._python._replace(may_write=False), self.stage)
        with closing(python):
            with self._watching(version, python.scratch):
                self._prepare(version, python.scratch)
                self.tree.workspace.hand_over(python.scratch)
                answer = python.ask(seconds)
            yield result if answer == "done" else None

    def forked(self, version: Version, seconds: float, kind: str) -> Launched | None:
        """None where only a fresh start gives a result that counts."""
        tree, workspace, budget = self.tree, self.tree.workspace, Budget(seconds)
        base = tree.scaffolded(self.watch)
        watched = frozenset(task.key for task in self.watch)
        loaded = (tuple(base.files.items()), tuple(self._spans(base)), repr(self.job["stage"]))
        key = (self.script, kind, self.hash_seed, watched, *loaded)
        if not (
            parent := tree.parents.get(key, partial(self._parent, base), self.script == "cases")
        ):
            return None
        answer: Answer = "gone"
        try:
            if not parent.answers:
                with self._watching(base, parent.scratch, stale=watched):
                    answer = parent.ask(budget.left)
            if number := parent.answers:
                answer = "gone"  # if we are interrupted
                copying.write(workspace.harness, "asked", json.dumps(self.job).encode())
                with self._watching(version, parent.scratch):
                    answer = parent.ask(budget.left)
            results = [_read(parent.scratch, f"{top}results.jsonl") for top in ("", f"{number}/")]
        finally:
            tree.parents.note(key, answer)
        workspace.require_room()
        if answer == "late":
            return self._launched(results, Finished(None, "", "time", budget.spent), None)
        finished = Finished(0, "", None, budget.spent)
        return self._launched(results, finished, None) if answer == "done" else None

    @property
    def _python(self) -> Python:
        return Python(self.script, self.hash_seed)

    def _parent(self, base: Version) -> Resident:
        def prepare(scratch: Path) -> list[str]:
            self._prepare(base, scratch)
            return self._python.arguments(scratch)

        return self.tree.workspace.resident(prepare, self.stage.cwd, self._python.variables)

    def _prepare(self, version: Version, scratch: Path) -> None:
        (scratch / "flags").write_bytes(bytes(len(self._spans(version)) + _OTHER_FLAGS))
        (scratch / "job.json").write_text(json.dumps(self.job))

    def _spans(self, version: Version) -> dict[str, object]:
        tree = self.tree
        return {
            task.key: (file_of(tree, task.path), *found.lines, found.node.lineno, task.short_name)
            for task, found in tree.functions(version, self.watch)
            if not found.is_statement
        }

    @contextmanager
    def _watching(
        self, version: Version, scratch: Path, stale: Collection[str] = ()
    ) -> Iterator[None]:
        """Every Python of the command finds this order, whatever variables it is given."""
        workspace = self.tree.workspace
        self.tree.show(version)
        order = {
            "spans": dict(sorted(self._spans(version).items())),
            "stale": list(stale),
            "flags": str(scratch / "flags"),
            "root": str(workspace.root.resolve()),
            "is_confined": workspace.is_sandboxed,
        }
        copying.write(workspace.harness, "watched", marshal.dumps(order, 4))
        try:
            yield
        finally:
            copying.write(workspace.harness, "watched", None)

    def _launched(
        self, results: Sequence[bytes | None], finished: Finished, coverage: bytes | None
    ) -> Launched:
        lines = [line for text in results for line in (text or b"").split(b"\n")]
        return Launched(lines, frozenset(task.key for task in self.watch), finished, coverage)


def file_of(tree: Tree, path: str) -> str:
    return str(tree.workspace.root.resolve() / path)


def _read(scratch: Path, name: str) -> bytes | None:
    try:
        return read_file(scratch, name, _MAX_REPORT_BYTES)
    except SourceError:
        return None

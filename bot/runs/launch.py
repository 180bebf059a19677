"""Start a harness script in the sandbox and read what it reports, trusting none of it."""

import json
import marshal
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel, ValidationError

from bot.environment import copying
from bot.environment.workspace import Finished, Quota, Workspace
from bot.runs.records import CheckRecord
from bot.runs.stage import Stage
from bot.runs.versions import Tree, Version
from bot.source import SourceError, read_file
from bot.task import Task

R = TypeVar("R", bound=BaseModel)

_MAX_REPORT_BYTES = 100_000_000
_OTHER_FLAGS = 2  # of the harness's `reach`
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
                if isinstance(record, CheckRecord):
                    record = record.model_copy(update={"blocked_by": record.reached - self.watched})
                yield record

    @property
    def ending(self) -> str:
        """Why a result is missing."""
        return _STOPPED.get(self.finished.stopped or "", "ended the process")


def launch(
    tree: Tree,
    version: Version,
    script: Literal["audit", "cases", "effects", "explore", "reporter", "script", "variants"],
    job: Mapping[str, object],
    *,
    stage: Stage,
    watch: Sequence[Task],
    seconds: float,
    path: str | None = None,
    hash_seed: int = 0,
) -> Launched:
    """Run a script on a version. Calls to `watch` and to unfilled stubs are noted.

    `path` is the file that it imports.
    """
    workspace = tree.workspace
    tree.show(version)
    spans = {
        task.key: (file_of(tree, task.path), *found.lines, found.node.lineno, task.short_name)
        for task, found in tree.functions(version, watch)
        if not found.is_statement
    }
    with workspace.scratch() as scratch, _watching(workspace, scratch, spans):
        (scratch / "job.json").write_text(json.dumps({**job, "stage": stage.as_job(path)}))
        finished = workspace.python(
            ["-m", f"_stubwright.{script}", str(scratch / "job.json")],
            scratch=scratch,
            limits=Quota(seconds=seconds),
            cwd=workspace.root / stage.folder,
            env={"PYTHONHASHSEED": str(hash_seed)},
        )
        results, coverage = (_read(scratch, name) for name in ("results.jsonl", "coverage.json"))
    watched = frozenset(task.key for task in watch)
    return Launched((results or b"").split(b"\n"), watched, finished, coverage)


@contextmanager
def _watching(workspace: Workspace, scratch: Path, spans: Mapping[str, object]) -> Iterator[None]:
    """Every Python of the command finds this order, whatever variables it is given."""
    (scratch / "flags").write_bytes(bytes(len(spans) + _OTHER_FLAGS))
    order = {
        "spans": spans,
        "flags": str(scratch / "flags"),
        "root": str(workspace.root.resolve()),
        "is_confined": workspace.is_sandboxed,
    }
    copying.write(workspace.harness, "watched", marshal.dumps(order, 4))
    try:
        yield
    finally:
        copying.write(workspace.harness, "watched", None)


def file_of(tree: Tree, path: str) -> str:
    return str(tree.workspace.root.resolve() / path)


def _read(scratch: Path, name: str) -> bytes | None:
    try:
        return read_file(scratch, name, _MAX_REPORT_BYTES)
    except SourceError:
        return None

"""Start a harness script in the sandbox and read what it reports, trusting none of it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel, ValidationError

from bot.environment.workspace import Finished, Quota
from bot.runs.records import CheckRecord
from bot.runs.versions import Tree, Version
from bot.source import SourceError, read_file
from bot.task import Task

R = TypeVar("R", bound=BaseModel)

_MAX_REPORT_BYTES = 32_000_000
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
    script: Literal["cases", "reporter", "script", "variants"],
    job: Mapping[str, object],
    *,
    watch: Sequence[Task],
    seconds: float,
    cwd: Path | None = None,
    hash_seed: int = 0,
) -> Launched:
    """Run a script on a version. Calls to `watch` and to unfilled stubs are noted."""
    workspace = tree.workspace
    tree.show(version)
    lines: dict[str, dict[int, str]] = {}
    spans = {}
    for task, function in tree.functions(version, watch):
        file = file_of(tree, task.path)
        if not function.is_statement:
            lines.setdefault(file, {})[function.node.lineno] = task.key
            spans[task.key] = (file, *function.lines)
    with workspace.scratch() as scratch:
        (scratch / "job.json").write_text(json.dumps({**job, "watch": lines, "spans": spans}))
        finished = workspace.python(
            ["-m", f"_stubwright.{script}", str(scratch / "job.json")],
            scratch=scratch,
            limits=Quota(seconds=seconds),
            cwd=cwd,
            env={"PYTHONHASHSEED": str(hash_seed)},
        )
        results, coverage = (_read(scratch, name) for name in ("results.jsonl", "coverage.json"))
    watched = frozenset(task.key for task in watch)
    return Launched((results or b"").split(b"\n"), watched, finished, coverage)


def file_of(tree: Tree, path: str) -> str:
    return str(tree.workspace.root.resolve() / path)


def _read(scratch: Path, name: str) -> bytes | None:
    try:
        return read_file(scratch, name, _MAX_REPORT_BYTES)
    except SourceError:
        return None

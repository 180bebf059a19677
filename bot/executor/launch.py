"""Start a harness script in the sandbox and read what it reports, trusting none of it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from bot.executor.tree import Tree, Version
from bot.executor.workspace import Finished, Limits
from bot.source import SourceError, read_file
from bot.task import Task

_MAX_REPORT_BYTES = 32_000_000
_STOPPED = {
    "time": "did not finish in time",
    "output": "flooded its output",
    "disk": "filled the disk",
    "memory": "filled the memory",
    "processes": "started too many processes",
}


class Record(BaseModel, frozen=True):
    """One line of a harness's results: about a case, a test or the run."""

    state: Literal["passed", "failed", "excused", "unreadable", "timeout", "fault"] | None = None
    reached: frozenset[str] = frozenset()  # keys of the watched functions that were called
    # A case
    index: int | None = None
    got: str = Field(default="", max_length=2000)
    value: str | None = Field(default=None, max_length=2000)  # the result, where it is a literal
    raised: str | None = Field(default=None, pattern=r"^\w{1,100}$")
    print: str = Field(default="", max_length=100)  # the result's fingerprint
    arcs: frozenset[tuple[int, int]] = frozenset()
    # A test
    id: str | None = Field(default=None, max_length=10_000)
    message: str = Field(default="", max_length=2000)
    source: str = Field(default="", max_length=4000)
    parameters: str = Field(default="", max_length=300)
    xfail: bool = False
    # The run
    imported: bool = False
    import_error: str | None = Field(default=None, max_length=2000)
    missing: str | None = Field(default=None, max_length=200)
    patterns: tuple[str, ...] = ()  # the names of the files that pytest collects
    paths: tuple[str, ...] = ()  # and where it looks
    only_unittest: bool = False
    status: int | None = None


@dataclass(frozen=True)
class Launched:
    records: tuple[Record, ...]
    finished: Finished
    coverage: bytes | None

    @property
    def ending(self) -> str:
        """Why a result is missing."""
        return _STOPPED.get(self.finished.stopped or "", "ended the process")


def launch(
    tree: Tree,
    version: Version,
    script: Literal["cases", "suite"],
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
        file = file_of(tree, task)
        lines.setdefault(file, {})[function.node.lineno] = task.key
        spans[task.key] = (file, *function.lines)
    with workspace.scratch() as scratch:
        (scratch / "job.json").write_text(json.dumps({**job, "watch": lines, "spans": spans}))
        finished = workspace.python(
            ["-m", f"_stubwright.{script}", str(scratch / "job.json")],
            scratch=scratch,
            limits=Limits(seconds=seconds),
            cwd=cwd,
            env={"PYTHONHASHSEED": str(hash_seed)},
        )
        results, coverage = (_read(scratch, name) for name in ("results.jsonl", "coverage.json"))
    records = (_record(line) for line in (results or b"").split(b"\n"))
    return Launched(tuple(filter(None, records)), finished, coverage)


def file_of(tree: Tree, task: Task) -> str:
    return str(tree.workspace.root.resolve() / task.path)


def _read(scratch: Path, name: str) -> bytes | None:
    try:
        return read_file(scratch, name, _MAX_REPORT_BYTES)
    except SourceError:
        return None


def _record(line: bytes) -> Record | None:
    try:
        return Record.model_validate_json(line)
    except ValidationError:
        return None

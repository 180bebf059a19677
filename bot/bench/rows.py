"""One row for each task, and the files that hold them."""

import fcntl
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, field_validator

from bot.bench import jsonl
from bot.bench.problem import BASE
from bot.errors import StubwrightError
from bot.task import Metrics, Origin, Verdict

_FIX = "Name a file that this version of `stubwright bench run` wrote."
_ROW_START = b'{"format":'


class Share(NamedTuple):
    part: NonNegativeInt
    whole: NonNegativeInt


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Setup(_Strict):
    """What a run's rows have in common. Rows of different set-ups are never added together."""

    suite: str
    model: str
    weights: str | None = None  # a hash of the file, where the model's name does not pin it
    critic_model: str | None = None
    strategy: str
    seed: int
    time_limit: float
    examples: bool = True  # False when they were cut from the docstrings

    def differences(self, other: "Setup") -> list[str]:
        return [
            f"{name.replace('_', '-')} {value} against {getattr(other, name)}"
            for name, value in self
            if value != getattr(other, name)
        ]


class Findings(_Strict):
    """How far a run got with a closed issue. A place is `path::Name`."""

    kind: Literal["bug", "feature"]
    reproduced: bool = False
    located: bool = False  # a site of the real fix is among `suspects`
    named: bool = False  # there are no suspects, but it is among the first three `tasks`
    seconds: float | None = Field(default=None, ge=0)  # to reproduce and locate, if that was tried
    observed: str = ""
    expected: str = ""
    suspects: tuple[str, ...] = ()  # the first three
    tasks: tuple[str, ...] = ()  # what the issue's words were taken to ask for
    changed: tuple[str, ...] = ()


class Review(_Strict):
    """How a task stood after one reply by the simulated reviewer. Without a reply, as before."""

    action: Literal["none", "confirmed", "corrected"]
    shown: tuple[str, ...] = ()  # the rows of behaviour
    reply: tuple[str, ...] = ()
    verdict: Verdict
    passed: dict[str, bool]
    committed: dict[Origin, Share] = Field(default_factory=dict)
    tokens: NonNegativeInt = 0  # of this round alone
    seconds: float = Field(default=0, ge=0)
    body: str = ""  # after a correction

    @property
    def right(self) -> bool:
        return self.passed.get(BASE, False)


class Row(_Strict):
    format: Literal[1]
    task: str
    task_hash: str
    setup: Setup
    build: str  # a hash of the code that produced the answer
    machine: str
    domain: str = ""
    difficulty: str = ""
    split: str = ""

    verdict: Verdict
    passed: dict[str, bool]  # the best candidate, pushed or not, by set of hidden tests
    reference_fails: tuple[str, ...] = ()  # sets that the reference solution does not pass
    reason: str = ""
    warnings: NonNegativeInt = 0
    warning_kinds: tuple[str, ...] = ()
    evidence: dict[str, int] = Field(default_factory=dict)
    predictions: Share = Share(0, 0)  # the test designer's that hold on the reference
    committed: dict[Origin, Share] = Field(default_factory=dict)  # likewise, by origin
    lines: Share | None = None  # covered by the committed tests
    branches: Share | None = None
    faults: Share = Share(0, 0)  # seeded, and caught by the committed tests
    metrics: Metrics | None = None

    calls: NonNegativeInt = 0
    tokens: NonNegativeInt = 0
    prompt_tokens: NonNegativeInt = 0
    seconds: float = Field(default=0, ge=0)  # the function's own, which time-limit bounds
    run_seconds: float = Field(default=0, ge=0)  # with the model's loading and the workspace
    model_seconds: float | None = Field(default=None, ge=0)  # of those, waiting for answers
    out_of_time: bool = False
    replayed: bool = False  # some answers, and their seconds, came from a recording

    method: str = ""
    imports: tuple[str, ...] = ()
    body: str = ""  # for a closed issue, the diff
    issue: Findings | None = None
    review: Review | None = None  # no other field depends on it

    @field_validator("passed")
    @classmethod
    def _require_base(cls, passed: dict[str, bool]) -> dict[str, bool]:
        if BASE not in passed:
            raise ValueError(f"it lacks the result of the {BASE} tests")
        return passed

    @property
    def right(self) -> bool:
        return self.passed[BASE]

    @property
    def pushed(self) -> bool:
        return self.verdict is not Verdict.UNSOLVED

    def line(self) -> bytes:
        fields = self.model_dump(mode="json", exclude_defaults=True)
        return json.dumps(fields, separators=(",", ":")).encode() + b"\n"


Run = dict[str, Row]  # by task


def read_runs(paths: Sequence[Path]) -> dict[Setup, Run]:
    """Merge files, or folders of them, into one run for each set-up."""
    files = [f for path in paths for f in (sorted(path.rglob("*.jsonl")) or [path])]
    runs = merge(row for file in files for row in _parse(_whole(jsonl.read_bytes(file)), file))
    if not runs:
        raise StubwrightError(f"There is no row in {', '.join(map(str, paths))}. {_FIX}")
    return runs


def read_run(path: Path) -> Run:
    (first, run), *others = read_runs([path]).items()
    if others:
        raise StubwrightError(
            f"{path} holds several runs ({', '.join(first.differences(others[0][0]))}). "
            "Name the rows of one."
        )
    return run


def merge(rows: Iterable[Row]) -> dict[Setup, Run]:
    """A task that overlapping shards both ran counts once: the first, not the better."""
    runs: dict[Setup, Run] = {}
    for row in rows:
        if runs.setdefault(row.setup, {}).setdefault(row.task, row).task_hash != row.task_hash:
            raise StubwrightError(
                f"The rows hold two versions of the task {row.task}. Leave out the older file."
            )
    return runs


class Log:
    """The file that a run appends to. Nothing in it changes before the first `append`."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        self._path, self._file = path, file
        data = jsonl.read_bytes(path)
        self._kept = _whole(data)
        self._is_tidy = self._kept == data and data[-1:] in (b"", b"\n")
        self.rows = _parse(self._kept, path)
        if b"\0" in data:
            raise StubwrightError(f"{path} is compressed or not UTF-8. Save it as plain UTF-8.")

    def append(self, row: Row) -> None:
        try:
            if not self._is_tidy:
                self._file.truncate(len(self._kept))
                self._file.write(b"\n" * (self._kept[-1:] not in (b"", b"\n")))
                self._is_tidy = True
            pending = row.line()
            while pending:
                pending = pending[self._file.write(pending) :]
            os.fsync(self._file.fileno())
        except OSError as error:
            raise _unwritable(self._path, error) from None
        self.rows.append(row)


@contextmanager
def open_log(path: Path) -> Iterator[Log]:
    if path.exists() and not path.is_file():
        raise StubwrightError(f"{path} is not a regular file. Name a .jsonl file for the rows.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("ab", buffering=0)
    except OSError as error:
        raise _unwritable(path, error) from None
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StubwrightError(
                f"Another run is writing to {path}. Give each shard a file of its own."
            ) from None
        yield Log(path, file)


def _whole(data: bytes) -> bytes:
    """Without a last row that a kill cut short."""
    last = data.rpartition(b"\n")[2]
    if last[: len(_ROW_START)] == _ROW_START[: len(last)]:
        try:
            json.loads(last)
        except (ValueError, RecursionError):
            return data.removesuffix(last)
    return data


def _parse(data: bytes, file: Path) -> list[Row]:
    return list(jsonl.records(jsonl.decode(data, file), file, Row, _FIX))


def _unwritable(path: Path, error: OSError) -> StubwrightError:
    return StubwrightError(f"Cannot write {path}: {error.strerror}. Check the folder and its room.")

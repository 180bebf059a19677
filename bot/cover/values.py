"""What a run of `cover` gives back."""

from dataclasses import dataclass

from bot.task import Coverage, FileChange, Mismatch, Site, Skipped


@dataclass(frozen=True)
class CoveredFunction:
    site: Site
    line: int  # of its definition
    before: Coverage | None  # None when not measured
    after: Coverage | None
    findings: tuple[Mismatch, ...] = ()  # crashes and contradictions, which are not pinned
    remark: str = ""  # why calls of it were left out; completes the sentence "It …"


@dataclass(frozen=True)
class CoveredFile:
    path: str
    functions: tuple[CoveredFunction, ...]
    test_path: str | None = None  # None when no test was added
    tests: int = 0  # new cases
    seeded_faults: int = 0
    caught_before: int = 0
    caught_after: int = 0
    calls: int = 0  # that were tried


@dataclass(frozen=True)
class CoverResult:
    """Nothing has been written: the caller applies `changes`."""

    files: tuple[CoveredFile, ...] = ()
    changes: tuple[FileChange, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    notices: tuple[str, ...] = ()
    model: str | None = None  # None when none was loaded
    stopped: str | None = None  # why the run ended early
    seconds: float = 0.0

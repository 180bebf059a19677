"""What is measured of a change, and what comes out."""

from dataclasses import dataclass
from enum import StrEnum

from bot.task import Coverage, Metrics, Mismatch, Site, Skipped


class Gap(StrEnum):
    """Why a function has no coverage to show. The values are the report's words."""

    UNLOADED = "0%: no test loads its file"
    ELSEWHERE = "not measured: it ran in another process"
    UNMEASURED = "not measured"


@dataclass(frozen=True)
class FunctionFigures:
    site: Site
    line: int  # of its definition
    coverage: Coverage | Gap  # of its changed statements
    before: Metrics | None  # None for a new function
    after: Metrics | None


@dataclass(frozen=True)
class Tally:
    """The project's tests."""

    passed: int = 0
    failed: tuple[Mismatch, ...] = ()
    unrun: tuple[Mismatch, ...] = ()  # each with words that complete "It …"


@dataclass(frozen=True)
class Figures:
    functions: tuple[FunctionFigures, ...]
    tests: Tally | None = None  # None when pytest did not start
    skipped: tuple[Skipped, ...] = ()
    notices: tuple[str, ...] = ()
    seconds: float = 0.0

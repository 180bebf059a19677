"""The lines that a harness reports. Generated code can write them too, so each is bounded."""

from typing import Literal

from pydantic import BaseModel, Field


class CheckRecord(BaseModel, frozen=True):
    state: Literal["passed", "failed", "excused", "unreadable", "timeout", "fault"]
    reached: frozenset[str] = frozenset()  # keys of the watched functions that were called
    blocked_by: frozenset[str] = frozenset()  # those of them that are still stubs
    raised_in: tuple[str, ...] = ()  # those that an error passed through, innermost last


class CaseRecord(CheckRecord, frozen=True):
    index: int
    got: str = Field(default="", max_length=2000)  # completes the sentence "It …"
    returned: bool = False
    skipped: bool = False
    value: str | None = Field(default=None, max_length=2000)  # the result, where it is a literal
    raised: str | None = Field(default=None, pattern=r"^\w{1,100}$")
    print: str = Field(default="", max_length=100)  # the result's fingerprint
    arcs: frozenset[tuple[int, int]] = frozenset()


class PytestRecord(CheckRecord, frozen=True):
    id: str = Field(min_length=1, max_length=10_000)
    message: str = Field(default="", max_length=2000)
    source: str = Field(default="", max_length=4000)
    parameters: str = Field(default="", max_length=300)
    xfail: bool = False


class ImportRecord(BaseModel, frozen=True):
    import_error: str | None = Field(max_length=2000)
    missing: str | None = Field(default=None, max_length=200)  # a module
    reached: frozenset[str] = frozenset()


class CollectionRecord(BaseModel, frozen=True):
    patterns: tuple[str, ...]  # the names of the files that pytest collects
    paths: tuple[str, ...] = ()  # and where it looks
    only_unittest: bool = False


class ExitRecord(BaseModel, frozen=True):
    status: int

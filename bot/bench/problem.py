"""A benchmark's task: what the pipeline is shown, and what is kept from it until scoring."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

from bot.environment.workspace import Workspace
from bot.runs.versions import Tree, Version
from bot.settings import Settings
from bot.task import Request

BASE = "base"  # the set of hidden tests that every problem has


@dataclass(frozen=True)
class Staged:
    """All that the pipeline gets."""

    root: Path
    request: Request
    replaced: Mapping[str, bytes | None] = field(default_factory=dict)
    build: bool = False


@dataclass(frozen=True, kw_only=True)
class Problem(ABC):
    id: str
    name: str  # of the function
    path: str
    stub: bytes  # the file before the function is written
    reference: bytes  # the file with the reference solution
    # For a set of tests that was made with a corrected solution.
    corrected: Mapping[str, bytes] = field(default_factory=dict)
    domain: str = ""
    difficulty: str = ""
    split: str = ""

    @property
    @abstractmethod
    def digest(self) -> str:
        """Changes with what is shown, the reference solution and the base tests."""

    @property
    @abstractmethod
    def test_sets(self) -> Sequence[str]:
        """The names of its sets of hidden tests, `BASE` first."""

    @abstractmethod
    def stage(self) -> AbstractContextManager[Staged]:
        """Lay out the visible part."""

    @abstractmethod
    def scoring_workspace(self, settings: Settings, path: str) -> Workspace:
        """A workspace that the pipeline never sees."""

    @abstractmethod
    def passes(self, tree: Tree, version: Version, path: str, test_set: str) -> bool:
        """Run hidden tests, in the sandbox, on the function in `path`."""


def digest_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=bytes.hex).encode()).hexdigest()[:12]

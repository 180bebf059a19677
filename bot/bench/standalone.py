"""A problem that needs no repository: a stub or an issue, and scripts of assertions."""

import json
import secrets
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from bot import intake
from bot.bench.problem import BASE, Problem, Staged, digest_of
from bot.environment.workspace import Quota, Workspace
from bot.progress import Silent
from bot.runs.versions import Tree, Version
from bot.settings import Settings
from bot.source import SourceError, read_file

PATH = "solution.py"
# CPU time, so that a busy machine fails no right answer. The larger sets have up to 1,000 cases.
_BASE_SECONDS, _LARGER_SECONDS = 20, 90
_WALL_FACTOR = 10


@dataclass(frozen=True, kw_only=True)
class Standalone(Problem):
    tests: Mapping[str, str]  # by set: a script that sees the module's names, and raises to fail
    issue: str | None = None  # shown in place of a stub
    path: str = PATH

    @property
    def digest(self) -> str:
        return digest_of(self.name, self.stub, self.issue, self.reference, self.tests[BASE])

    @property
    def test_sets(self) -> Sequence[str]:
        return list(self.tests)

    @contextmanager
    def stage(self) -> Iterator[Staged]:
        with _empty_project() as root:
            if self.issue is None:
                (root / self.path).write_bytes(self.stub)
                yield Staged(root, intake.scan(root, [f"{self.path}::{self.name}"]))
            else:
                yield Staged(root, intake.from_issue(root, "", self.issue))

    def scoring_workspace(self, settings: Settings, path: str) -> Workspace:
        # Our own environment by default, because the Plus tests import numpy.
        python = settings.python or sys.executable
        with _empty_project() as root:
            return Workspace(root, Settings(python=python), Silent(), paths=[path])

    def passes(self, tree: Tree, version: Version, path: str, test_set: str) -> bool:
        workspace = tree.workspace
        tree.show(version)
        seconds = _BASE_SECONDS if test_set == BASE else _LARGER_SECONDS
        proof = secrets.token_hex(16)  # an exit status of 0 does not show that the tests ran
        job = {
            "module": workspace.module_name(path),
            "name": self.name,
            "tests": self.tests[test_set],
            "seconds": seconds,
            "proof": proof,
        }
        script = (files("bot.bench") / "harness.py").read_text("utf-8")
        with workspace.scratch() as scratch:
            (scratch / "job.json").write_text(json.dumps(job))
            limits = Quota(seconds * _WALL_FACTOR, output=16 * 2**20)
            finished = workspace.python(["-c", script], scratch=scratch, limits=limits)
            with suppress(SourceError):
                return finished.status == 0 and read_file(scratch, "proof") == proof.encode()
        return False


@contextmanager
def _empty_project() -> Iterator[Path]:
    with TemporaryDirectory(prefix="stubwright-") as folder:
        root = Path(folder, "project")  # a fixed name, so that no random one reaches a prompt
        root.mkdir()
        yield root

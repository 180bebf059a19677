"""A problem that is a library's release and an issue about it, with a hidden check of the fix."""

import json
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from bot import intake
from bot.bench.problem import Staged, digest_of
from bot.environment.workspace import Quota, Workspace
from bot.progress import Silent
from bot.runs.versions import Tree, Version
from bot.settings import Settings
from bot.source import SourceError, read_file

_CHECK_SECONDS = 120


@dataclass(frozen=True, kw_only=True)
class ClosedIssue:
    id: str
    library: str
    split: str
    kind: Literal["bug", "feature"]
    sha256: str  # of the release
    unpack: Callable[[Path], None]  # writes the release into an empty folder
    title: str
    body: str
    comments: tuple[str, ...]  # by maintainers
    # Hidden from the pipeline
    sites: tuple[str, ...]  # of the real fix, as `path::Name`
    check: str  # a script that runs to its end only once the issue is fixed

    @property
    def digest(self) -> str:
        shown = (self.sha256, self.title, self.body, self.comments)
        return digest_of(*shown, self.kind, self.sites, self.check)

    @contextmanager
    def stage(self) -> Iterator[Staged]:
        with self._release() as root:
            yield Staged(
                root, intake.from_issue(root, self.title, self.body, self.comments), build=True
            )

    def failure(self, version: Version) -> str | None:
        """Run the check in a workspace of its own. Gives what it raised, or None for a pass."""
        paths = sorted({site.partition("::")[0] for site in self.sites})
        with (
            self._release() as root,
            Workspace(root, Settings(), Silent(), paths=paths, build=True) as workspace,
            workspace.scratch() as scratch,
        ):
            Tree(workspace, []).show(version)
            proof = secrets.token_hex(16)  # an exit status of 0 does not show that the check ran
            (scratch / "job.json").write_text(json.dumps({"check": self.check, "proof": proof}))
            script = (files("bot.bench") / "check_harness.py").read_text("utf-8")
            limits = Quota(_CHECK_SECONDS, output=16 * 2**20)
            workspace.python(["-c", script], scratch=scratch, limits=limits)
            ending = ""
            with suppress(SourceError):
                ending = (read_file(scratch, "ending") or b"").decode(errors="replace")
        return None if ending == proof else ending[:100] or "no result"

    @contextmanager
    def _release(self) -> Iterator[Path]:
        with TemporaryDirectory(prefix="stubwright-") as folder:
            root = Path(folder, self.library)
            root.mkdir()
            self.unpack(root)
            yield root

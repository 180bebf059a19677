"""What differs between an issue and a pull request."""

from typing import Protocol

from bot.github.landing import NotPushed
from bot.github.scope import Scope
from bot.github.state import PullRequestDraft
from bot.task import Result


class Subject(Protocol):
    branch: str
    branch_exists: bool

    def skip_reason(self) -> str | None:
        """Why no code may run, as Markdown."""

    def start(self) -> str:
        """Look up the commit to build on."""

    def scope(self) -> Scope:
        """Read the checkout."""

    def hold(self) -> NotPushed | None:
        """Why the branch is never committed to."""

    def is_closed(self) -> bool:
        """Whether the branch's pull request was closed during the run."""

    def offer(self, result: Result, committed: bool) -> PullRequestDraft | None:
        """The pull request to open."""

"""The papers' executor: all that a strategy can do with code, besides asking for more."""

from collections.abc import Sequence
from typing import Protocol

from bot.budget import Budget
from bot.judge.goals import Fault
from bot.judge.ranking import Standing
from bot.judge.trials import Trial
from bot.task import Candidate, Example, Mismatch, Task


class Executor(Protocol):
    budget: Budget

    @property
    def fault(self) -> Fault | None:
        """What the present body gets wrong. None for a stub."""

    def check(self, candidate: Candidate) -> Trial:
        """Run people's checks."""

    def admit(self, cases: Sequence[Example]) -> tuple[Example, ...]:
        """The generated cases that are safe and new, reach the function and could fail."""

    def derived(self, cases: Sequence[Example]) -> list[Example]:
        """A few ordinary inputs like people's examples and `cases`, to compare candidates on."""

    def unreached(self, candidate: Candidate, cases: Sequence[Example]) -> str | None:
        """A line of a candidate that no input reaches, be it given or derived."""

    def missed(self, candidate: Candidate, cases: Sequence[Example]) -> list[Mismatch]:
        """The cases that a candidate fails."""

    def rank(self, candidates: Sequence[Candidate], cases: Sequence[Example]) -> list[Standing]:
        """Best first."""

    def sift(self, trial: Trial, variants: Sequence[Candidate]) -> list[Candidate]:
        """Those of many variants that pass an example which the trial failed."""

    def for_helper(self, task: Task) -> "Executor":
        """For a new function that exists in the executor's copy alone."""

"""The candidates and cases gathered for one function, ranked as they arrive."""

from collections.abc import Iterable

from bot.change.body import shape
from bot.judge.ranking import MIN_AGREEING, Standing
from bot.search.executor import Executor
from bot.task import Candidate, Example, Proposal, Verdict


class Pool:
    def __init__(self, executor: Executor) -> None:
        self.executor = executor
        self.cases: tuple[Example, ...] = ()
        self.standings: list[Standing] = []
        self._candidates: dict[str, Candidate] = {}

    def add(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        """Run those that are new, likeliest first, and return them."""
        new = []
        for candidate in sorted(candidates, key=lambda c: -c.logprob):
            if self.executor.budget.left and shape(candidate) not in self._candidates:
                self._candidates[shape(candidate)] = candidate
                self.executor.check(candidate)
                new.append(candidate)
        if new:
            self._rank()
        return new

    def respell(self, old: Candidate, new: Candidate) -> None:
        """Put a tidier form of a candidate in its place."""
        self._candidates.pop(shape(old), None)
        self._candidates[shape(new)] = new
        self._rank()

    def add_cases(self, cases: Iterable[Example]) -> None:
        self.cases = self.executor.admit([*self.cases, *cases])
        self._rank()

    @property
    def best(self) -> Standing | None:
        return self.standings[0] if self.standings else None

    @property
    def viable(self) -> list[Standing]:
        """Those that fail none of people's checks."""
        return [standing for standing in self.standings if standing.trial.viable]

    @property
    def enough(self) -> bool:
        """Whether the evidence for the best candidate would do for a verdict."""
        return self.best is not None and self.best.verdict is not Verdict.UNSOLVED

    @property
    def score(self) -> tuple[int, ...]:
        """Grows while the search gets anywhere."""
        if (best := self.best) is None:
            return ()
        agreeing = min(best.agreeing, MIN_AGREEING)  # more would bring no verdict nearer
        return (best.trial.viable, best.trial.passed, agreeing, best.confirmed)

    def proposal(self) -> Proposal:
        return Proposal(tuple(standing.candidate for standing in self.standings), self.cases)

    def _rank(self) -> None:
        self.standings = self.executor.rank(list(self._candidates.values()), self.cases)

"""What the papers' strategies share: every version of the code, how it did, and their order."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from bot.agents import programmer
from bot.agents.conversation import Conversation
from bot.change.body import shape
from bot.judge.trials import Trial
from bot.search.executor import Executor
from bot.task import Candidate, Example, Mismatch, Proposal

_NO_CODE = Mismatch("a function body", "was not valid Python")


@dataclass(frozen=True)
class Entry:
    """One answer of the programmer's, and the executor's feedback on it."""

    written: Candidate | None  # None when the answer held no valid code
    failures: tuple[Mismatch, ...]  # of people's checks or, when it passes those, of predictions
    trial: Trial | None = None
    confirmed: int = 0  # predictions
    repeated: bool = False  # the same code came up before

    @property
    def merit(self) -> tuple[int, ...]:
        """People's checks outweigh any number of generated tests."""
        return (*self.trial.merit, self.confirmed) if self.trial else ()


class Board:
    def __init__(
        self,
        executor: Executor,
        cases: Sequence[Example] = (),
        finish: Callable[[Candidate], Candidate] = lambda candidate: candidate,
    ) -> None:
        """`cases` are the test designer's. `finish` turns an answer into the code to run."""
        self.cases = executor.admit(cases) if cases else ()
        self._executor, self._finish = executor, finish
        self._entries: dict[str, Entry] = {}

    def write(self, talk: Conversation, n: int = 1) -> Entry:
        """A try from nothing or, in a revision, from the present body and what it fails."""
        if fault := self._executor.fault:
            return self.enter(programmer.repair(talk, fault.trial.candidate, fault.failures, n))
        return self.enter(programmer.write(talk) if n == 1 else programmer.sample(talk, n))

    def repair(self, talk: Conversation, entry: Entry, n: int = 1) -> Entry:
        if entry.written is None:
            return self.write(talk, max(n, 2))  # samples, since the likeliest answer was no use
        return self.enter(programmer.repair(talk, entry.written, entry.failures, n))

    def enter(self, candidates: Iterable[Candidate]) -> Entry:
        """Run a batch. Returns the best of its new members, if it has any."""
        likeliest = sorted(candidates, key=lambda candidate: -candidate.logprob)
        return best_of(self._entry(c) for c in likeliest if self._executor.budget.left)

    def prefer(self, entry: Entry) -> None:
        """Let an entry win its ties."""
        if entry.written:
            key = shape(entry.written)
            self._entries = {key: self._entries[key]} | self._entries

    @property
    def ranking(self) -> list[Trial]:
        """Best first; of equals, the one that took fewer repairs."""
        entries = sorted(self._entries.values(), key=lambda entry: entry.merit, reverse=True)
        return [entry.trial for entry in entries if entry.trial]

    def proposal(self) -> Proposal:
        return Proposal(tuple(dict.fromkeys(t.candidate for t in self.ranking)), self.cases)

    def _entry(self, written: Candidate) -> Entry:
        key = shape(written)
        if key in self._entries:
            return replace(self._entries[key], repeated=True)
        self._entries[key] = self._run(written)
        return self._entries[key]

    def _run(self, written: Candidate) -> Entry:
        executor = self._executor
        trial = executor.check(self._finish(written))
        if trial.fault:
            return Entry(written, (Mismatch("working code", trial.fault),), trial)
        if executor.fault and trial.viable:
            old = executor.fault.trial
            if not old.failures and trial.passed <= old.passed:
                # It breaks nothing, but mends nothing either: no better than leaving the code.
                return Entry(written, trial.excused or old.excused, old)
        predictions = [case for case in self.cases if case.has_result]
        missed = tuple(executor.missed(trial.candidate, predictions))
        return Entry(written, trial.failures or missed, trial, len(predictions) - len(missed))


def best_of(entries: Iterable[Entry]) -> Entry:
    """The earliest of the best, and new code before repeated."""
    return max(
        entries,
        key=lambda entry: (entry.written is not None, not entry.repeated, entry.merit),
        default=Entry(None, (_NO_CODE,)),
    )

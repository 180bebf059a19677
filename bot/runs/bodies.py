"""Run cases on the candidates for one site, with the other sites of its change held fixed."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from bot.budget import Budget
from bot.change.body import body_of
from bot.change.cases import sentinel
from bot.change.edit import locate
from bot.change.names import module_names
from bot.runs.calls import CASE_SECONDS, Calls, run_examples
from bot.runs.records import CaseRecord
from bot.runs.versions import Tree, Version
from bot.task import Candidate, Example, Method, Mismatch, Patch, Task
from bot.transcript import Transcript

_RUN_SECONDS = 60  # the most for one candidate's examples, or its share of the project's tests


def run_seconds(budget: Budget) -> float:
    return max(min(budget.left, _RUN_SECONDS), 0.1)


@dataclass
class BodyRunner:
    tree: Tree
    task: Task
    budget: Budget
    transcript: Transcript
    others: Patch = field(default_factory=dict)
    _answers: dict[tuple[Candidate, Example], CaseRecord] = field(default_factory=dict)
    _traced: dict[tuple[Candidate, Example], CaseRecord] = field(default_factory=dict)

    @cached_property
    def sentinel(self) -> Candidate:
        """A body that every real check must fail. For a statement, that is how it stands."""
        return self.present if self.task.is_statement else sentinel(self.task)

    @cached_property
    def present(self) -> Candidate:
        source = self.tree.source(self.task.path, self.tree.scaffolded([self.task]))
        return Candidate(body_of(source, locate(source, self.task)), method=Method.PREVIOUS)

    @cached_property
    def names(self) -> set[str]:
        """What the site's module defines."""
        return module_names(self.tree.source(self.task.path, self.version(self.sentinel)).tree)

    @property
    def may_explore(self) -> bool:
        """Whether inputs that nobody wrote may be tried. One could name a file to delete."""
        return self.tree.workspace.is_sandboxed

    def patch(self, candidate: Candidate) -> Patch:
        return {**self.others, self.task: candidate}

    def version(self, candidate: Candidate) -> Version:
        return self.tree.version(self.patch(candidate))

    def run(
        self,
        candidate: Candidate,
        cases: Sequence[Example],
        seconds: float | None = None,
        *,
        each: float = CASE_SECONDS,
        trace: bool = False,
        observe: bool = False,
        hash_seed: int = 0,
        deciding: Collection[Example] = (),
    ) -> Calls:
        return run_examples(
            *(self.tree, self.version(candidate), self.task, cases),
            run_seconds(self.budget) if seconds is None else seconds,
            trace=trace,
            each=each,
            others=self.others,
            observe=observe,
            hash_seed=hash_seed,
            is_patch=True,
            deciding=deciding,
        )

    def answers(
        self, candidate: Candidate, cases: Sequence[Example], *, trace: bool = False
    ) -> list[CaseRecord]:
        """What a candidate does on each case. One is run again only for its trace."""
        known = self._traced if trace else self._answers
        if new := [case for case in cases if (candidate, case) not in known]:
            found = list(zip(new, self.run(candidate, new, trace=trace).records, strict=True))
            known |= {(candidate, case): record for case, record in found}
            got = [Mismatch(str(case), record.got) for case, record in found]
            self.transcript.record("run", function=self.task.key, body=candidate.body, results=got)
        return [known[candidate, case] for case in cases]

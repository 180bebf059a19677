"""What follows from a task's goal: where the search starts, what may fail, and how ties break."""

import difflib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from bot.change.body import body_of
from bot.change.edit import locate
from bot.judge.trials import Trial
from bot.locate.suspects import suspect_lines
from bot.runs.bodies import BodyRunner
from bot.task import Candidate, Example, Method, Mismatch
from bot.testgen.inputs import derive


@dataclass(frozen=True)
class Fault:
    """What an existing body gets wrong."""

    trial: Trial
    failures: tuple[Mismatch, ...]
    lines: Sequence[int]  # indexes into the body, likeliest first


@dataclass(frozen=True)
class Distance:
    """How far a fix is from the body that it replaces."""

    changed: tuple[Mismatch, ...]  # the results of generated inputs that differ
    lines: int


class Rules(Protocol):
    @property
    def previous(self) -> Candidate | None:
        """The working body that the site has, if any."""

    @property
    def fault(self) -> Fault | None:
        """None if the search starts from nothing."""

    def unmet(self) -> Sequence[Example]:
        """The examples that a prompt may hold and the code has yet to pass."""

    def distance(self, trial: Trial, cases: Sequence[Example]) -> Distance | None:
        """None where agreement breaks ties instead."""


class Implementing:
    previous = None
    fault = None

    def __init__(self, examples: Sequence[Example]) -> None:
        self._examples = examples

    def unmet(self) -> Sequence[Example]:
        return self._examples

    def distance(self, trial: Trial, cases: Sequence[Example]) -> None:
        return None


class Fixing:
    """The old body is mostly right, so the best fix is the one that disturbs it least."""

    def __init__(
        self,
        runner: BodyRunner,
        examples: Sequence[Example],
        from_tests: Sequence[Example],
        check: Callable[[Candidate], Trial],
    ) -> None:
        self._runner, self._check = runner, check
        self._examples, self._from_tests = examples, from_tests
        source = runner.tree.source(runner.task.path)
        body = body_of(source, locate(source, runner.task))
        self.previous = Candidate(body, method=Method.PREVIOUS)

    @cached_property
    def fault(self) -> Fault:
        trial = self._check(self.previous)
        failures = trial.failures or trial.excused
        lines = suspect_lines(self._runner, self.previous, self._examples) if failures else []
        return Fault(trial, failures, lines)

    def unmet(self) -> Sequence[Example]:
        failing = {failure.case for failure in self._check(self.previous).failures}
        return [example for example in self._examples if str(example) in failing]

    def distance(self, trial: Trial, cases: Sequence[Example]) -> Distance:
        old, new = self.previous, trial.candidate
        lines = difflib.ndiff(old.body.split("\n"), new.body.split("\n"))
        changed = self._changed(new, cases) if trial.viable and new != old else ()
        return Distance(changed, sum(line[0] in "+-" for line in lines))

    def _changed(self, candidate: Candidate, cases: Sequence[Example]) -> tuple[Mismatch, ...]:
        known = [*self._examples, *self._from_tests, *cases]
        inputs = [*cases, *derive(self._runner.task, known, self.previous.body)]
        old, new = (self._runner.answers(body, inputs) for body in (self.previous, candidate))
        return tuple(
            Mismatch(str(case.input), f"{was.got} before; {now.got} now")
            for case, was, now in zip(inputs, old, new, strict=True)
            if was.print != now.print
        )

"""What follows from a task's goal: where the search starts, what may fail, and how ties break."""

import difflib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from bot.change.cases import input_of, uses_new_parameter, without_new_parameters
from bot.judge.trials import Trial
from bot.locate.suspects import suspect_lines
from bot.runs.bodies import BodyRunner
from bot.runs.records import CaseRecord
from bot.task import AddParameters, Candidate, Example, Mismatch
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

    def broken(self, candidate: Candidate, cases: Sequence[Example]) -> tuple[Mismatch, ...]:
        """The results that must stay as they were, and do not."""


class Implementing:
    previous = None
    fault = None

    def __init__(self, examples: Sequence[Example]) -> None:
        self._examples = examples

    def unmet(self) -> Sequence[Example]:
        return self._examples

    def distance(self, trial: Trial, cases: Sequence[Example]) -> None:
        return None

    def broken(self, candidate: Candidate, cases: Sequence[Example]) -> tuple[Mismatch, ...]:
        return ()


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
        self.previous = runner.present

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

    def broken(self, candidate: Candidate, cases: Sequence[Example]) -> tuple[Mismatch, ...]:
        """With a new parameter, every call that worked must give what it gave."""
        if candidate == self.previous or not self._only_extends:
            return ()
        found = [row for row in self._differences(candidate, cases) if row[1].returned]
        if not found:
            return ()
        # A result that varies by itself, such as the time, cannot be held to that.
        again = self._runner.run(self.previous, [case for case, _, _ in found]).records
        return tuple(
            Mismatch(f"{case.input} == {was.value or 'what it gave before'}", now.got)
            for (case, was, now), repeated in zip(found, again, strict=True)
            if repeated.print == was.print
        )

    @cached_property
    def _only_extends(self) -> bool:
        """Whether a parameter is added, and no example asks for another result without it."""
        task = self._runner.task
        return isinstance(task.scaffold, AddParameters) and all(
            uses_new_parameter(task, example) for example in self.unmet()
        )

    def _changed(self, candidate: Candidate, cases: Sequence[Example]) -> tuple[Mismatch, ...]:
        return tuple(
            Mismatch(str(case.input), f"{was.got} before; {now.got} now")
            for case, was, now in self._differences(candidate, cases)
        )

    def _differences(
        self, candidate: Candidate, cases: Sequence[Example]
    ) -> list[tuple[Example, CaseRecord, CaseRecord]]:
        """The generated inputs on which the old body and the new one differ."""
        task, people = self._runner.task, [*self._examples, *self._from_tests]
        known = [without_new_parameters(task, example) for example in (*people, *cases)]
        given = set(map(input_of, people))
        fresh = {input_of(case): case for case in known if input_of(case) not in given}
        derived = derive(task, known, self.previous.body) if self._runner.may_explore else []
        inputs = [*fresh.values(), *derived]
        old, new = (self._runner.answers(body, inputs) for body in (self.previous, candidate))
        return [row for row in zip(inputs, old, new, strict=True) if row[1].print != row[2].print]

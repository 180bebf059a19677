"""The executor agent: runs one function's candidates on people's checks and on inputs."""

import itertools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from bot.budget import Budget
from bot.change.body import body_of
from bot.change.cases import input_of, runnable
from bot.change.edit import STUB, locate
from bot.change.names import module_names
from bot.executor.calls import run_examples
from bot.executor.checks import gather, sentinel
from bot.executor.launch import Record
from bot.executor.lookup import ignores_its_input, is_telling, looked_up
from bot.executor.modules import ProjectModules
from bot.executor.placement import place_tests
from bot.executor.screen import is_safe_case, objection
from bot.executor.suite import Suite
from bot.executor.tree import Choices, Version
from bot.intake import examples_in
from bot.source import SourceError
from bot.task import Candidate, Example, Kind, Mismatch, Task
from bot.transcript import Transcript

_RUN_SECONDS = 60  # the most for one candidate's examples, or its share of the project's tests
_MAX_PAIRINGS = 6


@dataclass(frozen=True)
class Trial:
    """How a candidate fared on people's checks."""

    candidate: Candidate
    fault: str | None = None  # what it did that no result can make up for
    examples: tuple[Example, ...] = ()  # that pass and count
    tests: tuple[str, ...] = ()  # project tests that pass and count
    failures: tuple[Mismatch, ...] = ()
    blocked_by: frozenset[str] = frozenset()  # unfilled stubs that stopped a check
    excused: tuple[Mismatch, ...] = ()  # tests that fail for a reason of their own
    partners: Choices = field(default_factory=dict)  # other stubs' candidates that it ran with

    @property
    def viable(self) -> bool:
        return self.fault is None and not self.failures

    @property
    def passed(self) -> int:
        return len(self.examples) + len(self.tests)


class Executor:
    def __init__(
        self,
        suite: Suite,
        task: Task,
        budget: Budget,
        transcript: Transcript,
        partners: Mapping[Task, Sequence[Candidate]],
        later: Collection[str] = (),
    ) -> None:
        """For checks that need other stubs too, `partners` offers bodies for them.

        `later` holds the keys of the stubs whose turn is still to come.
        """
        self._later = later
        self.suite, self.tree, self.task, self.budget = suite, suite.tree, task, budget
        self.transcript = transcript
        self.placement = place_tests(suite, task)
        self.checks = gather(self.tree, task, self.placement.earlier.examples, self._seconds)
        self.tests = suite.reaching(task)
        self.sentinel = sentinel(task)
        self.rejected = 0  # how many candidates passed the checks and then failed acceptance
        self._partners = partners
        self._modules = ProjectModules(self.tree, task)
        self._needed: set[str] = set()
        self._trials: dict[Candidate, Trial] = {}
        self._answers: dict[tuple[Candidate, Example], Record] = {}
        self._counts: dict[str, bool] = {}

    @cached_property
    def before(self) -> Candidate:
        """The stub, or the body under revision."""
        if self.task.kind is not Kind.REVISE:
            return STUB
        source = self.tree.source(self.task.path)
        return Candidate(body_of(source, locate(source, self.task)), method="previous")

    @cached_property
    def names(self) -> set[str]:
        """What the function's module defines."""
        return module_names(self.tree.source(self.task.path, self.version(STUB)).tree)

    @cached_property
    def test_sources(self) -> list[str]:
        return self.suite.sources(self.task, self.tests)

    @cached_property
    def test_examples(self) -> list[Example]:
        """The plain assertions of those tests. They may name fixtures, and so not run alone."""
        return [e for text in self.test_sources for e in examples_in(text, self.task.name)[0]]

    @property
    def _seconds(self) -> float:
        return max(min(self.budget.left, _RUN_SECONDS), 0.1)

    def version(self, candidate: Candidate, partners: Choices | None = None) -> Version:
        if partners is None:
            partners = self._trials[candidate].partners if candidate in self._trials else {}
        return self.tree.version({**partners, self.task: candidate})

    def check(self, candidate: Candidate) -> Trial:
        """Run people's checks, with the best pairing of partners where those are needed."""
        if candidate not in self._trials:
            fault = self._objection(candidate)
            trial = Trial(candidate, fault) if fault else self._paired(candidate)
            if trial.viable and candidate != self.before and self._only_looks_up(candidate):
                trial = Trial(candidate, "only looks up the examples")
            self._trials[candidate] = trial
            self.transcript.record(
                "check",
                function=self.task.key,
                body=candidate.body,
                fault=trial.fault,
                passed=[*map(str, trial.examples), *trial.tests],
                failures=trial.failures,
            )
        return self._trials[candidate]

    def reject(self, candidate: Candidate, why: str) -> None:
        """Rule a candidate out, so that a further search looks past it."""
        self._trials[candidate] = replace(self.check(candidate), fault=why)
        self.rejected += 1
        self.transcript.record("rejected", function=self.task.key, body=candidate.body, why=why)

    def special_cases(self, candidate: Candidate) -> list[Example]:
        """The examples whose answer the candidate knows by heart."""
        return looked_up(self.task, candidate, self._shown, self.before.body)

    def answers(
        self, candidate: Candidate, cases: Sequence[Example], *, trace: bool = False
    ) -> list[Record]:
        """What a candidate does on generated cases."""
        new = [case for case in cases if trace or (candidate, case) not in self._answers]
        if new:
            version = self.version(candidate)
            calls = run_examples(self.tree, version, self.task, new, self._seconds, trace=trace)
            self._answers |= {(candidate, c): r for c, r in zip(new, calls.records, strict=True)}
            got = [Mismatch(str(c), r.got) for c, r in zip(new, calls.records, strict=True)]
            self.transcript.record("run", function=self.task.key, body=candidate.body, results=got)
        return [self._answers[candidate, case] for case in cases]

    def admit(self, cases: Sequence[Example]) -> tuple[Example, ...]:
        """The generated cases that are safe and new, reach the function and could fail."""
        seen = {input_of(example) for example in (*self.checks.examples, *self.test_examples)}
        fit = []
        for case in cases:
            case = runnable(self.task, case, self.names)
            safe = is_safe_case(self.task, case, self.names, self._modules.foreign_names)
            if safe and input_of(case) not in seen:
                seen.add(input_of(case))
                fit.append(case)
        return tuple(
            case
            for case, record in zip(fit, self.answers(self.sentinel, fit), strict=True)
            if self.task.key in record.reached
            and (record.state == "failed" or case.expected is case.raises is None)
        )

    def awaits(self, trial: Trial) -> bool:
        """Whether a check was stopped by a stub that this run has yet to work on."""
        return any(key in self._later for key in trial.blocked_by)

    def blockers(self, record: Record) -> frozenset[str]:
        return record.reached - {self.task.key}

    def _objection(self, candidate: Candidate) -> str | None:
        if candidate == self.before and self.task.kind is Kind.REVISE:
            return None
        try:
            self.version(candidate)
            return objection(
                self.task,
                candidate,
                previous=self.before.body,
                module=self.names,
                may_import=self._modules.has,
            )
        except (SyntaxError, SourceError) as error:
            return f"cannot be written into the file: {error}"

    @cached_property
    def _shown(self) -> list[Example]:
        """The examples that a prompt may hold and the code has yet to pass."""
        if self.task.kind is not Kind.REVISE:
            return [*self.checks.examples, *self.test_examples]
        failing = {failure.case for failure in self.check(self.before).failures}
        return [example for example in self.checks.examples if str(example) in failing]

    def _only_looks_up(self, candidate: Candidate) -> bool:
        telling = [example for example in self._shown if is_telling(self.task, example)]
        by_heart = bool(telling) and self.special_cases(candidate) == telling
        return by_heart or ignores_its_input(self.task, candidate)

    def _paired(self, candidate: Candidate) -> Trial:
        while True:
            needed = [partner for partner in self._partners if partner.key in self._needed]
            trials = []
            pairings = itertools.product(*(self._partners[partner] for partner in needed))
            for bodies in itertools.islice(pairings, _MAX_PAIRINGS):
                trials.append(self._run(candidate, dict(zip(needed, bodies, strict=True))))
                if trials[-1].viable or trials[-1].fault or not self.budget.left:
                    break
            best = min(trials, key=lambda trial: (not trial.viable, len(trial.failures)))
            wanted = best.blocked_by & {partner.key for partner in self._partners}
            if wanted <= self._needed:
                return best
            self._needed |= wanted

    def _run(self, candidate: Candidate, partners: Choices) -> Trial:
        version = self.version(candidate, partners)
        trial = self._run_examples(Trial(candidate, partners=partners), version)
        return self._run_tests(trial, version) if trial.viable and self.tests else trial

    def _run_examples(self, trial: Trial, version: Version) -> Trial:
        examples = self.checks.examples
        calls = run_examples(self.tree, version, self.task, examples, self._seconds)
        if calls.import_failure:
            return replace(trial, fault=f"broke the import: {calls.import_failure.import_error}")
        passed, failures, blocked = [], [], frozenset[str]()
        for example, record in zip(examples, calls.records, strict=True):
            if record.state == "fault":
                return replace(trial, fault=f"{record.got} on `{example.call}`")
            if self.blockers(record):
                blocked |= self.blockers(record)
            elif record.state != "passed":
                failures.append(Mismatch(str(example), record.got))
            elif example in self.checks.counting:
                passed.append(example)
        return replace(trial, examples=tuple(passed), failures=tuple(failures), blocked_by=blocked)

    def _run_tests(self, trial: Trial, version: Version) -> Trial:
        run = self.suite.run(version, self.tests, self._seconds, watch=[self.task])
        if not run.complete:
            return replace(trial, fault=f"{run.ending} under the project's tests")
        self.suite.learn(run)
        passed: list[str] = []
        failures: list[Mismatch] = []
        excused: list[Mismatch] = []
        blocked = trial.blocked_by
        for selector in self.tests:
            # A test that failed under a real body may be failing for any reason.
            optional = self.task.kind is Kind.REVISE and (
                self.suite.before.tests[selector].state != "passed"
            )
            for record in run.of(selector):
                mismatch = Mismatch(record.id or "", f"ended in {record.message}")
                if self.blockers(record):
                    blocked |= self.blockers(record)
                elif record.state == "passed":
                    passed.append(record.id or "")
                else:
                    (excused if optional or record.state == "excused" else failures).append(
                        mismatch
                    )
        counting = self._counting(passed, trial.partners)
        return replace(
            trial,
            tests=counting,
            failures=tuple(failures),
            excused=tuple(excused),
            blocked_by=blocked,
        )

    def _counting(self, tests: Sequence[str], partners: Choices) -> tuple[str, ...]:
        """The tests that notice when the body returns a sentinel."""
        if new := [test for test in tests if test not in self._counts]:
            run = self.suite.run(self.version(self.sentinel, partners), new, self._seconds)
            if run.complete:
                self._counts |= {t: any(r.state == "failed" for r in run.of(t)) for t in new}
        return tuple(test for test in tests if self._counts.get(test))

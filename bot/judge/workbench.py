"""People's checks for one site, and how each candidate fares on them."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache, cached_property

from bot.change.cases import input_of, runnable
from bot.change.names import unqualified
from bot.change.scaffold import STUB
from bot.intake import examples_in
from bot.judge import ranking
from bot.judge.checks import gather
from bot.judge.conduct import Conduct, Inspector
from bot.judge.goals import Fault, Fixing, Implementing, Rules
from bot.judge.hardcoding import holds_answer, ignores_its_input, is_telling, singled_out
from bot.judge.modules import ProjectModules
from bot.judge.oldest import OldestPython
from bot.judge.ranking import Standing
from bot.judge.static_checks import objection
from bot.judge.trials import Trial, run_checks
from bot.runs.bodies import BodyRunner, run_seconds
from bot.runs.suite import Suite
from bot.runs.variants import sift
from bot.source import SourceError
from bot.task import AddParameters, Candidate, Example, Goal, Mismatch, Task
from bot.testgen.domain import Domain
from bot.testgen.placement import place_tests
from bot.testgen.reach import unreached
from bot.testgen.safe_cases import is_safe_case

_SIFT_SECONDS = 5
_TWEAK_SECONDS = 0.04  # of CPU time; in a `while` loop, many tweaks never end


class Workbench:
    """Implements `bot.search.executor.Executor`, and holds what the verdict needs."""

    def __init__(
        self,
        suite: Suite,
        runner: BodyRunner,
        pending: Collection[str] = (),
        shared: Sequence[Example] = (),
    ) -> None:
        """`pending` has the keys of the stubs whose turn is still to come.

        `shared` has the examples of the sites that the runner holds fixed.
        """
        self.suite, self.runner, self.tree = suite, runner, runner.tree
        self.task, self.budget = runner.task, runner.budget
        self.placement = place_tests(suite, self.task)
        self.checks = gather(runner, self.placement.earlier.examples, shared)
        self.tests = suite.for_candidates(self.task)
        self.rejected = 0  # how many candidates passed the checks and then failed acceptance
        self._pending = frozenset(pending)
        self._modules = ProjectModules(self.tree, self.task)
        self._oldest = OldestPython(runner)
        self._trials: dict[Candidate, Trial] = {}
        self._counts: dict[str, bool] = {}

    @cached_property
    def rules(self) -> Rules:
        from_tests = self.test_examples
        if self.task.goal is not Goal.IMPLEMENT:
            return Fixing(self.runner, self.checks.examples, from_tests, self.check)
        return Implementing([*self.checks.examples, *from_tests])

    @property
    def before(self) -> Candidate:
        """The stub, or the body that is to be fixed."""
        return self.rules.previous or (self.runner.present if self.task.is_statement else STUB)

    @property
    def fault(self) -> Fault | None:
        return self.rules.fault

    @property
    def optional_tests(self) -> set[str]:
        """A test that failed under a real body may be failing for any reason."""
        return self.suite.fails(self.tests) if self.rules.previous else set()

    @property
    def unused_parameters(self) -> list[str]:
        """The new ones, if the old body passes every check without them."""
        scaffold = self.task.scaffold
        if isinstance(scaffold, AddParameters) and self.fault and not self.fault.failures:
            return [parameter.name for parameter in scaffold.parameters]
        return []

    @cached_property
    def test_sources(self) -> list[str]:
        # Shown `package.f(…)`, a small model would write that inside the package too.
        sources = self.suite.sources(self.task, self.tests)
        return [unqualified(source, self.task.path, self.runner.names) for source in sources]

    def check(self, candidate: Candidate) -> Trial:
        if candidate not in self._trials:
            trial = self._trials[candidate] = self._tried(candidate)
            self.runner.transcript.record(
                "check",
                function=self.task.key,
                body=candidate.body,
                fault=trial.fault,
                passed=[*map(str, trial.examples), *trial.tests],
                failures=trial.failures,
            )
        return self._trials[candidate]

    def rank(self, candidates: Sequence[Candidate], cases: Sequence[Example]) -> list[Standing]:
        return ranking.rank([self._standing(candidate, cases) for candidate in candidates], cases)

    def missed(self, candidate: Candidate, cases: Sequence[Example]) -> list[Mismatch]:
        found = zip(cases, self.runner.answers(candidate, cases), strict=True)
        return [
            Mismatch(str(case), record.got)
            for case, record in found
            if record.state != "passed" and not record.blocked_by
        ]

    def admit(self, cases: Sequence[Example]) -> tuple[Example, ...]:
        task, names = self.task, self.runner.names
        seen = {input_of(example) for example in (*self.checks.examples, *self.test_examples)}
        fit = []
        for case in (runnable(task, case, names) for case in cases):
            safe = is_safe_case(task, case, names, self._modules.foreign_names)
            if safe and input_of(case) not in seen:
                seen.add(input_of(case))
                fit.append(case)
        return tuple(
            case
            for case, record in zip(
                fit, self.runner.answers(self.runner.sentinel, fit), strict=True
            )
            if task.key in record.reached and (record.state == "failed" or not case.has_result)
        )

    def domain(self, cases: Sequence[Example]) -> Domain:
        @cache
        def is_safe(case: Example) -> bool:
            return is_safe_case(self.task, case, self.runner.names, self._modules.foreign_names)

        return Domain(self.runner, [*self.checks.examples, *self.test_examples], cases, is_safe)

    def derived(self, cases: Sequence[Example]) -> list[Example]:
        return self.domain(cases).ordinary()

    def unreached(self, candidate: Candidate, cases: Sequence[Example]) -> str | None:
        return unreached(self.runner, candidate, self.domain(cases))

    def sift(self, trial: Trial, variants: Sequence[Candidate]) -> list[Candidate]:
        failed = {failure.case for failure in trial.failures}
        examples = [example for example in self.checks.examples if str(example) in failed]
        if not examples or not variants:
            return []
        hardest = max(examples, key=lambda e: len(e.expected or ""))  # to pass by luck
        seconds = min(self.budget.left, _SIFT_SECONDS)
        found = sift(
            self.runner, trial.candidate, variants, [hardest], seconds=seconds, each=_TWEAK_SECONDS
        )
        return list(found.passing)

    def for_helper(self, task: Task) -> "Workbench":
        runner = BodyRunner(self.tree, task, self.budget, self.runner.transcript)
        return Workbench(self.suite, runner)

    def reject(self, candidate: Candidate, why: str, test: str | None = None) -> None:
        """Rule a candidate out, so that a further search looks past it, and meets that `test`."""
        self._trials[candidate] = replace(self.check(candidate), fault=why)
        if test and test not in self.tests:
            self.suite.promote(test, self.task)
            self.tests = self.suite.for_candidates(self.task)
            self._trials = {c: trial for c, trial in self._trials.items() if not trial.viable}
        self.rejected += 1
        record = self.runner.transcript.record
        record("rejected", function=self.task.key, body=candidate.body, why=why)

    def special_cases(self, candidate: Candidate) -> list[Example]:
        """The examples whose very input the candidate tests for."""
        return singled_out(self.task, candidate, self.rules.unmet(), self.before.body)

    def objection(self, candidate: Candidate) -> str | None:
        """What is wrong with a candidate, as far as reading it shows."""
        if candidate == self.rules.previous:
            return None
        try:
            self.runner.version(candidate)
            return objection(
                self.task,
                candidate,
                previous=self.before.body,
                module=self.runner.names,
                may_import=self._modules.has,
            ) or self._oldest.objection(self.before, candidate)
        except (SyntaxError, SourceError) as error:
            return f"cannot be written into the file: {error}"

    @cached_property
    def _inspector(self) -> Inspector:
        task = self.task
        words = [task.definition, task.description, task.draft, *self.test_sources]
        return Inspector(self.runner, "\n".join(words), self.rules.previous)

    @cached_property
    def test_examples(self) -> list[Example]:
        """The plain assertions of its tests. They may name fixtures, and so not run alone."""
        return [e for text in self.test_sources for e in examples_in(text, self.task.name)[0]]

    def _tried(self, candidate: Candidate) -> Trial:
        if fault := self.objection(candidate):
            return Trial(candidate=candidate, fault=fault)
        results = run_checks(
            *(self.suite, self.runner.patch(candidate), self.task, self.checks.examples),
            *(self.tests, self.optional_tests, run_seconds(self.budget)),
        )
        if results.viable and candidate != self.before and self._only_looks_up(candidate):
            return Trial(candidate=candidate, fault="only looks up the examples")
        if results.viable and (broken := self.rules.broken(candidate, ())):
            results = replace(results, failures=broken)
        awaits = bool(results.blocked_by & self._pending)
        # That a crash has gone is something that a sentinel shows too, yet it is worth a test.
        mended = self.rules.unmet() if self.rules.previous not in (None, candidate) else ()
        return replace(
            Trial(**vars(results), candidate=candidate, awaits=awaits),
            examples=tuple(e for e in results.examples if e in self.checks.counting or e in mended),
            tests=self._counting(results.tests),
        )

    def _standing(self, candidate: Candidate, cases: Sequence[Example]) -> Standing:
        trial = self.check(candidate)
        answers = self.runner.answers(candidate, cases) if trial.viable else []
        for case, record in zip(cases, answers, strict=False):
            if record.state == "fault":
                trial, answers = replace(trial, fault=f"{record.got} on `{case.call}`"), []
                break
        if trial.viable and (broken := self.rules.broken(trial.candidate, cases)):
            trial, answers = replace(trial, failures=broken), []
        conduct = Conduct()
        if trial.viable:
            conduct = self._inspector.conduct(candidate, trial.examples, cases)
        if conduct.lapses:
            trial, answers = replace(trial, failures=conduct.lapses), []
        distance = self.rules.distance(trial, cases)
        decisive = not (self.checks.unreadable or self.unused_parameters or self.task.doubt)
        return Standing(trial, answers, distance, decisive, not self.task.doubt, conduct)

    def _only_looks_up(self, candidate: Candidate) -> bool:
        telling = [example for example in self.rules.unmet() if is_telling(self.task, example)]
        by_heart = [e for e in self.special_cases(candidate) if holds_answer(candidate, e)]
        return bool(telling and by_heart == telling) or ignores_its_input(self.task, candidate)

    def _counting(self, tests: Sequence[str]) -> tuple[str, ...]:
        """The tests that notice when the body returns a sentinel."""
        if new := [test for test in tests if test not in self._counts]:
            version = self.runner.version(self.runner.sentinel)
            run = self.suite.run(version, new, run_seconds(self.budget))
            if run.complete:
                self._counts |= {t: any(r.state != "passed" for r in run.of(t)) for t in new}
        return tuple(test for test in tests if self._counts.get(test))

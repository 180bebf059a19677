"""Judge a strategy's ranked candidates. Verdicts and acceptance are the same for all strategies."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, replace
from functools import partial

from bot.change.body import shape
from bot.change.edit import locate
from bot.judge import remarks
from bot.judge.acceptance import PYTHONS, Accepted, Part, accept
from bot.judge.attempts import attempt_of
from bot.judge.last_check import Rejected
from bot.judge.ranking import Standing, disagreement
from bot.judge.unchecked import with_unchecked
from bot.judge.workbench import Workbench
from bot.runs.paused import Python
from bot.runs.pytest_run import TestRun
from bot.runs.versions import Tree, Version
from bot.task import (
    Disagreement,
    Evidence,
    Example,
    Method,
    Outcome,
    Proposal,
    Task,
    Verdict,
)
from bot.testgen.behaviour import behaviour, behaviour_beside
from bot.testgen.seeded_faults import seed_faults
from bot.testgen.selection import Selection, select, share_out

MAX_TRIES = 3  # of acceptance, which is the slow part
_ROWS = (Python("explore", may_write=False),)

Rows = Callable[[], tuple[Example, ...]]


@dataclass(frozen=True)
class Judged:
    outcomes: Sequence[Outcome]
    version: Version | None = None  # the repository with the change, unless it is unsolved
    results: TestRun | None = None  # of the project's tests on that


class _Entry:
    """One site's proposal, in the strategy's order."""

    def __init__(self, bench: Workbench, proposal: Proposal) -> None:
        self.bench, self.proposal = bench, proposal
        ranked = {s.candidate: s for s in bench.rank(proposal.candidates, proposal.cases)}
        self.standings = [ranked[candidate] for candidate in proposal.candidates]

    @property
    def first(self) -> Standing | None:
        return next(iter(self.standings), None)

    def is_unchanged(self, standing: Standing) -> bool:
        old = self.bench.rules.previous
        return old is not None and shape(old) == shape(standing.candidate)

    def select(self, standing: Standing) -> Selection:
        earlier = self.bench.placement.earlier.examples
        examples, cases = standing.trial.examples, self.proposal.cases
        if not standing.conduct.is_steady:  # no test is committed that could fail by chance
            examples, cases = examples * standing.conduct.can_be_pinned, ()
            selection = select(self.bench.runner, standing.candidate, examples, earlier, cases)
            return replace(selection, unconfirmed={})
        if not self.bench.task.is_reported:
            return select(self.bench.runner, standing.candidate, examples, earlier, cases)
        # A regression test is short, and old code that it leaves out is nothing to ask about.
        own = [example for example in examples if example.source != "docstring"]
        return replace(
            select(self.bench.runner, standing.candidate, own, earlier, ()), unconfirmed={}
        )

    def behaviour(self, standing: Standing, *, is_alone: bool) -> AbstractContextManager[Rows]:
        """Only a lone site's rows are begun early: there is one core to spare."""
        bench, chosen = self.bench, standing.candidate
        if not standing.conduct.is_steady or bench.task.is_statement:
            return nullcontext(tuple)
        others = [bench.rules.previous, *(s.candidate for s in self.standings if s.trial.viable)]
        rivals = [other for other in others if other and other != chosen]
        asked = bench.runner, chosen, bench.domain(self.proposal.cases), rivals
        return behaviour_beside(*asked) if is_alone else nullcontext(partial(behaviour, *asked))

    def solved(
        self, standing: Standing, selection: Selection, accepted: Accepted, rows: Rows
    ) -> Outcome:
        bench, task, tests = self.bench, self.bench.task, accepted.tests[self.bench.task]
        evidence, faults = self._evidence(standing), selection.faults
        if any(faults.catches.get(case) and case not in tests for case in selection.tests):
            faults = seed_faults(bench.runner, standing.candidate, tests)  # another may catch them
        outcome = Outcome(
            task,
            standing.verdict,
            attempt=attempt_of(self.bench, accepted.patch[task]),
            evidence=replace(
                evidence,
                disagreement=evidence.disagreement or self._dispute(selection),
                seeded_faults=faults.seeded if tests else 0,
                caught_faults=faults.caught_by(tests),
                other_tests=accepted.other_tests,
                contradicted=selection.contradicted,
                dropped=selection.dropped,
                unconfirmed=tuple(selection.unconfirmed.values()),
                changed=standing.changed,
            ),
            cautions=tuple(remarks.warnings(bench, standing, evidence, accepted)),
            behaviour=rows(),
            tests=tests,
            test_path=bench.placement.path if tests else None,
            coverage=accepted.coverage[task],
            lines=locate(bench.tree.source(task.path, accepted.version), task).lines,
            proposal=self.proposal,
        )
        outcome = with_unchecked(bench.suite, outcome, accepted.results)
        return remarks.with_question(bench, outcome, standing)

    def unsolved(self, best: Standing | None, reason: str = "") -> Outcome:
        bench = self.bench
        if best is None:
            in_time = "" if bench.budget.left > bench.budget.seconds / 2 else " in the time"
            reason = f"The model wrote nothing that is valid Python{in_time}."
            outcome = Outcome(bench.task, Verdict.UNSOLVED, reason=reason)
            return remarks.with_question(bench, outcome, None)
        outcome = Outcome(
            bench.task,
            Verdict.UNSOLVED,
            reason=reason or remarks.why_unsolved(best),
            # Code that misbehaved is not offered to anyone, and the old code is no attempt.
            attempt=None
            if best.trial.fault or self.is_unchanged(best)
            else attempt_of(self.bench, best.candidate),
            evidence=self._evidence(best),
            cautions=(
                *remarks.about_examples(bench, best.trial),
                *remarks.about_tests(bench, best.trial),
            ),
            proposal=self.proposal,
        )
        return remarks.with_question(bench, outcome, best)

    def _evidence(self, standing: Standing) -> Evidence:
        return Evidence(
            examples=len(standing.trial.examples),
            project_tests=len(standing.trial.tests),
            candidates=len(set(self.proposal.candidates)),
            agreeing=standing.agreeing,
            predictions=standing.predictions,
            confirmed=standing.confirmed,
            is_draft=standing.candidate.method is Method.DRAFT,
            failures=standing.trial.failures,
            replaced=self.bench.checks.replaced,
            disagreement=disagreement(standing, self.standings, self.proposal.cases),
        )

    def _dispute(self, selection: Selection) -> Disagreement | None:
        """A contradicted prediction about new behaviour that no test reaches."""
        old = self.bench.rules.previous
        for case, result in selection.unconfirmed.items():
            if case.has_result and (old is None or self.bench.missed(old, [result])):
                return Disagreement((result, case))
        return None


def expect_judging(tree: Tree, task: Task) -> None:
    """Start the Pythons that acceptance and the rows will need, while a core is free."""
    for python in (*PYTHONS, *_ROWS):
        tree.paused.expect(python, tree.stage_for(task.path), task.path)


def judge(bench: Workbench, proposal: Proposal) -> Judged:
    """Accept the first candidate that can be, for a site that is checked alone."""
    entry = _Entry(bench, proposal)
    if _has_nothing_to_fix([entry]):
        return Judged([_not_reproduced(bench)])
    eligible = [s for s in entry.standings if s.verdict is not Verdict.UNSOLVED]
    reason = ""
    for standing in eligible[:MAX_TRIES]:
        if not bench.check(standing.candidate).viable:  # it fails what turned the last one away
            continue
        try:
            return _accepted([(entry, standing)])
        except Rejected as rejection:
            reason = reason or f"The code {rejection}."
            bench.reject(standing.candidate, str(rejection), rejection.test)
    attempts = [s for s in entry.standings if not s.trial.fault and not entry.is_unchanged(s)]
    best = next(iter(eligible or attempts or entry.standings), None)
    return Judged([entry.unsolved(best, reason)])


def judge_together(proposals: Sequence[tuple[Workbench, Proposal]], suspect: Task) -> Judged:
    """Accept each site's first candidate, or none. Each bench holds the others' fixed.

    If a check fails, it is reported once, on the `suspect`.
    """
    entries = [_Entry(bench, proposal) for bench, proposal in proposals]
    if _has_nothing_to_fix(entries):
        return Judged([_not_reproduced(entry.bench) for entry in entries])
    weak = [e for e in entries if e.first is None or e.first.verdict is Verdict.UNSOLVED]
    reason = ""
    if not weak:
        try:
            return _accepted([(entry, entry.standings[0]) for entry in entries])
        except Rejected as rejection:
            reason = f"The code {rejection}."
    culprit = min(weak or entries, key=lambda e: (e.first is not None, e.bench.task != suspect))
    outcomes = (entry.unsolved(entry.first, reason) for entry in entries)
    return Judged(
        [o if o.task == culprit.bench.task else held_up(o, culprit.bench.task) for o in outcomes]
    )


def held_up(outcome: Outcome, by: Task) -> Outcome:
    """An outcome that only points to the part of its change that is unsolved."""
    return Outcome(
        outcome.task,
        Verdict.UNSOLVED,
        reason=f"It is one change with `{by.name}`, which is unsolved.",
        attempt=outcome.attempt,
        evidence=Evidence(candidates=outcome.evidence.candidates),
        proposal=outcome.proposal,
    )


def _accepted(chosen: Sequence[tuple[_Entry, Standing]]) -> Judged:
    expect_judging(chosen[0][0].bench.tree, chosen[0][0].bench.task)
    with ExitStack() as stack:
        rows = [stack.enter_context(e.behaviour(s, is_alone=len(chosen) == 1)) for e, s in chosen]
        picked = [(entry, standing, entry.select(standing)) for entry, standing in chosen]
        filed = share_out({entry.bench.task: selection.tests for entry, _, selection in picked})
        accepted = accept(
            [
                Part(e.bench, s.trial, filed[e.bench.task], s.needs_no_test, selection.goes_further)
                for e, s, selection in picked
            ]
        )
        outcomes = [
            entry.solved(standing, selection, accepted, own)
            for (entry, standing, selection), own in zip(picked, rows, strict=True)
        ]
    worst = min((outcome.verdict for outcome in outcomes), key=list(Verdict).index)
    outcomes = [replace(outcome, verdict=worst) for outcome in outcomes]
    return Judged(outcomes, accepted.version, accepted.results)


def _has_nothing_to_fix(entries: Sequence[_Entry]) -> bool:
    """A bug report must fail before the fix. An example from a comment may just become a test."""
    return all(
        entry.proposal.candidates[:1] == (entry.bench.rules.previous,)
        and not any(example.source == "comment" for example in entry.bench.task.examples)
        for entry in entries
    )


def _not_reproduced(bench: Workbench) -> Outcome:
    return Outcome(
        bench.task,
        Verdict.UNSOLVED,
        reason="The present code fails no example or test, so nothing shows what to change.",
        question=f"Which call of `{bench.task.name}` is wrong, and what should it give?",
    )

"""Give each site its turn and its time. Sites that share a check are judged together."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from bot.budget import Budget
from bot.change.indent import indent
from bot.errors import EngineError, StubwrightError
from bot.judge.conduct import expect_inspecting
from bot.judge.screening import screened
from bot.judge.trials import Trial
from bot.judge.unchecked import with_unchecked
from bot.judge.verdict import Judged, expect_judging, held_up, judge
from bot.judge.workbench import Workbench
from bot.runs.bodies import BodyRunner
from bot.runs.suite import Suite
from bot.search.joint import JointSearch
from bot.search.rewriting import RewriteSearch
from bot.search.work import Studio, Work
from bot.task import (
    Attempt,
    Caution,
    Change,
    Concern,
    Goal,
    Method,
    Outcome,
    Proposal,
    Site,
    Task,
    Verdict,
)

_TAIL_SECONDS = 1  # for the runs that are under way when time is up
_COMMANDS = 6  # that one function usually starts, most of them ruff
_SHORTEST_TURN = 0.2  # of time-limit; with less of the total left, a function is not begun
_SHORTENED = Caution(Concern.SHORTENED, "The request was too long: the model saw only part of it.")
_HELD_BACK = "It is not written, because no check by a person settles it."


class Scheduler:
    def __init__(self, studio: Studio) -> None:
        self.outcomes: dict[Task, Outcome] = {}  # always in step with `tree.accepted`
        self.unneeded: list[Task] = []  # sites of a fix that it did not have to touch
        self._studio = studio
        self._pending: dict[str, Work] = {}

    def solve(self, suites: Mapping[Task, Suite], earlier: Mapping[str, Outcome]) -> None:
        """`earlier` has the outcomes whose proposals are to be judged again."""
        for task, suite in suites.items():
            proposal = Proposal((task.suggested,) if task.suggested else ())
            proposal = earlier[task.key].proposal if task.key in earlier else proposal
            self._pending[task.key] = Work(task, suite, proposal)
        self._settle_the_impossible()
        if self._pending:
            self._get_ready(self._next())
        settings, total = self._studio.settings, self._studio.total
        while (
            self._pending and total.left > min(settings.time_limit, total.seconds) * _SHORTEST_TURN
        ):
            self._turn(self._next())

    def take(self, works: Sequence[Work], judged: Judged) -> None:
        """Land the result of a search that was made elsewhere."""
        self._pending |= {work.task.key: work for work in works}
        self._land(works[0].suite, judged)

    def _next(self) -> Work:
        """In order, but a stub that stops tests goes before those that the tests may yet reach."""
        pending = list(self._pending.values())
        first = pending[0]
        if holding := [work for work in pending if work.suite.holds_up(work.task)]:
            return holding[0]
        if first.task.examples or first.task.goal is not Goal.IMPLEMENT:
            return first
        stubs = (work for work in pending if work.task.goal is Goal.IMPLEMENT)
        return next((work for work in stubs if work.suite.reaching(work.task)), first)

    def _get_ready(self, work: Work) -> None:
        """What the first function will need starts while the model loads."""
        task, tree, studio = work.task, work.suite.tree, self._studio
        if task.goal is Goal.IMPLEMENT and not task.is_statement:
            if len(self._change(task)) == 1:
                expect_inspecting(BodyRunner(tree, task, studio.total, studio.transcript))
            expect_judging(tree, task)
            tree.workspace.expect_commands(_COMMANDS)

    def _settle_the_impossible(self) -> None:
        """Before any token is spent: does each module import, and could any code pass?"""
        errors, everything = [], list(self._pending.values())
        given_up = []
        for work in everything:
            self._studio.progress.step(f"{work.task.name}: reading its checks")
            try:
                reason = self._studio.bench(work, self._studio.total).checks.impossible
                question = "Which of its examples is right?"
            except StubwrightError as error:
                errors.append(error)
                reason, question = str(error), ""
            given_up += [(work.task, reason, question or None)] * bool(reason)
        if len(errors) == len(everything):
            raise errors[0]
        for task, why, asked in given_up:
            if task.key in self._pending:
                for outcome in self._given_up(task, why or "", asked).outcomes:
                    self._settle(outcome)

    def _turn(self, work: Work) -> None:
        studio = self._studio
        # Loading is on nobody's clock. A rewrite may need no model.
        if studio.model and work.task.goal is not Goal.REWRITE:
            studio.model()
            studio.critic()
        seconds = min(studio.settings.time_limit, studio.total.left) - _TAIL_SECONDS
        budget = studio.total.part(seconds)
        try:
            judged = self._solved(work, budget)
        except EngineError:
            raise
        except StubwrightError as error:  # about this function alone, such as its length
            judged = self._given_up(work.task, str(error))
        for outcome in judged.outcomes:
            self._pending[outcome.task.key].seconds += budget.spent / len(judged.outcomes)
        self._land(work.suite, judged)

    def _given_up(self, task: Task, reason: str, question: str | None = None) -> Judged:
        """For a site that nothing can be written for, and the rest of its change."""
        own = Outcome(task, Verdict.UNSOLVED, reason=reason, question=question)
        rest = (Outcome(w.task, Verdict.UNSOLVED) for w in self._change(task) if w.task != task)
        return Judged([own, *(held_up(outcome, task) for outcome in rest)])

    def _change(self, task: Task) -> list[Work]:
        change = Change.of(task, (work.task for work in self._pending.values()))
        return [self._pending[member.key] for member in change.tasks]

    def _solved(self, work: Work, budget: Budget) -> Judged:
        if work.task.goal is Goal.REWRITE:
            return RewriteSearch(self._studio, work, budget).solve()
        if initialiser := self._missing_initialiser(work):
            reason = f"`{initialiser.name}` is still a stub, so no object can be made to check it."
            return self._given_up(work.task, reason)
        if len(change := self._change(work.task)) > 1:
            return self._together(change, budget)
        studio = self._studio
        bench = studio.bench(work, budget, self._pending.keys())
        if studio.model and not self._suffices(work, bench):
            studio.search(work, bench)
        if (best := _best(bench, work)) and best.viable and best.awaits:
            return self._together(change, budget)
        studio.progress.step(f"{work.task.name}: running pytest on the result")
        judged = judge(bench, work.proposal)
        if judged.version or not bench.rejected:
            return judged
        return self._searched_again(work, bench) or judged

    def _missing_initialiser(self, work: Work) -> Task | None:
        task, tree = work.task, work.suite.tree
        key = Site(f"{task.owner}.__init__", task.path).key
        is_coming = key in self._pending or key in tree.accepted.filled
        takes_self = re.search(r"\(\s*self\b", task.definition)
        return tree.stubs.get(key) if takes_self and not is_coming else None

    def _suffices(self, work: Work, bench: Workbench) -> bool:
        """Whether code that people have seen makes a search needless."""
        if work.task.is_statement and work.task.is_new:  # a class that rules alone have written
            return True
        best = _best(bench, work)
        if best is None or not best.viable or best.blocked_by:
            return False
        if best.candidate.method is Method.DRAFT and not best.passed:
            self._studio.design(work, bench)
            return bench.rank([best.candidate], work.proposal.cases)[0].is_running_draft
        return bool(best.passed)

    def _together(self, change: Sequence[Work], budget: Budget) -> Judged:
        suite = change[0].suite
        pending = {
            key: work
            for key, work in self._pending.items()
            if work.suite is suite and work.task.goal is not Goal.REWRITE
        }
        search = JointSearch(self._studio, change, pending, budget)
        judged = search.solve()
        for task in search.unneeded:
            del self._pending[task.key]
        self.unneeded += search.unneeded
        return judged

    def _searched_again(self, work: Work, bench: Workbench) -> Judged | None:
        """The search stopped at code that then failed acceptance; other code may not."""
        studio = self._studio
        # The other strategies have a fixed number of rounds, and have had them.
        if not studio.model or studio.settings.strategy != "auto":
            return None
        if bench.budget.left <= studio.reserve(work):
            return None
        studio.search(work, bench)
        judged = judge(bench, work.proposal)
        return judged if judged.version else None

    def _land(self, suite: Suite, judged: Judged) -> None:
        for outcome in () if judged.version else judged.outcomes:
            self._pending[outcome.task.key].usage.require_answers()
        judged = screened(suite.tree, judged)
        outcomes = judged.outcomes
        doubtful = any(outcome.verdict is Verdict.PLAUSIBLE for outcome in outcomes)
        if judged.version and doubtful and self._studio.settings.push == "verified":
            outcomes = [replace(outcome, reason=_HELD_BACK) for outcome in outcomes]
        elif judged.version:
            suite.tree.accepted, suite.now = judged.version, judged.results or suite.now
            outcomes = [replace(outcome, kept=True) for outcome in outcomes]
        for outcome in outcomes:
            self._settle(outcome)
        # A test that this stub had stopped may now check an earlier function too.
        for task, outcome in self.outcomes.items():
            if outcome.kept and suite.tree.workspace.project_dir(task.path) == suite.folder:
                self.outcomes[task] = with_unchecked(suite, outcome, suite.now)

    def _settle(self, outcome: Outcome) -> None:
        task, studio = outcome.task, self._studio
        work = self._pending.pop(task.key)
        self.outcomes[task] = replace(
            outcome,
            cautions=(*outcome.cautions, *[_SHORTENED] * work.usage.shortened),
            seconds=work.seconds,
            tokens=work.usage.tokens,
            prompt_tokens=work.usage.prompt_tokens,
            calls=work.usage.calls,
            out_of_time=work.usage.out_of_time,
            best=outcome.attempt or _first_choice(work),
        )
        studio.transcript.record("verdict", function=task.key, verdict=outcome.verdict)
        studio.progress.notice(f"{task.name}: {outcome.verdict}. {outcome.reason}".strip())


def _first_choice(work: Work) -> Attempt | None:
    for first in work.proposal.candidates[:1]:
        return Attempt(f"{work.task.definition}\n{indent(first.body)}", first.imports, "")
    return None


def _best(bench: Workbench, work: Work) -> Trial | None:
    return next(map(bench.check, work.proposal.candidates), None)

"""Find a rewrite that does what a remark asks: by rule first, then with the model."""

import difflib
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum

from bot.agents import rewriter
from bot.agents.programmer import code_with
from bot.agents.refactorings import refactored
from bot.budget import Budget
from bot.change.body import body_of
from bot.change.edit import locate
from bot.change.rewriting import renamed, with_all_comments
from bot.judge.finishing import polish
from bot.judge.last_check import Rejected
from bot.judge.rewrites import judge_rewrite, loss, met_today
from bot.judge.sameness import Sameness
from bot.judge.verdict import Judged
from bot.report.metrics import measure
from bot.runs.refactoring import RULES, Refactoring
from bot.search.remark import Remark
from bot.search.work import Studio, Work
from bot.source import Source
from bot.task import (
    Candidate,
    Caution,
    Concern,
    Evidence,
    Method,
    Mismatch,
    Outcome,
    Proposal,
    Verdict,
)

MAX_ROUNDS = 5
PATIENCE = 2  # rounds in a row that come no nearer
_LAST_START = 0.5  # of the time; no round begins later
_UNCHECKED = "Whether this does what the remark asks could not be checked. Read the change."
_UNTIMED = "Its speed was not measured."
_NONE = "No rewrite does what was asked and keeps every result."
_TOO_LONG = "The function is too long to rewrite whole, and no short part of it fits the remark."
_UNTRIED = (
    "No example, test or derived input runs this function, so nothing could show that a rewrite "
    "keeps its results. Give one call with its result, as `call == value`."
)


class Stage(IntEnum):
    """How far a rewrite came."""

    NOTHING = 0
    WRITTEN = 1
    AS_ASKED = 2
    CHECKED = 3


@dataclass(frozen=True, order=True)
class _Miss:
    stage: Stage = Stage.NOTHING
    why: str = field(default="", compare=False)  # completes "The rewrite …"
    failure: Mismatch | None = field(default=None, compare=False)


class RewriteSearch:
    def __init__(self, studio: Studio, work: Work, budget: Budget) -> None:
        self._studio, self._task, self._budget = studio, work.task, budget
        # It is shown, spliced and run as a fix is. Only the judgement differs.
        self._work = work
        self._bench = bench = studio.bench(self._work, budget)
        bench.checks = met_today(bench)
        self._old = bench.before
        self._remark = Remark(work.task, self._old.body)
        self._sameness = Sameness(bench)
        self._seen: set[str] = set()
        self._nearest = _Miss()

    def solve(self) -> Judged:
        if obstacle := self._obstacle():
            return self._unsolved(obstacle)
        self._studio.progress.step(f"{self._task.name}: deriving inputs")
        self._sameness.start(self._work.proposal.cases)
        if self._studio.model and self._sameness.unreached(self._old):
            self._load_model()
            self._studio.design(self._work, self._bench)
            self._sameness.start(self._work.proposal.cases)
        if self._sameness.is_untried():
            return self._unsolved(_UNTRIED)
        for batch in self._batches():
            if judged := self._first_accepted(batch):
                return judged
        return self._unsolved(self._why_none())

    def _obstacle(self) -> str | None:
        if self._task.is_statement:
            return "Only a function can be rewritten."
        return self._bench.checks.impossible or self._remark.obstacle

    def _batches(self) -> Iterator[Sequence[Candidate]]:
        yield self._work.proposal.candidates
        if self._studio.model:
            yield list(self._by_rule())
            yield from self._by_model()

    def _by_rule(self) -> Iterator[Candidate]:
        remark, old = self._remark, self._old.body
        bodies = [renamed(old, remark.renames)] if remark.renames else []
        if remark.demands and not bodies:  # a rule cannot know what else was meant
            bodies = [*refactored(old), *self._by_ruff()]
        for body in (with_all_comments(old, body) for body in bodies):
            if not remark.lack(body):
                yield Candidate(body, method=Method.TWEAK)

    def _by_ruff(self) -> Iterator[str]:
        tree, task = self._bench.tree, self._task
        source, ruff = tree.source(task.path), Refactoring(tree, task.path)
        for rules in RULES:
            fixed = Source(task.path, source.encode(ruff.fixed(source.text, rules)))
            yield body_of(fixed, locate(fixed, task))

    def _by_model(self) -> Iterator[list[Candidate]]:
        self._load_model()
        talk, remark = self._studio.talk(self._work, self._bench), self._remark
        talk = talk.about(replace(talk.brief, tests=()))  # the old body says more
        limits, opening = talk.brief.limits, "".join(c.opening for c in remark.wanted[:1])
        spans = rewriter.spans(self._old.body, limits, remark.is_about)
        idle = 0
        for turn, span in zip(range(MAX_ROUNDS), itertools.cycle(spans)):
            before = self._nearest
            is_forced = turn > 0 and before.stage < Stage.AS_ASKED
            order = rewriter.Order(remark.text, span, opening * is_forced, before.failure)
            yield rewriter.rewrite(talk, order, limits.narrow if turn else 1)
            idle = 0 if self._nearest > before else idle + 1
            if idle >= PATIENCE or talk.budget.left < talk.budget.seconds * (1 - _LAST_START):
                return

    def _load_model(self) -> None:
        """Loading is on nobody's clock."""
        assert self._studio.model
        budget, left = self._budget, self._budget.left
        self._studio.model()
        budget.seconds = budget.spent + min(left, self._studio.total.left)

    def _first_accepted(self, batch: Iterable[Candidate]) -> Judged | None:
        fit = sorted(filter(self._is_as_asked, batch), key=self._order)
        viable = list(filter(self._passes, map(self._polished, fit)))
        if viable:
            self._studio.progress.step(f"{self._task.name}: comparing it with the present code")
            self._sameness.set_against(viable)
        for candidate in viable:
            if found := self._sameness.difference(candidate):
                self._missed(Stage.CHECKED, f"changes `{found.case}`: it `{found.got}`", found)
                continue
            try:
                return self._found(judge_rewrite(self._bench, self._sameness, candidate), candidate)
            except Rejected as rejection:
                self._bench.reject(candidate, str(rejection), rejection.test)
                self._missed(Stage.CHECKED, str(rejection))
        return None

    def _is_as_asked(self, candidate: Candidate) -> bool:
        if candidate.body in self._seen:
            return False
        self._seen.add(candidate.body)
        if why := self._lack(candidate):
            self._missed(Stage.WRITTEN, why)
        return not why

    def _lack(self, candidate: Candidate) -> str | None:
        return loss(self._bench, candidate) or self._remark.lack(candidate.body)

    def _order(self, candidate: Candidate) -> tuple[int, ...]:
        """The simplest where that is the wish, and else the smallest change."""
        remark, old, new = self._remark, self._old.body.split("\n"), candidate.body.split("\n")
        changed = sum(line[0] in "+-" for line in difflib.ndiff(old, new))
        size = remark.size(candidate.body)
        return (*size, changed) if remark.wants_less or remark.wants_shorter else (changed, *size)

    def _polished(self, candidate: Candidate) -> Candidate:
        polished = polish(self._bench, candidate)
        return candidate if self._lack(polished) else polished

    def _passes(self, candidate: Candidate) -> bool:
        trial = self._bench.check(candidate)
        if trial.fault:
            self._missed(Stage.AS_ASKED, trial.fault)
        for failure in trial.failures[:1]:
            self._missed(Stage.AS_ASKED, f"fails `{failure.case}`: it `{failure.got}`", failure)
        return trial.viable

    def _missed(self, stage: Stage, why: str, failure: Mismatch | None = None) -> None:
        self._nearest = max(self._nearest, _Miss(stage, why, failure))

    def _why_none(self) -> str:
        if self._nearest.why:
            return f"{_NONE} The nearest {self._nearest.why}."
        if not self._work.usage.calls and not self._work.usage.out_of_time:
            return _TOO_LONG
        in_time = " in the time" * self._work.usage.out_of_time
        return f"The model wrote no rewrite that is valid Python{in_time}."

    def _found(self, judged: Judged, candidate: Candidate) -> Judged:
        (outcome,), remark = judged.outcomes, self._remark
        doubts = [_UNCHECKED] * (not remark.demands) + [_UNTIMED] * remark.is_about_speed
        outcome = replace(
            outcome,
            task=self._task,
            cautions=(*outcome.cautions, *(Caution(Concern.DOUBT, text) for text in doubts)),
            evidence=replace(outcome.evidence, candidates=len(self._seen)),
            metrics_before=measure(code_with(self._task, self._old.body)),
            proposal=Proposal((candidate,), self._work.proposal.cases),
        )
        return replace(judged, outcomes=[outcome])

    def _unsolved(self, reason: str) -> Judged:
        evidence = Evidence(candidates=len(self._seen))
        return Judged([Outcome(self._task, Verdict.UNSOLVED, reason=reason, evidence=evidence)])

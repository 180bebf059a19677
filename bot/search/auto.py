"""The default strategy: one greedy answer, then ever more samples until the evidence will do."""

import itertools
from collections.abc import Iterable, Iterator

from bot.agents import designer, programmer, rule_repair
from bot.agents.conversation import Conversation
from bot.judge.ranking import MIN_ANSWERED
from bot.search.executor import Executor
from bot.search.pool import Pool
from bot.search.revision import revise
from bot.task import Candidate, Proposal

EARLY = 8  # answers in the narrow batch; a function that they miss mostly needs many more
PATIENCE = 96  # answers without any gain in evidence: about two minutes' worth on two fast cores
STALE = 12  # answers in a row that bring no new code
SECOND_OPINION = 8  # answers spent on confirming a lone find; 16 chose no better
# Forced first words, for when a function is so short that every sample comes out the same.
OPENINGS = ("result = ", "if ", "return ", "value = ", "total = ", "try:")
MAX_DESIGNS = 3
LAST_CALL = 0.25  # of the time; with less left, the designer goes before a second opinion

Batch = tuple[int, list[Candidate]]  # a number of answers, and the code in them


def propose(talk: Conversation, executor: Executor) -> Proposal:
    pool = Pool(executor)
    if executor.fault:
        revise(talk, pool, executor.fault)
    else:
        _Search(talk, pool).run()
    return pool.proposal()


class _Search:
    def __init__(self, talk: Conversation, pool: Pool) -> None:
        self._talk, self._pool = talk, pool
        self._narrow, self._wide = talk.brief.limits.narrow, talk.brief.limits.wide
        self._designs = 0
        self._has_reached = self._has_derived = False
        self._answers = 0
        self._stalled = 0  # answers since the last gain in evidence
        self._spare = SECOND_OPINION

    def run(self) -> None:
        are_written = designer.expect_seeds(self._talk)  # with the first answer
        for batches in self._rounds():
            self._take(batches)
            if self._can_wait:
                return
            if self._wants_tests or (are_written and not self._designs):
                self._design()
            if self._is_done and not self._has_reached:
                self._reach()
            if self._is_done:
                return
        if self._pool.viable and not self._designs:
            self._design()

    def _design(self) -> None:
        pool = self._pool
        cases = pool.executor.admit([*pool.cases, *designer.seeds(self._talk)])
        is_derived = any(not case.has_result for case in cases)
        pool.add_cases([*cases, *(() if is_derived else pool.executor.derived(cases))])
        self._designs += 1

    def _derive(self) -> None:
        """Inputs on which a lone find can be confirmed, while the samples are still under way."""
        pool, best = self._pool, self._pool.best
        if best and best.stands_alone and pool.enough and not (self._has_derived or self._designs):
            self._has_derived = True
            pool.add_cases(pool.executor.derived(()))

    def _reach(self) -> None:
        """Once, for a line of the chosen code that no input has reached."""
        pool, best, self._has_reached = self._pool, self._pool.best, True
        if not (best and pool.enough and self._talk.budget.left) or best.trial.tests:
            return
        if line := pool.executor.unreached(best.candidate, pool.cases):
            pool.add_cases(designer.reaching(self._talk, best.candidate.body, line))

    def _rounds(self) -> Iterator[Iterable[Batch]]:
        talk = self._talk
        yield [(1, programmer.write(talk))]
        yield programmer.stream(talk, self._narrow, enough=EARLY)
        # Once only: a repair mends slips, but a small model mostly copies a wrong method.
        if (best := self._pool.best) and best.trial.failures:
            yield [
                (
                    self._narrow,
                    programmer.repair(talk, best.candidate, best.trial.failures, self._narrow),
                )
            ]
        for opening in ("", *OPENINGS):
            while True:
                designs = self._designs
                yield programmer.stream(talk, self._width, opening)
                if designs == self._designs:  # or else the designer only interrupted this round
                    break

    def _take(self, batches: Iterable[Batch]) -> None:
        stale = 0
        for answers, candidates in batches:
            score = self._pool.score
            self._answers += answers
            self._spare -= answers * self._pool.enough
            new = self._pool.add(candidates)
            self._tweak(new)
            self._derive()
            stale = 0 if new else stale + answers
            self._stalled = 0 if self._pool.score > score else self._stalled + answers
            if self._is_done or self._wants_tests or stale >= STALE:
                return

    def _tweak(self, candidates: Iterable[Candidate]) -> None:
        """One mended form of each at most: two would agree without being a second opinion."""
        executor = self._pool.executor
        for trial in map(executor.check, candidates):
            if trial.failures and not self._is_done:
                hopeful = executor.sift(
                    trial, rule_repair.tweaks(self._talk.brief, trial.candidate)
                )
                mended = (c for c in hopeful if executor.budget.left and executor.check(c).viable)
                self._pool.add(itertools.islice(mended, 1))

    @property
    def _width(self) -> int:
        """Agreement is near once something passes, and a wide batch would overshoot it.

        On a slow machine, the time would end before most of a wide batch's samples do.
        """
        budget = self._talk.budget
        has_time = self._answers * budget.left >= self._wide * budget.spent
        return self._wide if has_time and not self._pool.viable else self._narrow

    @property
    def _is_done(self) -> bool:
        settled = self._pool.enough and not self._wants_a_rival
        return settled or self._stalled >= PATIENCE or not self._talk.budget.left

    @property
    def _wants_a_rival(self) -> bool:
        best = self._pool.best
        return bool(best and best.wants_a_rival and self._spare > 0)

    @property
    def _wants_tests(self) -> bool:
        """Tests cost tokens, so the designer waits until there is something worth testing."""
        if not self._pool.viable or self._designs >= MAX_DESIGNS:
            return False
        budget, best = self._talk.budget, self._pool.viable[0]
        # Asking now would drop the samples that are under way, and their prompt.
        if self._pool.enough and self._wants_a_rival and budget.left > budget.seconds * LAST_CALL:
            return False
        # Whether it is the designer's cases, not the candidates, that fall short.
        lacking = best.answered < MIN_ANSWERED or best.agreeing > best.confirmed
        return not self._designs or (lacking and not self._pool.enough)

    @property
    def _can_wait(self) -> bool:
        """A test that also needs a later stub will judge these candidates better than agreement."""
        viable = self._pool.viable
        return bool(viable) and viable[0].trial.awaits

"""The default strategy: one greedy answer, then ever more samples until the evidence will do."""

from collections.abc import Iterable, Iterator

from bot.agents import designer, programmer
from bot.agents.conversation import Conversation
from bot.executor.executor import Executor
from bot.strategies.pool import Pool
from bot.strategies.revision import revise
from bot.task import Candidate, Kind, Proposal
from bot.verdict import MIN_ANSWERED

NARROW = 4  # samples at a time: most of batching's gain, and the first ones end soon
WIDE = 16  # the most tokens a second, but each sample takes nearly three times as long
EARLY = 8  # answers in the narrow batch; a function that they miss mostly needs many more
PATIENCE = 96  # answers without any gain in evidence: about two minutes' worth on two cores
STALE = 12  # answers in a row that bring no new code
# Forced first words, for when a function is so short that every sample comes out the same.
OPENINGS = ("result = ", "if ", "return ", "value = ", "total = ", "try:")
TEST_BATCH = 3
MAX_DESIGNS = 3

Batch = tuple[int, list[Candidate]]  # a number of answers, and the code in them


def propose(talk: Conversation, executor: Executor) -> Proposal:
    pool = Pool(executor)
    if executor.task.kind is Kind.REVISE:
        revise(talk, pool)
    else:
        _Search(talk, pool).run()
    return pool.proposal()


class _Search:
    def __init__(self, talk: Conversation, pool: Pool) -> None:
        self._talk, self._pool = talk, pool
        self._designs = 0
        self._stalled = 0  # answers since the last gain in evidence

    def run(self) -> None:
        for number, batches in enumerate(self._rounds()):
            self._take(batches)
            if self._wants_tests:
                self._pool.add_cases(designer.design(self._talk, TEST_BATCH))
                self._designs += 1
            if self._is_done or (number and self._can_wait):
                return

    def _rounds(self) -> Iterator[Iterable[Batch]]:
        talk = self._talk
        yield [(1, programmer.write(talk))]
        yield programmer.stream(talk, NARROW, enough=EARLY)
        # Once only: a repair mends slips, but a small model mostly copies a wrong method.
        if (best := self._pool.best) and best.trial.failures:
            yield [(NARROW, programmer.repair(talk, best.candidate, best.trial.failures, NARROW))]
        for opening in ("", *OPENINGS):
            while True:
                # Agreement is near once something passes, and a wide batch would overshoot it.
                width = NARROW if self._pool.viable else WIDE
                designs = self._designs
                yield programmer.stream(talk, width, opening)
                if designs == self._designs:  # or else the designer only interrupted this round
                    break

    def _take(self, batches: Iterable[Batch]) -> None:
        stale = 0
        for answers, candidates in batches:
            score = self._pool.score
            stale = 0 if self._pool.add(candidates) else stale + answers
            self._stalled = 0 if self._pool.score > score else self._stalled + answers
            if self._is_done or self._wants_tests or stale >= STALE:
                return

    @property
    def _is_done(self) -> bool:
        return self._pool.enough or self._stalled >= PATIENCE or not self._talk.budget.left

    @property
    def _wants_tests(self) -> bool:
        """Tests cost tokens, so the designer waits until there is something worth testing."""
        if not self._pool.viable or self._designs >= MAX_DESIGNS:
            return False
        best = self._pool.viable[0]
        # Whether it is the designer's cases, not the candidates, that fall short.
        lacking = best.answered < MIN_ANSWERED or best.agreeing > best.confirmed
        return not self._designs or (lacking and not self._pool.enough)

    @property
    def _can_wait(self) -> bool:
        """A test that also needs a later stub will judge these candidates better than agreement."""
        viable = self._pool.viable
        return bool(viable) and self._pool.executor.awaits(viable[0].trial)

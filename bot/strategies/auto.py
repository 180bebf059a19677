"""The default strategy: one greedy answer, then samples and repairs until the evidence will do."""

import itertools

from bot.agents import designer, programmer
from bot.agents.conversation import Conversation
from bot.executor.executor import Executor
from bot.strategies.pool import Pool
from bot.strategies.revision import revise
from bot.task import Candidate, Kind, Proposal
from bot.verdict import MIN_ANSWERED

BATCH = 4  # samples a step: most of batching's gain, and a pass is noticed soon
TEST_BATCH = 3
PATIENCE = 8  # rounds without any gain in evidence
REPAIR_EVERY = 3  # at this size fresh samples beat repairs, so they get two rounds in three
# Forced first words, for when a function is so short that every sample comes out the same.
OPENINGS = ("result = ", "if ", "return ", "value = ", "total = ", "try:")


def propose(talk: Conversation, executor: Executor) -> Proposal:
    pool = Pool(executor)
    if executor.task.kind is Kind.REVISE:
        revise(talk, pool)
        return pool.proposal()
    pool.add(programmer.write(talk))
    openings = itertools.cycle(OPENINGS)
    designs = stalled = 0
    new = 1
    for step in itertools.count(1):
        # Tests cost tokens, so the designer waits until there is something worth testing.
        if pool.viable and (not designs or (designs < 3 and _lacks_cases(pool))):
            pool.add_cases(designer.design(talk, TEST_BATCH))
            designs += 1
        if pool.enough or stalled >= PATIENCE or not talk.budget.left or _can_wait(pool, step):
            break
        score = pool.score
        new = pool.add(_more(talk, pool, step, "" if new else next(openings)))
        stalled = 0 if pool.score > score else stalled + 1
    return pool.proposal()


def _more(talk: Conversation, pool: Pool, step: int, opening: str) -> list[Candidate]:
    best = pool.best
    if best and best.trial.failures and step % REPAIR_EVERY == 0:
        return programmer.repair(talk, best.candidate, best.trial.failures, BATCH)
    return programmer.sample(talk, BATCH, opening)


def _lacks_cases(pool: Pool) -> bool:
    """Whether it is the designer's cases, not the candidates, that fall short."""
    best = pool.viable[0]
    return not pool.enough and (best.answered < MIN_ANSWERED or best.agreeing > best.confirmed)


def _can_wait(pool: Pool, step: int) -> bool:
    """A test that also needs a later stub will judge these candidates better than agreement."""
    return step > 1 and bool(pool.viable) and pool.executor.awaits(pool.viable[0].trial)

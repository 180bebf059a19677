"""`agentcoder` (arXiv 2312.13010): a programmer, an independent test designer, and feedback."""

from bot.agents import designer, planner
from bot.agents.conversation import Conversation
from bot.search.executor import Executor
from bot.search.papers.board import Board
from bot.task import Proposal

ROUNDS = 5
TEST_BATCH = 3


def propose(talk: Conversation, executor: Executor) -> Proposal:
    early = talk.preparing()
    board = Board(executor, designer.design(early, TEST_BATCH))
    talk = talk.noting(*planner.plan(early))
    entry = board.write(talk)
    for _ in range(ROUNDS):
        # Repairs are greedy: from code that came up before, they would go round in a circle.
        if not entry.failures or entry.repeated:
            break
        entry = board.repair(talk, entry)
    return board.proposal()

"""`adacoder` (arXiv 2504.04220): plan only after a direct try has failed, and from its error.

The paper's rule-based debugger is `bot.agents.clean_answer`, which every answer passes through.
"""

from bot.agents import planner
from bot.agents.conversation import Conversation
from bot.search.executor import Executor
from bot.search.papers.board import Board
from bot.task import Proposal

ROUNDS = 5


def propose(talk: Conversation, executor: Executor) -> Proposal:
    board = Board(executor)
    entry = board.write(talk)
    for turn in range(ROUNDS):
        if not entry.failures:
            break
        plans = planner.plan(talk, failures=entry.failures, fresh=turn > 0)
        entry = board.write(talk.noting(*plans))
    return board.proposal()

"""`single-agent` (Marconi et al.): analysis, plan, generation, review and refinement."""

from bot.agents import analyst, planner
from bot.agents.conversation import Conversation
from bot.search.executor import Executor
from bot.search.papers import quality
from bot.search.papers.board import Board
from bot.task import Proposal

REFINEMENTS = 3


def propose(talk: Conversation, executor: Executor) -> Proposal:
    talk = talk.noting(analyst.analyse(talk.preparing(), "intent"))
    talk = talk.noting(analyst.analyse(talk.preparing(), "edge cases"))
    talk = talk.noting(*planner.plan(talk.preparing()))
    board = Board(executor)
    entry = board.write(talk)
    for _ in range(REFINEMENTS):
        # Only a failure starts a refinement; radon's remark goes along with it.
        if not entry.failures or entry.repeated:
            break
        entry = board.repair(talk.noting(quality.remark(talk.task, entry.written)), entry)
    return board.proposal()

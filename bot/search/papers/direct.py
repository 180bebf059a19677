"""`direct`: one greedy answer and no repair. The baseline."""

from bot.agents.conversation import Conversation
from bot.search.executor import Executor
from bot.search.papers.board import Board
from bot.task import Proposal


def propose(talk: Conversation, executor: Executor) -> Proposal:
    board = Board(executor)
    board.write(talk)
    return board.proposal()

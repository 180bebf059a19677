"""`direct`: one greedy answer and no repair. The baseline."""

from bot.agents.conversation import Conversation
from bot.executor.executor import Executor
from bot.strategies.board import Board
from bot.task import Proposal


def propose(talk: Conversation, executor: Executor) -> Proposal:
    board = Board(executor)
    board.write(talk)
    return board.proposal()

"""`codecor` (arXiv 2501.07811): four agents, each with several outputs, of which few survive."""

from bot.agents import adviser, assessor, designer, planner
from bot.agents.conversation import Conversation
from bot.search.executor import Executor
from bot.search.papers.board import Board, Entry, best_of
from bot.task import Proposal

ROUNDS = 3
PLANS = 3
FOLLOWED = 2  # of the plans that survive
OUTPUTS = 2  # of each other agent, at each call


def propose(talk: Conversation, executor: Executor) -> Proposal:
    early = talk.preparing()
    plans = assessor.prune(early, planner.plan(early, PLANS))[:FOLLOWED] or [""]
    board = Board(executor, designer.design(early.noting(plans[0]), OUTPUTS))
    entries: list[Entry] = []
    for plan in plans:
        entries.append(board.write(talk.noting(plan), OUTPUTS))
        if not entries[-1].failures:
            break
    entry = best_of(entries)
    for _ in range(ROUNDS):
        if not entry.failures:
            break
        before, entry = entry, board.repair(talk.noting(_advice(talk, entry)), entry, OUTPUTS)
        if entry.repeated or _failed(entry) == _failed(before):
            break
    return board.proposal()


def _advice(talk: Conversation, entry: Entry) -> str:
    offered = adviser.advise(talk, entry.written, entry.failures, OUTPUTS) if entry.written else []
    return next(iter(assessor.prune(talk, offered)), "")


def _failed(entry: Entry) -> set[str]:
    return {failure.case for failure in entry.failures}

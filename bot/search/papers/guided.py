"""`guided` (Almorsi et al.): split into a tree of helpers, write the leaves, compose upward."""

import re
from dataclasses import replace
from functools import partial

from bot.agents import composer, decomposer, designer
from bot.agents.conversation import Conversation
from bot.context.relevance import Context
from bot.search.executor import Executor
from bot.search.papers.board import Board
from bot.task import Candidate, Proposal, Task

DEPTH = 2  # levels of helpers below the function
HELPER_REPAIRS = 1
REPAIRS = 2


def propose(talk: Conversation, executor: Executor) -> Proposal:
    # A revision should change little, so its body is a leaf.
    split = not executor.fault
    helpers = _helpers(talk.preparing(), executor, DEPTH, frozenset()) if split else {}
    board = Board(executor, finish=partial(composer.nest, helpers))
    _write(composer.introduce(talk, helpers), board, REPAIRS)
    return board.proposal()


def _helpers(
    talk: Conversation, executor: Executor, depth: int, above: frozenset[str]
) -> dict[Task, Candidate]:
    """A function's helpers, each complete with its own. One that cannot run is left out."""
    signature = talk.task.definition.partition('"""')[0]
    above |= {talk.task.short_name, *re.findall(r"\w+", signature)}
    helpers = {}
    for task in decomposer.split(talk, above | talk.brief.module_names):
        if code := _helper(talk, executor, task, depth - 1, above):
            helpers[task] = code
    return helpers


def _helper(
    parent: Conversation, executor: Executor, task: Task, depth: int, above: frozenset[str]
) -> Candidate | None:
    """Write and test it as a new function of the module, in the executor's copy alone."""
    talk = parent.about(replace(parent.brief, task=task, context=Context(), examples=(), tests=()))
    split = depth and not decomposer.is_simple(talk)
    helpers = _helpers(talk, executor, depth, above) if split else {}
    cases = designer.design(talk, 1)
    if not talk.budget.left:
        return None
    board = Board(executor.for_helper(task), cases, partial(composer.nest, helpers))
    _write(composer.introduce(talk, helpers), board, HELPER_REPAIRS)
    return next((trial.candidate for trial in board.ranking if trial.viable), None)


def _write(talk: Conversation, board: Board, repairs: int) -> None:
    entry = board.write(talk)
    for _ in range(repairs):
        if not entry.failures or entry.repeated:
            break
        entry = board.repair(talk, entry)

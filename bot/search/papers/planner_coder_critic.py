"""`planner-coder-critic` (Marconi et al.): a gated plan, then a coder and a critic in turn."""

from bot.agents import adviser, analyst, assessor, critic, optimiser, planner
from bot.agents.conversation import Conversation
from bot.search.executor import Executor
from bot.search.papers import quality
from bot.search.papers.board import Board, Entry
from bot.task import Proposal

GATE = 8  # of 10
REPLANS = 2
ITERATIONS = 3


def propose(talk: Conversation, executor: Executor) -> Proposal:
    talk = talk.noting(*_plan(talk.preparing()))
    talk = talk.noting(analyst.analyse(talk.preparing(), "edge cases"))
    board = Board(executor)
    entry = _code(talk, board, None)
    for _ in range(ITERATIONS - 1):
        if _approved(talk, board, entry):
            return board.proposal()
        entry = _code(talk.noting(_feedback(talk.with_critic(), entry)), board, entry)
    _approved(talk, board, entry)
    return board.proposal()


def _plan(talk: Conversation) -> list[str]:
    """Intent, requirements, architecture, steps, the gate, and the best of it put together."""
    intent = analyst.analyse(talk, "intent")
    requirements = analyst.analyse(talk.noting(intent), "requirements")
    talk = talk.noting(intent, requirements)
    scored: list[tuple[int, list[str]]] = []
    review = ""
    for turn in range(1 + REPLANS):
        architecture = analyst.analyse(talk.noting(review), "architecture")
        design = [architecture, *planner.plan(talk.noting(architecture), fresh=turn > 0)]
        score = assessor.score(talk.noting(*design))
        scored.append((score or 0, design))
        if score is None or score >= GATE:
            break
        review = f'This scored only {score} of 10, so find a better approach: "{architecture}"'
    return [intent, requirements, *max(scored, key=lambda pair: pair[0])[1]]


def _code(talk: Conversation, board: Board, last: Entry | None) -> Entry:
    """Reasoning, code, validation by the executor, and optimisation."""
    early = talk if last else talk.preparing()
    reasoned = talk.noting(analyst.analyse(early, "reasoning"))
    entry = board.repair(reasoned, last) if last else board.write(reasoned)
    if entry.written is None or entry.failures or talk.brief.previous:
        return entry
    optimised = board.enter(optimiser.optimise(talk, entry.written))
    if optimised.merit < entry.merit:
        return entry
    board.prefer(optimised)
    return optimised


def _approved(talk: Conversation, board: Board, entry: Entry) -> bool:
    """No opinion can outweigh a failed check."""
    if entry.written is None or entry.failures or critic.objects(talk.with_critic(), entry.written):
        return False
    board.prefer(entry)
    return True


def _feedback(talk: Conversation, entry: Entry) -> str:
    """Correctness first, then quality."""
    if entry.written is None:
        return ""
    fault = critic.diagnose(talk, entry.written, entry.failures)
    advice = adviser.advise(talk, entry.written, entry.failures, 1, fault)
    return " ".join(filter(None, [fault, *advice, quality.remark(talk.task, entry.written)]))

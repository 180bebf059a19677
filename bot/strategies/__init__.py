"""One method a file: who is asked what, and when. A strategy only proposes."""

from collections.abc import Callable

from bot.agents.conversation import Conversation
from bot.executor.executor import Executor
from bot.settings import StrategyName
from bot.strategies import (
    adacoder,
    agentcoder,
    auto,
    codecor,
    direct,
    guided,
    planner_coder_critic,
    single_agent,
)
from bot.strategies.board import to_fix
from bot.task import Kind, Proposal

Strategy = Callable[[Conversation, Executor], Proposal]

STRATEGIES: dict[StrategyName, Strategy] = {
    "auto": auto.propose,
    "direct": direct.propose,
    "agentcoder": agentcoder.propose,
    "codecor": codecor.propose,
    "adacoder": adacoder.propose,
    "guided": guided.propose,
    "single-agent": single_agent.propose,
    "planner-coder-critic": planner_coder_critic.propose,
}


def propose(name: StrategyName, talk: Conversation, executor: Executor) -> Proposal:
    """No strategy is let loose on a finished function that fails nothing."""
    if executor.task.kind is Kind.REVISE and not to_fix(executor):
        return Proposal((executor.before,))
    return STRATEGIES[name](talk, executor)

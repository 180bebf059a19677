"""Who is asked what, and when. A strategy only proposes."""

from collections.abc import Callable

from bot.agents.conversation import Conversation
from bot.search import auto
from bot.search.executor import Executor
from bot.search.papers import (
    adacoder,
    agentcoder,
    codecor,
    direct,
    guided,
    planner_coder_critic,
    single_agent,
)
from bot.settings import StrategyName
from bot.task import Proposal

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
    if (fault := executor.fault) and not fault.failures:
        return Proposal((fault.trial.candidate,))
    return STRATEGIES[name](talk, executor)

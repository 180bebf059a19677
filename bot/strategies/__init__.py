"""One method a file: who is asked what, and when. A strategy only proposes."""

from collections.abc import Callable

from bot.agents.conversation import Conversation
from bot.executor.executor import Executor
from bot.strategies import auto
from bot.task import Proposal

Strategy = Callable[[Conversation, Executor], Proposal]

STRATEGIES: dict[str, Strategy] = {"auto": auto.propose}

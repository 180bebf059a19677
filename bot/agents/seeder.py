"""The test designer for existing code: it sees the body, and gives inputs but no results."""

from collections.abc import Sequence

from bot.agents.conversation import Conversation
from bot.agents.designer import read_cases
from bot.agents.programmer import FENCE
from bot.change.indent import UNIT
from bot.task import Example

_SAMPLES = 4
_MAX_TOKENS = 72


def reach(talk: Conversation, body: str, lines: Sequence[str]) -> list[Example]:
    """Calls that may run some lines of the body."""
    task = talk.task
    opening = f"subject = {task.owner}(" if task.owner else f"assert {task.short_name}("
    samples = talk.ask(
        "seeder",
        f"```python\ndef test_{task.short_name}():\n{UNIT}{opening}",
        doing="thinking of inputs",
        n=_SAMPLES,
        temperature=0.8,
        max_tokens=_MAX_TOKENS,
        stop=rf"{FENCE}|\n\S",
        body=body,
        lines=lines,
    )
    return [case.input for s in samples for case in read_cases(UNIT + opening + s.text)]

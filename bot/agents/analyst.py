"""The analyst: says in one sentence what a function is for, must handle, or is made of."""

from typing import Literal

from bot.agents.conversation import Conversation
from bot.agents.prose import sentences

Topic = Literal["intent", "requirements", "architecture", "edge cases", "reasoning"]

_OPENINGS: dict[Topic, str] = {
    "intent": "The function must",
    "requirements": "The result must",
    "architecture": "The simplest approach is to",
    "edge cases": "The edge cases are",
    "reasoning": "The code should first",
}


def analyse(talk: Conversation, topic: Topic) -> str:
    """Empty when the model had nothing to say, or no time."""
    found = sentences(talk, "analyst", _OPENINGS[topic], f"analysing the {topic}", 1, topic=topic)
    return "".join(found)

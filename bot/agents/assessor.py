"""The assessor: scores another agent's plan or advice, so that a poor one goes no further."""

import re
from collections.abc import Sequence

from bot.agents.conversation import Conversation

CRITERIA = ("clear", "relevant", "concise", "fits the context")

_MARKS = "root ::= mark " + " ".join(f'"\\n{name}:" mark' for name in CRITERIA[1:])
_MARKS += '\nmark ::= " yes" | " no"'
_SCORE = 'root ::= " " ("10" | [0-9]) "/10"'


def prune(talk: Conversation, texts: Sequence[str]) -> list[str]:
    """The texts that meet all four criteria; when none does, the one that misses fewest."""
    if len(texts) < 2:
        return list(texts)
    misses = {text: _misses(talk, text) for text in texts}
    return [text for text in texts if not misses[text]] or [min(texts, key=misses.__getitem__)]


def score(talk: Conversation) -> int | None:
    """How complete the plan in the notes is, out of 10. None when no score can be read."""
    answer = _ask(talk, "Score:", _SCORE, text="")
    found = re.match(r"\W*(10|\d)(?!\d)", answer)
    return int(found[1]) if found else None


def _misses(talk: Conversation, text: str) -> int:
    """Only a plain no counts against a text."""
    answer = _ask(talk, f"{CRITERIA[0]}:", _MARKS, text=text)
    return len(re.findall(r"(?i):\W*no\b", f":{answer}"))


def _ask(talk: Conversation, prefill: str, grammar: str, text: str) -> str:
    samples = talk.held_to(grammar).ask(
        "assessor",
        prefill,
        doing="scoring a proposal",
        n=1,
        temperature=0.0,
        max_tokens=24,
        stop=r"(?<=\S)\n\n",
        text=text,
    )
    return "".join(sample.text for sample in samples)

"""Short answers in words, for the roles that write no code."""

import re

from bot.agents.conversation import Conversation
from bot.agents.programmer import TEMPERATURE
from bot.task import Sample

_MAX_TOKENS = 40
_MAX_CHARS = 300
# Left alone, a small model turns any question into a page of Markdown and a solution.
_SENTENCE = 'root ::= " " [^ \\n.:*] [^\\n:]* "." "\\n"'
_YES_OR_NO = 'root ::= " yes" | " no" | " Yes" | " No"'


def sentences(
    talk: Conversation, prompt: str, opening: str, doing: str, n: int, **values: object
) -> list[str]:
    """Different ways to finish the sentence that `opening` begins."""
    samples = talk.held_to(_SENTENCE).ask(
        prompt,
        opening,
        doing=doing,
        n=n,
        temperature=0.0 if n == 1 else TEMPERATURE,
        max_tokens=_MAX_TOKENS,
        stop=r"(?<=\S)\n|```|(?<=\w\w\.) (?=[A-Z])",
        **values,
    )
    texts = (_one_line(sample) for sample in samples)
    return list(dict.fromkeys(f"{opening} {text}" for text in texts if text))


def says_no(talk: Conversation, prompt: str, doing: str, **values: object) -> bool:
    """Whether the answer to a question is a plain no. Silence and chatter are not."""
    samples = talk.held_to(_YES_OR_NO).ask(
        prompt,
        "Answer:",
        doing=doing,
        n=1,
        temperature=0.0,
        max_tokens=4,
        stop=r"(?<=\w)\W",
        **values,
    )
    return any(re.match(r"(?i)\W*no\b", sample.text) for sample in samples)


def _one_line(sample: Sample) -> str:
    text = " ".join(sample.text.split())
    if not sample.finished or len(text) > _MAX_CHARS:
        text = text[:_MAX_CHARS].rpartition(", ")[0]  # half a clause would only mislead
    return text

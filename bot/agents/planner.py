"""The planner: a few numbered steps for the programmer to follow."""

import re
from collections.abc import Sequence

from bot.agents.conversation import Conversation
from bot.agents.programmer import TEMPERATURE
from bot.task import Mismatch, Sample

_MAX_TOKENS = 88
_MAX_STEPS = 4
_MAX_STEP_CHARS = 200
_OPENING = "Plan:\n1."
_GRAMMAR = r"""
root ::= step "2." step ("3." step ("4." step)?)? "\n"?
step ::= " " [A-Z] [^\n:]* ".\n"
"""


def plan(
    talk: Conversation, n: int = 1, failures: Sequence[Mismatch] = (), *, fresh: bool = False
) -> list[str]:
    """Different plans. `failures` tell what went wrong before, without the code that did.

    A single plan is the likeliest one, unless it has to be `fresh`.
    """
    shortest = sorted(failures, key=lambda failure: len(failure.case))[:1]
    samples = talk.held_to(_GRAMMAR).ask(
        "planner",
        _OPENING,
        doing="planning",
        n=n,
        temperature=TEMPERATURE if fresh or n > 1 else 0.0,
        max_tokens=_MAX_TOKENS,
        stop=rf"```|\n\n[^\s\d]|\n{_MAX_STEPS + 1}\.",
        failures=[Mismatch(f.case[:400], f.got[:300]) for f in shortest],
    )
    likeliest = sorted(samples, key=lambda sample: -sample.logprob)
    return list(dict.fromkeys(filter(None, map(_read, likeliest))))


def _read(sample: Sample) -> str:
    text = _OPENING + sample.text
    whole = text if sample.finished else text.rpartition("\n")[0]
    steps = re.findall(r"(?m)^\d\. *(\S.*)", whole)[:_MAX_STEPS]
    lines = [f"{number}. {step[:_MAX_STEP_CHARS]}" for number, step in enumerate(steps, 1)]
    return "\n".join(["Plan:", *lines]) if lines else ""

"""The adviser: says how to mend faulty code, and leaves the writing to the programmer."""

from collections.abc import Sequence

from bot.agents.conversation import Conversation
from bot.agents.programmer import bug_report
from bot.agents.prose import sentences
from bot.task import Candidate, Mismatch


def advise(
    talk: Conversation, candidate: Candidate, failures: Sequence[Mismatch], n: int, fault: str = ""
) -> list[str]:
    """`fault` is the critic's finding. It follows the code, so that the model reads that once."""
    shown = bug_report(talk.task, candidate, failures)
    return sentences(
        talk, "adviser", "To fix the code,", "advising on a repair", n, fault=fault, **shown
    )

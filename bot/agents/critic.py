"""The critic: reads code against its specification and plan, and approves it or says why not."""

from collections.abc import Sequence

from bot.agents.conversation import Conversation
from bot.agents.programmer import bug_report
from bot.agents.prose import says_no, sentences
from bot.task import Candidate, Mismatch


def objects(talk: Conversation, candidate: Candidate) -> bool:
    """Whether it finds fault with code that fails no check."""
    shown = bug_report(talk.task, candidate, ())
    return says_no(talk, "critic", "reviewing the code", weighing=True, **shown)


def diagnose(talk: Conversation, candidate: Candidate, failures: Sequence[Mismatch]) -> str:
    shown = bug_report(talk.task, candidate, failures)
    opening = "The code is wrong because"
    return "".join(
        sentences(talk, "critic", opening, "explaining the fault", 1, weighing=False, **shown)
    )

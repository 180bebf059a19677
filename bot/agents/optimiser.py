"""The optimiser: has the programmer write working code again, more plainly."""

from bot.agents import programmer
from bot.agents.conversation import Conversation, render
from bot.task import Candidate


def optimise(talk: Conversation, candidate: Candidate) -> list[Candidate]:
    code = programmer.bug_report(talk.task, candidate, ())["code"]
    return programmer.write(talk.noting(render("optimiser", code=code)))

"""The composer: has a function written on top of finished helpers, and puts those inside it."""

from collections.abc import Mapping
from dataclasses import replace

from bot.agents.conversation import Conversation, render
from bot.change.indent import indent
from bot.change.names import free_names
from bot.task import Candidate, Task

Helpers = Mapping[Task, Candidate]


def introduce(talk: Conversation, helpers: Helpers) -> Conversation:
    """The programmer sees the helpers' signatures and docstrings, never their bodies."""
    if not helpers:
        return talk
    # Known names are not taken for forgotten imports.
    names = talk.brief.module_names | {helper.name for helper in helpers}
    note = render("composer", helpers=list(helpers))
    return talk.about(replace(talk.brief, module_names=names)).noting(note)


def nest(helpers: Helpers, candidate: Candidate) -> Candidate:
    """Define the helpers that a body calls at its top, so that nothing else in the file changes."""
    wanted = free_names(candidate.body)
    used = {helper: code for helper, code in helpers.items() if helper.name in wanted}
    parts = [f"{helper.definition}\n{indent(code.body)}" for helper, code in used.items()]
    imports = (statement for code in (*used.values(), candidate) for statement in code.imports)
    return replace(
        candidate, body="\n\n".join([*parts, candidate.body]), imports=tuple(dict.fromkeys(imports))
    )

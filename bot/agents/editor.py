"""The editor: changes one line of an existing body, or adds a guard, without retyping it."""

import difflib
import tokenize
from collections.abc import Sequence

from bot.agents.clean_answer import body_in, compiles, with_imports, without_comments
from bot.agents.conversation import Conversation
from bot.agents.programmer import FENCE, TEMPERATURE, bug_report, opening_of
from bot.change.indent import dedent, indent, margin, tokens
from bot.task import Candidate, Method, Mismatch

_BLAME = "The bug is in this line:\n```python\n"
_LINE_TOKENS = 64
_BOUNDARIES = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}


def move_boundaries(old: Candidate, indexes: Sequence[int]) -> list[Candidate]:
    """Bodies in which one `<` or `>` on these lines gains or loses its `=`. Needs no model."""
    lines = old.body.split("\n")
    candidates = []
    for token in tokens(lines):
        (row, start), (_, end) = token.start, token.end
        if token.type == tokenize.OP and token.string in _BOUNDARIES and row - 1 in indexes:
            line = lines[row - 1][:start] + _BOUNDARIES[token.string] + lines[row - 1][end:]
            body = "\n".join([*lines[: row - 1], line, *lines[row:]])
            candidates.append(Candidate(body, method=Method.EDIT))
    return candidates


def blame(talk: Conversation, old: Candidate, failures: Sequence[Mismatch], n: int) -> list[int]:
    """Indexes of the body's lines that the model takes for the faulty one."""
    samples = talk.ask(
        "repair",
        _BLAME,
        doing="looking for the faulty line",
        n=n,
        temperature=TEMPERATURE,
        max_tokens=_LINE_TOKENS,
        stop=r"(?<=\S)\n",
        **bug_report(talk.task, old, failures),
    )
    lines = [line.strip() for line in old.body.split("\n")]
    named = (difflib.get_close_matches(s.text.strip(), lines, n=1, cutoff=0.8) for s in samples)
    return list(dict.fromkeys(lines.index(match[0]) for match in named if match and match[0]))


def rewrite_line(
    talk: Conversation, old: Candidate, failures: Sequence[Mismatch], index: int, n: int
) -> list[Candidate]:
    lines = old.body.split("\n")
    samples = talk.ask(
        "repair",
        f"{_BLAME}{lines[index].strip()}\n```\nThe corrected line is:\n```python\n",
        doing="correcting a line",
        n=n,
        temperature=TEMPERATURE,
        max_tokens=_LINE_TOKENS,
        stop=FENCE,
        **bug_report(talk.task, old, failures),
    )
    candidates = []
    for sample in samples:
        text = dedent(sample.text.strip("\n"), margin(sample.text.lstrip("\n")))
        for new in (text.split("\n")[0], text)[: 1 + sample.finished]:
            body = "\n".join(
                [*lines[:index], indent(new, margin(lines[index])), *lines[index + 1 :]]
            )
            if new.strip() and compiles(talk.brief, body):
                candidates.append(_edit(talk, body, sample.logprob))
    return candidates


def add_guard(
    talk: Conversation, old: Candidate, failures: Sequence[Mismatch], n: int
) -> list[Candidate]:
    """Bodies that start with a new `if`."""
    prefill, prefix = opening_of(talk.task)
    samples = talk.ask(
        "repair",
        f"{prefill}if ",
        doing="adding a special case",
        n=n,
        temperature=TEMPERATURE,
        max_tokens=_LINE_TOKENS,
        stop=rf"\n {{0,{len(prefix)}}}\S|{FENCE}",
        **bug_report(talk.task, old, failures),
    )
    guards = [(body_in(talk.brief, f"{prefix}if {s.text}", prefix), s) for s in samples]
    bodies = [(f"{guard}\n{old.body}", s.logprob) for guard, s in guards if guard and s.finished]
    return [_edit(talk, body, logprob) for body, logprob in bodies if compiles(talk.brief, body)]


def _edit(talk: Conversation, body: str, logprob: float) -> Candidate:
    body = without_comments(body, talk.brief.previous)
    mended = with_imports(talk.brief, Candidate(body))
    # Imports that a person put inside the function stay there.
    return Candidate(body, mended.imports if mended.body == body else (), logprob, Method.EDIT)

"""The patcher: edits several sites in one answer, for a fix that no one of them can hold."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from bot.agents.conversation import Conversation
from bot.agents.editor import Window
from bot.agents.programmer import TEMPERATURE, briefest, code_with
from bot.change.indent import dedent, indent, margin
from bot.task import Mismatch, Task

MAX_EDITS = 12  # of one answer
_PREFILL = "### "
_PART = re.compile(
    r"(?m)^### +`?(?P<place>[^\s`]+).*$"
    r"|^<{5,9} SEARCH *\n(?P<old>(?s:.*?))^={5,9} *\n(?P<new>(?s:.*?))^>{5,9} REPLACE"
)


@dataclass(frozen=True)
class Edit:
    task: Task
    span: range  # indexes into the lines of the site's code, which begins with its signature
    lines: tuple[str, ...]


def edits(
    talk: Conversation, windows: Mapping[Task, Window], failures: Sequence[Mismatch], n: int
) -> list[tuple[Edit, ...]]:
    """For each different answer, those of its edits that have a place."""
    samples = talk.ask(
        "patcher",
        _PREFILL,
        doing="changing several places",
        n=n,
        temperature=TEMPERATURE,
        max_tokens=2 * talk.brief.limits.body,
        stop=r"(?<=REPLACE)\n\s*[^\s#<`]",
        excerpts={task.key: code_with(task, window.shown) for task, window in windows.items()},
        failures=briefest(failures),
    )
    found = (tuple(_placed(_PREFILL + s.text, windows))[:MAX_EDITS] for s in samples)
    return list(dict.fromkeys(filter(None, found)))


def edited(task: Task, body: str, answer: Sequence[Edit]) -> str:
    """A site's code, with an answer's edits of it."""
    lines = code_with(task, body).split("\n")
    for edit in sorted(answer, key=lambda edit: -edit.span.start):
        if edit.task == task:
            lines[edit.span.start : edit.span.stop] = edit.lines
    return "\n".join(lines)


def _placed(text: str, windows: Mapping[Task, Window]) -> Iterator[Edit]:
    codes = {task: code_with(task, w.old.body).split("\n") for task, w in windows.items()}
    meant, taken = list(codes), set[tuple[Task, int]]()
    for part in _PART.finditer(text):
        if place := part["place"]:
            meant = [t for t in codes if place in (t.key, t.name, t.short_name)] or list(codes)
            continue
        old = part["old"].rstrip().lstrip("\n").split("\n")
        found = [(task, at) for task in meant for at in _starts(codes[task], old)]
        for task, at in found if len(found) == 1 else ():
            span = range(at, at + len(old))
            if not taken & (own := {(task, index) for index in span}):
                taken |= own
                new = indent(dedent(part["new"], margin(old[0])), margin(codes[task][at]))
                yield Edit(task, span, tuple(new.split("\n")) if new.strip() else ())


def _starts(code: Sequence[str], old: Sequence[str]) -> list[int]:
    """A model often quotes lines with another indentation."""
    lines, wanted = ([line.strip() for line in each] for each in (code, old))
    return [at for at in range(len(lines)) if any(wanted) and lines[at : at + len(old)] == wanted]

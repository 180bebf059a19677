"""The editor: changes a few lines of an existing body, seeing only a window of it."""

import difflib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bot.agents.clean_answer import body_in, compiles, with_imports, with_peoples_comments
from bot.agents.conversation import Brief, Conversation
from bot.agents.programmer import FENCE, TEMPERATURE, bug_report, heading, opening_of
from bot.change.indent import UNIT, dedent, indent, margin
from bot.task import Candidate, Method, Mismatch, Sample

_BLAME = "The bug is in this line:\n```python\n"
_SHARE_OF_A_BODY = 4  # an edit gets a quarter of its tokens
_LEAD_IN = 4  # lines of the prefill above the one to change
_MAX_HUNKS = 6
_REACH = 4  # how many more old lines than new ones an edit may replace


@dataclass(frozen=True)
class Window:
    """The lines of a faulty body that a prompt shows."""

    old: Candidate
    failures: Sequence[Mismatch]
    span: range

    @classmethod
    def around(
        cls, old: Candidate, failures: Sequence[Mismatch], index: int, size: int
    ) -> "Window":
        length = old.body.count("\n") + 1
        start = max(min(index - size // 2, length - size), 0)
        return cls(old, failures, range(start, min(start + size, length)))

    @property
    def lines(self) -> list[str]:
        return self.old.body.split("\n")

    @property
    def shown(self) -> str:
        span, lines = self.span, self.lines
        cut = [["# (more lines)"] * is_cut for is_cut in (span.start > 0, span.stop < len(lines))]
        return "\n".join([*cut[0], *lines[span.start : span.stop], *cut[1]])

    def with_lines(self, start: int, end: int, new: Sequence[str]) -> str:
        return "\n".join([*self.lines[:start], *new, *self.lines[end:]])


def blame(talk: Conversation, window: Window, n: int) -> list[int]:
    """Indexes of the body's lines that the model takes for the faulty one."""
    samples = _ask(talk, window, _BLAME, "looking for the faulty line", n, r"(?<=\S)\n")
    shown = {window.lines[index].strip(): index for index in reversed(window.span)}
    named = (difflib.get_close_matches(s.text.strip(), shown, n=1, cutoff=0.8) for s in samples)
    return list(dict.fromkeys(shown[match[0]] for match in named if match and match[0]))


def rewrite_line(talk: Conversation, window: Window, index: int, n: int) -> list[Candidate]:
    line = window.lines[index]
    prefill = f"{_BLAME}{line.strip()}\n```\nThe corrected line is:\n```python\n"
    bodies = []
    for sample in _ask(talk, window, prefill, "correcting a line", n, FENCE):
        text = dedent(sample.text.strip("\n"), margin(sample.text.lstrip("\n")))
        for new in (text.split("\n")[0], text)[: 1 + sample.finished]:
            if new.strip():
                body = window.with_lines(index, index + 1, [indent(new, margin(line))])
                bodies.append((body, sample))
    return _edits(talk, bodies)


def rewrite_from(talk: Conversation, window: Window, index: int, n: int) -> list[Candidate]:
    """The model goes on from the lines above. Only its first departure from the old ones counts."""
    prefix = "" if talk.task.is_statement else UNIT
    above = window.lines[max(index - _LEAD_IN, 0) : index]
    # Without a docstring, the model would spend its tokens on one.
    lead = [heading(talk.task), f'{UNIT}"""Corrected."""'] if prefix and index <= _LEAD_IN else []
    lead += [prefix + line for line in above]
    opening = "".join(f"{line}\n" for line in lead)
    start = prefix + margin(window.lines[index])
    prefill = f"The corrected code is:\n```python\n{opening}{start}"
    bodies = []
    for sample in _ask(talk, window, prefill, "correcting a few lines", n, FENCE):
        text = start + sample.text
        whole = text if sample.finished else text.rpartition("\n")[0]
        new = dedent(whole.rstrip(), prefix).split("\n")
        bodies += [(body, sample) for body in _spliced(window, index, new)]
    return _edits(talk, bodies)


def add_guard(talk: Conversation, window: Window, n: int) -> list[Candidate]:
    """Bodies that start with a new `if`."""
    prefill, prefix = opening_of(talk.task)
    stop = rf"\n {{0,{len(prefix)}}}\S|{FENCE}"
    samples = _ask(talk, window, f"{prefill}if ", "adding a special case", n, stop)
    guards = [(body_in(talk.brief, f"{prefix}if {s.text}", prefix), s) for s in samples]
    return _edits(talk, [(window.with_lines(0, 0, [g]), s) for g, s in guards if g and s.finished])


def add_method(talk: Conversation, window: Window, method: str, n: int) -> list[Candidate]:
    """For a site that is a class. `method` is a name with its parameters."""
    head, prefix = f"{UNIT}def {method}:", UNIT * 2
    prefill = f"It lacks this method:\n```python\nclass {talk.task.short_name}:\n{head}\n{prefix}"
    stop = rf"\n {{0,{len(prefix) - 1}}}\S|{FENCE}"
    samples = _ask(talk, window, prefill, "adding a method", n, stop)
    classes = [(f"{window.old.body}\n\n{head}\n{prefix}{s.text}".rstrip(), s) for s in samples]
    return _edits(talk, [(body, sample) for body, sample in classes if sample.finished])


def cleaned(brief: Brief, text: str) -> Candidate | None:
    """An edited body with people's comments alone, and the imports that it lacks."""
    if not compiles(brief, text) or not (body := with_peoples_comments(brief, text)):
        return None
    mended = with_imports(brief, Candidate(body))
    # Imports that a person put inside the function stay there.
    return Candidate(body, mended.imports if mended.body == body else (), method=Method.EDIT)


def parts_of(old: Candidate, new: Candidate) -> Iterator[Candidate]:
    """Each of a rewrite's changes alone, and all but each. A right one often has wrong company."""
    before, after = old.body.split("\n"), new.body.split("\n")
    blocks = difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    hunks = [block for block in blocks if block[0] != "equal"]
    for hunk, is_alone in itertools.product(hunks[:_MAX_HUNKS] * (len(hunks) > 1), (True, False)):
        taken = (
            after[k:m] if ((tag, i, j, k, m) == hunk) is is_alone else before[i:j]
            for tag, i, j, k, m in blocks
        )
        yield replace(new, body="\n".join(itertools.chain(*taken)))


def _spliced(window: Window, index: int, new: list[str]) -> Iterator[str]:
    old = window.lines[index : index + len(new) + _REACH]
    hunks = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    for hunk in [hunk for hunk in hunks if hunk[0] != "equal"][:1]:
        _, i, j, k, m = hunk
        if hunk is not hunks[-1]:
            yield window.with_lines(index + i, index + j, new[k:m])
        elif k < m:  # it never came back to the old text, so what it replaces is a guess
            for count, lines in ((1, new[k : k + 1]), (1, new[k:]), (0, new[k:]), (j - i, new[k:])):
                yield window.with_lines(index + i, index + i + count, lines)


def _ask(
    talk: Conversation, window: Window, prefill: str, doing: str, n: int, stop: str
) -> tuple[Sample, ...]:
    return talk.ask(
        "repair",
        prefill,
        doing=doing,
        n=n,
        temperature=TEMPERATURE,
        max_tokens=talk.brief.limits.body // _SHARE_OF_A_BODY,
        stop=stop,
        **bug_report(talk.task, Candidate(window.shown), window.failures),
    )


def _edits(talk: Conversation, bodies: Sequence[tuple[str, Sample]]) -> list[Candidate]:
    found = ((cleaned(talk.brief, text), sample) for text, sample in bodies)
    return [replace(new, logprob=sample.logprob) for new, sample in found if new]

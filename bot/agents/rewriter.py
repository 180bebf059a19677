"""The rewriter: gives a working body the form that a reviewer asks for."""

import ast
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bot.agents.clean_answer import body_in, compiles, with_imports
from bot.agents.conversation import Brief, Conversation
from bot.agents.programmer import FENCE, TEMPERATURE, briefest, code_with, opening_of
from bot.change.body import syntax_of
from bot.change.comments import leaves_code_out, without_comments
from bot.change.indent import dedent, indent, margin
from bot.change.rewriting import with_all_comments
from bot.task import Candidate, Limits, Method, Mismatch

_CHARS_PER_TOKEN = 2  # few enough for an answer that is longer than the old code
_SPARE_TOKENS = 96
_ECHOED = 120  # characters of the remark


@dataclass(frozen=True)
class Order:
    remark: str
    span: range | None = None  # the lines of the body to replace; None for all
    opening: str = ""
    failure: Mismatch | None = None  # of an earlier rewrite


def spans(body: str, limits: Limits, is_meant: Callable[[ast.AST], bool]) -> list[range | None]:
    """What to rewrite at a time, likeliest first. A long body is not retyped."""
    length = body.count("\n") + 1
    if length <= limits.window:
        return [None]
    found = sorted(_spans(syntax_of(body), limits.window, is_meant), key=len, reverse=True)
    return [*found, *[None] * (length <= 2 * limits.window)]


def rewrite(talk: Conversation, order: Order, n: int) -> list[Candidate]:
    brief, span = talk.brief, order.span
    lines = brief.previous.split("\n")
    part = (
        dedent("\n".join(lines[span.start : span.stop]), margin(lines[span.start])) if span else ""
    )
    head, prefix = ("```python\n", "") if span else opening_of(talk.task)
    # With the wish just above it, a small model is less apt to copy the old code.
    echo = f"# Rewritten: {order.remark[:_ECHOED]}\n{prefix}"
    samples = talk.ask(
        "rewriter",
        head + echo + order.opening,
        doing="rewriting the code",
        n=n,
        temperature=0.0 if n == 1 else TEMPERATURE,
        max_tokens=int(len(part or brief.previous) / _CHARS_PER_TOKEN) + _SPARE_TOKENS,
        stop=FENCE if span else rf"\n {{0,{len(prefix) - 1}}}[^\s)\]}}]|{FENCE}",
        code=code_with(talk.task, brief.previous),
        remark=order.remark,
        part=part,
        failure=briefest([order.failure])[0] if order.failure else None,
    )
    candidates = []
    for sample in (sample for sample in samples if sample.finished):
        text = prefix + order.opening + sample.text
        body = _spliced(lines, span, text) if span else body_in(brief, text, prefix)
        if body and compiles(brief, body) and not leaves_code_out(body, brief.previous):
            candidates.append(_finished(brief, body, sample.logprob))
    return candidates


def _finished(brief: Brief, body: str, logprob: float) -> Candidate:
    old = brief.previous
    body = with_all_comments(old, without_comments(body, old))
    # An import that a person put in the body may be there for a reason.
    if re.search(r"(?m)^(?:import|from) ", old):
        return Candidate(body, logprob=logprob, method=Method.EDIT)
    moved = with_imports(brief, Candidate(body, logprob=logprob, method=Method.EDIT))
    return Candidate(with_all_comments(old, moved.body), moved.imports, logprob, Method.EDIT)


def _spliced(lines: list[str], span: range, text: str) -> str:
    text = text.strip("\n")
    new = indent(dedent(text, margin(text)), margin(lines[span.start]))
    return "\n".join([*lines[: span.start], new, *lines[span.stop :]])


def _spans(node: ast.AST, size: int, is_meant: Callable[[ast.AST], bool]) -> Iterator[range]:
    """The largest statements that fit and hold what is meant, with what sets them up."""
    for _, block in ast.iter_fields(node):
        for index, child in enumerate(block if isinstance(block, list) else ()):
            if not isinstance(child, ast.AST) or not any(map(is_meant, ast.walk(child))):
                continue
            is_elif = getattr(child, "col_offset", -1) == getattr(node, "col_offset", None)
            if not isinstance(child, ast.stmt) or is_elif or len(_lines(child, child)) > size:
                yield from _spans(child, size, is_meant)
                continue
            first = last = child
            if index and isinstance(block[index - 1], ast.Assign | ast.AnnAssign):
                first = block[index - 1]
            if block[index + 1 :] and isinstance(block[index + 1], ast.Return | ast.Raise):
                last = block[index + 1]
            yield _lines(first, last)


def _lines(first: ast.stmt, last: ast.stmt) -> range:
    return range(first.lineno - 1, last.end_lineno or last.lineno)

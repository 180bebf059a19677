"""Examples inside sentences."""

import ast
import re
from dataclasses import replace

from bot.intake.examples.code import read_statement
from bot.intake.examples.results import Mood, Result, as_value, result_after
from bot.intake.examples.session import Session
from bot.intake.examples.tables import call_with
from bot.intake.syntax import (
    atom_end,
    expression,
    pythonic,
    split_at_semicolons,
    statements,
    used_names,
)
from bot.intake.text import sentences

_START = re.compile(
    r"(?P<ticks>(?<!`)`{1,3}(?!`))(?P<span>[^`\n]{1,4000}+)(?P=ticks)|(?<![\w.])[^\W\d]|(?<=[^\x00-\x7f])[A-Za-z_]"
)
_GIVEN = re.compile(
    r"(?i:for|given|with|if|when)\s(?:the input\s)?(?=`?\w+ ?=[^=]|input\s)(?:input\s)?"
    r"(?P<inputs>[^\n]{1,2000}?)(?:,? (?:then )?(?=the (?:output|result|answer|function) |it should))"
)
_OBSERVING = re.compile(
    r"\b(?:currently|right now|at the moment|at present|today|as it stands|used to|actual(?:ly)?"
    r"|got|actualmente|actuellement|aktuell|derzeit|сейчас)\b|目前|现在|現在",
    re.I,
)
_WANTING = re.compile(
    r"\b(?:so that|such that|should|expect(?:ed)?|want|would like|'d like|make sure|ensure"
    r"|after (?:the|this) (?:fix|change)|keep|still)\b",
    re.I,
)
_FINE = re.compile(
    r"[^.\n]{0,30}\b(?:as expected|is (?:fine|right|correct)|correctly|as it should)"
)
_BEFORE = re.compile(
    r"(?i)\b(?:should|must|expected|expect|returns?)\b(?=([^\n]{1,200}) (?:for|from) `?$)"
)
_CLOSE_VALUE = re.compile(r"` [^`\n.,;]{1,30} `([^`\n]{1,200})`")
_HOLE = "\x00"


def read_prose(session: Session, text: str) -> str:
    """Read the examples in a paragraph, and return it without the sentences that are just those."""
    spans: list[tuple[int, int]] = []
    at = 0
    while not session.is_full and (start := _START.search(text, at)):
        if start["span"] is not None:
            end = _read_span(session, text, start)
        else:
            end = _read_given(session, text, start.start()) or _read_call(
                session, text, start.start()
            )
        if end:
            spans.append((start.start(), end))
        at = max(end or 0, start.end())
    return _remainder(text, spans)


def _read_span(session: Session, text: str, span: re.Match[str]) -> int | None:
    """Read a code span. The index after it and its result, if it is part of an example."""
    *steps, last = split_at_semicolons(span["span"])
    if not all(statements(pythonic(step)) for step in steps):
        return None
    for step in steps:
        session.run(pythonic(step))
    code = pythonic(last.strip())
    match statements(code):
        case [ast.Expr(value) as node] if not isinstance(value, ast.Compare):
            known = any(map(session.knows, used_names(value)))
            if session.concerns(code) and (
                known or not isinstance(value, ast.Name | ast.Attribute) or "(" in code
            ):
                if end := _read_result(session, text, span.start(), span.end(), code):
                    return end
                _flag_unknown_wording(session, text, span, value)
            if known and isinstance(value, ast.Call):
                session.run(code)
        case [ast.Assert() | ast.Expr() as node] if session.concerns(code.removeprefix("assert ")):
            mood = session.mood
            if _OBSERVING.search(_lead_in(text, span.start())) and not session.subject.own:
                session.mood = Mood.OBSERVED
            read_statement(session, code, node)
            session.mood = mood
            return span.end() if _is_concrete(session, node) else None
        case [ast.Assign(value=value)] if _is_concrete(session, value):
            session.run(code)
        case None:
            return _read_call(session, text, span.end("span") - len(last.lstrip()))
    return None


def _read_call(session: Session, text: str, start: int) -> int | None:
    end = atom_end(text, start)
    subject = session.subject
    if end is None:
        if text.startswith(f"{subject.short_name}(", start):
            _flag_malformed(session, text, start)
        return None
    code = text[start:end]
    if not re.search(r"[(.\[]", code) or text[max(0, start - 4) : start] == "def ":
        return None
    if not code.startswith(subject.short_name) and not code[0].isascii():
        return None
    code = pythonic(code)
    if (node := expression(code)) is None:
        if code.startswith(f"{subject.short_name}("):
            _flag_malformed(session, text, start)
        return None
    named = subject.is_named_in(re.sub(r"\"[^\"]*\"|'[^']*'", "", code))
    if "(" not in code and not any(map(session.knows, used_names(node))):
        return None
    if named or (any(map(session.knows, used_names(node))) and session.concerns(code)):
        return _read_result(session, text, start, end, code)
    return None


def _read_result(session: Session, text: str, start: int, end: int, call: str) -> int | None:
    subject = session.subject
    result = result_after(text, end, corrections=not subject.own, faulty=subject.faulty)
    lead = _lead_in(text, start)
    if result is None and (verb := _BEFORE.search(lead)):
        # "It should return 4 for f(2)."
        result = result_after(lead[verb.start() : verb.end(1)], 0, corrections=False, faulty=False)
        result = replace(result, end=end) if result and result.is_readable else None
    if result and result.mood is not Mood.WANTED and not subject.own:
        observing = [match.end() for match in _OBSERVING.finditer(lead)]
        wanting = [match.end() for match in _WANTING.finditer(lead)]
        if _FINE.match(text, result.end) or max(wanting, default=0) > max(observing, default=0):
            result = replace(result, mood=Mood.WANTED)
        elif observing or re.compile(r" (?:today|now|currently|at the moment)\b").match(
            text, result.end
        ):
            result = replace(result, mood=Mood.OBSERVED)
    said = text[start : max(end, result.end if result else 0) + 200]
    node = expression(call)
    if (
        isinstance(node, ast.Call)
        and getattr(node.func, "id", "") == "print"
        and len(node.args) == 1
    ):
        call = call[len("print(") : -1]
    if session.claim(call, result, said.partition("\n")[0]) and result and result.is_readable:
        return max(end, result.end)
    return None


def _read_given(session: Session, text: str, start: int) -> int | None:
    """Read "For n = 3, the result should be 6"."""
    given = _GIVEN.match(text, start) if session.subject.alone else None
    result = given and result_after(text, given.end(), corrections=False, faulty=False)
    if not given or not result:
        return None
    inputs = re.sub(r",? and (?=\w+ ?=)", ", ", given["inputs"].replace("`", ""))
    line = text[start : result.end + 200].partition("\n")[0]
    call = call_with(session.subject, inputs)
    if call and result.is_readable and session.claim(call, result, line):
        return result.end
    if call and re.match(r"(?i:for|given)", line):
        session.unreadable(line)
    return None


def _flag_malformed(session: Session, text: str, start: int) -> None:
    """Report `f(1, 2 -> 3` or `f(1 2) == 3`, but not a signature."""
    line = text[start : start + 400].partition("\n")[0]
    arguments = line.partition("(")[2]
    if re.match(r"[-\d\"'\[{(\u201c\u2018]", arguments) and re.search(
        r"[-=]>|==|→|➞|returns?|raises?", line
    ):
        session.unreadable(line)


def _flag_unknown_wording(session: Session, text: str, span: re.Match[str], call: ast.expr) -> None:
    """Report a call and a value that are joined by words we do not know."""
    near = _CLOSE_VALUE.match(text, span.end() - 1)
    if (
        not near
        or not isinstance(call, ast.Call)
        or not call.args
        or used_names(ast.Tuple(call.args))
    ):
        return
    value = as_value(near[1])
    if (
        value
        and not session.concerns(value)
        and not re.search(r"\b(?:not|never|and|or)\b|n't", near[0])
    ):
        session.claim(span["span"], Result(Mood.STATED), text[span.start() : near.end()])


def _is_concrete(session: Session, node: ast.AST) -> bool:
    called = {getattr(n.func, "id", "") for n in ast.walk(node) if isinstance(n, ast.Call)}
    return all(n[0].isupper() or session.knows(n) for n in used_names(node) - called)


def _lead_in(text: str, start: int) -> str:
    """The sentence so far."""
    return re.split(r"[.!?]\s|\n\s*[-*]\s", text[max(0, start - 200) : start])[-1]


def _remainder(text: str, spans: list[tuple[int, int]]) -> str:
    if not spans:
        return text
    examples = [text[start:end] for start, end in reversed(spans)]
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    holed = _HOLE.join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))
    lines = []
    for line in holed.split("\n"):
        kept = []
        for sentence in sentences(line.replace(f" {_HOLE}", f" {_HOLE}")):
            whole = re.sub(_HOLE, lambda _: examples.pop(), sentence)
            if _HOLE not in sentence or len(re.findall(r"[^\W\d]{2,}", sentence)) > 6:
                kept.append(whole)
        if kept:
            lines.append(" ".join(kept))
    return "\n".join(lines)

"""Examples inside sentences."""

import ast
import re
from dataclasses import replace

from bot.intake.examples import phrases
from bot.intake.examples.code import read_statement
from bot.intake.examples.doubts import is_doubtful
from bot.intake.examples.results import Mood, Result, as_value, result_after
from bot.intake.examples.session import Session
from bot.intake.examples.tables import call_with
from bot.intake.syntax import (
    MAX_EXAMPLE_CHARS,
    atom_end,
    expression,
    last_name,
    pythonic,
    segment,
    split_at_semicolons,
    statements,
    used_names,
)
from bot.intake.text import sentences

_START = re.compile(
    r"(?P<ticks>(?<!`)`{1,3}(?!`))(?P<span>[^`\n]{1,4000}+)(?P=ticks)"
    r"|(?<![\w.])[^\W\d]|(?<=[^\x00-\x7f])[A-Za-z_]|(?<!\S)[\"'\[\u201c]"
)
_GIVEN = re.compile(
    r"(?i:for|given|with|if|when)\s(?:the input\s)?(?=`?\w+ ?=[^=]|input\s)(?:input\s)?"
    r"(?P<inputs>[^\n]{1,300}?),? (?:then )?(?=the (?:output|result|answer|function) |it should)"
)
_INTRODUCED = re.compile(r"(?i)(?:\A|\n|e\.g\.|for (?:example|instance)|\bso)[\s,:]*\Z")
_TURNS_INTO = re.compile(r"`? (?:[-=]>|→|(?:should |must )?(?:give|return|become|yield)s?) ")
_WITH = re.compile(r"(?:\(\))?`? (?:with|on) `?(?=[-\d\"'\[{\u201c])")
_JOINER = re.compile(r"`?(?:(?P<word>,? (?:and|or))|,) `?")
_A_VALUE = re.compile(r"(?<![\w#.])\d|[\"\u201c\[]|\s'|\b(?:True|False|None|\w+Error)\b")
_BEFORE = re.compile(
    r"(?i)\b(?:should|must|expected|expect|returns?)\b(?=([^\n]{1,200}) (?:for|from) `?$)"
)
_HOLE = "\x00"


def read_prose(session: Session, text: str) -> str:
    """Read the examples in a paragraph, and return it without the sentences that are just those."""
    spans: list[tuple[int, int]] = []
    at = 0
    while not session.is_full and (start := _START.search(text, at)):
        at = start.start()
        end = _read_bare_input(session, text, at) or _read_with(session, text, at)
        if end is None and start["span"] is not None:
            end = _read_span(session, text, start)
        elif end is None:
            end = _read_given(session, text, at) or _read_call(session, text, at)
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
            is_name = isinstance(value, ast.Name | ast.Attribute) and "(" not in code
            is_use = known or (used_names(value) and not is_name)
            if (
                is_use
                and session.concerns(code)
                and (end := _read_result(session, text, span.start(), span.end(), code))
            ):
                return end
            if known and isinstance(value, ast.Call):
                session.run(code)
        case [ast.Assert() | ast.Expr() as node] if session.concerns(code.removeprefix("assert ")):
            if is_doubtful(text, span.start(), span.end(), span.end(), is_corrected=False):
                if _is_concrete(session, node):
                    session.unreadable(code)
                return None
            mood = session.mood
            if _mood_of(_lead_in(text, span.start())) is Mood.OBSERVED and not session.subject.own:
                session.mood = Mood.OBSERVED
            read_statement(session, code, node)
            session.mood = mood
            return span.end() if _is_concrete(session, node) else None
        case [ast.Assign(value=value) as node] if _is_concrete(session, value):
            session.mention(code, node)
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
    lead = _lead_in(text, start)
    last = _end_of_list(session, text, end, starts_line=not re.search(r"\w", lead))
    result = result_after(text, last, corrections=not subject.own, faulty=subject.faulty)
    if result and result.is_readable and result.mood is not Mood.OBSERVED:
        first = result_after(text, last, corrections=False, faulty=subject.faulty)
        is_corrected = first is None or first.end != result.end
        if is_doubtful(text, start, last, result.end, is_corrected=is_corrected):
            result = Result(result.mood, end=result.end)
    if result is None and (verb := _BEFORE.search(lead)):
        # "It should return 4 for f(2)."
        result = result_after(lead[verb.start() : verb.end(1)], 0, corrections=False, faulty=False)
        result = replace(result, end=end) if result and result.is_readable else None
    if result and result.mood is not Mood.WANTED and not subject.own:
        result = replace(result, mood=_mood_of(lead) or result.mood)
    if re.search(r"(?i)\b(?:if|unless|whether) $", lead):
        result = None  # a supposition
    rest = text[last : last + 200].partition("\n")[0]
    said = text[start:last] + "".join(sentences(rest)[:1])
    node = expression(call)
    if isinstance(node, ast.Call) and last_name(node) == "print" and len(node.args) == 1:
        call = segment(call, node.args[0])
    has_input = isinstance(node, ast.Call) and bool(node.args)
    if not (result and result.is_readable) and has_input and _A_VALUE.search(said, last - start):
        session.suspect(call, said)
    if session.claim(call, result, said) and result and result.is_readable:
        return end if last > end else max(end, result.end)
    return None


def _end_of_list(session: Session, text: str, end: int, *, starts_line: bool) -> int:
    """The end of "f(1), f(2) and f(3)", whose calls share the result that follows."""
    last = at = end
    for _ in range(10):
        joiner = _JOINER.match(text, at)
        if not joiner or not text.startswith(f"{session.subject.short_name}(", joiner.end()):
            break
        at = atom_end(text, joiner.end()) or at
        # A comma alone may end a clause: "unlike f(1), f(2) gives 3".
        last = at if joiner["word"] or starts_line else last
    return last


def _mood_of(lead: str) -> Mood | None:
    observing = max((match.end() for match in phrases.OBSERVING.finditer(lead)), default=0)
    wanting = max((match.end() for match in phrases.WANTING.finditer(lead)), default=0)
    if observing == wanting:
        return None
    return Mood.WANTED if wanting > observing else Mood.OBSERVED


def _read_bare_input(session: Session, text: str, start: int) -> int | None:
    """Read `For example, "a b" becomes "a-b"`. In a bug report the first may be the output."""
    subject = session.subject
    first = start + text.startswith("`", start)
    if subject.faulty or not subject.alone or text[first] not in "\"'[\u201c":
        return None
    before = text[max(0, start - 30) : start]
    if not (_INTRODUCED.search(before) or before.endswith(". ")):
        return None
    end = atom_end(text, first)
    call = end and _TURNS_INTO.match(text, end) and call_with(subject, text[first:end])
    return _read_result(session, text, start, end, call) if end and call else None


def _read_with(session: Session, text: str, start: int) -> int | None:
    """Read "Calling area with 2 and 3 gives 6"."""
    name = session.subject.short_name
    first = start + text.startswith("`", start)
    word = text.startswith(name, first) and _WITH.match(text, first + len(name))
    if not word:
        return None
    inputs: list[str] = []
    at = end = word.end()
    while len(inputs) < 10 and (stop := atom_end(text, at)) and as_value(text[at:stop]):
        inputs.append(text[at:stop])
        end = stop
        if not (joiner := _JOINER.match(text, end)):
            break
        at = joiner.end()
    call = call_with(session.subject, ", ".join(inputs))
    is_claim = call and result_after(text, end, corrections=False, faulty=False)
    return _read_result(session, text, start, end, call) if call and is_claim else None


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
    line = text[start : start + MAX_EXAMPLE_CHARS].partition("\n")[0]
    arguments = line.partition("(")[2]
    if re.match(r"[-\d\"'\[{(\u201c\u2018]", arguments) and re.search(
        r"[-=]>|==|→|➞|returns?|raises?", line
    ):
        session.unreadable(line)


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
        for sentence in sentences(line):
            whole = re.sub(_HOLE, lambda _: examples.pop(), sentence)
            says_more = len(re.findall(r"[^\W\d]{2,}", sentence)) > 6 or re.search(
                r"`\w+ ?=", sentence
            )
            if _HOLE not in sentence or says_more:
                kept.append(whole)
        if kept:
            lines.append(" ".join(kept))
    return "\n".join(lines)

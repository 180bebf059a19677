"""Read what a sentence says that a call gives: "-> 4", "should raise ValueError"."""

import ast
import re
from dataclasses import dataclass, replace
from enum import Enum, auto

from bot.intake.examples import phrases
from bot.intake.syntax import atom_end, expression, operand, pythonic


class Mood(Enum):
    WANTED = auto()  # "should return 4", an assert
    STATED = auto()  # "-> 4"
    REPORTED = auto()  # "returns 4", a transcript: in a bug report, that is the complaint
    OBSERVED = auto()  # "currently returns 3"


@dataclass(frozen=True)
class Result:
    """With neither `expected` nor `raises`, something was said that cannot be read."""

    mood: Mood
    expected: str | None = None
    raises: str | None = None
    end: int = 0
    places: int | None = None  # of a number that is given as approximate

    @property
    def is_readable(self) -> bool:
        return self.expected is not None or self.raises is not None


_EXCEPTION_NAME = re.compile(r".*(?:Error|Exception|Warning)|StopIteration|SystemExit")
_EMPTIES = {"lis": "[]", "str": '""', "dic": "{}", "tup": "()", "set": "set()"}
_OPERATOR = re.compile(
    r" ?(?:\*\*|[*/]) ?(?=[\w(\[])| \+ | - (?=\d)|, ?(?=[-\d\"'\[({]|True|False|None)"
)
_CLAIM_FOLLOWS = re.compile(rf" ?(?:{phrases.ARROW}|(?:gives|returns|becomes|should)\b)")
_CLAUSE_END = re.compile(r"[.,;:](?=\s)|\s(?=but\b|instead\b|and\b|when it\b)")


def result_after(text: str, start: int, *, corrections: bool, faulty: bool) -> Result | None:
    """What the words after a call say of it. "3, but it should be 4" says 4."""
    result = _claim(text, start)
    if not corrections or (result and result.mood is Mood.WANTED):
        return result
    if result is None and phrases.COMPLAINT.match(text, start):
        result = Result(Mood.OBSERVED, end=start)
    if result is None:
        return None
    ends = [result.end]
    if not result.is_readable or result.raises:
        ends += [
            match.start() for match in _CLAUSE_END.finditer(text, result.end, result.end + 120)
        ]
    for end in ends[:4]:
        match = phrases.CORRECTION.match(text, end)
        if match is None or (match["not"] and not faulty):
            continue
        if (match["instead"] or match["not"]) and result.mood is Mood.STATED and not faulty:
            continue
        wanted = result_at(text, match.end(), Mood.WANTED)
        if wanted.is_readable:
            return replace(wanted, mood=Mood.WANTED)
        if faulty and not phrases.CONDITION.search(text, end, end + 100):
            return Result(Mood.WANTED, end=wanted.end)
    if (wrong := phrases.IS_WRONG.match(text, result.end)) and (faulty or not wrong["sign"]):
        return replace(result, mood=Mood.OBSERVED)
    return replace(result, mood=Mood.WANTED) if phrases.IS_RIGHT.match(text, result.end) else result


def result_at(text: str, start: int, mood: Mood) -> Result:
    """A result with or without a verb before it, as in a table's cell or after "Expected:"."""
    claim = _claim(text, start)
    if claim is not None and claim.is_readable:
        return claim if claim.mood is Mood.OBSERVED else replace(claim, mood=mood)
    lead = re.compile(r"[\s:]{0,80}").match(text, start)
    return _value(text, lead.end() if lead else start, mood)


def _claim(text: str, start: int) -> Result | None:
    lead = phrases.LEAD.match(text, start)
    if lead is None or lead["not"]:
        return None
    worded = lead["raise"] or lead["verb"] or lead["bare"] or lead["label"]
    mood = _mood_of(lead)
    if not (worded or lead["arrow"] or lead["modal"]):
        return _without_verb(text, lead, mood)
    if lead["modal"] and (failing := phrases.FAILING.match(text, lead.end("adverbs"))):
        return Result(mood, raises="Exception", end=failing.end())
    at = _before_backticks(text, start, lead.end())
    if lead["raise"]:
        if named := phrases.EXCEPTION.match(text, at):
            return _raised(text, named, mood)
        vague = phrases.ANY_ERROR.match(text, at)
        return Result(mood, raises="Exception", end=vague.end()) if vague else Result(mood, end=at)
    result = _value(text, at, mood, approximate=(lead["arrow"] or "").startswith(("≈", "~=")))
    weak = (lead["verb"] or "").lower() in phrases.WEAK_VERBS or not (
        lead["arrow"] or lead["verb"] or lead["bare"]
    )
    return None if weak and not result.is_readable and not lead["comment"] else result


def _mood_of(lead: re.Match[str]) -> Mood:
    if lead["now"]:
        return Mood.OBSERVED
    if lead["modal"] or (lead["label"] or "").lower().startswith(("expect", "want")):
        return Mood.WANTED
    is_stated = re.search("still|correctly", lead["adverbs"]) or (
        lead["arrow"] and not lead["comment"]
    )
    return Mood.STATED if is_stated else Mood.REPORTED


def _without_verb(text: str, lead: re.Match[str], mood: Mood) -> Result | None:
    """Only a value shows that "f(1)  # 2" and "f(1): 2" are examples."""
    start, at = lead.span()
    if not (lead["comment"] or re.search(r":|\s[-\u2013\u2014]\s", lead[0])):
        return None
    while at > start and text[at - 1] in "` \t" and text[start:at].count("`") > 1:
        at -= 1
    found = _value(text, at + (text[at : at + 1] == " "), mood)
    is_one_word = lead["comment"] and re.compile(r"\S+ *(?:\n|\Z)").match(text, at, at + 80)
    return found if found.is_readable or is_one_word else None


def _before_backticks(text: str, start: int, at: int) -> int:
    """Step back over backticks that open the value's code span."""
    opened = len(text[start:at].rstrip("`")) + start
    return opened if opened < at and text[opened - 1 : opened].isspace() else at


def _raised(text: str, name: re.Match[str], mood: Mood) -> Result:
    end = atom_end(text, name.start(1)) or name.end()
    end = max(end + text.startswith("`", end), name.end())
    if re.compile(r"\s+or\s").match(text, end):
        return Result(mood, end=end)
    return Result(mood, raises=name[1], end=end)


def _value(text: str, start: int, mood: Mood, approximate: bool = False) -> Result:
    filler = phrases.FILLER.match(text, start)
    assert filler
    start = filler.end() + 2 * text.startswith("**", filler.end())
    named = phrases.EXCEPTION.match(text, start)
    if named and _EXCEPTION_NAME.fullmatch(named[1]):
        return _raised(text, named, mood)
    if empty := phrases.EMPTY.match(text, start):
        found: tuple[str, int] | None = _EMPTIES[empty[1][:3].lower()], empty.end()
    else:
        found = _in_backticks(text, start) if text.startswith("`", start) else _bare(text, start)
    if found is None or _is_qualified(text, *found):
        return Result(mood, end=start)
    value, end = found
    if approximate or filler["about"]:
        decimals = re.fullmatch(r"-?\d+\.(\d+)", value)
        return (
            Result(mood, value, end=end, places=len(decimals[1]))
            if decimals
            else Result(mood, end=end)
        )
    return Result(mood, value, end=end)


def _is_qualified(text: str, value: str, end: int) -> bool:
    """Whether the words after a value show that it is not, or not always, the result."""
    rest = text[end : end + 200].partition("\n")[0]
    if phrases.AS_TEXT.match(rest) and not value.endswith(("'", '"')):
        return True
    return bool(phrases.CONDITION.match(rest) or phrases.UNFINISHED.match(rest))


def _in_backticks(text: str, start: int) -> tuple[str, int] | None:
    span = re.compile(r"(`{1,3})(?!`)([^\n]{1,4000}?)\1").match(text, start)
    value = as_value(span[2]) if span else None
    return (value, span.end()) if span and value else None


def _bare(text: str, start: int) -> tuple[str, int] | None:
    end = atom_end(text, start)
    value = as_value(text[start:end]) if end else None
    while end and (operator := _OPERATOR.match(text, end)):
        further = atom_end(text, operator.end())
        longer = as_value(text[start:further]) if further else None
        if longer is None or further is None:
            break
        if _CLAIM_FOLLOWS.match(text, further):
            if operator[0].strip() in ",/":
                break  # the next example
            return None
        value, end = longer, further
    if value is None or end is None or re.compile(r"[\w\"'%]|\.\.|…", re.A).match(text, end):
        return None
    # "3 items" and "2024-11-15" begin with a number, and are not one.
    counted = value[-1].isdigit() or (value[0].isupper() and value.isalpha())
    if (
        counted
        and value not in ("True", "False", "None")
        and not phrases.NUMBER_END.match(text, end)
    ):
        return None
    return value, end


def as_value(text: str) -> str | None:
    """Python source for a value that is written out, not for a word that merely parses."""
    text = pythonic(text.strip())
    node = expression(text)
    if node is None or re.fullmatch(r"-?\d+(?:,\d+)+(?:\.\d+)?|\d+(?:-\d+)+|\d+/\d+/\d+", text):
        return None  # numbers and dates as some countries write them: 1,000; 3,5; 5/1/24
    if re.fullmatch(r"-?(?:inf|Infinity)", text):
        return f'float("{text[: text.index("nf") + 2].lower()}")'
    if any(isinstance(n, ast.Constant) and n.value is ... for n in ast.walk(node)):
        return None
    if isinstance(node, ast.Name) and not (node.id.isupper() and "_" in node.id):
        return None
    return operand(text)

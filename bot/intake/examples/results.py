"""Read what a sentence says that a call gives: "-> 4", "should raise ValueError"."""

import ast
import re
from dataclasses import dataclass, replace
from enum import Enum, auto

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


def _pattern(text: str) -> re.Pattern[str]:
    # A sentence may be wrapped at any space.
    return re.compile(text.replace(" ", r"(?:\s{1,40}+)"), re.I)


ARROW = r"(?:-{1,3}>|={1,3}>|~>|\|->|[→⇒➞➔➜➝⟶⟹↦➡]\ufe0f?|[\u2013\u2014]>|-&gt;|=&gt;|===?|=|≈|~=)"
_GAP = r"[`*\t\x20]{0,80}+(?:\n[\t\x20]{0,80}+)?"
_MODAL = (
    r"(?:should|must|shall|ought to|(?:has|needs?) to|(?:is |was )?(?:supposed|expected|meant) to|to"
    r"|deber[ií]a|debe|deveria|deve|devrait|doit|dovrebbe|sollte|soll|muss|moet|powinn[ao]|powinien"
    r"|должн[ао]|должен)\b|应该|应当|应|應該"
)
_ADVERBS = r"(?:(?:still|also|now|just|simply|always|then|instead|really|only|correctly) ){0,2}"
_BARE_VERB = (
    r"(?:return|give(?: back)?|yield|produce|output|be(?: equal to)?|equal|become|evaluate to|result in"
    r"|come out as|have (?:returned|been|given)|stay|remain|devolver|retornar|regresar|dar|ser|renvoyer"
    r"|retourner|donner|restituire|zwracać|zwrócić|возвращать|вернуть)\b"
)
_VERB = (
    r"(?:return(?:s|ed|ing)|gives(?: back| me| us)?|gave(?: me)?|yields|produce[sd]|outputs|equals"
    r"|becomes|evaluates to|results in|is(?: equal to| returning)?|was|(?:(?:and )?(?:I|we) |and )?(?:got|get)"
    r"|devuelve|devolve|retorna|regresa|da|dá|renvoie|retourne|donne|restituisce|ergibt|liefert|gibt|geeft"
    r"|zwraca|возвращает|вернёт|вернет|даёт)\b|返回|得到|输出|的结果[是为]|は|[은는]"
)
_RAISE = (
    r"(?:rais(?:es?|ed|ing)|throws?|threw|(?:fail|crash|error|die|blow)(?:e?s|ed)?(?: up| out)? with"
    r"|lanzar?|lançar?|levantar?|lève|lever|wirft|löst|solleva|выбрасыва(?:ет|ть)|вызыва(?:ет|ть))\b|抛出"
)
_NOW = r"(?:currently|actually|wrongly|incorrectly|erroneously|today|actualmente|aktuell|目前)"
_LEAD = _pattern(
    rf"{_GAP}(?P<comment>(?:#|//){_GAP})?(?:[,:(\uff0c\u2014\u2013]{_GAP}|- )?(?:(?:which|it|that|this) )?"
    rf"(?P<arrow>{ARROW}{_GAP})?"
    rf"(?:the (?:output|result|answer|function) )?(?P<now>{_NOW} ?)?"
    rf"(?:(?P<modal>{_MODAL})\s{{0,40}}+|(?:will|would) )?(?P<adverbs>{_ADVERBS})(?P<not>(?:not|never) )?"
    rf"(?:(?P<raise>{_RAISE})|(?P<verb>{_VERB})|(?P<bare>{_BARE_VERB})"
    rf"|(?P<label>expect(?:ed|s)?|wanted|output|result)\b)?:?[\t\x20]{{0,80}}+(?:\n[\t\x20]{{0,80}}+(?![-*]\s))?"
)
_FILLER = _pattern(
    r"(?:(?P<about>about|approximately|approx\.?|roughly|around|close to|~) ?|exactly |just "
    r"|the (?:string|list|tuple|value|number|integer|float|set|dict(?:ionary)?) (?=[`\"'\[({\d]))?"
)
_EXCEPTION = re.compile(
    r"(?:(?:an?|the|une?|um|eine?n?)\s)?[`*]{0,3}((?:\w{1,60}\.){0,5}[A-Z][A-Za-z\d_]*+)[`*]{0,3}"
)
_EXCEPTION_NAME = re.compile(r".*(?:Error|Exception|Warning)|StopIteration|SystemExit")
_ANY_ERROR = _pattern(r"an? (?:error|exception)\b(?! (?:if|when|for|unless))")
_EMPTY = _pattern(r"(?:an? |the )?empty (list|string|dict(?:ionary)?|tuple|set)\b")
_EMPTIES = {"lis": "[]", "str": '""', "dic": "{}", "tup": "()", "set": "set()"}
_OPERATOR = re.compile(
    r" ?(?:\*\*|[*/]) ?(?=[\w(\[])| \+ | - (?=\d)|, ?(?=[-\d\"'\[({]|True|False|None)"
)
_CONDITION = _pattern(
    r"[`*,]{0,3} (?:if|when(?! it should)|whenever|unless|for(?! example| instance| me\b| now)|or|only|otherwise"
    r"|on|in case|with|si|wenn|falls|cuando|quando|oder|ou|times|plus|minus|followed by)\b"
)
_NUMBER_TAIL = _pattern(
    r"\*{0,2}(?:[\t\x20]{0,80}+(?:\n|\Z|[#;)|`\u2014\u2013\u2713-\u2717\u2705\u274c]|//|[\u3000-\u9fff\uac00-\ud7af\uff00-\uffef])"
    r"|[.,:!?](?![\w.])| \(| -{1,2} (?!\d)| <-| (?:and|but|because|since|as|so|while|whereas|instead|rather|not"
    r"|which|when it|too|here|now|today|again|currently|e\.g|i\.e|y|e|et|und|mais|pero|aber|statt|anstatt|en"
    r"|au lieu|zurück\w*|ergeben|liefern|sein|и|а|но)\b)"
)
_CORRECTION = _pattern(
    r"[`*.,;:!)\s#\u2014\u2013\uff0c\u3002(-]{0,40}+"
    r"(?:(?:which|that|this) is (?:wrong|incorrect)[.,;:\s]{1,9})?"
    r"(?:(?:but|and|when|whereas|while|however,?|(?:al)?though|where|pero|mais|aber|mas|но|а) |但是?)?"
    r"(?:(?P<instead>instead of|rather than|(?:an)?statt|en (?:vez|lugar) de|au lieu de|em vez de|вместо) "
    r"|(?P<not>not) "
    r"|(?:(?:I|we)(?:'d| would| was| am|'m)? )?(?:expect(?:ed|ing)?|want(?:ed)?|erwartet|esperaba)\b"
    r"(?: (?:it|output|result|value))?(?: to (?:get|see))?"
    r"|the (?:correct|right|expected) (?:answer|result|value|output) (?:is|would be)"
    r"|(?:(?:I think )?(?:it|this|that|es|il|elle|the (?:result|answer|output)) )?"
    rf"(?=(?:really )?(?!to\b)(?:{_MODAL})))(?:the expected )?"
)
_COMPLAINT = _pattern(
    rf"{_GAP}(?:{_NOW} )?(?:crash|fail|hang|break|blow|error|loop|is (?:wrong|broken|incorrect|off)"
    r"|does(?:n't| not)|never)"
)
_CLAUSE_END = re.compile(r"[.,;:](?=\s)|\s(?=but\b|instead\b|and\b|when it\b)")


def result_after(text: str, start: int, *, corrections: bool, faulty: bool) -> Result | None:
    """What the words after a call say of it. "3, but it should be 4" says 4."""
    result = _claim(text, start)
    if not corrections or (result and result.mood is Mood.WANTED):
        return result
    if result is None and _COMPLAINT.match(text, start):
        result = Result(Mood.OBSERVED, end=start)
    if result is None:
        return None
    ends = [result.end]
    if not result.is_readable or result.raises:
        ends += [
            match.start() for match in _CLAUSE_END.finditer(text, result.end, result.end + 120)
        ]
    for end in ends[:4]:
        match = _CORRECTION.match(text, end)
        if match is None or (match["not"] and not faulty):
            continue
        if (match["instead"] or match["not"]) and result.mood is Mood.STATED and not faulty:
            continue
        wanted = result_at(text, match.end(), Mood.WANTED)
        if wanted.is_readable:
            return replace(wanted, mood=Mood.WANTED)
        if faulty and not _CONDITION.search(text, end, end + 100):
            return Result(Mood.WANTED, end=wanted.end)
    return result


def result_at(text: str, start: int, mood: Mood) -> Result:
    """A result with or without a verb before it, as in a table's cell or after "Expected:"."""
    claim = _claim(text, start)
    if claim is not None and claim.is_readable:
        return claim if claim.mood is Mood.OBSERVED else replace(claim, mood=mood)
    lead = re.compile(r"[\s:]{0,80}").match(text, start)
    return _value(text, lead.end() if lead else start, mood)


def _claim(text: str, start: int) -> Result | None:
    lead = _LEAD.match(text, start)
    if lead is None or lead["not"]:
        return None
    worded = lead["raise"] or lead["verb"] or lead["bare"] or lead["label"]
    label = (lead["label"] or "").lower()
    if lead["now"]:
        mood = Mood.OBSERVED
    elif lead["modal"] or lead["bare"] or label.startswith(("expect", "want")):
        mood = Mood.WANTED
    elif re.search("still|correctly", lead["adverbs"]):
        mood = Mood.STATED
    else:
        mood = Mood.STATED if lead["arrow"] and not lead["comment"] else Mood.REPORTED
    at = lead.end()
    if not (worded or lead["arrow"] or lead["modal"]):
        # "f(1)  # 2" and "f(1): 2" have no verb, so only a value shows that they are examples.
        marked = lead["comment"] or re.search(r":|\s[-\u2013\u2014]\s", lead[0])
        while at > start and text[at - 1] in "` \t" and text[start:at].count("`") > 1:
            at -= 1
        found = _value(text, at + (text[at : at + 1] == " "), mood) if marked else None
        return found if found and found.is_readable else None
    at = _before_backticks(text, start, at)
    if lead["raise"]:
        if named := _EXCEPTION.match(text, at):
            return _raised(text, named, mood)
        vague = _ANY_ERROR.match(text, at)
        return Result(mood, raises="Exception", end=vague.end()) if vague else Result(mood, end=at)
    result = _value(text, at, mood, approximate=(lead["arrow"] or "").startswith(("≈", "~=")))
    weak = (lead["verb"] or "").lower() in ("is", "was", "da", "は", "은", "는") or not (
        lead["arrow"] or lead["verb"] or lead["bare"]
    )
    return None if weak and not result.is_readable and not lead["comment"] else result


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
    filler = _FILLER.match(text, start)
    assert filler
    start = filler.end() + 2 * text.startswith("**", filler.end())
    named = _EXCEPTION.match(text, start)
    if named and _EXCEPTION_NAME.fullmatch(named[1]):
        return _raised(text, named, mood)
    if empty := _EMPTY.match(text, start):
        found: tuple[str, int] | None = _EMPTIES[empty[1][:3].lower()], empty.end()
    else:
        found = _in_backticks(text, start) if text.startswith("`", start) else _bare(text, start)
    if found is None or _CONDITION.match(text, found[1], _line_end(text, found[1])):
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


def _line_end(text: str, start: int) -> int:
    end = text.find("\n", start, start + 200)
    return start + 200 if end < 0 else end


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
        if longer is None:
            break
        value, end = longer, further
    if value is None or end is None or re.compile(r"[\w\"'%]|\.\.|…", re.A).match(text, end):
        return None
    # "3 items" and "2024-11-15" begin with a number, and are not one.
    counted = re.search(r"[\d]$", value) or value[0].isupper() and value.isalpha()
    if counted and value not in ("True", "False", "None") and not _NUMBER_TAIL.match(text, end):
        return None
    return value, end


def as_value(text: str) -> str | None:
    """Python source for a value that is written out, not for a word that merely parses."""
    text = pythonic(text.strip())
    node = expression(text)
    if node is None or re.fullmatch(r"-?\d+(?:,\d+)+(?:\.\d+)?|\d+(?:-\d+)+", text):
        return None  # 1,000 and 3,5 are numbers in some countries
    if re.fullmatch(r"-?(?:inf|Infinity)", text):
        return f'float("{text[: text.index("nf") + 2].lower()}")'
    if any(isinstance(n, ast.Constant) and n.value is ... for n in ast.walk(node)):
        return None
    if isinstance(node, ast.Name) and not (node.id.isupper() and "_" in node.id):
        return None
    return operand(text)

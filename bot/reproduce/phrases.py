"""The results that a report's words give, and whether each is wanted or complained of."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from bot.intake.examples.phrases import INPUT_TITLE
from bot.intake.syntax import STRING, bracket_end, expression, literal
from bot.task import Passage, Step

_REACH = 9  # words between "should" and its value


class Mood(Enum):
    NEUTRAL = auto()
    WISH = auto()
    OLD = auto()  # what an earlier version did
    COMPLAINT = auto()
    UNWANTED = auto()


class Form(Enum):
    LITERAL = auto()  # Python's spelling of a value
    QUOTED = auto()  # a string whose full stop may be the sentence's
    MEASURE = auto()  # "3 days", which may be a number or a text
    SHOWN = auto()  # text as it appears, in a block or between backticks
    WORDS = auto()  # the rest of a sentence, which may or may not be a result
    ERROR = auto()  # the name of an exception
    CALM = auto()  # no exception
    ACCEPTED = auto()  # "valid", "pass": a true result, or at least no exception
    SAME = auto()  # another call, whose result it should have


@dataclass(frozen=True)
class Phrase:
    form: Form
    text: str
    mood: Mood
    passage: Passage
    step: int | None = None  # the one that it stands beside
    version: tuple[int, ...] = ()


_CUES = re.compile(
    r"(?i)\b(?:(?P<UNWANTED>(?:should|must|ought)(?:n['\u2019]?t| not| never)"
    r"|not (?:be )?(?:supposed|meant)"
    r"|(?:\w+n['\u2019]t|not) (?:expect|want)\w*|unexpected\w*)"
    r"|(?P<amiss>(?:\w+n['\u2019]t|(?:can)?not)(?: \w+){0,3} (?:correctly|properly|as expected))"
    r"|(?P<NEUTRAL>as (?:I |one would |you'd )?expect\w*|works? (?:fine|well|correctly)|correctly)"
    r"|(?P<flip>instead of|rather than|(?<=, )not|(?:and|but) not)"
    r"|(?P<WISH>expect\w*|should\w*|ought|must|(?:supposed|meant|needs?|has|have) to|want\w*"
    r"|hop(?:e|ed|ing)|wish|(?:would|d) (?:like|prefer)|desired"
    r"|(?:correct|right)(?=:| (?:answer|result"
    r"|value|output)))"
    r"|(?P<OLD>(?<!is )(?<!be )used to|previously|formerly|before(?=[,:]| (?:it|this|that|I|we) )"
    r"|(?:previous|older|earlier|before|prior to)(?= (?:the )?(?:v?\d+\.\d|version|release"
    r"|behavio|up[dg]|commit|change)))"
    r"|(?P<COMPLAINT>actual\w*|got|but|however|instead|current\w*|now|since|wrong\w*|incorrect\w*"
    r"|observed|saw|yet|whereas|bug|what happen\w+))\b"
)
_AFTER = re.compile(
    r"(?i) *(?:(?:is|was|would be|<-+|\() *(?:the )?"
    r"(?:(?P<WISH>expected|correct|right)\b(?! *[:=\w\"'`])"
    r"|(?P<COMPLAINT>wrong|incorrect|actual)))"
)
_IS_THE_SUBJECT = re.compile(r"(?i) *(?:-+>|=+>|\u2192|(?:should|must|ought|needs?|has to)\b)")
_EMPTY = {"list": "[]", "string": "''", "dict": "{}", "dictionary": "{}", "tuple": "()"}
_EMPTY |= {"set": "set()", "str": "''", "iterator": "[]", "generator": "[]", "iterable": "[]"}
ERROR_NAME = r"(?:[a-z_][\w.]*\.)?(?:[A-Z]\w*)?(?:Error|Exception|Invalid|StopIteration)\w*"
_VALUE = re.compile(
    rf"(?P<ticks>`+)(?P<span>[^`\n]+)(?P=ticks)|(?<![\w])(?P<string>[rbu]?(?:{STRING}))(?!\w)"
    rf"|\b(?P<error>{ERROR_NAME})|(?P<call>[^\W\d][\w.]*\()|(?<![\w\])])(?P<bracket>[\[{{(])"
    r"|(?<![\w.#:/-])(?P<plain>-?\d+(?:\.\d+)?(?![\w%/*\xd7]|[.:,-]\d)"
    r"|(?:True|False|None|true|false)\b)"
    rf"|\bempty (?P<empty>{'|'.join(_EMPTY)})\b"
    r"|(?i:\b(?P<passes>valid(?:ated?)?|accepted|allowed|pass|succeed|match|truthy)\b"
    r"(?! (?:an?|the) ))"
    r"|(?i:\b(?P<fails>invalid|falsy|rais\w+|throw\w*|crash\w*|blow\w* up|fail\w*"
    r"|reject\w*|error|exception"
    r"|hang\w*)\b)"
)
_CALM = re.compile(
    r"(?i)\b(?:no|without(?: an?y?)?|(?:would|will|does|to)(?: not|n['\u2019]t)(?: \w+ an?y?)?)"
    r" (?:crash|error|exception|traceback|rais|throw)"
)
_AN_INPUT = re.compile(
    r"(?i)\b(?:for|with|when|if|given|on|in|from|about|around|than|by|line|python|version|input"
    r"|passing|at (?:least|most)|contains?|includes?|mentions?)(?: (?:an?|the))? *$"
)
# What stands between "should" and a result, as against any other value that a sentence names.
_LEADS_TO_A_RESULT = re.compile(
    r"(?i)(?:^\W*|[:=>\u2192`)]|\b(?:be|been|is|was|are|returns?|returned|gives?|given|gave|get|got"
    r"|see|prints?|printed|shows?|yields?|produces?|outputs?|raises?|raised|throws?|equals?|says?"
    r"|reads?|becomes?|stays?|remains?|results?(?: in)?|value|answer|(?:out|back)(?: as)?"
    r"|(?:evaluates?|equal|rounds?|maps?|points?|(?:convert|pars|resolv)e?[sd]?) (?:to|as)"
    r"|fails? with|expected))"
    r"(?:\W+(?:an?|the|just|simply|exactly|only|me|us|back|string|value|number|list|proper|clear"
    r"|considered|treated|seen|reported|as))*"
    r"\W*$"
)
_UNIT = re.compile(
    r"(?i) (?!(?:and|but|instead|not|for|because|as|since|in|here|there|is|was|would|or|when|with"
    r"|rather|while|too|on|like|if|so|which|from|now|back|after|at|I|though|anyway)\b)[a-z]+\b"
)
_WORKS = re.compile(r"(?i)\b(?:works|worked|correct(?:ly)?|fine|ok(?:ay)?|as expected)\b")
_DENIED = re.compile(r"(?i)\b(?:not|cannot|never|should\w*|would)\b|n['\u2019]t\b")
_PROSE = re.compile(r"(?i)(?:an?|the|not|no|some\w*|it|this|that|there|I|we) ")
_REMARK = re.compile(r"[ \t](?:#+|<-+) *")  # at the end of an output
_FOR = re.compile(r"(?i) *(?:for|from|of|with|when(?: calling)?|after) +$")
_SAME = re.compile(r"(?i)\b(?:same|like|equal|equivalent|identical|match\w*|consistent|as)\b")
_VERSION = re.compile(r"(?<![\w.])v?(\d{1,4}(?:\.\d{1,4}){1,3})(?![\w.]*\w)")
_LABEL = re.compile(
    r"(?i)(?:[\w.' ]{0,40}:(?: +|$)|(?:=+>|-+>|→|=) *|(?:returns?|gives?|prints?|outputs?) +)+"
)
_ASIDE = re.compile(r" +(?:<-+|#|\((?=[a-z]+ )).*|,? +(?:but|instead|not|got|actual|expected)\b.*")
_VERBS = re.compile(
    r"(?i)(?:\W*\b(?:to|see|get|be|is|it|give|return|print|show|say|output|result|value)\b)*[ :=]*"
)


def phrases(passage: Passage, steps: Sequence[Step]) -> list[Phrase]:
    lead = mood_of(passage.lead, is_lead=passage.kind != "sentence")
    beside = next(iter(passage.about), None)
    if passage.kind == "output":
        found = [Phrase(Form.SHOWN, passage.text, lead, passage, beside)]
        sign = _REMARK.search(passage.text, passage.text.rfind("\n") + 1)
        remark = passage.text[sign.end() :][:1000] if sign else ""
        if sign and (_CUES.search(remark) or approves(remark)):
            found = [replace(found[0], text=passage.text[: sign.start()].rstrip())]
            found += phrases(replace(passage, kind="comment", text=remark), steps)
        if _is_labelled(passage.text):
            lines = (
                replace(passage, kind="comment", text=t[:1000])
                for t in passage.text.split("\n")[:20]
            )
            found += [phrase for line in lines for phrase in phrases(line, steps)]
    else:
        found = list(_Sentence(passage, steps, lead).phrases())
    label = passage.text.partition(": ")[0] if ": " in passage.text else ""
    numbers = _VERSION.findall(f"{passage.lead}\n{label}")
    version = tuple(map(int, numbers[-1].split("."))) if numbers else ()
    return [replace(phrase, version=version) for phrase in found]


def mood_of(text: str, *, is_lead: bool = False) -> Mood:
    """That of its last cue. A long sentence above a block may end on any subject."""
    heading, _, above = text.partition("\n")
    if is_lead and len(above) > 60 and not above.endswith(":"):
        text = heading
    mood = Mood.NEUTRAL
    for cue in _CUES.finditer(re.sub(r"`[^`]*`", "", text)):
        mood = _next(mood, cue)
    return Mood.NEUTRAL if mood is Mood.WISH and INPUT_TITLE.search(text) else mood


def approves(text: str) -> bool:
    """Whether its last clause says that something works."""
    clause = re.split(r"(?i)\b(?:but|however|while|whereas|although|except)\b", text)[-1]
    return bool(_WORKS.search(clause)) and not _DENIED.search(clause)


def _is_labelled(text: str) -> bool:
    return bool(re.match(r"(?i)\s*(?:expected|actual|got)\b[\w ]{0,12}: *\S", text))


def _next(mood: Mood, cue: re.Match[str]) -> Mood:
    if cue.lastgroup == "amiss":
        return Mood.COMPLAINT
    if cue.lastgroup != "flip":
        return Mood[cue.lastgroup or ""]
    return Mood.COMPLAINT if mood in (Mood.WISH, Mood.OLD) else Mood.WISH


class _Sentence:
    def __init__(self, passage: Passage, steps: Sequence[Step], lead: Mood) -> None:
        self.passage, self.text, self.lead = passage, passage.text, lead
        self.is_comment = passage.kind == "comment"
        self.tokens = list(self._tokens())
        masked = self.text
        for start, end, kind in self.tokens:
            if kind in ("span", "string", "call", "bracket"):
                masked = masked[:start] + "_" * (end - start) + masked[end:]
        self.cues = list(_CUES.finditer(masked))
        inline = [index for index in passage.about if steps[index].is_inline]
        calls = [(a, b) for a, b, kind in self.tokens if kind in ("span", "call")]
        self.calls = {
            start: index
            for start, end in calls
            for index in inline
            if _holds(self.text[start:end], steps[index])
        }
        self.beside = next((index for index in passage.about if index not in inline), None)

    def phrases(self) -> Iterator[Phrase]:
        found = list(self._values())
        yield from self._words(any(phrase.mood is Mood.WISH for phrase in found))
        yield from found
        if (calm := _CALM.search(self.text)) and self._mood_at(calm.end())[0] is Mood.WISH:
            yield self._phrase(Form.CALM, "", Mood.WISH, len(self.text))

    def _values(self) -> Iterator[Phrase]:
        served: set[int] = set()  # a cue speaks of one value
        for start, end, kind in self.tokens:
            mood, cue_end = self._mood_at(start)
            between = self.text[cue_end:start]
            read = self._read(start, end, kind, mood, between)
            if read is None:
                continue
            form, text = read
            is_result = form is Form.SAME or _LEADS_TO_A_RESULT.search(between)
            if not is_result and _AN_INPUT.search(between):
                continue
            if _IS_THE_SUBJECT.match(self.text, end) and not cue_end:
                continue
            if mood is Mood.UNWANTED and form is Form.ERROR:
                form, mood = Form.CALM, Mood.WISH
            elif mood is Mood.UNWANTED and form is Form.ACCEPTED and is_result:
                form, text, mood = Form.ERROR, "Exception", Mood.WISH
            elif cue_end in served or len(between.split()) > _REACH or not is_result:
                mood = Mood.COMPLAINT if mood is Mood.COMPLAINT else Mood.NEUTRAL
            if after := _AFTER.match(self.text, end):
                mood = Mood[after.lastgroup or ""]
            served |= {cue_end} if is_result and form is not Form.ACCEPTED else set()
            yield self._phrase(form, text, mood, start, end)

    def _read(
        self, start: int, end: int, kind: str, mood: Mood, between: str
    ) -> tuple[Form, str] | None:
        text = self.text[start:end].strip("`").strip()
        if start in self.calls or kind == "call":
            is_second = any(at < start for at in self.calls) or not self.text[:start].endswith("`")
            if _SAME.search(between) and is_second:
                return Form.SAME, text
            is_result = re.search(r"(?i)\b(?:return|give|be|get|yield|produce)s?\W*$", between)
            return (Form.SHOWN, text) if is_result and _is_a_value(text) else None
        if kind == "fails":
            is_named = re.match(rf"(?i:\W+\w+){{0,4}}?\W+{ERROR_NAME}", self.text[end:])
            return None if is_named or _CALM.search(self.text) else (Form.ERROR, "Exception")
        if kind == "passes":
            return Form.ACCEPTED, ""
        if kind == "empty":
            return Form.LITERAL, _EMPTY[text.split()[-1]]
        if name := re.fullmatch(rf"({ERROR_NAME})(?:[:(].*)?", text):
            return Form.ERROR, name[1]
        if kind == "span":
            is_name = re.fullmatch(r"[A-Za-z_][\w.]*(?:\(\))?", text) and literal(text) is None
            is_given = re.search(
                r"(?i)(?:\b(?:return|give|be|get|print|of|not)s?|:|^)\W*$", between
            )
            return None if is_name and not is_given else (Form.SHOWN, text)
        if unit := kind == "plain" and text[-1].isdigit() and _UNIT.match(self.text, end):
            return Form.MEASURE, text + unit[0]
        value = literal(text)
        ends_sentence = re.match(r"\.[\"\u201d](?: [A-Z]|$)", self.text[end - 2 :])
        form = Form.QUOTED if ends_sentence and not self.is_comment else Form.LITERAL
        return None if value is None else (form, value)

    def _words(self, has_value: bool) -> Iterator[Phrase]:
        """A result without quotes: `# Expected: 75.2 MiB`, `# 2:05`, "hoping to see debug"."""
        if self.is_comment and not any(cue.start() == 0 and cue["WISH"] for cue in self.cues):
            label = _LABEL.match(self.text)
            start = label.end() if label else 0
            if text := _ASIDE.sub("", self.text[start:]).strip():
                yield self._phrase(Form.WORDS, text, self._mood_at(start)[0], start)
        elif not self.is_comment and not has_value:
            label = _LABEL.match(self.text)
            start = label.end() if label else 0
            text = self.text[start:].rstrip(".")
            is_plain = not any(cue.start() >= start for cue in self.cues) and "`" not in text
            if text and is_plain and not _PROSE.match(text) and literal(text) is None:
                yield self._phrase(Form.WORDS, text, self._mood_at(start)[0], start)
        for cue in self.cues:
            verbs = _VERBS.match(self.text, cue.end())
            if cue["WISH"] and verbs and (self.is_comment or verbs[0].strip()):
                rest = re.sub(r",? +(?:which|as|like|because)\b.*", "", self.text[verbs.end() :])
                text = _ASIDE.sub("", rest).strip()
                text = text if self.is_comment else text.rstrip(".!")
                is_told = has_value and (text[:1] in "`'\"" or literal(text))
                if text and not is_told and not _PROSE.match(text):
                    yield self._phrase(Form.WORDS, text, Mood.WISH, verbs.end())

    def _phrase(self, form: Form, text: str, mood: Mood, at: int, end: int = 0) -> Phrase:
        """It is about the call before it, or the one in "… for `f(1)`"."""
        after = [i for start, i in self.calls.items() if end and _FOR.match(self.text[end:start])]
        before = [index for start, index in self.calls.items() if start < at]
        return Phrase(form, text, mood, self.passage, next(iter(after or before[-1:]), self.beside))

    def _mood_at(self, at: int) -> tuple[Mood, int]:
        """With the end of the cue that sets it."""
        mood, end = self.lead, 0
        for cue in self.cues:
            if cue.end() <= at:
                mood, end = _next(mood, cue), cue.end()
        return mood, end

    def _tokens(self) -> Iterator[tuple[int, int, str]]:
        at = 0
        while found := _VALUE.search(self.text, at):
            kind = "span" if found["span"] else found.lastgroup or ""
            start, at = found.span()
            if kind in ("call", "bracket"):
                end = bracket_end(self.text, at - 1)
                is_aside = kind == "bracket" and not literal(self.text[start : end or start])
                if end is None or is_aside or re.fullmatch(r"\(\d+\)", self.text[start:end]):
                    continue
                at = end
            yield start, at, kind


def _is_a_value(call: str) -> bool:
    """`Decimal('1.5')` is a result. `self.round(count)` is a change that the reporter suggests."""
    node = expression(call)
    calls = [inner for inner in ast.walk(node) if isinstance(inner, ast.Call)] if node else []
    given = (a for inner in calls for a in (*inner.args, *(k.value for k in inner.keywords)))
    return not call.startswith("self.") and not any(isinstance(a, ast.Name) for a in given)


def _holds(span: str, step: Step) -> bool:
    def bare(text: str) -> str:
        return re.sub(r"[\s'\"`\u201c\u201d\u2018\u2019]", "", text)

    code = step.code or step.value
    return bool(code) and (bare(code) in bare(span) or bare(code).startswith(bare(span)))

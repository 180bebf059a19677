"""The person's prose, cut down to a description and a docstring."""

import re
import textwrap

from bot.intake.tasks import MAX_DESCRIPTION_CHARS
from bot.intake.text import sentences

_MAX_DOCSTRING_CHARS = 240

_GREETING = re.compile(
    r"(?i)^(?:hi|hello|hey|hola|hallo|bonjour)(?: (?:there|all|team|folks|everyone))?[,!.] *"
)
_COURTESY = re.compile(
    r"(?:hi|hello|hey|dear|hola|hallo|bonjour|(?:many )?thanks?|thx|cheers|(?:best )?regards"
    r"|gracias|danke|merci|obrigad[oa]|спасибо|谢谢|cc|sorry|/stubwright)\b.{0,25}"
    r"|(?:(?:I'm |I am )?happy to|let me know|(?:I )?love th|great (?:lib|pro|work)).{0,60}"
    r"|.{0,30}\bplease\W*|(?:closes|fixes|see|related to) #\d+\W*",
    re.I,
)
_REQUEST = re.compile(
    r"^(?:(?:please|so|also|and),? )?(?:(?:could|can|would) (?:we|you|u|someone)(?: please)? \w+"
    r"|(?:it would be|it'd be) \w+ to have|(?:we|I)(?: also| would|'d)? (?:need|want|like)|add"
    r"|implement|write|create|provide|need|new)\b",
    re.I,
)
_THING = (
    r"(?:(?:an?|the|this|new|small|simple|python|helper|utility|async) ){0,5}"
    r"(?:function|helper|method|property|utility)"
)
_FILLER_WORDS = re.compile(
    r"(?i)\b(?:please|add|implement|write|create|need|want|we|i|a|an|the|new|function|helper|method"
    r"|to|in|for|of|it|is|this|could|can|get|small|fix|bug|stub|finish|fill|would|like|and|called"
    r"|named|put)\b"
)
_ASIDE = re.compile(
    r"\b(?:I|[Ww]e|[Oo]ur|[Mm]y|[Yy]ou|[Pp]lease|[Ee]xamples?|[Tt]ests?)\b|\.py\b|^[-*+|]"
)
_ACTION = re.compile(
    r"(?i)(?:(?:return|take|give|yield|compute|calculate|count|convert|check|find)s?|given)\b"
)


def statements_in(prose: str) -> list[str]:
    """The sentences and list items that say something, without Markdown's decoration."""
    prose = re.sub(r"<img [^>\n]{0,500}>", "", prose)
    prose = re.sub(r"(?<![\w\])])\[([^\]\n]{1,200})\]\(http[^)\n]{0,500}\)", r"\1", prose)
    prose = re.sub(
        r"(?m)^(?:#{1,6} .*|\*\*[^*\n]+\*\*:?|[ \t]*(?:async )?def .*|\$ .*|[=-]{3,})$", "", prose
    )
    prose = re.sub(r"(?<![\w*])\*\*(\w[^*\n]{0,200})\*\*", r"\1", prose)
    found = []
    for paragraph in re.split(r"\n\s*\n|\n(?=[ \t]*(?:[-*+|]|\d+[.)]) )", prose):
        paragraph = re.sub(r"^(\s*[-*] )\[[ xX]\] |(?m:^> ?)", r"\1", paragraph)
        found += [_GREETING.sub("", " ".join(s.split())) for s in sentences(paragraph)]
    kept = []
    for sentence, following in zip(found, [*found[1:], ""], strict=False):
        leads_nowhere = sentence.endswith((":", "\uff1a")) and not re.match(r"[-*+|]|\d", following)
        is_lead_in = leads_nowhere and len(sentence.split()) < 8
        if re.search(r"\w", sentence) and not (is_lead_in or _COURTESY.fullmatch(sentence)):
            kept.append(sentence)
    return list(dict.fromkeys(kept))


def substance(text: str, name: str) -> int:
    """How many words say more than "please add this function"."""
    text = re.sub(
        rf"(?:\w+\.)?{re.escape(name)}(?:\([^)]{{0,200}}\))?(?: -> \S+)?|\S+\.py\b",
        " ",
        text[:2000],
    )
    return len(re.findall(r"[\u3040-\u9fff]{1,2}|[^\W_]+", _FILLER_WORDS.sub(" ", text)))


def description(said: list[str], name: str) -> str:
    """Whole sentences up to the limit, without those that only ask."""
    text = ""
    for sentence in said:
        if substance(sentence, name) < (2 if _REQUEST.match(sentence) else 1):
            continue
        if len(text) + len(sentence) >= MAX_DESCRIPTION_CHARS:
            return text or sentence[:MAX_DESCRIPTION_CHARS]
        text += ("\n" if re.match(r"[-*+|] |\d+[.)] ", sentence) else " ") * bool(text) + sentence
    return text


def summary(said: list[str], title: str, name: str) -> tuple[str, str]:
    """A docstring's text, and the sentence that it makes redundant."""
    for sentence in said:
        if (text := _what_it_does(sentence, name)) and len(text) <= _MAX_DOCSTRING_CHARS:
            return _imperative(text), sentence
    text = _what_it_does(title, name)
    if text is None and substance(title, name) > 1 and name not in title:
        text = re.sub(
            rf"(?i)^(?:please )?(?:add|implement|need|create) (?:{_THING} (?:for )?|support for )?",
            "",
            title,
        )
    if text:
        return _imperative(text[:_MAX_DOCSTRING_CHARS]), title
    plain = [
        s
        for s in said
        if len(s) <= _MAX_DOCSTRING_CHARS and not _REQUEST.match(s) and substance(s, name) > 2
    ]
    aside = r"\b(?:I|[Ww]e|[Oo]ur|[Mm]y)\b|^(?:If|When|Note|Don't|Do not|Like)\b|->"
    if plain and name not in plain[0] and not re.search(aside, plain[0]):
        return _imperative(plain[0].lstrip("-* ")), plain[0]
    return _imperative(name.replace("_", " ").strip() or name), ""


def what_is_said_of(name: str, said: list[str]) -> str:
    """A docstring's text for a class or one of its methods, if a sentence gives one."""
    texts = (_what_it_does(sentence, name) for sentence in said)
    return next((_imperative(t) for t in texts if t and len(t) <= _MAX_DOCSTRING_CHARS), "")


def sequel(said: list[str], used: str, name: str) -> list[str]:
    """The sentences after a docstring's first one that go on about what the function does."""
    following = said[said.index(used) + 1 :] if used in said else []
    kept: list[str] = []
    for sentence in following:
        is_aside = _REQUEST.match(sentence) or _ASIDE.search(sentence) or f"{name}(" in sentence
        if is_aside or not sentence.endswith(".") or len("".join([*kept, sentence])) > 400:
            break
        kept.append(sentence)
    return kept


def docstring(text: str, rest: str = "") -> str:
    """Text as an indented docstring that nothing in it can end, and a formatter leaves alone."""
    prefix = "r" if "\\" in text + rest else ""
    text, rest = (part.replace('"""', "'''").rstrip("\\") for part in (text, rest))
    lines = _wrapped(text) + (["", *_wrapped(rest)] if rest else [])
    opening = f'    {prefix}"""' + " " * text.startswith('"')
    if len(lines) == 1 and not text.endswith('"'):
        return f'{opening}{text}"""'
    return opening + "\n".join(
        [lines[0], *(line and f"    {line}" for line in lines[1:]), '    """']
    )


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, 69, break_long_words=False, break_on_hyphens=False)


def _what_it_does(sentence: str, name: str) -> str | None:
    """ "returns the sum" from "Please add `f(xs)`, which returns the sum"."""
    sentence = re.sub(r"^[-*+] |^\d+[.)] ", "", sentence)
    parameters = r"\((?![-\d\"'\[{])[^`]{0,200}?\)"
    called = rf"`?(?:\w+\.)?{re.escape(name)}(?:{parameters})?(?: -> [^`]{{1,60}}(?=`))?`?"
    where = (
        r"(?: (?:method|function|helper|property))?"
        r"(?: (?:to|in|on) (?:the )?\S+(?: class| module)?)?"
    )
    forms = (
        rf"(?:{called}|{_THING}){where},? (?:that|which) (?:should |will |would )?(.+)",
        rf"{_THING}(?: {called})? to (?!`)(.+)",
        rf"^(?:it|{_THING}|(?:the )?{called}(?: function| method)?) "
        r"(?:(?:should|must|will|would) (?!be|go|live|not)"
        r"|(?=[a-z]+s\b)(?!is|was|has|goes|belongs|lives|crashes|fails|does))(.+)",
        rf"{called} ?[:\u2014\u2013-] (.+)",
    )
    for form in forms:
        if found := re.search(form, sentence[:600], re.I):
            return found[1] if len(found[1].split()) > 1 else None
    return sentence if _ACTION.match(sentence) else None


def _imperative(text: str) -> str:
    first, space, rest = text.strip().rstrip(":?!,; ").partition(" ")
    # "Takes a list and returns its sum" cannot change one verb alone.
    if re.fullmatch(
        r"(?i)(?:return|give|yield|compute|calculate|count|convert|check|find|tell|turn|remove|split)s",
        first,
    ) and not re.search(r"(?:\band|\bor|\bthen|,) [a-z]+s\b", rest):
        first = first[:-1]
    text = (first[:1].upper() + first[1:] if first.isalpha() else first) + space + rest
    return text if text.endswith((".", "。")) else f"{text}."

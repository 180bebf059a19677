"""What an issue is for: to propose something, such as a parameter, or to tell of a fault."""

import keyword
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from bot.intake.issue.document import Issue
from bot.intake.text import sentences

PARAMETER = r"(?:param(?:eter)?|arg(?:ument)?|option(?:al)?|keyword|kwarg|flag)s?"

_MAX_SENTENCE_CHARS = 600
_MAX_WISHES = 20

_FAILURE = (
    r"\b(?:bug|wrong|incorrect|crash|fail|broke|blows|actual|unexpected|regression|off.by.one"
    r"|expected|traceback|falsch|fehler|erreur|ошибк)|错误"
)
# A proposal says "should" and "currently" too, so it takes more than those to deny one.
_PLAIN_FAULT = re.compile(rf"(?i){_FAILURE}|\breproduc|, (?:but )?(?:it )?should\b|\bbut it should")
_FAULT = re.compile(
    rf"(?i){_FAILURE}|\b(?:fix|break|instead|currently|should|doesn't|does not|error)"
)
_ORDER = re.compile(r"(?i)\b(?:make|change|add|allow|support|extend|let|update|handle|accept)\b")
_PROPOSING = re.compile(
    r"(?i)\b(?:add(?:ing)?|introduce|propos\w+|suggest\w*|feature request|(?:how|what) about"
    r"|(?:would|'d) be (?:\w+ )?(?:nice|great|handy|useful|helpful|good|cool|convenient)"
    r"|(?:would|'d) (?:like|love|help)|(?:I|we) (?:need|want|miss))\b(?![(_`])"
)
_PROPOSING_TITLE = re.compile(r"(?i)(?:please )?(?:give|offer|provide|implement|new|let|allow)\b")

_CODE_NAME = r"[`*]{1,2}(?P<name>[A-Za-z_]\w*+)(?: ?: ?[^`=]{1,40})?(?: ?= ?[^`]{1,80})?[`*]{1,2}"
_LINK = (
    r"(?:to|for|that|which|so|in|on|of|with|like|such|as|and|or|called|named|was|were|is|would"
    r"|could|where|when|allowing|letting|here|too)\b"
)
# "an optional `strict` flag", but not "an argument check" or "a hint to the parameter".
_A_PARAMETER = re.compile(
    rf"(?i)\b(?:an?|another|some|two|add(?:ing)?) (?P<words>(?:(?!{_LINK}|the\b|an?\b)"
    rf"(?:`[^`]{{1,130}}`|[\w*=-]{{1,40}}+),? ){{0,3}}?)(?P<noun>{PARAMETER})"
    rf"(?=[.,:;?!]|$| [`(]| {_LINK})"
)
_NAME_AFTER = re.compile(rf",? (?:(?:called|named) (?P<word>[a-z_]\w*)|(?:\w+ )?{_CODE_NAME})")
_WANTING = re.compile(
    r"(?i)\b(?:add(?:ing)?|introduce|provide|offer|expose|give|gain|need|want|like|love|miss"
    r"|propose|suggest|about|if|have|had|took|(?:is|be) there|there (?:be|was|were)"
    r"|take|accept|support|allow)(?: [\w.`()]+)?\Z"
)
_HEDGE = re.compile(
    r"(?i)^(?:or|alternatively|otherwise|failing that|maybe|perhaps)\b"
    r"|\b(?:not|never|without|rather than|instead of|no need|already)\b[^,;]*\Z|n't\b[^,;]*\Z"
)
_KIND = re.compile(
    r"(?i)new|extra|additional|optional|boolean|bool|keyword(?:-only)?|second|third|further|more"
)
_DESCRIBING = re.compile(
    r"(?i)like|similar|simple|small|single|separate|special|named|positional|default|config\w*"
    r"|string|int(?:eger)?|list|callable|function|constructor|class|global|opt-\w+|\w+-\w+"
)


@dataclass(frozen=True)
class ParameterWish:
    """A sentence that asks for a parameter."""

    sentence: str
    name: str = ""


def tells_of_a_fault(issue: Issue) -> bool:
    return bool(_FAULT.search(issue.text))


def is_an_order(issue: Issue) -> bool:
    """Whether it asks for a change, and tells of no fault."""
    is_faulty = issue.is_labelled_bug or tells_of_a_fault(issue)
    return bool(_ORDER.search(issue.title)) and not is_faulty


def is_a_proposal(issue: Issue) -> bool:
    """The title decides. Where it says neither, the body must propose and tell of no failure."""
    title = issue.title
    if issue.is_labelled_bug or issue.is_labelled_idea:
        return issue.is_labelled_idea
    if _PROPOSING.match(title) or _PROPOSING_TITLE.match(title):
        return True
    if _PLAIN_FAULT.search(title) or re.search(r"[a-z](?:Error|Exception)\b", title):
        return False
    if _PROPOSING.search(title):
        return True
    return bool(_PROPOSING.search(issue.prose)) and not _PLAIN_FAULT.search(issue.text)


def parameter_wishes(issue: Issue, old: Collection[str] = ()) -> list[ParameterWish]:
    """Where a proposal asks for a parameter other than the `old` ones."""
    if not is_a_proposal(issue):
        return []
    parts = [issue.title, *re.split(r"\n\n|\n(?=[-*] )", issue.prose)]
    said = (" ".join(s.split())[:_MAX_SENTENCE_CHARS] for part in parts for s in sentences(part))
    found = [wish for sentence in said for wish in _wishes_in(sentence)][:_MAX_WISHES]
    return [wish for wish in found if wish.name not in old]


def _wishes_in(sentence: str) -> Iterator[ParameterWish]:
    for found in _A_PARAMETER.finditer(sentence):
        is_added = found[0].lower().startswith("add")
        before = sentence[: found.start()].rstrip()
        verb = _WANTING.search(before[-100:])
        if not (verb or is_added) or _HEDGE.search(before):
            continue
        words = found["words"].replace(",", "").split()
        after = _NAME_AFTER.match(sentence, found.end())
        coded = re.search(_CODE_NAME, found["words"])
        name = (coded and coded["name"]) or (after and (after["name"] or after["word"])) or ""
        # To "accept a negative argument" is to do more with an old one.
        is_loose = found["noun"].lower().startswith(("arg", "param"))
        is_added = is_added or bool(verb and verb[0].lower().startswith("add"))
        if is_loose and not (is_added or name or any(map(_KIND.fullmatch, words))):
            continue
        yield ParameterWish(sentence, name or _plain_name(words))


def _plain_name(words: list[str]) -> str:
    """`strict`, from "an optional strict flag"."""
    names = [w for w in words if not (_KIND.fullmatch(w) or _DESCRIBING.fullmatch(w))]
    name = names[0].partition("=")[0] if len(names) == 1 else ""
    return name if name.isidentifier() and not keyword.iskeyword(name) else ""

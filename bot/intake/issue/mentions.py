"""What the words around a name say of it: that it is a name, or that it exists already."""

import re
from collections.abc import Sequence

from bot.intake.text import blocks, sentences

_NAMING = re.compile(
    r"(?i)\b(?:(?:an?|one|new|another|add|write|create|implement)(?: \w+){0,3}"
    r" (?:function|method|helper|property|utility|one),?(?: (?:that|which) is)?"
    r"|be|(?:it|function|method|helper)(?: is|'s)) (?:called|named) \Z"
)
# What follows "called" where it means "run": an adverb, a preposition or a conjunction.
_HOW_OR_WHEN = re.compile(
    r"\w+(?:wards?|where|times?|wise|(?<![pl])ly|[au]lly)|(?:be|there)?(?:after|before|fore)\w*"
    r"|again|alone|already|also|always|and|anew|around|as|at|back|below|above|between|but|by|during"
    r"|each|earlier|early|every|first|for|from|here|if|in|inside|instead|just|last|late|later|less"
    r"|like|many|more|multiple|never|next|now|often|on|once|only|or|out|outside|over|per|right"
    r"|several|since|so|something|soon|then|there|through|thrice|to|together|too|twice|two|three"
    r"|under|unless|until|up|upon|using|via|when|whenever|while|with|within|without|the|an?"
)
_CODE = re.compile(r"`[^`\n]*`|\w+\([^()\n]*\)")
_CLAUSE = re.compile(
    r"(?i)[.!?;:]\s|\n|[\u3002\uff0c]|,(?! ?(?:and )?\0)|\b(?:but|so|now|pero|aber|mais|mas|но)\b"
    r"|\b(?:add|implement|write|create|need|want|propose|introduce|missing)\b"
)
_ALREADY = r"\b(?:already|ya|já|déjà|già|bereits|schon|już|уже)\b|已经|已有|既に|すでに|이미"
_HAVING = re.compile(
    rf"(?i)(?:{_ALREADY}|\bexisting\b|\bthere(?: is|'s| are)\b"
    r"|(?<!can )(?<!ould )(?<!may )(?<!shall )\b(?:we|I|you)(?: \w+ly)?(?: have|'ve got))"
    r"(?:[\s,]+(?!an? new\b|to\b|bug\b)[\w'\0]+){0,5}[\s,`*]*(?:\w+\.)*\Z"
)
_BEING = re.compile(
    r"(?i)[`*,\s]*(?:(?:function|helper|method|which|is|was|has|been|we|ist|gibt|es|est) )*"
    rf"(?:(?:{_ALREADY}) ?(?!\w+s\b(?<!exists)(?<!does)(?<!works)(?<!gives))"
    r"|(?:exist(?:s|e|iert)|esiste|istnieje)\b|[はがは은는] ?(?:既に|すでに|이미))"
)
_DENYING = re.compile(r"(?i)\b(?:no|not|nothing|never|yet|kein\w*|nicht|pas|não|нет)\b|n't")
_ASKING = re.compile(
    r"(?i)\b(?:add|implement|write|create|need\w*|want\w*|please|also|too|as well|plus|should"
    r"|must|would|could|both|two|three|second|other|another|inverse|reverse|opposite|counterpart"
    r"|companion|along with|together with|missing|while (?:you|we)|likewise|examples?|tests?"
    r"|signatures?|draft|attempt|sketch|stubs?|functions|helpers|también|auch|außerdem|aussi"
    r"|também|также|lack\w*|yet|(?:is|'s) no)\b|(?:n't|not) (?:have|exist)"
)
_STATE = r"(?:is|was|has|lives|sits|comes|came|landed|shipped|ships|works|from|in)\b"


def is_christened(before: str, word: str) -> bool:
    """For the word after "called": "a function called slug", but not "… called afterwards"."""
    return bool(_NAMING.search(before)) and not _HOW_OR_WHEN.fullmatch(word)


def is_said_to_exist(text: str, at: int, name: str) -> bool:
    """Whether the clause of one mention says so outright."""
    before = _CLAUSE.split(_CODE.sub("\0", text[max(0, at - 200) : at].rstrip("`")) + "\0")[-1]
    rest = text[at + len(name) :][:200]
    after = re.sub(r"^\([^()\n]*\)", "", rest)
    if _HAVING.search(before):
        return not _DENYING.search(before)
    return bool(_BEING.match(after)) and not _DENYING.search(before + _CLAUSE.split(after)[0])


def is_background(body: str, name: str, wanted: Sequence[str]) -> bool:
    """Whether the prose speaks of a function, or of its code, and never as something to write."""
    word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)(?!\(\s*[-\d\"'\[{{])")
    introduced = re.compile(
        rf"(?:[-*+] |\d+[.)] |#+ |(?i:and|then) )?[`*]*{re.escape(name)}(?:\([^()]*\))?+[`*]*+"
        rf"(?!,? {_STATE})"
    )
    said, lead = [], ""
    for block in blocks(body):
        if block.kind != "code":
            parts = [part for line in block.text.split("\n") for part in sentences(line)]
            said += [p for p in parts if word.search(p) and not p.startswith((">>>", "assert "))]
            lead = parts[-1] if parts else ""
            if block.kind == "heading" and word.search(lead):
                return False
        elif lead.endswith(":") and f"def {name}(" in block.text:
            said += [] if any(f"def {other}(" in block.text for other in wanted) else [lead]
    return bool(said) and not any(_ASKING.search(s) or introduced.match(s) for s in said)

"""What a reviewer's words ask for, when they give no example: tests, or another form."""

import re

from bot.intake.comments import own_words

_LONGEST = 2000  # characters that are read
_OPENING = (
    r"(?:^|[.!?;,:] )\s*(?:(?:please|pls|just|also|now|maybe|let's|(?:can|could|would) (?:you|we))"
    r",? )*"
)
_TESTS = re.compile(
    rf"(?:{_OPENING}(?:add|write|generate|create)|(?<!n't )(?<!not )(?<!no )\bneeds?)"
    r" (?:(?:some|more|a few|a|the|missing|new|unit|regression|pytest) ?){0,3}tests?\b",
    re.I | re.M,
)
_EXAMPLE = re.compile(
    r">>>|\w\([^\n]{0,200}(?:==|->|\b(?:should|must) (?:return|raise|give|be|equal)\b"
    r"|\b(?:raises|returns|gives)\b)"
)
_FORM = re.compile(
    r"\b(?:simplif\w+|simpler|refactor\w*|rewrite|restructure|shorte[nr]|tidy|clean(?:er| \w* ?up)"
    r"|readab\w+|idiomatic|pythonic|concise|clearer|elegant|verbose|convoluted|complicated|complex"
    r"|complexity|nested|nesting|flatten|inline|comprehension|one-liner|early returns?"
    r"|return early|guard clauses?|faster|efficient|optimi[sz]e|duplicat(?:ion|ed code)"
    r"|instead|rather than|use|using|prefer|avoid|replace|rename|switch to|get rid of"
    r"|recursi\w+|iterative\w*|(?:a|the|this|that|no) (?:\w+ )?loops?)\b",
    re.I,
)
_BEHAVIOUR = re.compile(
    r"\b(?:wrong\w*|incorrect\w*|bugs?|buggy|broken|breaks?(?! (?:this|it) )|fail\w*|crash\w*"
    r"|fix\w*|hangs?|off.by.one|raises?|raising|throws?|\w*errors?|exceptions?|handle[sd]?|handling"
    r"|edge cases?|ignores?|misses|missing|(?:doesn't|does not|won't|not) work\w*"
    r"|(?:should|must)(?:n't| not| also)? (?:return|give|accept|reject|allow|support|round)"
    r"|(?<!early )(?<!multiple )returns|gives|return (?!early|directly|it\b|statement)"
    r"|(?:when|if|for) (?:\w+ ){0,3}(?:empty|none|zero|negative))\b",
    re.I,
)
_SUBJECT = re.compile(
    r"(?:\b(?:simplify|refactor|rewrite|restructure|shorten|tidy(?: up)?|clean up|flatten|make|in"
    r"|optimi[sz]e) (?:the )?|^\s*(?=\S+(?::| is | could | should )))`?(\w[\w.]{0,100})",
    re.I | re.M,
)


def asks_for_tests(text: str) -> bool:
    """A test with a given result is an example, which is another request."""
    text = _read(text)
    return bool(_TESTS.search(text)) and not _EXAMPLE.search(text)


def asks_for_rewrite(text: str) -> bool:
    """Whether it speaks of the code's form, and reports nothing about its results."""
    text = _read(text)
    words = re.sub(r"(?s)```.*?(?:```|\Z)|`[^`\n]*`", "code", text)
    return bool(_FORM.search(words)) and not (_BEHAVIOUR.search(words) or _EXAMPLE.search(text))


def subjects_of(remark: str) -> list[str]:
    """The words that may name what is to be rewritten: `f` in "simplify f", but not in "use f"."""
    return [name.rstrip(".") for name in _SUBJECT.findall(_read(remark))]


def _read(text: str) -> str:
    return own_words(text[:_LONGEST]).replace("\u2019", "'")

"""An issue without its template: the fields of a form, and the text that a person wrote."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from bot.intake.examples.logs import without_logs
from bot.intake.text import blocks, clean

_FIELDS = {
    "name": r"(?:function|method)(?: name)?s?|name(?: of the (?:function|method))?",
    "signature": r"(?:function |proposed )?signatures?",
    "target": r"(?:target )?(?:file|module|path)(?: name| path)?|target|location"
    r"|where.* (?:go|live)",
}
_BOILERPLATE = re.compile(
    r"before (?:you|submitting).*|check ?list|(?:pre-?\w+ )?checks|prerequisites"
    r"|code of conduct|terms|priority"
    r"|(?:your |my )?(?:environment|system(?: info\w*)?|platform|operating system|os|desktop)"
    r"|(?:\w+ ){0,2}versions?(?: \w+)?|screenshots?|contact.*"
    r"|(?:relevant )?logs?(?: output)?"
    r"|.*alternatives.*|(?:are|would) you (?:be )?(?:willing|like).*"
    r"|is there an existing issue.*",
    re.I,
)
_NOISE = re.compile(
    r"\s*(?:[_*]No response[_*]|[-*] \[[ xX]\] (?:I|I've|I'm)\b.*|N/A|-{3,}|_{3,})\s*"
)
_TAGS = re.compile(r"(?i)^\s*(?:</?(?:details|p|br ?/?)>\s*|<summary>.*</summary>\s*)+$")
_BOLD_LINE = re.compile(r"\*\*([^*]{1,100})\*\*:?")
_INLINE_FIELD = re.compile(r"(?:[-*] )?\**([A-Za-z ]{4,20})(?::\**|\**:) +(\S.*)")
_IDEA = r"(?:feat|feature(?: requests?)?|enhancement|request|proposal|idea|suggestion)"
_TITLE_PREFIX = re.compile(rf"(?i)^(?:\[[^\]]{{1,30}}\]:?\s*|{_IDEA}(?:\([^)]{{0,30}}\))?:\s*)+")


@dataclass(frozen=True)
class Issue:
    title: str
    body: str
    name: str = ""
    signature: str = ""
    target: str = ""
    is_labelled_bug: bool = False
    is_labelled_idea: bool = False

    @cached_property
    def prose(self) -> str:
        """The body without its code blocks."""
        return "\n\n".join(block.text for block in blocks(self.body) if block.kind != "code")

    @cached_property
    def text(self) -> str:
        """What the person says, which a pasted log is no part of."""
        return f"{self.title}\n\n{without_logs(self.body)}"

    def about(self, name: str, others: Sequence[str]) -> str:
        """The part of the body that concerns one of several functions."""
        if not others:
            return self.body
        lines = self.body.split("\n")
        said = without_logs(self.body).split("\n")
        starts = {block.lines.start: block for block in blocks(self.body)}
        kept, current, level, at = [], set[str](), 0, 0
        while at < len(lines):
            block = starts.get(at)
            end = block.lines.stop if block and block.kind == "code" else at + 1
            text = "\n".join(said[at:end])
            named = [n for n in (name, *others) if re.search(rf"(?<!\w){n}(?!\w)", text)]
            named.sort(key=text.find)
            if block and block.kind == "heading":
                if named or block.level <= level or not level:
                    current, level = set(named), block.level * bool(named)
            elif named and not level:
                # "`b(x)` is like `a`" is about b, and so is what follows.
                current = set(named if end > at + 1 or "|" in text else named[:1])
            is_table = text.lstrip().startswith("|") and not level
            if name in current or not current or is_table or f"{name}(" in text:
                kept += lines[at:end]
            at = max(end, at + 1)
        return "\n".join(kept)


def parse_issue(title: str, body: str) -> Issue:
    body = clean(body)
    lines = body.split("\n")
    found = blocks(body)
    code = {n for block in found if block.kind == "code" for n in block.lines}
    headings = {block.lines.start: block.text for block in found if block.kind == "heading"}
    fields = dict.fromkeys(_FIELDS, "")
    kept, field, dropping = [], None, False
    for number, line in enumerate(lines):
        bold = _BOLD_LINE.fullmatch(line.strip()) if number not in code else None
        heading = headings.get(number, bold[1] if bold else None)
        if heading is not None:
            heading = heading[:100].strip("*:? ")
            field, dropping = _field(heading), bool(_BOILERPLATE.fullmatch(heading))
        elif number not in code and (_NOISE.fullmatch(line) or _TAGS.match(line[:300])):
            continue
        elif number not in code and (pair := _INLINE_FIELD.fullmatch(line)) and _field(pair[1]):
            fields[_field(pair[1]) or ""] += f"{pair[2]}\n"
            if len(pair[2].split()) == 1:
                continue
        elif field:
            fields[field] += f"{line}\n"
            if field != "signature" and len(line.split()) == 1 and number not in code:
                continue
        if not dropping:
            kept.append(line)
    title = " ".join(clean(title).split())
    return Issue(
        title=_TITLE_PREFIX.sub("", title),
        body="\n".join(kept).strip("\n"),
        name=fields["name"].strip(),
        signature=fields["signature"].strip(),
        target=fields["target"].strip(),
        is_labelled_bug=bool(re.match(r"(?i)\W*bug", title)),
        is_labelled_idea=bool(re.match(rf"(?i)\W*{_IDEA}(?:\([^)]{{0,30}}\))?[\]:]", title)),
    )


def _field(heading: str) -> str | None:
    return next((key for key, words in _FIELDS.items() if re.fullmatch(words, heading, re.I)), None)

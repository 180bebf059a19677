"""Find `/stubwright` in a comment."""

import re
from dataclasses import dataclass

from markdown_it import MarkdownIt

from bot.github.payloads import Comment
from bot.github.state import MARK
from bot.intake import asks_for_rewrite, asks_for_tests, clean

_COMMAND = re.compile(r"(?i) {0,3}/stubwright(?:[:,]|(?!\S))[^\S\n]*")
# Not the start of `retry(3) == 3`, nor of "retry should return", for a function of that name.
_END = r"(?:[.,:;!]|(?!\S))(?! (?:should|must|returns|raises)\b)\s*"
_NAME = r"(?:`[\w./:()-]+`|[\w./:-]+)"
_WHOLE = r"(?:th(?:is|ese|at)(?: \w+)?|it|all|everything|please)"
_WORD = re.compile(
    rf"(?i)(?:(?P<retry>retry)|(?P<confirm>confirm(?:ed)?)(?! (?:that|whether|if)\b)){_END}"
    # "cover the empty list too" is guidance.
    rf"|(?P<cover>cover)(?:[.!]?|[ :,]+{_WHOLE}(?:,? please)?[.!]?)\s*$"
    rf"|(?P<named>cover)[ :]+(?={_NAME}(?:(?:,? and |, ?){_NAME}){{0,30}}\s*$)"
    r"|(?<!\S)`?(?P<commit>[0-9a-f]{40})`?(?![^\s.,])"
)


@dataclass(frozen=True)
class Command:
    comment: Comment
    text: str  # guidance and examples
    retry: bool = False
    commits: tuple[str, ...] = ()  # named in full: a short hash can be forged
    confirm: bool = False
    cover: bool = False
    names_only: bool = False  # the text lists what to cover

    @property
    def is_bare(self) -> bool:
        return not (self.text or self.confirm or self.cover)

    @property
    def wants_tests(self) -> bool:
        return self.cover or (not self.confirm and asks_for_tests(self.text))

    @property
    def is_remark(self) -> bool:
        """Whether it asks for another form of the same behaviour."""
        return not self.confirm and asks_for_rewrite(self.text)

    @property
    def key(self) -> str:
        return self.comment.key


def may_hold_command(comment: Comment) -> bool:
    """The test that the workflow's `if` makes. Our own comments hold none."""
    return "/stubwright" in comment.body.lower() and not comment.body.startswith(MARK)


def read_command(comment: Comment) -> Command | None:
    """A command starts a line, outside quotes and code."""
    if not may_hold_command(comment):
        return None
    lines, code = _lines(comment.body)
    found, words, commits = False, set(), []
    for number, line in enumerate(lines):
        if number not in code and (match := _COMMAND.match(line)):
            found, rest = True, line[match.end() :]
            while word := _WORD.match(rest):
                words.add(word.lastgroup)
                commits += [word["commit"].lower()] if word["commit"] else []
                rest = rest[word.end() :].lstrip("., ")
            lines[number] = rest
    if not found:
        return None
    text, confirm = "\n".join(lines).strip(), "confirm" in words
    cover = not confirm and bool(words & {"cover", "named"})
    names_only = cover and "named" in words and bool(text)
    return Command(comment, text, "retry" in words, tuple(commits), confirm, cover, names_only)


def own_words(body: str) -> str:
    """A comment without what it hides or quotes."""
    return "\n".join(_lines(body)[0]).strip()


def _lines(body: str) -> tuple[list[str], set[int]]:
    """The lines with quotes blanked, and which of them are code."""
    text = clean(body)
    lines = re.split(r"\r\n|\r|\n", text)
    code = set()
    for token in MarkdownIt().disable("inline").parse(text):
        for number in range(*token.map or (0, 0)):
            if token.type in ("fence", "code_block"):
                code.add(number)
            elif token.type == "blockquote_open" and re.match(r"\s*>(?!>> )", lines[number]):
                lines[number] = ""  # but `>>> ` is a doctest that was typed without a fence
    return lines, code

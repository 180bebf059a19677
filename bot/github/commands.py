"""Find `/stubwright` in a comment."""

import re
from dataclasses import dataclass

from markdown_it import MarkdownIt

from bot.github.payloads import Comment
from bot.github.state import MARK
from bot.intake import clean

_COMMAND = re.compile(r"(?i) {0,3}/stubwright(?:[:,]|(?!\S))[^\S\n]*")
# Not the start of `retry(3) == 3`, nor of "retry should return", for a function of that name.
_RETRY = re.compile(r"(?i)retry(?:[.,:;!]|(?!\S))(?! (?:should|must|returns|raises)\b)\s*")
_COMMIT = re.compile(r"(?i)(?<!\S)`?([0-9a-f]{40})`?(?![^\s.,])")


@dataclass(frozen=True)
class Command:
    comment: Comment
    text: str  # guidance and examples
    retry: bool = False
    commits: tuple[str, ...] = ()  # named in full: a short hash can be forged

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
    found, retry, commits = False, False, []
    for number, line in enumerate(lines):
        if number not in code and (match := _COMMAND.match(line)):
            found, rest = True, line[match.end() :]
            while word := _RETRY.match(rest) or _COMMIT.match(rest):
                if word.re is _RETRY:
                    retry = True
                else:
                    commits.append(word[1].lower())
                rest = rest[word.end() :].lstrip("., ")
            lines[number] = rest
    return Command(comment, "\n".join(lines).strip(), retry, tuple(commits)) if found else None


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

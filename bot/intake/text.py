"""Untrusted Markdown: what a reader can see of it, and its blocks."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

from markdown_it import MarkdownIt

from bot.errors import StubwrightError

# GitHub's own limit for an issue or a comment.
MAX_TEXT_CHARS = 65_536

_MARKDOWN = MarkdownIt("commonmark").disable(["inline", "lheading", "reference"])
_NOT_PLAIN = re.compile(r"[^\t\n -~]")
_COLOUR = re.compile(r"\x1b\[[\d;]{0,40}m")  # in text that was pasted from a terminal
_BLANK_LETTERS = "\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0"
_JOINERS = "\u200c\u200d\ufe0e\ufe0f"
_SELECTOR = re.compile("[\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_QUOTED_OR_SPACE = re.compile(r"""("[^"\n]{0,200}"|(?<!\w)'[^'\n]{0,200}')|[^\S\t\n ]""")
_SPAN_OR_HIDDEN = re.compile(
    r"(?<![`\\])(`{1,3})(?!`)[^\n]{1,1000}?(?<!`)\1(?!`)"
    r"|(?P<comment><!--(?:-?>|.*?-->|.*))"
    r"|(?P<unseen>(?<!~)~~(?![\s~])[^\n~]{1,1000}+~~"  # struck out
    r"|(?<![\"'])!\[[^\[\]]*+\]\([^()]*+\))"  # an image and its description
    r"|(?P<link>\]\([^\s()]++)\s++(?:\"[^\"]*+\"|'[^']*+')(?=\))"  # a link's title
    r"|(?P<tag><[a-zA-Z]++\s[^<>]*+>)",
    re.S,
)
# Other attributes stay, since an example may be about HTML.
_WORDY_ATTRIBUTE = re.compile(
    r"""(?<!\s)\s++(?:(?:title|alt)=(?:"[^"]*"|'[^']*')"""
    r"""|[\w-]++=(?:"[^"\s]*+\s[^"]*"|'[^'\s]*+\s[^']*'))"""
)
# GitHub renders a link definition as nothing, so people use one as a comment.
_LINK_DEFINITION = re.compile(
    r"^ {0,3}\[[^\]\n]{1,1000}\]: *(?:(?:#|<>)(?: .*)?|(?:https?:|/)\S*(?: +[\"'(].*)?)$", re.M
)
_FRAME = re.compile(r'^([ \t]{0,40})File "[^\n]*, line \d+.*\n(?:\1[ \t]+\S.*\n)*', re.M)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+(?![a-z]+\b(?![(_]))|(?<=[。])")


@dataclass(frozen=True)
class Block:
    kind: Literal["heading", "code", "prose"]
    text: str  # without the heading's hashes or the fence
    lines: range
    level: int = 0


def clean(text: str) -> str:
    """Drop what a reader of the rendered text cannot see or sees struck out. End lines with LF."""
    text = re.sub("\r\n?|[\x85\u2028\u2029]", "\n", text)
    text = _NOT_PLAIN.sub(_if_visible, _COLOUR.sub("", text))
    text = _QUOTED_OR_SPACE.sub(lambda match: match[1] or " ", text)
    if not any(sign in text for sign in ("<", "]:", "](", "~~")):
        return text
    # A comment inside code is shown, and may be the very subject of an example.
    lines = text.split("\n")
    pieces, done = [], 0
    for block in blocks(text):
        if block.kind == "code":
            pieces += [(lines[done : block.lines.start], False)]
            pieces += [(lines[block.lines.start : block.lines.stop], True)]
            done = block.lines.stop
    pieces.append((lines[done:], False))
    kept, hidden = [], False
    for piece, is_code in pieces:
        part = "\n".join(piece)
        if not piece or (hidden and "-->" not in part):
            continue
        if hidden:
            part, hidden = _without_hidden(part.partition("-->")[2])
        elif not is_code:
            part, hidden = _without_hidden(part)
        kept.append(part)
    return "\n".join(kept)


def check_size(text: str, what: str) -> None:
    if len(text) > MAX_TEXT_CHARS:
        raise StubwrightError(
            f"The {what} is over the limit of {MAX_TEXT_CHARS:,} characters. Shorten it."
        )


def blocks(text: str) -> list[Block]:
    """Split Markdown into headings, code and the prose between them."""
    found = []
    tokens = _MARKDOWN.parse(text)
    for index, token in enumerate(tokens):
        lines = range(*token.map) if token.map else range(0)
        if token.type in ("fence", "code_block"):
            found.append(Block("code", token.content, lines))
        elif token.type == "heading_open":
            found.append(Block("heading", tokens[index + 1].content, lines, int(token.tag[1])))
        elif token.type in ("paragraph_open", "html_block"):
            content = token.content or tokens[index + 1].content
            found.append(Block("prose", content.strip(), lines))
    return found


def without_tracebacks(text: str) -> str:
    """Drop the frames of pasted tracebacks, whose files and functions are not being asked for."""
    return _FRAME.sub("", text)


def sentences(text: str) -> list[str]:
    return [part for part in _SENTENCE_END.split(text) if part.strip()]


def _if_visible(match: re.Match[str]) -> str:
    char, text, at = match[0], match.string, match.start()
    if char in _JOINERS:
        # Emoji and Persian are spelled with these; next to ASCII, or in a run, they hide data.
        before = text[at - 1 : at]
        spelling = not before.isascii() and (before.isprintable() and before != char)
        return char if spelling and not before.isspace() else ""
    hidden = unicodedata.category(char) in ("Cc", "Cf", "Cs") or "\U000e0000" <= char < "\U000e1000"
    return "" if hidden or char in _BLANK_LETTERS or _SELECTOR.match(char) else char


def _without_hidden(text: str) -> tuple[str, bool]:
    """The text that is shown, and whether a comment is still open at its end."""
    is_open = False

    def shown(match: re.Match[str]) -> str:
        nonlocal is_open
        if match["tag"]:
            return _WORDY_ATTRIBUTE.sub("", match[0])
        if match["comment"] is None:
            return "" if match["unseen"] else match["link"] or match[0]
        is_open = not match[0].endswith("-->")
        return ""

    return _LINK_DEFINITION.sub("", _SPAN_OR_HIDDEN.sub(shown, text)), is_open

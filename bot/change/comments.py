"""Whose comments a body keeps: a person's stay where they were, and the model's go."""

import ast
import difflib
import re
import tokenize
from contextlib import suppress

from bot.change.body import syntax_of
from bot.change.indent import tokens

_ELISION = re.compile(
    r"(?i)#\W*(?:\.\.\.|…)\W*$|\b(?:existing|original|previous|remaining|other|same|unchanged) "
    r"(?:code|logic|implementation|lines)\b|\brest of (?:the |your )?(?:code|function|method|logic)"
    r"|\b(?:remains?|stays?) (?:the same|unchanged)\W*$|\b(?:same )?as (?:before|above)\W*$"
)


def leaves_code_out(body: str, people: str) -> bool:
    """Whether a comment such as `# ... existing code ...` stands in for part of a body."""
    own = (comment for _, comment in _split(body) if comment.strip() not in people)
    return any(map(_ELISION.search, own))


def without_comments(body: str, people: str = "") -> str:
    """Drop the model's narration. A comment that `people` also holds is a person's, and stays."""
    kept = (
        code + comment if comment.strip() in people else code or None
        for code, comment in _split(body)
    )
    return "\n".join(line for line in kept if line is not None).strip("\n")


def with_comments_of(old: str, new: str) -> str:
    """Give a rewritten body the comments and blank lines that went with the code it keeps."""
    units: list[tuple[list[str], str, str]] = []  # the lines above some code, it, and its comment
    above: list[str] = []
    for code, comment in _split(old):
        if code:
            units.append((above, code, comment))
            above = []
        else:
            above.append(comment)
    written = [code for code, _ in _split(new) if code]
    matcher = difflib.SequenceMatcher(None, [unit[1] for unit in units], written, autojunk=False)
    lines = []
    for _, i, j, k, m in matcher.get_opcodes():
        if j - i == m - k:
            for (lead, _, comment), code in zip(units[i:j], written[k:m], strict=True):
                lines += [*lead, code + comment]
        elif k < m:
            lines += [line for lead, _, _ in units[i:j] for line in lead] + written[k:m]
    merged = "\n".join([*lines, *above]).strip("\n")
    with suppress(SyntaxError):  # a new string may have blank lines of its own
        if ast.dump(syntax_of(merged)) == ast.dump(syntax_of(new)):
            return merged
    return new


def _split(body: str) -> list[tuple[str, str]]:
    """Each line as its code, and its comment with the white space before it."""
    lines = body.split("\n")
    parts = [(line, "") for line in lines]
    for token in tokens(lines):
        if token.type == tokenize.COMMENT:
            line = lines[token.start[0] - 1]
            code = line[: token.start[1]].rstrip()
            parts[token.start[0] - 1] = code, line[len(code) :]
    return parts

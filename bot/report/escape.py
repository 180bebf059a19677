"""Keep untrusted text as text, in Markdown and in logs."""

import re

_SLACK = 10  # times the limit that is read, since squeezing white space shortens a text
_JOINER = "\u2060"  # invisible; breaks up what GitHub would act on
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_ACTIVE = re.compile(r"(?i)(@|#|gh-|:(?=//)|\bwww(?=\.))")
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$!]")


def printable(text: str) -> str:
    """Spell out control characters, which could move a cursor or reorder a line."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def log_line(text: str) -> str:
    """Make text safe for a runner's log, where `::` and `##[` start workflow commands."""
    return re.sub(r"(?m)^([^\S\n]*):(?=:)", r"\1: ", printable(text)).replace("##[", "## [")


def shorten(text: str, limit: int) -> str:
    note = " … (shortened)"
    return text if len(text) <= limit else text[: max(limit - len(note), 0)] + note


def inline_code(text: str, limit: int = 300) -> str:
    """A code span on one line."""
    lines = printable(text[: limit * _SLACK]).split("\n")
    text = shorten("; ".join(filter(None, map(str.strip, lines))), limit) or " "
    ticks = "`" * (_longest_ticks(text) + 1)
    pad = " " if "`" in text else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"


def code_block(text: str, language: str = "", limit: int = 6000) -> str:
    """A fenced block that its content cannot close. It must start a line."""
    text = shorten(printable(text[: limit * _SLACK]).rstrip("\n"), limit)
    fence = "`" * max(3, _longest_ticks(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def prose(text: str, limit: int = 1000) -> str:
    """One line of Markdown with no mention, reference, link or markup but `code spans`."""
    parts = re.split(
        r"`([^`]+)`", shorten(" ".join(printable(text[: limit * _SLACK]).split()), limit)
    )
    # Touching spans would merge their backticks into a longer run, which opens no span.
    return "".join(
        inline_code(part, limit) if index % 2 else _plain(part) or _between(index, len(parts))
        for index, part in enumerate(parts)
    )


def _between(index: int, count: int) -> str:
    return " " if 0 < index < count - 1 else ""


def _plain(text: str) -> str:
    return _ACTIVE.sub(rf"\1{_JOINER}", _MARKUP.sub(r"\\\g<0>", text))


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)

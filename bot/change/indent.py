"""Move code between indentation styles without touching the inside of strings."""

import contextlib
import tokenize
from collections.abc import Iterator, Sequence

from bot.source import split_lines

UNIT = "    "


def tokens(lines: Sequence[str]) -> Iterator[tokenize.TokenInfo]:
    """Tokenise as far as the text allows; it may be a fragment."""
    normal = (line.rstrip("\r\n") + "\n" for line in lines)
    with contextlib.suppress(tokenize.TokenError, SyntaxError):
        yield from tokenize.generate_tokens(normal.__next__)


def margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def indent(code: str, prefix: str = UNIT, unit: str = UNIT) -> str:
    """Put `prefix` before each line of four-space code, and indent its blocks by `unit`."""
    return _shift(code, "", UNIT, prefix, unit)


def dedent(code: str, prefix: str, unit: str = UNIT) -> str:
    """The inverse of `indent`, with LF line ends."""
    return _shift(code, prefix, unit, "", UNIT)


def _shift(code: str, old: str, old_unit: str, new: str, new_unit: str) -> str:
    lines = [line.rstrip("\r\n") for line in split_lines(code)]
    in_string = _string_lines(lines)
    shifted = []
    for number, line in enumerate(lines, 1):
        if number in in_string:
            shifted.append(line)
        elif not line.strip():
            shifted.append("")
        else:
            rest = line.removeprefix(old) if line.startswith(old) else line.lstrip(" \t")
            depth = 0
            while rest.startswith(old_unit):
                rest, depth = rest.removeprefix(old_unit), depth + 1
            shifted.append(new + new_unit * depth + rest)
    return "\n".join(shifted)


def _string_lines(lines: Sequence[str]) -> set[int]:
    """Numbers of the lines that begin inside a string."""
    inside: set[int] = set()
    if not any('"""' in line or "'''" in line or line.endswith("\\") for line in lines):
        return inside
    opened = []
    # Indentation plays no part in where strings are, and a fragment's may be inconsistent.
    for token in tokens([line.lstrip() for line in lines]):
        name = tokenize.tok_name[token.type]
        if name.endswith("STRING_START"):
            opened.append(token.start[0])
        elif name == "STRING" or name.endswith("STRING_END"):
            first = token.start[0] if name == "STRING" else opened.pop()
            inside.update(range(first + 1, token.end[0] + 1))
    return inside

"""Edits of a body's text that a rewrite needs: another name, and its old comments."""

import ast
import difflib
import keyword
import re
import tokenize
from collections import Counter
from collections.abc import Mapping

from bot.change.body import syntax_of
from bot.change.indent import indent, margin, tokens

_DIRECTIVE = re.compile(r"#\s*(?:pragma|noqa|nosec|type:|pylint:|pyright:)")


def renamed(body: str, names: Mapping[str, str]) -> str:
    """With other names for some variables. Attributes, keywords and strings stay."""
    lines = [line.encode() for line in body.split("\n")]
    indented = indent(body).split("\n")  # as it was parsed
    found = [n for n in ast.walk(syntax_of(body)) if isinstance(n, ast.Name) and n.id in names]
    shifts = [len(wide.encode()) - len(line) for wide, line in zip(indented, lines, strict=True)]
    for node in sorted(found, key=lambda node: -node.col_offset):
        row = node.lineno - 1
        start = node.col_offset - shifts[row]
        end = start + len(node.id.encode())
        lines[row] = lines[row][:start] + names[node.id].encode() + lines[row][end:]
    return b"\n".join(lines).decode()


def lost_comments(old: str, new: str) -> list[tuple[int, str]]:
    """The comments of `old` that `new` lacks, each with the index of its line."""
    there = Counter(text for _, text in _comments(new))
    lost = []
    for row, text in _comments(old):
        there[text] -= 1
        lost += [(row, text)] * (there[text] < 0)
    return lost


def with_all_comments(old: str, new: str) -> str:
    """Put each lost comment above the statement that took the place of its own."""
    before, lines = old.split("\n"), new.split("\n")
    nodes = [node for node in ast.walk(syntax_of(new)) if isinstance(node, ast.stmt)]
    starts = sorted({_first_line(node) - 1 for node in nodes})
    above: dict[int, list[str]] = {}
    for row, text in lost_comments(old, new):
        own = next((n for n in range(row, len(before)) if _code(before[n])), len(before) - 1)
        place = _counterpart(before, lines, own)
        start = max((start for start in starts if start <= place), default=starts[0])
        is_same_line = own == row and _code(before[row]) == lines[place].strip()
        end = place if is_same_line else start
        if (is_same_line or _DIRECTIVE.match(text)) and _may_end_in_a_comment(lines, end):
            lines[end] += f"  {text}"
        else:
            above.setdefault(start, []).append(margin(lines[start]) + text)
    return "\n".join(text for n, line in enumerate(lines) for text in (*above.get(n, ()), line))


def _comments(body: str) -> list[tuple[int, str]]:
    found = (token for token in tokens(body.split("\n")) if token.type == tokenize.COMMENT)
    return [(token.start[0] - 1, token.string.strip()) for token in found]


def _code(line: str) -> str:
    return re.sub(r"(^|\s)#.*", "", line).strip()


def _first_line(node: ast.stmt) -> int:
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))


def _counterpart(before: list[str], after: list[str], row: int) -> int:
    """The new line that is most like an old one, among those that stand in its place."""
    old, new = list(map(_code, before)), list(map(_code, after))
    blocks = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    tag, i, _, k, m = next(block for block in blocks if block[1] <= row < block[2])
    if tag == "equal":
        return k + row - i
    words = set(re.findall(r"\w+", old[row])) - set(keyword.kwlist)
    shared = {n: len(words.intersection(re.findall(r"\w+", new[n]))) for n in range(k, m)}
    return max(shared, key=shared.__getitem__, default=min(k, len(new) - 1))


def _may_end_in_a_comment(lines: list[str], row: int) -> bool:
    marked = "\n".join([*lines[:row], f"{lines[row]}  #", *lines[row + 1 :]])
    return not lines[row].endswith("\\") and (row, "#") in _comments(marked)

"""Describe a new parameter in a docstring, in the style that the docstring already has."""

import ast
import re
import textwrap
from collections.abc import Sequence

from bot.change.indent import margin
from bot.source import Function, Source
from bot.task import Parameter

_WIDTH = 79
_FIELD = re.compile(r"\s*([:@])(?:param|parameter|arg|keyword|type) ")
_GOOGLE = re.compile(r"\s*(?:Args|Arguments|Parameters|Keyword Arg(?:ument)?s):\s*$")
_NUMPY = re.compile(r"\s*(?:Parameters|Arguments)\s*$")
_RULE = re.compile(r"\s*-{3,}\s*$")
# Where the description ends: at an example, a field or a section.
_PAST_PROSE = re.compile(r"\s*(?:>>>|[:@]\w+|\.\. |[A-Z][\w ]{0,20}::?\s*$)")

Insertion = tuple[int, list[str]]  # lines, and the index that they go before


def documenting(source: Source, function: Function, parameter: Parameter) -> str:
    """The file's new text. A function that has no docstring gets none."""
    node = function.node.body[0]
    if ast.get_docstring(function.node) is None or node.lineno == function.node.lineno:
        return source.text
    start = source.offset(node.lineno, node.col_offset)
    end = source.offset(node.end_lineno or node.lineno, node.end_col_offset or 0)
    literal = re.fullmatch(r"(?s)(\w?(\"{3}|\'{3}))(.*)\2", source.text[start:end])
    if literal is None or literal[2] in literal[3]:
        return source.text
    prefix = margin(source.lines[node.lineno - 1])
    lines = re.split(r"\r\n|\r|\n", literal[3])
    closing = lines.pop() if len(lines) > 1 and not lines[-1].strip() else prefix
    at, new = _as_field(lines, parameter) or _as_entry(lines, parameter, prefix)
    text = source.newline.join([*lines[:at], *new, *lines[at:], closing])
    return source.text[:start] + literal[1] + text + literal[2] + source.text[end:]


def _as_field(lines: Sequence[str], parameter: Parameter) -> Insertion | None:
    """Sphinx's `:param name:`, or Epydoc's `@param name:`."""
    fields = [
        (at, found[1]) for at, line in enumerate(lines) if at and (found := _FIELD.match(line))
    ]
    if not fields:
        return None
    (last, sign), name, kind = fields[-1], parameter.name, parameter.annotation
    prefix, text = margin(lines[last]), "\n".join(lines)
    inline = f"{kind} " if kind.isidentifier() and re.search(r":param \S+ \w+:", text) else ""
    new = _wrapped(f"{sign}param {inline}{name}: {parameter.summary}", prefix, 4)
    if kind and f"{sign}type " in text:
        new.append(f"{prefix}{sign}type {name}: {kind}")
    return _block_end(lines, last), new


def _as_entry(lines: Sequence[str], parameter: Parameter, prefix: str) -> Insertion:
    """In Google's or NumPy's section of parameters, or else as a paragraph."""
    name, kind, summary = parameter.name, parameter.annotation, parameter.summary
    for at in range(len(lines) - 2, 0, -1):
        if _GOOGLE.match(lines[at]) and (end := _block_end(lines, at)) > at + 1:
            first = next(line for line in lines[at + 1 :] if line.strip())
            typed = f" ({kind})" if kind and re.match(r"\s*\w+ \(", first) else ""
            return end, _wrapped(f"{name}{typed}: {summary}", margin(first), 4)
        if _NUMPY.match(lines[at]) and _RULE.match(lines[at + 1]):
            head = f"{margin(lines[at])}{name} : {kind}{', ' * bool(kind)}optional"
            return _section_end(lines, at + 2), [head, *_wrapped(summary, margin(head) + "    ")]
    sentence = _sentence("\n".join(lines), parameter)
    end = _section_end(lines, 1, _PAST_PROSE)
    gap = [""] * (end < len(lines) and bool(lines[end].strip()))
    return end, ["", *_wrapped(sentence, prefix), *gap]


def _sentence(docstring: str, parameter: Parameter) -> str:
    name, summary = parameter.name, parameter.summary
    mark = "*" if re.search(r"(?<!\S)\*\w+\*", docstring) else "`"
    if not re.search(rf"\b{name}\b", summary):
        summary = f"{mark}{name}{mark} {summary[0].lower()}{summary[1:]}"
    return re.sub(r"`+", "``", summary) if "``" in docstring else summary


def _block_end(lines: Sequence[str], head: int) -> int:
    """The index after the lines that are indented under one."""
    end = head + 1
    for at in range(head + 1, len(lines)):
        if lines[at].strip():
            if len(margin(lines[at])) <= len(margin(lines[head])):
                break
            end = at + 1
    return end


def _section_end(lines: Sequence[str], start: int, stop: re.Pattern[str] | None = None) -> int:
    """The index after the last text above the next underlined title, or above a `stop`."""
    end = start
    for at in range(start, len(lines)):
        is_title = at + 1 < len(lines) and _RULE.match(lines[at + 1])
        if is_title or (stop and stop.match(lines[at])):
            break
        if stop and lines[at].rstrip().endswith(":"):  # it leads into an example
            return max(n for n in range(start, end + 1) if n == start or _ends_paragraph(lines, n))
        end = at + 1 if lines[at].strip() else end
    return end


def _ends_paragraph(lines: Sequence[str], at: int) -> bool:
    return not lines[at].strip() and bool(lines[at - 1].strip())


def _wrapped(text: str, prefix: str, hanging: int = 0) -> list[str]:
    return textwrap.wrap(
        text,
        _WIDTH,
        initial_indent=prefix,
        subsequent_indent=prefix + " " * hanging,
        break_long_words=False,
        break_on_hyphens=False,
    )

"""Tell the Python in a pasted block from the output, prompts and shell lines around it."""

import ast
import itertools
import re
import shlex
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from bot.intake.syntax import MAX_BRACKETS, STRING, is_shallow, pythonic
from bot.source import parse

MAX_LINES = 300  # of one block
_MAX_TRIES = 40  # at finding where a statement ends

PROMPT = re.compile(r"\s*(?:>>>>?|In \[\d*\]:)(?: |$|(?=\w))")
_CONTINUED = re.compile(r"\s*(?:\.\.\.:?|…)(?: |$)")
_RESULT = re.compile(r"^Out ?\[\d+\]: ?")
ARROW = re.compile(r"^\s*(?:--?>|==?>|\u2192) +")
_SHORT_PROMPT = re.compile(r">>? (\S.*)")
DASH_C = re.compile(r"\b(?:python[\d.]*|py)(?:\.exe)?(?: +-[A-Za-bd-z]\w*)* +-c +(?=['\"])")
_SHELL = re.compile(
    r"\s*(?:(?:\([\w.-]+\) )?[$%\u276f] "
    r"|(?:sudo |!)?(?:pip3?|python[\d.]*|uv|conda|git|cd|docker) \S)"
)
_OLD_PRINT = re.compile(r"(?m)^( *)print +([^#\n]*[^#\s])")
_GOES_ON = re.compile(r"\s|$|#|(?:else|elif|except|finally)\b")
_NESTING = re.compile(rf"{STRING}|#[^\n]*|[()\[\]{{}}\n]")
_TRACEBACK = re.compile(r"\s*Traceback \(most recent|\s*File \".*\", line \d")


@dataclass(frozen=True)
class Listing:
    code: str  # blank wherever the block has something else
    outputs: dict[int, str]  # by the number of their first line


def listing(text: str) -> Listing:
    lines = list(map(_prompted, textwrap.dedent(text).rstrip().split("\n")[:MAX_LINES]))
    code: list[str] = []
    other: dict[int, str] = {}
    is_transcript, follows_code, at = False, False, 0
    while at < len(lines):
        found = _dash_c(lines, at) or _typed(lines, at)
        is_transcript |= bool(found)
        if not found and _SHELL.match(lines[at]) and tree_of(lines[at]) is None:
            found, is_transcript = ([""], 1), True
        found = found or (None if is_transcript else _statement(lines, at))
        written, count = found or ([], _output_length(lines, at))
        for line in [] if found else lines[at : at + count]:
            is_first = follows_code and bool(line.strip())
            follows_code &= not is_first
            code.append("")
            other[len(code)] = (ARROW if is_first and ARROW.match(line) else _RESULT).sub("", line)
        follows_code |= any(written)
        code += written
        at += count
    return Listing("\n".join(code), _joined(other))


def tree_of(code: str) -> ast.Module | None:
    with suppress(SyntaxError):
        tree = parse(code)
        return tree if is_shallow(tree) else None
    return None


def is_code(text: str) -> bool:
    """For text that is not marked as code."""
    if DASH_C.search(text):
        return "`" not in text
    tree = tree_of(text.strip())
    return bool(tree and tree.body and all(map(_does_something, tree.body))) and bool(
        re.search(r"\w\(|^\s*(?:import|from) | = |^\w+=['\"\[{]", text)
    )


def _does_something(node: ast.stmt) -> bool:
    """Output often parses too: `[1, 2]`, `tea`, `TypeError: oops`."""
    match node:
        case ast.Expr(value):
            is_data = isinstance(value, ast.Dict | ast.List | ast.Tuple | ast.Set | ast.Name)
            names = (n for n in ast.walk(value) if isinstance(n, ast.Name))
            is_sum = isinstance(value, ast.BinOp | ast.Compare) and not any(
                isinstance(n, ast.Call) for n in ast.walk(value)
            )
            return not is_data and not is_sum and any(names)
        case ast.AnnAssign(value=None):
            return False
    return True


def _prompted(line: str) -> str:
    """`>` is a prompt if what follows it does something."""
    typed = _SHORT_PROMPT.match(line)
    return f">>> {typed[1]}" if typed and is_code(typed[1]) else line


def _dash_c(lines: Sequence[str], at: int) -> tuple[list[str], int] | None:
    """The code of a `python -c` line, and how many lines it takes."""
    command = DASH_C.search(lines[at])
    for count in range(1, min(len(lines) - at, _MAX_TRIES) + 1) if command else ():
        assert command
        words = shlex.shlex("\n".join(lines[at : at + count])[command.end() :], posix=True)
        words.whitespace_split, words.commenters = True, ""
        with suppress(ValueError):
            code = textwrap.dedent(words.get_token() or "").strip()
            return code.split("\n") if tree_of(code) else [""], count
    return None


def _typed(lines: Sequence[str], at: int) -> tuple[list[str], int] | None:
    """What was typed at a prompt. People also go on without the dots."""
    prompt = PROMPT.match(lines[at])
    if not prompt:
        return None
    typed = [lines[at][prompt.end() :].lstrip()]
    for line in lines[at + 1 : at + _MAX_TRIES]:
        more = _CONTINUED.match(line)
        if more and (line[more.end() :].strip() or len(typed) > 1):
            typed.append(line[more.end() :])
        elif not PROMPT.match(line) and _is_unfinished(typed):
            typed.append(line)
        elif (inner := PROMPT.match(line)) and line[inner.end() :].startswith("  "):
            typed.append(line[inner.end() :])
        else:
            break
    code = _as_python(typed)
    return ([""], 1) if code is None else (code, len(typed))


def _is_unfinished(lines: Sequence[str]) -> bool:
    return len(lines) not in _closed(lines) or _as_python(lines) is None


def _statement(lines: Sequence[str], at: int) -> tuple[list[str], int] | None:
    if not lines[at].strip() or lines[at].lstrip().startswith("#"):
        return [lines[at].strip()], 1
    closed = (at + count for count in _closed(lines[at:]))
    ends = (end for end in closed if end == len(lines) or not _GOES_ON.match(lines[end]))
    for end in itertools.chain(itertools.islice(ends, _MAX_TRIES), [at + 1]):
        if (code := _as_python(lines[at:end])) is not None:
            tree = parse("\n".join(code))
            return (code, end - at) if any(map(_does_something, tree.body)) else None
    return None


def _closed(lines: Sequence[str]) -> Iterator[int]:
    """Each number of lines after which no bracket is open. Parsing to find out is slow."""
    depth = count = 0
    for token in _NESTING.finditer("\n".join([*lines, ""])):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        count += token[0].count("\n")
        if not 0 <= depth <= 2 * MAX_BRACKETS:
            return
        if token[0] == "\n" and not depth:
            yield count


def _as_python(lines: Sequence[str]) -> list[str] | None:
    text = "\n".join(lines)
    spellings = (text, pythonic(text), _OLD_PRINT.sub(r"\1print(\2)", text))
    return next((code.split("\n") for code in spellings if tree_of(code)), None)


def _output_length(lines: Sequence[str], at: int) -> int:
    """A traceback's indented lines go with it, although they are Python."""
    end = at + 1
    while _TRACEBACK.match(lines[at]) and end < len(lines) and lines[end].startswith((" ", "\t")):
        end += 1
    return end - at


def _joined(lines: dict[int, str]) -> dict[int, str]:
    outputs: dict[int, str] = {}
    start = 0
    for number, line in lines.items():
        start = start if number - 1 in lines else number
        outputs[start] = f"{outputs[start]}\n{line}" if start in outputs else line
    return {number: text.strip("\n") for number, text in outputs.items() if text.strip()}

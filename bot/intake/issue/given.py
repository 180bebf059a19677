"""The definitions that an issue spells out: signatures, stubs and drafts."""

import ast
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from bot.change.body import body_of
from bot.intake import bodies
from bot.intake.definition import definition_of, node_of
from bot.intake.issue.document import Issue
from bot.intake.syntax import (
    STRING,
    atom_end,
    bound_names,
    bracket_end,
    expression,
    is_shallow,
    pythonic,
)
from bot.intake.text import blocks
from bot.source import Function, Source, SourceError

MAX_DEFINITIONS = 50

_DEF = re.compile(r"^([ \t]{0,40})(?:async +)?def +(\w+)", re.M)
_SIGNATURE = re.compile(r"(?<![\w.])(?:(async )?(def ))?((?:\w{1,80}\.){0,5})([^\W\d]\w{0,80})\(")
_IMPORT = re.compile(r"^[ \t]*((?:from [\w.]+ )?import [\w., ]+)$", re.M)


@dataclass(frozen=True)
class Given:
    name: str  # qualified as it was written
    definition: str
    draft: str = ""
    body: str = ""  # the draft's
    notes: str = ""
    imports: tuple[str, ...] = ()
    is_inline: bool = False


def definitions(issue: Issue) -> list[Given]:
    """Those in code blocks first, since they say the most."""
    found: list[Given] = []
    code = [block.text for block in blocks(issue.body) if block.kind == "code"]
    imports = imports_in(code)
    for text in code:
        if _DEF.search(text) and len(found) < MAX_DEFINITIONS:
            found += _in_code(text, imports)
    names = _defined_in(found)
    # People also paste code without a fence.
    found += _loose(issue.body, names, imports)
    pasted, prose = _defined_in(found), issue.text
    for line in (line.strip() for given in found for line in given.body.split("\n")[:200]):
        prose = prose.replace(f" {line}\n", "\n")  # a call in a draft is no signature
    return [*found[:MAX_DEFINITIONS], *(g for g in _inline(prose) if g.name not in pasted)]


def _defined_in(found: list[Given]) -> set[str]:
    """Their names, and those of any `def` in a body or a docstring, which is part of them."""
    return {match[2] for given in found for match in _DEF.finditer(given.draft or given.definition)}


def imports_in(code: list[str]) -> list[str]:
    return [line for text in code for line in _IMPORT.findall(text)][:MAX_DEFINITIONS]


def imports_for(code: str, imports: list[str], own: str) -> tuple[str, ...]:
    used = set(re.findall(r"\w+", code)) - {own}
    return tuple(line for line in imports if _binds(line) & used)


def _in_code(text: str, imports: list[str]) -> Iterator[Given]:
    source = parsed(textwrap.dedent(text))
    if source is None or not source.functions:
        owner = re.search(r"^class (\w+)", text, re.M)
        yield from _loose(text, set(), imports, f"{owner[1]}." if owner else "")
        return
    for function in source.functions[:MAX_DEFINITIONS]:
        if not function.node.name.startswith("test") or function.node.returns:
            yield given_in(source, function, imports)


def _loose(text: str, known: set[str], imports: list[str], owner: str = "") -> Iterator[Given]:
    """Each `def` of a text that does not parse as a whole."""
    done = 0
    for start in list(_DEF.finditer(text))[:MAX_DEFINITIONS]:
        if start.start() < done or start[2] in known or start[2].startswith("test"):
            continue
        margin = len(start[1])
        closed = bracket_end(text, text.find("(", start.end())) or start.end()
        head_end = text.find("\n", closed) if "\n" in text[closed:] else len(text)
        head = text[start.start() : head_end]
        above = re.search(
            r"(?:^[ \t]*@.*\n){0,5}\Z", text[max(0, start.start() - 400) : start.start()], re.M
        )
        head = (above[0] if above else "") + head
        body = []
        for line in text[head_end:].split("\n")[1:]:
            if line[: margin + 1].strip():
                break
            body.append(line)
        head = head if re.search(r":\s*(?:#.*)?$|\)[^()]*:", head) else f"{head.rstrip()}:"
        tails = ("\n".join(["", *body]), "\n".join(["", *body, f"{start[1]}    ..."]), " ...", "")
        for tail in tails:
            if (source := parsed(textwrap.dedent(head + tail))) and source.functions:
                yield given_in(source, source.functions[0], imports, owner if margin else "")
                done = head_end + len("\n".join(body))
                break


def parsed(text: str) -> Source | None:
    for spelling in (text, pythonic(text)):
        try:
            source = Source("issue", b"\n\n" + spelling.encode())
        except SourceError:
            continue
        return source if is_shallow(source.tree) else None
    return None


def given_in(source: Source, function: Function, imports: list[str], owner: str = "") -> Given:
    first, last = function.lines
    whole = textwrap.dedent("".join(source.lines[first - 1 : last])).rstrip()
    body = bodies.body_of(function)
    is_finished = body is bodies.Body.PLACEHOLDER and "." in function.name
    is_draft = body is None or (is_finished and not bodies.notes(source, function))
    return Given(
        name=owner + function.name,
        definition=definition_of(source, function),
        draft=whole if is_draft else "",
        body=body_of(source, function) if is_draft else "",
        notes="" if is_draft else bodies.guidance(source, function),
        imports=imports_for(whole, imports, function.node.name),
    )


def _binds(line: str) -> set[str]:
    try:
        return bound_names(ast.parse(line))
    except SyntaxError:
        return set()


def _inline(text: str) -> Iterator[Given]:
    """Signatures in running text, such as `clamp(value, top=10) -> int`."""
    for start in list(_SIGNATURE.finditer(text))[:2000]:
        end = bracket_end(text, start.end() - 1)
        if end is None:
            continue
        is_word = start[4].isalpha() and not start[2] and not text.endswith("`", 0, start.start())
        if is_word and text[start.end() : end - 1] in ("s", "es"):
            continue  # "item(s)"
        parameters = pythonic(text[start.end() - 1 : end])
        returns = _return_type(text, end)
        head = f"{start[1] or ''}def {start[4]}{parameters}{returns and f' -> {returns}'}:"
        node = node_of(head)
        if node is None or not is_shallow(node):
            continue
        arguments = node.args
        plain = len(arguments.args) + len(arguments.posonlyargs) - len(arguments.defaults)
        typed = any(a.annotation for a in ast.walk(arguments) if isinstance(a, ast.arg))
        # `f(top=6)` is a call, and so is `f(xs)` once `xs` has a value.
        is_call = not (plain or arguments.vararg or arguments.kwarg) and parameters != "()"
        first = arguments.args[0].arg if arguments.args else ""
        is_call |= bool(
            first and re.search(rf"(?:^|[`;>])\s*{first} = ", text[: start.start()][-2000:], re.M)
        )
        if start[2] or typed or returns or not is_call:
            head = head if "\n" not in head else ast.unparse(node).rpartition("\n")[0]
            yield Given(start[3] + start[4], head, is_inline=True)


def _return_type(text: str, start: int) -> str:
    arrow = re.compile(r"`? ?(?:->|→) ?`?").match(text, start)
    end = atom_end(text, arrow.end()) if arrow else None
    while end and (bar := re.compile(r" ?\| ?").match(text, end)) and atom_end(text, bar.end()):
        end = atom_end(text, bar.end())
    written = text[arrow.end() : end] if arrow and end else ""
    node = expression(written)
    is_type = isinstance(node, ast.Name | ast.Subscript | ast.BinOp | ast.Attribute)
    is_quoted = re.fullmatch(r"(['\"])[A-Z]\w+\1", written) and text[start - 2] != "("
    is_value = pythonic(written) in ("True", "False") or re.match(STRING, written)
    return pythonic(written) if (is_type and not is_value) or written == "None" or is_quoted else ""

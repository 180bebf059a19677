"""Bodies that hold no code, and what their authors wrote in them."""

import ast
import re
import tokenize
from contextlib import suppress
from enum import Enum, auto

from bot.intake.syntax import last_name
from bot.source import Function, Source


class Body(Enum):
    EMPTY = auto()  # nothing, `pass` or `...`
    RAISES = auto()
    PLACEHOLDER = auto()  # returns a constant, which may well be the finished code


_TO_WRITE = (
    r"(?:your|my) (?:code|solution|implementation|answer)"
    r"|(?:code|logic|implementation) (?:goes )?here|implement(?: me| this| it| here| later|\W*$)"
    r"|fill (?:me |this |it )?in|write (?:me|this|the code)\b|coming soon|begin solution"
    r"|not (?:yet (?:implemented|written|done)|(?:implemented|written|done) yet)"
    r"|to be (?:implemented|written|done)\W*$|needs? (?:an? )?implement"
    r"|^\W*(?:stub|placeholder|later)\W*$|I(?:'ll| will) (?:do|write|add|finish)"
)
_TAG = r"(?:^\W*(?:to-?do|fix ?me|tbd|wip)|(?-i:TO-?DO|FIXME|TBD|WIP))\b"
MARKER = re.compile(rf"{_TAG}|\b(?:{_TO_WRITE})", re.I)
ORDER = re.compile(rf"{_TAG}\W*(?:$|implement|return|write|finish|replace)|\b(?:{_TO_WRITE})", re.I)
UNWRITTEN = re.compile(r"(?i)\b(?:not |un)implemented\W*$")
_DIRECTIVE = re.compile(r"(?:noqa|type:|pragma|pylint:|pyright:|ruff:|mypy:|fmt:|nosec).*", re.I)


def body_of(function: Function) -> Body | None:
    """What kind of non-implementation the body is, if it is one."""
    real = [s for s in function.statements if not is_filler(s)]
    match real:
        case [ast.Assign([ast.Name()], ast.Constant() | ast.JoinedStr()), ast.Raise(), *_]:
            real = real[1:]  # the message, in a variable as some linters want it
    match real:
        case []:
            return Body.EMPTY
        case [ast.Raise(exc=ast.expr() as error), *rest] if all(map(_is_placeholder, rest)):
            if last_name(error) in ("NotImplementedError", "NotImplemented"):
                return Body.RAISES
            return Body.RAISES if _says_unwritten(real[0]) else None
        case [ast.Assert(test=ast.Constant(False | 0))]:
            return Body.RAISES if _says_unwritten(real[0]) else None
        case [ast.Return(ast.Constant(value))] if value is ...:
            return Body.EMPTY
        case [ast.Return(ast.expr() as value)] if last_name(value) == "NotImplementedError":
            return Body.RAISES
        case [ast.Return(ast.Name("NotImplemented"))] if _is_public(function):
            return Body.RAISES
        case [*start, ast.Return() | ast.Expr(ast.Yield() | ast.YieldFrom())] if len(start) < 3:
            return Body.PLACEHOLDER if all(map(_is_placeholder, real)) else None
    return None


def notes(source: Source, function: Function) -> list[str]:
    """The comments in and around an empty body, and the message that it raises."""
    first, last = function.lines
    lines = source.lines
    above: list[str] = []
    while first - len(above) > 1 and lines[first - len(above) - 2].lstrip().startswith("#"):
        above.append(lines[first - len(above) - 2].strip())
    found = above[::-1] if any(MARKER.search(line[:400]) for line in above) else []
    with suppress(tokenize.TokenError, SyntaxError):
        own = (line.rstrip("\r\n") + "\n" for line in lines[first - 1 : last])
        for token in tokenize.generate_tokens(own.__next__):
            if token.type == tokenize.COMMENT:
                found.append(token.string)
    for index in range(last, len(lines)):
        indent, hash_, comment = lines[index].partition("#")
        if not hash_ or indent.strip() or len(indent) <= function.node.col_offset:
            break
        found.append(comment)
    found.append(explanation(function))
    tidy = (_DIRECTIVE.sub("", note[:400].strip().lstrip("#").strip()) for note in found)
    return [note.rstrip("# ") for note in tidy if note]


def guidance(source: Source, function: Function) -> str:
    """What the notes of a stub say beyond "write this"."""
    kept = []
    for note in notes(source, function):
        note = re.sub(r"(?i)^\W*(?:to-?do|fixme|xxx)\b(?:\([^)]*\))?[\s:.!-]*", "", note)
        rest = UNWRITTEN.sub("", MARKER.sub("", note.replace(function.node.name, "")))
        if re.sub(r"(?i)\b(?:here|is|write|goes|this|function|method|please)\b|\W", "", rest):
            kept.append(note)
    return "\n".join(kept)


def is_filler(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(ast.Constant()):
            return True
        case ast.Delete(targets):
            return all(isinstance(target, ast.Name) for target in targets)
        case ast.Expr(ast.Call(ast.Name("print"))):
            return _says_unwritten(statement)
        case ast.Expr(ast.Name("NotImplemented" | "NotImplementedError" | "TODO")):
            return True
    return False


def _is_placeholder(node: ast.AST | None) -> bool:
    match node:
        case ast.Return(value) | ast.Expr(value) | ast.Yield(value) | ast.YieldFrom(value):
            return _is_placeholder(value)
        case ast.Assign([ast.Name()], value) | ast.AnnAssign(ast.Name(), value=value):
            return _is_placeholder(value)
        case ast.UnaryOp(operand=ast.Constant()) | ast.Constant() | ast.Name() | None:
            return True
        case ast.List([]) | ast.Dict([]) | ast.Call(ast.Name("set" | "list" | "dict"), [], []):
            return True
        case ast.Tuple(items):
            return all(map(_is_placeholder, items))
    return False


def is_neutral(function: Function) -> bool:
    """Whether a body's values are those that people put in while there is no code: 0, [], None."""
    parameters = {a.arg for a in ast.walk(function.node.args) if isinstance(a, ast.arg)}
    for node in (n for s in function.statements if not is_filler(s) for n in ast.walk(s)):
        if isinstance(node, ast.Name) and (node.id in parameters or node.id.isupper()):
            return False
        if isinstance(node, ast.Constant) and node.value not in (None, 0, 1, "", b"", ..., "TODO"):
            return False
    return True


def _is_public(function: Function) -> bool:
    """An operator's method, or its private helper, returns `NotImplemented` on purpose."""
    return not function.parents and not function.name.startswith("_")


def explanation(function: Function) -> str:
    """The message that an empty body raises or prints."""
    raises = any(isinstance(s, ast.Raise) for s in function.statements)
    said = (
        s for s in function.statements if raises or not isinstance(s, ast.Assign | ast.AnnAssign)
    )
    return " ".join(filter(None, map(_message, said)))


def _message(statement: ast.stmt) -> str:
    strings = (n.value for n in ast.walk(statement) if isinstance(n, ast.Constant))
    text = " ".join(value for value in strings if isinstance(value, str))[:400]
    return text if not isinstance(statement, ast.Return) or text.upper() == "TODO" else ""


def _says_unwritten(statement: ast.stmt) -> bool:
    message = _message(statement)
    return bool(MARKER.match(message) or UNWRITTEN.search(message))

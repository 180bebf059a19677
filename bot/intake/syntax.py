"""Find and tidy pieces of Python inside text that is not Python."""

import ast
import builtins
import re
from collections.abc import Iterator
from contextlib import suppress

from bot.source import parse

MAX_EXAMPLE_CHARS = 4_000
MAX_BRACKETS = 20
MAX_DEPTH = 60

BUILTINS = frozenset(dir(builtins)) - {"_"}

STRING = (
    r'(?s:"""(?:[^\\]|\\.){0,4000}?""")|' r"(?s:'''(?:[^\\]|\\.){0,4000}?''')|"
    r'"(?:[^"\\\n]|\\.){0,4000}+"|' r"'(?:[^'\\\n]|\\.){0,4000}+'|"
    '[\u201c\u201d\u201e][^\u201c\u201d"\n]{0,1000}+[\u201c\u201d"]|"[^\u201d"\n]{0,1000}+\u201d|'
    "[\u2018\u2019\u201a][^\u2018\u2019\n]{0,1000}+[\u2018\u2019]|\u00ab[^\u00bb\n]{0,1000}+\u00bb"
)  # fmt: skip
_TOKEN = re.compile(rf"(?P<string>{STRING})|(?P<comment>#[^\n]*)|[()\[\]{{}};`]")
_HEAD = re.compile(
    rf"(?:await +)?[-+\u2212]?(?:[rbfuRBFU]{{0,2}}(?:{STRING})"
    r"|0[xob][\da-fA-F_]+|(?:\d[\d_]*(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?j?|[A-Za-z_]\w*|(?=[(\[{]))",
    re.A,
)
_NAME = re.compile(r"(?:await +)?[^\W\d]\w*(?=\()")
_ATTRIBUTE = re.compile(r"\.[^\W\d]\w*(?=\()|\.[A-Za-z_]\w*+", re.U)
_FOREIGN = re.compile(
    rf"(?P<string>{STRING})|#[^\n]*|[\u2212\xa0]"
    r"|(?<![\w.])(?:true|false|null|TRUE|FALSE|NULL|none|nil)\b(?!\s*[(.]|\s*=[^=])"
)
_SPELLINGS = {"true": "True", "false": "False", "\u2212": "-", "\xa0": " "}
_SPELLINGS |= dict.fromkeys(("null", "none", "nil"), "None")


def pythonic(text: str) -> str:
    """Straighten curly quotes and respell JSON's constants, leaving the inside of strings."""

    def respell(match: re.Match[str]) -> str:
        token = match[0]
        if match["string"] is None:
            return _SPELLINGS.get(token.lower(), token)
        if token[0] in "'\"" and token[-1] == token[0]:
            return token
        quote = "'" if '"' in token[1:-1] or token[0] in "\u2018\u2019\u201a" else '"'
        return quote + token[1:-1].replace(quote, "\\" + quote) + quote

    return _FOREIGN.sub(respell, text)


def statements(text: str) -> list[ast.stmt] | None:
    """Parse a snippet that is small and shallow enough to handle by recursion."""
    if len(text) > MAX_EXAMPLE_CHARS:
        return None
    try:
        tree = parse(text)
    except SyntaxError:
        return None
    return tree.body if is_shallow(tree) else None


def is_shallow(node: ast.AST) -> bool:
    level = [node]
    for _ in range(MAX_DEPTH):
        level = [child for parent in level for child in ast.iter_child_nodes(parent)]
        if not level:
            return True
    return False


def expression(text: str) -> ast.expr | None:
    match statements(text.strip()):
        case [ast.Expr(value)]:
            return value
    return None


def literal(text: str) -> str | None:
    """The text as a Python literal, if it is one."""
    for spelling in (text, pythonic(text)):
        with suppress(ValueError, TypeError, SyntaxError, MemoryError):
            if node := expression(spelling):
                ast.literal_eval(node)
                for inner in ast.walk(node):
                    if isinstance(inner, ast.Constant):
                        inner.kind = None  # the `u` of Python 2
                return ast.unparse(node)
    return None


def segment(text: str, node: ast.expr | ast.stmt) -> str:
    """A node as its author spelled it, or on one line if it took several."""
    if node.lineno != node.end_lineno or getattr(node, "decorator_list", None):
        return ast.unparse(node)
    return (
        text.split("\n")[node.lineno - 1].encode()[node.col_offset : node.end_col_offset].decode()
    )


def operand(text: str) -> str:
    """Tidy an expression, with brackets where `==` beside it would bind wrongly."""
    text = text.strip()
    node = expression(text)
    if node is None:
        return text
    text = segment(text, node)
    loose = isinstance(node, ast.Compare | ast.BoolOp | ast.IfExp | ast.Lambda | ast.NamedExpr)
    negated = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
    bare_tuple = isinstance(node, ast.Tuple) and bracket_end(text, 0) != len(text)
    return f"({text})" if loose or negated or bare_tuple else text


def bracket_end(text: str, start: int) -> int | None:
    """The index after the bracket that closes the one at `start`."""
    depth = 0
    if not text.startswith(("(", "[", "{"), start):
        return None
    for token in _TOKEN.finditer(text, start, start + MAX_EXAMPLE_CHARS):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth == 0:
            return token.end()
        if depth > MAX_BRACKETS or token[0] == "`":
            break
    return None


def open_brackets(text: str) -> int:
    return sum((token[0] in "([{") - (token[0] in ")]}") for token in _TOKEN.finditer(text))


def atom_end(text: str, start: int) -> int | None:
    """The index after a literal or name and the calls, subscripts and attributes on it."""
    head = _NAME.match(text, start) or _HEAD.match(text, start)
    if head is None:
        return None
    end = head.end()
    while end - start < MAX_EXAMPLE_CHARS:
        if text.startswith(("(", "[", "{"), end):
            closed = bracket_end(text, end)
            if closed is None:
                return None
            end = closed
        elif attribute := _ATTRIBUTE.match(text, end):
            end = attribute.end()
        else:
            return end
    return None


def split_at_semicolons(text: str) -> Iterator[str]:
    start = 0
    for token in _TOKEN.finditer(text):
        if token[0] == ";":
            yield text[start : token.start()]
            start = token.end() + text.startswith(" ", token.end())
    yield text[start:]


def bound_names(node: ast.AST) -> set[str]:
    names = set()
    for child in ast.walk(node):
        match child:
            case ast.Name(name, ast.Store()) | ast.arg(name):
                names.add(name)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                names.add(name)
            case ast.alias(name, alias):
                names.add(alias or name.partition(".")[0])
            case ast.ExceptHandler(name=str(name)):
                names.add(name)
    return names


def used_names(node: ast.AST) -> set[str]:
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}


def last_name(node: ast.AST) -> str:
    """`c` for `a.b.c`, `a.b.c(x)` and `a.b.c[x]`."""
    while isinstance(node, ast.Call | ast.Subscript):
        node = node.func if isinstance(node, ast.Call) else node.value
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))

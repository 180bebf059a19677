"""Tell a stub from a body that is empty on purpose."""

import ast
import re
import tokenize
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto

from bot.intake.files import is_test_path
from bot.intake.syntax import last_name
from bot.source import Function, Source


class Body(Enum):
    EMPTY = auto()  # nothing, `pass` or `...`
    RAISES = auto()
    PLACEHOLDER = auto()  # returns a constant, which may well be the finished code


@dataclass(frozen=True)
class Finding:
    """About an empty body. It is a stub unless there is a reason to leave it."""

    reason: str | None


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})", re.I)


_TO_WRITE = (
    r"(?:your|my) (?:code|solution|implementation|answer)|(?:code|logic|implementation) (?:goes )?here"
    r"|implement(?: me| this| it| here|\W*$)|fill (?:me |this |it )?in|write (?:me|this|the code)\b"
    r"|not (?:yet (?:implemented|written|done)|(?:implemented|written|done) yet)|coming soon"
    r"|to be (?:implemented|written|done)\W*$|needs? (?:an? )?implement|begin solution"
)
_MARKER = _words(rf"to-?do\b|fix ?me\b|tbd\b|wip\b|^\W*(?:stub|placeholder)\W*$|{_TO_WRITE}")
_DOC_MARKER = re.compile(r"^\W*(?:todo|fixme|tbd)\b.*|\b(?-i:TODO|FIXME)\b.*", re.I | re.M)
_OTHER_WORK = _words(
    r"(?:todo|fixme)(?:\([^)]{0,40}\))?\W*(?:"
    r"(?:remove|delete|drop|rename|move)(?: (?:this|me|it|in|after|when|once|to)\b|\W*$)"
    r"|document|docs?\b|deprecate|consider|maybe|should (?:we|this)|why|do we|is this|decide"
    r"|add (?:a )?(?:doc|type|test)|(?:add )?support|revisit|refactor|make (?:this |it )?abstract)"
)
_UNWRITTEN = _words(r"(?:not |un)implemented\W*$")
_REFUSAL = _words(
    r"(?:not|n't|never) (?:be )?(?:support|allow|availab|permit|applicab|possib|implemented (?:for|on))"
    r"|unsupported|unavailable|no longer|deprecated|removed in|read-?only|immutable"
)
_REFUSAL_DOC = _words(
    r"^\W*(?:not (?:support|allow|avail|applic|implemented (?:for|on))|unsupported|deprecated"
    r"|disabled|removed|raises? (?:an? )?NotImplemented)|always (?:fail|raise)"
    r"|(?:this|it)(?: \w+)? is (?:not supported|unsupported|deprecated)"
    r"|(?:is|are) (?:not supported|read-only|immutable)\W*$"
)
_FOR_SUBCLASSES = _words(
    r"sub-?class(?:es)?\b|(?:derived|child|concrete|inheriting) class|abstract\b|implement[eo]rs\b"
    r"|overrid(?:e (?:this|me|it|in|to|if)\b|den (?:in|by|to)\b)|(?:be|to) overrid|^\W*override\W*$"
    r"|(?:must|should) (?:be )?implement|implementations? (?:must|should|may)"
)
_NO_OP = _words(
    r"^\W*(?:do(?:es)? nothing|nothing|ignored?\W*$|dummy|(?:an? |optional )?(?:hook|callback)\b"
    r"|(?:called|invoked) (?:when|after|before|on|by|at|once|for))|no-?op\b|nothing to do"
    r"|(?:intentional|deliberate)ly|on purpose|by default,? (?:\w+ ){0,2}(?:do(?:es)? )?nothing"
    r"|default implementation|(?:backwards?|for) compatibility|does nothing\W*$"
)
_PROMISE = re.compile(
    r"\b(?:returns?|yields?)\b(?!\W*(?:None|nothing)\W*$)|:rtype|\b(?:devuelve|retorna|renvoie"
    r"|retourne|restituisce|zurück|liefert|zwraca|возвращает)|返回|返す|반환"
    r"|\A\W*(?:comput|calculat|count|conver|get|find|pars|format|build|creat|generat|determin|giv"
    r"|check|test|tell|extract|split|join|sum|sort|revers|filter|merg|normali[sz]|encod|decod|map"
    r"|turn|translat|transform|produc|mak|flatten|round|pick|select|look|whether|true|the|how|is"
    r"|number|add|multipl|divid|subtract|averag|tak)(?:e?s?|t|ts|y|ies|en)\b"
    r"|\b(?:write|implement|create|complete) (?:a|the|this) function",
    re.I | re.M,
)
_BASE_NAME = re.compile(
    r"^_*(?:Base|Abstract|I(?=[A-Z][a-z]))(?![a-z])|(?:Base|Mixin|Interface|ABC)$"
)
_BASE_DOC = _words(
    r"(?:base|abstract|mix-?in) class|abstract\b|interface\b(?! to)|sub-?class|base for"
)
_NULL_NAME = re.compile(r"^_*(?:Null|No[Oo]p|Dummy)(?![a-z])")
_DOUBLE_NAME = re.compile(r"^_*(?:Test|Fake|Mock|Stub|Dummy|Spy)(?![a-z])")
_HOOK_NAME = re.compile(r"_*(?:(?:on|before|after|pre|post)_.*|.*_hook|no_?op|__a?exit__|__del__)")
_DECORATORS = {
    "abstract": "an abstract method",
    "overload": "an overload",
    "hookspec": "a hook specification",
    "fixture": "test code",
    "deprecated": "deprecated",
    "group": "a command group",
}
_DISPATCH = ("singledispatch", "singledispatchmethod", "dispatch", "multimethod", "generic")
_DIRECTIVE = re.compile(r"(?:noqa|type:|pragma|pylint:|pyright:|ruff:|mypy:|fmt:|nosec).*", re.I)


def examine(
    source: Source,
    function: Function,
    has_examples: Callable[[], bool],
    is_overridden: Callable[[], bool],
) -> Finding | None:
    """None for a function with a real body. The callables are slow, and asked last."""
    body = body_of(function)
    if body is None:
        return None
    doc = (ast.get_docstring(function.node) or "")[:4000]
    said = notes(source, function)
    marked = any(
        _MARKER.search(note) and not _OTHER_WORK.search(note) and not note.endswith("?")
        for note in [*said, *(_DOC_MARKER.findall(doc) if body is not Body.PLACEHOLDER else ())]
    ) or bool(re.search(r"\b(?:TODO|FIXME)\W*(?i:implement|$)", doc))
    if body is Body.PLACEHOLDER and not marked:
        return None
    if reason := _never_filled(source, function):
        return Finding(reason)
    if marked:
        inherited = any(_FOR_SUBCLASSES.search(note) for note in said) and _owner(function)
        return Finding("left for subclasses" if inherited else None)
    reason = _deliberate(function, body, doc, said)
    if reason is None and _owner(function) and is_overridden():
        reason = "a subclass overrides it"
    if reason is None and (doubt := _doubt(function, body, doc)) and not has_examples():
        reason = f"{doubt}; add a TODO to have it filled"
    return Finding(reason)


def body_of(function: Function) -> Body | None:
    """What kind of non-implementation the body is, if it is one."""
    real = [s for s in function.statements if not _is_filler(s)]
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
    found = above[::-1] if any(_MARKER.search(line[:400]) for line in above) else []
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
    found += [text for s in function.statements if (text := _message(s))]
    tidy = (_DIRECTIVE.sub("", note[:400].strip().lstrip("#").strip()) for note in found)
    return [note.rstrip("# ") for note in tidy if note]


def guidance(source: Source, function: Function) -> str:
    """What the notes of a stub say beyond "write this"."""
    kept = []
    for note in notes(source, function):
        note = re.sub(r"(?i)^\W*(?:to-?do|fixme|xxx)\b(?:\([^)]*\))?[\s:.!-]*", "", note)
        rest = _UNWRITTEN.sub("", _MARKER.sub("", note.replace(function.node.name, "")))
        if re.sub(r"(?i)\b(?:here|is|write|goes|this|function|method|please)\b|\W", "", rest):
            kept.append(note)
    return "\n".join(kept)


def _never_filled(source: Source, function: Function) -> str | None:
    for decorator in map(last_name, function.node.decorator_list):
        for prefix, reason in _DECORATORS.items():
            if decorator.startswith(prefix) and (prefix == "abstract" or decorator == prefix):
                return reason
    for parent in function.parents:
        if isinstance(parent, ast.If) and last_name(parent.test) in ("TYPE_CHECKING", "MYPY"):
            first = parent.orelse[0].lineno if parent.orelse else function.node.lineno + 1
            if function.node.lineno < first:
                return "only for type checkers"
    owner = _owner(function)
    if owner and {"Protocol", "Interface"} & set(map(last_name, owner.bases)):
        return "part of a protocol or interface"
    if source.find(function.name, function.ordinal + 1) and not (
        function.node.decorator_list or len(function.parents) > bool(owner)
    ):
        return "a later definition replaces it"
    return "test code" if _is_test_code(source, function) else None


def _is_test_code(source: Source, function: Function) -> bool:
    if is_test_path(source.path):
        return True
    owner = _owner(function)
    if owner and any(last_name(base).endswith("TestCase") for base in owner.bases):
        return True
    node = function.node
    named = node.name.startswith("test_") and (
        node.returns is None or ast.unparse(node.returns) == "None"
    )
    if named and not node.args.args:
        return True
    return bool(named or (owner and _DOUBLE_NAME.match(owner.name))) and bool(
        re.search(r"(?m)^(?:import|from) (?:pytest|unittest)\b", source.text)
    )


def _deliberate(function: Function, body: Body, doc: str, said: list[str]) -> str | None:
    """What the code or its author says about why the body is as it is."""
    owner = _owner(function)
    text = "\n".join([doc, *said])
    if set(map(last_name, function.node.decorator_list)) & set(_DISPATCH):
        return "the base of a dispatch"
    if any(not isinstance(parent, ast.ClassDef) for parent in function.parents):
        return "a conditional fallback"
    if owner and _FOR_SUBCLASSES.search(text):
        return "left for subclasses"
    if any(map(_REFUSAL.search, said)) or _REFUSAL_DOC.search(doc):
        return "says that it is not supported"
    if body is Body.EMPTY and (
        any(map(_NO_OP.search, [doc, *said])) or (owner and _NULL_NAME.match(owner.name))
    ):
        return "a hook or no-op"
    if owner and (
        _BASE_NAME.search(owner.name)
        or {"ABC", "ABCMeta"}
        & {*map(last_name, [*owner.bases, *(k.value for k in owner.keywords)])}
        or _BASE_DOC.search((ast.get_docstring(owner) or "")[:4000])
    ):
        return "a method of a base class"
    return None


def _doubt(function: Function, body: Body, doc: str) -> str | None:
    """Why the body might be deliberate, when nothing says either way."""
    node, owner = function.node, _owner(function)
    if body is Body.RAISES:
        message = next(filter(None, map(_message, function.statements)), "")
        if message and not _UNWRITTEN.search(message) and message.strip("()") not in function.name:
            return "raises with its own explanation"
    elif _HOOK_NAME.fullmatch(node.name):
        return "looks like a hook"
    elif not _promises_value(function, doc):
        return "nothing says that it should return a value"
    if owner and _is_all_empty(owner) and node.args.args and node.args.args[0].arg == "self":
        return "its class looks like an interface"
    return None


def _promises_value(function: Function, doc: str) -> bool:
    if (returns := function.node.returns) is not None:
        nothing = isinstance(returns, ast.Constant) and returns.value in (None, "None")
        return not nothing and last_name(returns) not in ("NoReturn", "Never")
    if function.node.name == "__init__":
        return False
    match = _PROMISE.search(doc)
    # "Add the item." or "Sort the rows." may describe a method that only changes its object.
    outright = re.search(r"(?i)\b(?:return|yield)", doc) or not _owner(function)
    getter = "property" in map(last_name, function.node.decorator_list)
    acts = re.match(r"(?i)\W*(?:add|sort|creat|build|mak|merg|revers|tak|check|test|turn)", doc)
    return bool((match and (outright or not acts)) or (getter and doc))


def _is_all_empty(owner: ast.ClassDef) -> bool:
    members = [s for s in owner.body if not _is_filler(s)]
    return (
        len(members) > 1
        and not owner.bases
        and all(
            isinstance(member, ast.FunctionDef | ast.AsyncFunctionDef)
            and member.name != "__init__"
            and body_of(Function(member.name, 0, member, ())) in (Body.EMPTY, Body.RAISES)
            for member in members
        )
    )


def _owner(function: Function) -> ast.ClassDef | None:
    return next((p for p in reversed(function.parents) if isinstance(p, ast.ClassDef)), None)


def _is_filler(statement: ast.stmt) -> bool:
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


def _message(statement: ast.stmt) -> str:
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        return ""
    strings = (n.value for n in ast.walk(statement) if isinstance(n, ast.Constant))
    text = " ".join(value for value in strings if isinstance(value, str))[:400]
    return text if not isinstance(statement, ast.Return) or text.upper() == "TODO" else ""


def _says_unwritten(statement: ast.stmt) -> bool:
    message = _message(statement)
    return bool(_MARKER.match(message) or _UNWRITTEN.search(message))

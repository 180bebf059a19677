"""Tell a stub from a body that is empty on purpose."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from bot.intake.bodies import (
    MARKER,
    ORDER,
    UNWRITTEN,
    Body,
    body_of,
    explanation,
    is_filler,
    is_neutral,
    notes,
)
from bot.intake.files import is_test_path
from bot.intake.syntax import last_name
from bot.source import Function, Source


@dataclass(frozen=True)
class Finding:
    """About an empty body. It is a stub unless there is a reason to leave it."""

    reason: str | None


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})", re.I)


_DOC_MARKER = re.compile(r"^\W*(?:todo|fixme|tbd)\b.*|\b(?-i:TODO|FIXME)\b.*", re.I | re.M)
_OTHER_WORK = _words(
    r"(?:todo|fixme)(?:\([^)]{0,40}\))?\W*(?:"
    r"(?:remove|delete|drop|rename|move)(?: (?:this|me|it|in|after|when|once|to)\b|\W*$)"
    r"|document|docs?\b|deprecate|consider|maybe|should (?:we|this)|why|do we|is this|decide"
    r"|add (?:a )?(?:doc|type|test)|(?:add )?support|revisit|refactor|make (?:this |it )?abstract)"
)
_REFUSAL = _words(
    r"(?:not|n't|never) (?:be )?(?:support|allow|availab|permit|applicab|possib)"
    r"|not implemented (?:for|on)"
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
    r"|(?:must|should) (?:be implemented(?! (?:in O\(|using|with|recursively))|implement\b)"
    r"|implementations? (?:must|should|may)"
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
    r"|number|add|multipl|divid|subtract|averag|tak|remov|replac|strip|doubl|squar|capitali[sz]"
    r"|group|rank|clamp|trim|truncat|escap|estimat|evaluat|validat|decid|choos|combin|repeat)"
    r"(?:e?s?|t|ts|y|ies|en)\b|\A\w+ of\b"
    r"|\b(?:write|implement|create|complete) (?:a|the|this) function",
    re.I | re.M,
)
_BASE_NAME = re.compile(
    r"^_*(?:Base|Abstract|I(?=[A-Z][a-z]))(?![a-z])|(?:Base|Mixin|Interface|ABC)$"
)
_BASE_DOC = _words(
    r"(?:base|abstract|mix-?in) class|abstract\b(?! of)|interface\b(?! to)|sub-?class|base for"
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


def examine(
    source: Source,
    function: Function,
    has_examples: Callable[[], bool],
    is_overridden: Callable[[], bool | None],
) -> Finding | None:
    """None for a function with a real body. The callables are slow, and asked last."""
    body = body_of(function)
    if body is None:
        return None
    doc = (ast.get_docstring(function.node) or "")[:4000]
    said = notes(source, function)
    marked = _is_marked(body, doc, said)
    if body is Body.PLACEHOLDER and not marked:
        return None
    if reason := _never_filled(source, function):
        return Finding(reason)
    if body is Body.PLACEHOLDER and not is_neutral(function) and not any(map(ORDER.search, said)):
        return Finding("its TODO may be about finished code; write `TODO: implement`")
    if marked:
        inherited = any(_FOR_SUBCLASSES.search(note) for note in said) and _owner(function)
        return Finding("left for subclasses" if inherited else None)
    return Finding(
        _deliberate(function, body, doc, said)
        or _unproven(function, body, doc, has_examples, is_overridden)
    )


def _is_marked(body: Body, doc: str, said: list[str]) -> bool:
    return any(
        MARKER.search(note) and not _OTHER_WORK.search(note) and not note.endswith("?")
        for note in [*said, *(_DOC_MARKER.findall(doc) if body is not Body.PLACEHOLDER else ())]
    ) or bool(re.search(r"\b(?:TODO|FIXME)\W*(?i:implement|$)", doc))


def _unproven(
    function: Function,
    body: Body,
    doc: str,
    has_examples: Callable[[], bool],
    is_overridden: Callable[[], bool | None],
) -> str | None:
    owner = _owner(function)
    # A mixin gives behaviour. If all its users take the method as it is, none is meant to write it.
    is_mixin = owner is not None and owner.name.endswith("Mixin") and not owner.keywords
    if _is_base(owner) and not has_examples() and not (is_mixin and is_overridden() is False):
        return "a method of a base class"
    if owner and is_overridden():
        return "a subclass overrides it"
    doubt = _doubt(function, body, doc)
    return f"{doubt}; add a TODO to have it filled" if doubt and not has_examples() else None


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
    if re.search(r"hook_?specs?\.py$", source.path):
        return _DECORATORS["hookspec"]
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
    named = node.name.startswith("test_") and (node.returns is None or _is_nothing(node.returns))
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
    is_null = owner and _NULL_NAME.match(owner.name)
    if is_null or (body is Body.EMPTY and any(map(_NO_OP.search, [doc, *said]))):
        return "a hook or no-op"
    return None


def _is_base(owner: ast.ClassDef | None) -> bool:
    if owner is None:
        return False
    parents = set(map(last_name, [*owner.bases, *(k.value for k in owner.keywords)]))
    return bool(
        _BASE_NAME.search(owner.name)
        or parents & {"ABC", "ABCMeta"}
        or _BASE_DOC.search((ast.get_docstring(owner) or "")[:4000])
    )


def _doubt(function: Function, body: Body, doc: str) -> str | None:
    """Why the body might be deliberate, when nothing says either way."""
    node, owner = function.node, _owner(function)
    if body is Body.RAISES:
        message = explanation(function)
        named = message.strip("()").lower().removeprefix("implement ") in function.name.lower()
        if not (named or UNWRITTEN.search(message)):
            return "raises with its own explanation"
    elif _HOOK_NAME.fullmatch(node.name):
        return "looks like a hook"
    elif not _promises_value(function, doc):
        return "nothing says that it should return a value"
    if owner and _is_all_empty(owner) and not _promises_value(function, doc):
        return "its class looks like an interface"
    return None


def _promises_value(function: Function, doc: str) -> bool:
    if (returns := function.node.returns) is not None and last_name(returns) != "Any":
        return not _is_nothing(returns)
    if function.node.name == "__init__":
        return False
    match = _PROMISE.search(doc)
    # "Add the item." or "Sort the rows." may describe a method that only changes its object.
    outright = re.search(r"(?i)\b(?:return|yield)", doc) or not _owner(function)
    getter = "property" in map(last_name, function.node.decorator_list)
    acts = re.match(
        r"(?i)\W*(?:add|sort|creat|build|mak|merg|revers|tak|check|test|turn|remov|replac|validat|trim|truncat|repeat)",
        doc,
    )
    return bool((match and (outright or not acts)) or (getter and doc))


def _is_nothing(annotation: ast.expr) -> bool:
    is_none = isinstance(annotation, ast.Constant) and annotation.value in (None, "None")
    return is_none or last_name(annotation) in ("NoReturn", "Never")


@lru_cache(maxsize=1)  # asked for each of its methods in turn
def _is_all_empty(owner: ast.ClassDef) -> bool:
    members = [s for s in owner.body if not is_filler(s)]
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

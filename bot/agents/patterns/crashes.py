"""Rules that add a statement or a handler: guards, casts, copies and other exceptions."""

import ast
import itertools
import re
from collections.abc import Iterator

from bot.agents.patterns.setting import CONTAINERS, NUMBERS, Kind, Setting
from bot.locate.scene import Scene

Edits = Iterator[tuple[Kind, str]]

_LAZY = ("generator", "map", "filter", "zip", "dict_keys", "dict_values", "dict_items", "set")
_EMPTIES = ("[]", "''", "()", "{}", "0", "None", "False")
_MAX_PLACES = 3


def edits(setting: Setting) -> Edits:
    yield from _handlers(setting)
    yield from _casts(setting)
    yield from _guards(setting)
    yield from _defaults(setting)
    yield from _copies(setting)


def methods(scene: Scene) -> Edits:
    """Of the special methods that a class may lack, one is the same in any class."""
    if scene.lacks.startswith("__class_getitem__"):
        yield Kind.AIMED, f"{scene.body}\n\n    def {scene.lacks}:\n        return cls"


def _handlers(setting: Setting) -> Edits:
    """Let a handler that is there take this exception too, or turn it into the wanted one."""
    code, statement, error = setting.code, setting.failing, setting.scene.error
    if statement is None:
        return
    kind = Kind.SLIP if setting.wish.raises else Kind.BLIND  # else it may only hide the error
    for block in (node for node in setting.enclosing(statement) if isinstance(node, ast.Try)):
        for caught in filter(None, (handler.type for handler in block.handlers)):
            if isinstance(caught, ast.Tuple) and caught.elts:
                yield kind, code.after_node(caught.elts[-1], f", {error}")
            else:
                yield kind, code.retyped(caught, f"({code.source(caught)}, {error})")
    if not (wanted := setting.exception):
        return
    if isinstance(statement, ast.Raise) and statement.exc:
        raised = statement.exc.func if isinstance(statement.exc, ast.Call) else statement.exc
        yield Kind.AIMED, code.retyped(raised, wanted)
    elif not hasattr(statement, "body"):
        handler = f"except {error} as error:\n    raise {wanted}(str(error)) from error"
        yield Kind.SLIP, code.rewritten(statement, f"try:\n    ...\n{handler}")


def _casts(setting: Setting) -> Edits:
    """PyTER's: a value of a type that the code did not reckon with."""
    code, statement = setting.code, setting.failing
    if statement is None or setting.scene.error not in ("TypeError", "AttributeError"):
        return
    for name in filter(str.isidentifier, setting.names_in(statement)):
        for cast, kind in _casts_for(setting.type_of(name)):
            template = f"{name} = {cast.replace('_', name)}\n..."
            for place in [code.statements[0]] * (name in setting.parameters) + [statement]:
                yield kind, code.rewritten(place, template)


def _casts_for(kind: str) -> Iterator[tuple[str, Kind]]:
    if kind in _LAZY or "iter" in kind:
        yield "list(_)", Kind.AIMED
    elif kind.endswith("Path"):
        yield "str(_)", Kind.AIMED
    elif kind in ("bytes", "bytearray"):
        yield "_.decode() if isinstance(_, bytes) else _", Kind.SLIP
    elif kind in (*NUMBERS, "str"):
        yield from ((f"{other}(_)", Kind.SLIP) for other in ("int", "float", "str"))
    elif kind in ("tuple", "list", "range"):
        yield from ((f"{other}(_)", Kind.SLIP) for other in ("list", "tuple"))
    elif kind != "NoneType":
        yield from ((f"{other}(_)", Kind.BLIND) for other in ("list", "tuple", "str", "float"))


def _guards(setting: Setting) -> Edits:
    """TBar's null and range checkers, for a value that stands at an edge."""
    first, failing = setting.code.statements[0], setting.failing
    places = [(first, setting.parameters)]
    for statement in [failing] if failing else setting.statements[:_MAX_PLACES]:
        places += [(earliest, [name]) for name, earliest in _earliest(setting, statement)]
        places.append((statement, setting.names_in(statement)))
    places += [(first, [name for name in setting.scene.values if name.startswith("self.")])]
    places += [(first, ["self"])] * bool(failing and setting.scene.task.owner)
    for statement, names in places:
        for name in names:
            for test, message in _edges(setting, name):
                for kind, action in _actions(setting, statement, name, message):
                    template = f"if {test}:\n    {action}\n..."
                    yield kind, setting.code.rewritten(statement, template)
                if statement is failing and not setting.wish.raises and name != "self":
                    opposite = _opposite(test)
                    yield Kind.BLIND, setting.code.rewritten(statement, f"if {opposite}:\n    ...")


def _defaults(setting: Setting) -> Edits:
    """A value to go on with, where there is nothing to work it out from."""
    code, statement = setting.code, setting.failing
    if isinstance(statement, ast.Assign):
        for name in setting.names_in(statement):
            for test, _ in itertools.islice(_edges(setting, name), 1):
                kept = f"{code.operand(statement.value)} if {_opposite(test)} else"
                for default in _EMPTIES:
                    yield Kind.SLIP, code.retyped(statement.value, f"{kept} {default}")


def _earliest(setting: Setting, statement: ast.stmt) -> Iterator[tuple[str, ast.stmt]]:
    """For each variable that a statement reads, the statement after the one that sets it."""
    block = setting.code.statements
    for name in setting.names_in(statement):
        for before, after in itertools.pairwise(block):
            targets = getattr(before, "targets", ())
            if name in map(ast.unparse, targets) and after.lineno <= statement.lineno:
                yield name, after


def _edges(setting: Setting, name: str) -> Iterator[tuple[str, str]]:
    """Tests that hold for the variable's value, each with the message for refusing it."""
    value, kind, word = setting.value_of(name), setting.type_of(name), name.rpartition(".")[2]
    if name == "self":
        yield "not self", "it must not be empty"
    elif value is None:
        yield f"{name} is None", f"{word} must not be None"
    elif kind in NUMBERS and isinstance(value, int | float) and value <= 0:
        sign, wrong = ("<", "negative") if value else ("==", "zero")
        yield f"{name} {sign} 0", f"{word} must not be {wrong}"
        yield f"{name} <= 0", f"{word} must be positive"
    elif kind in CONTAINERS and value is not ... and not value:
        yield f"not {name}", f"{word} must not be empty"
    elif isinstance(value, str) and not value.strip():
        yield f"not {name}.strip()", f"{word} must not be blank"


def _opposite(test: str) -> str:
    for old, new in (("not ", ""), (" is ", " is not "), ("==", "!="), ("<=", ">"), ("<", ">=")):
        if old in test:
            return test.replace(old, new, 1)
    return f"not {test}"


def _actions(setting: Setting, place: ast.stmt, name: str, message: str) -> Edits:
    wish = setting.wish
    if wish.raises:
        yield Kind.AIMED, f'raise {setting.exception}("{message}")'
        return
    if setting.is_generator:
        yield Kind.AIMED, "return"
    elif wish.expected and len(wish.expected) < 40 and not _echoes_the_input(setting):
        # The report sees the items of an iterator, and the function must still give one.
        is_iterator = re.search(
            r"return (?:iter|map|zip|filter|chain|islice)\b", setting.scene.body
        )
        wraps = is_iterator and wish.expected == "[]"
        kind = Kind.SLIP if wish.expected in (*_EMPTIES, "True", "0.0") else Kind.BLIND
        yield kind, "return iter([])" if wraps else f"return {wish.expected}"
    if any(isinstance(outer, ast.For | ast.While) for outer in setting.enclosing(place)):
        yield Kind.SLIP, "continue"
    if wish.expected and not setting.is_generator:
        yield from ((Kind.BLIND, f"return {value}") for value in (name, *_EMPTIES))
    if setting.value_of(name) is None and name.isidentifier():
        yield from ((Kind.BLIND, f"{name} = {empty}") for empty in _EMPTIES[:5])


def _echoes_the_input(setting: Setting) -> bool:
    """Then to return the wanted value as it stands is right for no other call."""
    wish = setting.wish
    texts = (value for value in setting.given if isinstance(value, str) and value)
    return any(repr(t) in wish.setup + wish.call and t in (wish.expected or "") for t in texts)


def _copies(setting: Setting) -> Edits:
    """For an argument that should have stayed as it was."""
    for name in setting.parameters:
        if (kind := setting.type_of(name)) in ("list", "dict", "set", "deque", "OrderedDict"):
            copy = f"{kind}({name})" if kind in ("list", "dict", "set") else f"{name}.copy()"
            template = f"{name} = {copy}\n..."
            yield Kind.SLIP, setting.code.rewritten(setting.code.statements[0], template)

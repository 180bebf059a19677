"""Rules that change one operator, literal, call, variable or statement."""

import ast
import itertools
import re
from collections.abc import Iterator

from bot.agents.patterns import strings
from bot.agents.patterns.setting import NUMBERS, Kind, Setting

Edits = Iterator[tuple[Kind, str]]

_SYMBOLS: dict[type[ast.AST], str] = {
    **{ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
    **{ast.Is: "is", ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in"},
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%"},
    **{ast.And: "and", ast.Or: "or"},
}
# For each operator: those that it is often written for, then others.
_OPERATORS = {
    **{"<": ("<=", "> >= !="), "<=": ("<", ">= =="), ">": (">=", "< <= !="), ">=": (">", "<= ==")},
    **{"==": (">= <=", "!="), "!=": ("", "== < >"), "is": ("==", ""), "is not": ("!=", "is")},
    **{"+": ("", "-"), "-": ("", "+"), "*": ("", "/"), "/": ("//", "*"), "//": ("/", "%")},
    **{"%": ("", "//"), "and": ("or", ""), "or": ("and", ""), "not in": ("", "in")},
}
_SIBLINGS = (
    ("int", "round", "float"),
    ("floor", "ceil", "trunc"),
    ("min", "max"),
    ("any", "all"),
    ("str", "repr"),
    ("list", "sorted", "tuple", "set"),
    ("match", "fullmatch", "search"),
    ("strip", "lstrip", "rstrip"),
    ("lstrip", "removeprefix"),
    ("rstrip", "removesuffix"),
    ("split", "rsplit"),
    ("find", "rfind"),
    ("index", "rindex"),
    ("partition", "rpartition"),
    ("startswith", "endswith"),
    ("lower", "upper", "casefold"),
    ("title", "capitalize"),
    ("isdigit", "isdecimal", "isalnum"),
    ("append", "extend"),
    ("remove", "discard"),
    ("ljust", "rjust"),
    ("copy", "deepcopy"),
    ("pop", "get", "popleft"),
    ("bisect_left", "bisect_right"),
)
_UNITS = (2, 7, 10, 12, 24, 60, 100, 360, 365, 1000, 1024, 3600, 86400)
_KEYWORDS: dict[str, tuple[str, ...]] = {
    "sorted": ("key=str", "reverse=True"),
    "sort": ("key=str", "reverse=True"),
}
_KEYWORDS |= {"max": ("default=0", "default=None"), "min": ("default=0", "default=None")}
_KEYWORDS |= {"next": ("None",), "pop": ("None",), "getattr": ("None",), "split": ("1",)}
_KEYWORDS |= {"rsplit": ("1",), "replace": ("1",), "sub": ("count=1",), "enumerate": ("1",)}
_OF_TEXT = ("_.strip()", "_.rstrip()", "_.lstrip()", "_.lower()", "_.upper()")
_OF_NUMBERS = ("int(_)", "abs(_)", "round(_)", "float(_)", "max(_, 0)")
_MAX_NAMES = 8


def edits(setting: Setting, node: ast.expr | ast.stmt) -> Edits:
    if isinstance(node, ast.stmt):
        yield from _of_statement(setting, node)
    elif isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
        yield from _of_expression(setting, node)
        yield from _wrapped(setting, node)
        if _is_tested(setting, node):
            yield from _of_condition(setting, node)


def _of_expression(setting: Setting, node: ast.expr) -> Edits:
    code = setting.code
    match node:
        case ast.Compare(left, operators, others):
            for pair, operator in zip(itertools.pairwise([left, *others]), operators, strict=True):
                yield from _operators(setting, *pair, operator)
        case ast.BinOp():
            yield from _of_arithmetic(setting, node)
        case ast.BoolOp():
            yield from _of_logic(setting, node)
        case ast.UnaryOp(_, operand):
            yield Kind.BLIND, code.replaced(node, code.source(operand))
        case ast.Constant(str()) | ast.JoinedStr():
            yield from strings.edits(setting, node)
        case ast.Constant(bool(value)):
            yield Kind.BLIND, code.retyped(node, str(not value))
        case ast.Constant(int(value)):
            yield from _of_number(setting, node, value)
        case ast.Call():
            yield from _of_call(setting, node)
            yield from _of_arguments(setting, node)
        case ast.Subscript(value, index) if setting.scene.error == "KeyError":
            yield Kind.SLIP, code.replaced(node, f"{code.operand(value)}.get({code.source(index)})")
        case ast.Subscript(value, ast.Constant(0)) if setting.scene.error == "IndexError":
            yield Kind.AIMED, code.replaced(node, f"{code.operand(value)}[:1]")
        case ast.List([*_, last]) | ast.Tuple([*_, last]) | ast.Set([*_, last]):
            yield from (
                (Kind.BLIND, code.after_node(last, f", {n}")) for n in _members(setting, last)
            )
        case ast.Name() | ast.Attribute():
            yield from _of_variable(setting, node)


def _operators(setting: Setting, left: ast.expr, right: ast.expr, operator: ast.AST) -> Edits:
    old = _SYMBOLS.get(type(operator), "")
    for kind, others in zip((Kind.SLIP, Kind.BLIND), _OPERATORS.get(old, ()), strict=False):
        yield from ((kind, setting.code.between(left, right, old, new)) for new in others.split())


def _of_arithmetic(setting: Setting, node: ast.BinOp) -> Edits:
    code, left, right = setting.code, node.left, node.right
    yield from _operators(setting, left, right, node.op)
    for kept, other in ((left, right), (right, left)):
        is_off_by_one = isinstance(other, ast.Constant) and other.value == 1
        yield Kind.SLIP if is_off_by_one else Kind.BLIND, code.replaced(node, code.source(kept))
    if isinstance(node.op, ast.Add | ast.Sub | ast.Div):
        yield Kind.BLIND, code.swapped(left, right)
    if isinstance(left, ast.BinOp) and isinstance(left.op, ast.Mult | ast.Add | ast.Sub):
        inner, outer = (_SYMBOLS.get(type(n.op), "+") for n in (left, node))
        rest = f"({code.operand(left.right)} {outer} {code.operand(right)})"
        yield Kind.SLIP, code.replaced(node, f"{code.operand(left.left)} {inner} {rest}")


def _of_logic(setting: Setting, node: ast.BoolOp) -> Edits:
    code, values = setting.code, node.values
    for left, right in itertools.pairwise(values):
        yield from _operators(setting, left, right, node.op)
    for dropped in values:
        kept = (code.operand(value) for value in values if value is not dropped)
        yield Kind.BLIND, code.replaced(node, f" {_SYMBOLS[type(node.op)]} ".join(kept))
    if isinstance(node.op, ast.Or) and len(values) == 2 and _is_falsy(setting, values[0]):
        given, default = map(code.operand, values)
        yield Kind.AIMED, code.replaced(node, f"{default} if {given} is None else {given}")


def _of_number(setting: Setting, node: ast.expr, value: int) -> Edits:
    code = setting.code
    for other in (value + 1, value - 1):
        yield Kind.SLIP if abs(value) < 10 else Kind.BLIND, code.replaced(node, str(other))
    if value > 2:
        kind = Kind.SLIP if value in _UNITS else Kind.BLIND
        yield from ((kind, code.retyped(node, str(unit))) for unit in _UNITS)
    if isinstance(code.parents[node], ast.Subscript) and value in (0, 1):
        yield Kind.SLIP, code.retyped(node, "-1")


def _of_call(setting: Setting, node: ast.Call) -> Edits:
    code, function = setting.code, node.func
    name = _last_name(function)
    owner = code.source(function).removesuffix(name)
    for other in dict.fromkeys(n for group in _SIBLINGS if name in group for n in group):
        yield Kind.SLIP, code.retyped(function, owner + other)
    if isinstance(function, ast.Attribute) and not node.args:
        yield Kind.BLIND, code.replaced(node, code.source(function.value))
    if len(node.args) == 1:
        yield Kind.BLIND, code.replaced(node, code.source(node.args[0]))
    if name == "isinstance" and len(node.args) == 2:
        kinds, found = node.args[1], setting.type_of(node.args[0])
        known = ", ".join(map(code.source, getattr(kinds, "elts", [kinds])))
        if found and found not in known and found != "NoneType":
            yield Kind.SLIP, code.retyped(kinds, f"({known}, {found})")


def _of_arguments(setting: Setting, node: ast.Call) -> Edits:
    code, name = setting.code, _last_name(node.func)
    for first, second in itertools.pairwise(node.args):
        yield Kind.BLIND, code.swapped(first, second)
    passed = [*node.args, *(keyword.value for keyword in node.keywords)]
    if not passed or isinstance(passed[-1], ast.GeneratorExp):
        return
    yield from ((Kind.SLIP, code.after_node(passed[-1], f", {k}")) for k in _KEYWORDS.get(name, ()))
    if name in setting.module or isinstance(node.func, ast.Attribute):
        # An option that was not passed on.
        used = set(re.findall(r"\w+", code.source(node)))
        for parameter in [p for p in setting.parameters if p not in used][:_MAX_NAMES]:
            is_unread = not re.search(rf"\b{parameter}\b", setting.scene.body)
            new = code.after_node(passed[-1], f", {parameter}={parameter}")
            yield Kind.AIMED if is_unread else Kind.SLIP, new


def _of_variable(setting: Setting, node: ast.Name | ast.Attribute) -> Edits:
    if kind := setting.type_of(node):
        alike = [name for name, local in setting.scene.values.items() if local.type == kind]
        yield from ((Kind.BLIND, setting.code.retyped(node, name)) for name in alike[:_MAX_NAMES])


def _wrapped(setting: Setting, node: ast.expr) -> Edits:
    """A conversion that was forgotten: of a result, of what is stored, or of a variable."""
    code, parent = setting.code, setting.code.parents[node]
    kind = setting.type_of(node)
    is_result = isinstance(parent, ast.Return | ast.Assign | ast.Yield)
    if isinstance(node, ast.Constant) or not (kind or is_result):
        return
    forms = _OF_TEXT * (kind in ("", "str")) + _OF_NUMBERS * (kind in ("", *NUMBERS))
    forms += ("list(_)", "str(_)") * (kind != "str") + ("_.copy()",) * (kind in ("list", "dict"))
    for form in forms:
        text = code.operand(node) if form[0] == "_" else code.source(node)
        yield Kind.SLIP if is_result else Kind.BLIND, code.replaced(node, form.replace("_", text))
    if kind == "int" or isinstance(parent, ast.Slice):
        yield from ((Kind.BLIND, code.replaced(node, f"{code.operand(node)} {s} 1")) for s in "+-")


def _of_condition(setting: Setting, node: ast.expr) -> Edits:
    code, text = setting.code, setting.code.operand(node)
    negated = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
    subject = node.operand if isinstance(node, ast.UnaryOp) and negated else node
    if _is_falsy(setting, subject):  # taken for None, though it is 0 or empty
        test = "is None" if negated else "is not None"
        yield Kind.AIMED, code.replaced(node, f"{code.operand(subject)} {test}")
    if isinstance(code.parents[node], ast.BoolOp | ast.UnaryOp):
        return
    if not negated:
        yield Kind.BLIND, code.replaced(node, f"not {text}")
    read = setting.names_in(code.statement_of(node))
    for name in list(dict.fromkeys([*read, *setting.parameters]))[:_MAX_NAMES]:
        value = setting.value_of(name)
        if value is ... or value:
            continue
        kind = Kind.AIMED if setting.scene.error and name in read else Kind.BLIND
        has, lacks = (f"{name} is not None", f"{name} is None")
        has, lacks = (has, lacks) if value is None else (name, f"not {name}")
        yield kind, code.replaced(node, f"{has} and {text}")
        yield kind, code.replaced(node, f"{lacks} or {text}")


def _of_statement(setting: Setting, node: ast.stmt) -> Edits:
    code = setting.code
    if node not in setting.statements or setting.scene.task.is_statement:
        return
    match node:
        case ast.AugAssign(target, operator, value):
            yield from _operators(setting, target, value, operator)
            name, sign = code.source(target), _SYMBOLS.get(type(operator), "|")
            yield Kind.SLIP, code.retyped(node, f"{name} = {name} {sign} {code.operand(value)}")
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "sort"), [], keywords)):
            arguments = ", ".join([name, *map(ast.unparse, keywords)])
            yield Kind.SLIP, code.retyped(node, f"{name} = sorted({arguments})")
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name))) as call):
            yield Kind.SLIP, code.retyped(node, f"{name} = {code.source(call)}")
        case ast.Break() | ast.Continue():
            yield Kind.SLIP, code.retyped(node, "continue" if type(node) is ast.Break else "break")
        case ast.Delete([ast.Subscript(value, key)]):
            yield (
                Kind.SLIP,
                code.retyped(node, f"{code.operand(value)}.pop({code.source(key)}, None)"),
            )
    if isinstance(node, ast.Assign | ast.AugAssign | ast.Expr | ast.If):
        yield Kind.BLIND, code.rewritten(node, "")


def _members(setting: Setting, like: ast.expr) -> Iterator[str]:
    """What a collection of literals may lack: a local value of the same type."""
    if isinstance(like, ast.Constant):
        found = [*map(setting.value_of, setting.scene.values), *setting.given]
        alike = (repr(value) for value in found if type(value) is type(like.value))
        yield from list(dict.fromkeys(alike))[:_MAX_NAMES]


def _is_falsy(setting: Setting, node: ast.expr) -> bool:
    value = setting.value_of(ast.unparse(node))
    return value is not None and not value and value is not False


def _is_tested(setting: Setting, node: ast.expr) -> bool:
    parent = setting.code.parents[node]
    if isinstance(parent, ast.BoolOp):
        return _is_tested(setting, parent)
    return node is getattr(parent, "test", None) or node in getattr(parent, "ifs", ())


def _last_name(node: ast.expr) -> str:
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))

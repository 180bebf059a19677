"""Examples written as Python: asserts and test functions."""

import ast
import re

from bot.intake.examples.results import Mood, Result
from bot.intake.examples.session import Session
from bot.intake.syntax import (
    expression,
    last_name,
    operand,
    segment,
    statements,
    used_names,
)

_UNITTEST = {
    "assertTrue": "{0}",
    "assertFalse": "not {0}",
    "assertIsNone": "{0} is None",
    "assertIsNotNone": "{0} is not None",
    "assertIs": "{0} is {1}",
    "assertIn": "{0} in {1}",
    "assertNotIn": "{0} not in {1}",
    "assertNotEqual": "{0} != {1}",
    "assertGreater": "{0} > {1}",
    "assertLess": "{0} < {1}",
    "assertIsInstance": "isinstance({0}, {1})",
    "assertCountEqual": "sorted({0}) == sorted({1})",
    "assertAlmostEqual": "round({0} - {1}, 7) == 0",
} | {f"assert{kind}Equal": "{0} == {1}" for kind in ("", "List", "Dict", "Tuple", "Set")}


def read_statement(session: Session, code: str, node: ast.stmt) -> None:
    """Take a statement as a check, or else as setup for later ones."""
    text = segment(code, node)
    match node:
        case ast.Assert(test):
            read_condition(session, code, test, Mood.WANTED, text)
        case ast.Expr(ast.Compare() as test):
            read_condition(session, code, test, Mood.STATED, text)
        case ast.Expr(ast.Call() as call) if re.match(r"assert[A-Z_]", last_name(call)):
            _read_unittest(session, code, call, text)
        case ast.With([ast.withitem(ast.Call(args=[error, *_]) as call)], [*steps, last]) if (
            re.fullmatch(r"raises|assertRaises(?:Regex)?", last_name(call))
        ):
            for step in steps:
                session.run(segment(code, step))
            if isinstance(last, ast.Expr) and isinstance(error, ast.Name | ast.Attribute):
                raised = Result(Mood.WANTED, raises=segment(code, error))
                add_check(session, segment(code, last.value), raised, text)
            elif session.subject.is_named_in(text):
                session.unreadable(text)
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) if name.startswith("test"):
            _read_test(session, code, node)
        case ast.ClassDef(name, body=body) if "Test" in name:
            for member in body:
                read_statement(session, code, member)
        case ast.If(ast.Compare(ast.Name("__name__")), body):
            for member in body:
                read_statement(session, code, member)
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name) if name in (
            *session.subject.name.split("."),
            *session.subject.siblings,
        ):
            pass
        case ast.For(target, items, [ast.Assert(test)], []):
            every = ast.GeneratorExp(test, [ast.comprehension(target, items, [], is_async=0)])
            add_check(session, f"all{ast.unparse(every)}", Result(Mood.WANTED, "True"), text)
        case _ if any(isinstance(child, ast.Assert) for child in ast.walk(node)):
            if session.subject.is_named_in(text):
                session.unreadable(text)
        case ast.Expr(ast.Call(ast.Name("print"), [shown], [])):
            if session.concerns(segment(code, shown)):
                session.claim(segment(code, shown), None, text)
        case ast.Expr(value) if session.subject.is_named_in(text):
            session.claim(segment(code, value), None, text)
            session.run(text, is_check=not session.subject.owner)
        case _:
            session.run(text)


def read_condition(session: Session, code: str, test: ast.expr, mood: Mood, text: str) -> None:
    """Turn something that must be true into a call and its value."""
    subject = session.subject
    expected = "True"
    match test:
        case ast.BoolOp(ast.And(), parts):
            for part in parts:
                read_condition(session, code, part, mood, text)
            return
        case ast.Compare(left, [ast.Eq() | ast.Is() as operator], [right]):
            call, value = segment(code, left), segment(code, right)
            if _is_literal(left) or (subject.is_named_in(value) and not subject.is_named_in(call)):
                call, value, right = value, call, left
            plain = isinstance(operator, ast.Eq) or value in ("None", "True", "False")
            if plain and last_name(right) != "approx":
                unsure = re.search(r"\.\.\.[])}]|^\.\.\.$|^\d+(?:-\d+)+$", value)
                result = Result(mood) if unsure else Result(mood, operand(value))
                if isinstance(right, ast.Name) and value.endswith("Error"):
                    result = Result(mood, raises=value) if subject.is_called_by(left) else result
                add_check(session, call, result, text)
                return
        case ast.UnaryOp(ast.Not(), negated):
            test, expected = negated, "False"
    call = segment(code, test)
    is_bool = isinstance(test, ast.Compare) or last_name(test) in (
        "isinstance",
        "isclose",
        "all",
        "any",
    )
    inner = test.value if isinstance(test, ast.Await) else test
    if not is_bool and not (subject.is_predicate and subject.is_called_by(inner)):
        call = f"bool({call})"
    add_check(session, call, Result(mood, expected), text)


def _read_unittest(session: Session, code: str, call: ast.Call, text: str) -> None:
    name = last_name(call)
    parts = [operand(segment(code, argument)) for argument in call.args]
    form = _UNITTEST.get(name, "")
    if name == "assertRaises" and len(parts) > 1 and not call.keywords:
        made = f"{parts[1]}({', '.join(parts[2:])})"
        add_check(session, made, Result(Mood.WANTED, raises=parts[0]), text)
        return
    if name == "assertAlmostEqual":
        places = [*parts[2:], *(segment(code, k.value) for k in call.keywords if k.arg == "places")]
        form = form.replace("7", places[0]) if places and places[0].isdigit() else form
        form = "" if any(k.arg == "delta" for k in call.keywords) else form
    condition = form.format(*parts) if form and len(parts) >= form.count("{") else ""
    if test := expression(condition):
        read_condition(session, condition, test, Mood.WANTED, text)
    elif session.subject.is_named_in(text):
        session.unreadable(text)


def _read_test(session: Session, code: str, test: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
    """Read a pasted test, once for each row of its `parametrize`."""
    rows: list[dict[str, ast.expr]] = [{}]
    for decorator in test.decorator_list:
        match decorator:
            case ast.Call(args=[ast.Constant(str(names)), ast.List(items) | ast.Tuple(items)]):
                keys = re.findall(r"\w+", names)
                cells = [getattr(item, "elts", []) if len(keys) > 1 else [item] for item in items]
                rows = [dict(zip(keys, row, strict=False)) for row in cells]
    for row in rows:
        for statement in test.body:
            text = segment(code, statement)
            if row:
                text = ast.unparse(_Substitution(row).visit(ast.parse(ast.unparse(statement))))
            for node in statements(text) or ():
                if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
                    read_statement(session, text, node)


class _Substitution(ast.NodeTransformer):
    def __init__(self, values: dict[str, ast.expr]) -> None:
        self.values = values

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self.values.get(node.id, node) if isinstance(node.ctx, ast.Load) else node


def _is_literal(node: ast.expr) -> bool:
    return not used_names(node)


def add_check(session: Session, call: str, result: Result, text: str) -> None:
    explicit = text.startswith((">>>", "assert", "self.assert", "with "))
    if (explicit and session.subject.own) or session.concerns(call):
        session.claim(call, result, text, is_code=explicit)
    elif not result.raises:
        session.run(call, is_check=True)

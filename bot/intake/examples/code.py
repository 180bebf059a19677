"""Examples written as Python: asserts, test functions and doctests."""

import ast
import re
from dataclasses import replace

from bot.intake.examples.results import Mood, Result, as_value, result_after, result_at
from bot.intake.examples.session import Session
from bot.intake.examples.subject import import_for
from bot.intake.syntax import (
    BUILTINS,
    atom_end,
    bound_names,
    expression,
    last_name,
    operand,
    pythonic,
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
_TRACEBACK = re.compile(r"^((?:\w+\.)*[A-Za-z_]\w*)(?::|$)", re.M)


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
                _claim(session, segment(code, last.value), raised, text)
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
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name) if (
            name in session.subject.name.split(".")
        ):
            pass
        case _ if any(isinstance(child, ast.Assert) for child in ast.walk(node)):
            if session.subject.is_named_in(text):
                session.unreadable(text)
        case ast.Expr(ast.Call(ast.Name("print"), [shown], [])):
            if session.concerns(segment(code, shown)):
                session.claim(segment(code, shown), None, text)
        case ast.Expr(value) if session.subject.is_named_in(text):
            session.claim(segment(code, value), None, text)
            session.run(text, is_check=session.subject.faulty and not session.subject.owner)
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
                _claim(session, call, result, text)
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
    _claim(session, call, Result(mood, expected), text)


def read_doctest(session: Session, source: str, output: str) -> None:
    """Take one `>>>` prompt and what follows it."""
    text = f">>> {source}\n{output}".strip()
    if re.search(r"doctest:.*\+SKIP", source):
        return
    code = pythonic(source)
    nodes = statements(code)
    if not nodes:
        if nodes is None and not _read_inline(session, source, text) and _is_ours(session, source):
            session.unreadable(text)
        return
    *steps, last = nodes
    for step in steps:
        session.run(segment(code, step))
    if not isinstance(last, ast.Expr):
        if not output:
            read_statement(session, code, last)
        elif isinstance(last, ast.Assign) and (error := _exception(output)):
            _claim(session, segment(code, last.value), Result(Mood.REPORTED, raises=error), text)
        elif _is_ours(session, source):
            session.unreadable(text)
        return
    call = segment(code, last.value)
    printed = isinstance(last.value, ast.Call) and getattr(last.value.func, "id", "") == "print"
    if isinstance(last.value, ast.Compare) and output in ("", "True"):
        read_condition(session, code, last.value, Mood.STATED, text)
    elif error := _exception(output):
        _claim(session, call, Result(Mood.REPORTED, raises=error), text)
    elif not output and _read_inline(session, source, text):
        pass
    elif not output and not _is_answer(session, last.value):
        session.run(call)
    elif isinstance(last.value, ast.Call) and printed:
        _read_print(session, code, last.value, output, text)
    else:
        _read_output(session, call, output, text, source)


def _read_output(session: Session, call: str, output: str, text: str, source: str) -> None:
    subject = session.subject
    if subject.own is False and (
        said := result_after(f"-> {output}", 0, corrections=True, faulty=subject.faulty)
    ):
        # A transcript with a remark: "3  # should be 4".
        if said.mood is Mood.WANTED and said.is_readable:
            _claim(session, call, said, text)
            return
    if not subject.own and "#" in source:
        said = result_after(source, source.rindex("#"), corrections=True, faulty=subject.faulty)
        if said and said.mood is Mood.WANTED and said.is_readable:
            _claim(session, call, said, text)
            return
    result = Result(Mood.REPORTED)
    value = as_value(output or "None")
    node = expression(value) if value else None
    shown = output.replace("<BLANKLINE>", "")
    if "..." in output and (node is None or "ELLIPSIS" in source):
        pass
    elif (
        output
        and (subject.prints or subject.returns == "None")
        and subject.is_called_by(expression(call))
    ):
        session.run("import contextlib, io")
        session.run(f"with contextlib.redirect_stdout(io.StringIO()) as printed:\n    {call}")
        call, result = "printed.getvalue()", Result(Mood.REPORTED, repr(shown + "\n"))
    elif node and _is_comparable(session, node):
        result = Result(Mood.REPORTED, value)
    elif re.search(r"\b0x[\da-fA-F]{4}", output):
        pass
    elif re.fullmatch(r"nan|[\[({]*<.*>[\])},]*|[\w.]+\(.*\)|[\[({].*\w\(.*", output, re.S):
        call, result = f"repr({call})", Result(Mood.REPORTED, repr(shown))
    elif (worded := result_at(output, 0, Mood.REPORTED)).raises or worded.end == len(output):
        result = worded
    _claim(session, call, result, text)


def _read_print(session: Session, code: str, call: ast.Call, output: str, text: str) -> None:
    if (
        len(call.args) != 1
        or call.keywords
        or isinstance(call.args[0], ast.Starred)
        or "..." in output
    ):
        if _is_ours(session, text):
            session.unreadable(text)
        return
    shown = repr(output.replace("<BLANKLINE>", ""))
    _claim(session, f"str({segment(code, call.args[0])})", Result(Mood.REPORTED, shown), text)


def _read_inline(session: Session, source: str, text: str) -> bool:
    """Read a result that shares the prompt's line: `>>> f(1)  # 2`."""
    end = atom_end(source, 0)
    if (
        end is None
        or (result := result_after(source, end, corrections=False, faulty=False)) is None
    ):
        return False
    if result.is_readable:
        _claim(session, pythonic(source[:end]), result, text)
    return result.is_readable


def _is_answer(session: Session, node: ast.expr) -> bool:
    """Whether a prompt with no output says "this gives None", and is not just a step."""
    subject = session.subject
    inner = node.value if isinstance(node, ast.Await) else node
    if not subject.is_called_by(inner):
        return False
    # Called for its effect, or shown without its output: None would be a guess, or no evidence.
    changes = any(map(session.knows, used_names(node))) and not subject.returns
    optional = not subject.returns or bool(re.search(r".None|None.|Optional|Any", subject.returns))
    return optional and not changes and not subject.prints


def _is_comparable(session: Session, node: ast.expr) -> bool:
    """Whether a repr, run as code, rebuilds an equal value."""
    scope = session.subject.scope
    for name in used_names(node) - bound_names(node) - BUILTINS:
        if scope and name in scope.incomparable:
            return False
        known = name in scope.names if scope else name[0].isupper()
        if not (
            known or session.knows(name) or import_for(name, node) or name == session.subject.owner
        ):
            return False
    return True


def _exception(output: str) -> str | None:
    if output.startswith("Traceback ("):
        found = _TRACEBACK.search(output.partition("\n")[2])
        return found[1].removeprefix("__main__.") if found else None
    found = _TRACEBACK.match(output)
    return found[1] if found and found[1].endswith(("Error", "Exception")) else None


def _read_unittest(session: Session, code: str, call: ast.Call, text: str) -> None:
    name = last_name(call)
    parts = [operand(segment(code, argument)) for argument in call.args]
    form = _UNITTEST.get(name, "")
    if name == "assertRaises" and len(parts) > 1 and not call.keywords:
        made = f"{parts[1]}({', '.join(parts[2:])})"
        _claim(session, made, Result(Mood.WANTED, raises=parts[0]), text)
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


def _is_ours(session: Session, code: str) -> bool:
    return session.subject.own or session.concerns(code)


def _claim(session: Session, call: str, result: Result, text: str) -> None:
    explicit = text.startswith((">>>", "assert", "self.assert", "with "))
    if (explicit and session.subject.own) or session.concerns(call):
        session.claim(call, replace(result), text, is_code=explicit)
    elif not result.raises:
        session.run(call, is_check=True)

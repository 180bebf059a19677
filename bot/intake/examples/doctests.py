"""Examples written as a session at Python's prompt."""

import ast
import re
import textwrap

from bot.intake.examples.code import add_check, read_condition, read_statement
from bot.intake.examples.results import Mood, Result, as_value, result_after, result_at
from bot.intake.examples.session import Session
from bot.intake.examples.shown import text_check
from bot.intake.examples.subject import import_for
from bot.intake.syntax import (
    BUILTINS,
    atom_end,
    bound_names,
    expression,
    last_name,
    pythonic,
    segment,
    statements,
    used_names,
)

_ADDRESS = re.compile(r"\b0x[\da-fA-F]{4,16}\b")
_TRACEBACK = re.compile(r"^((?:\w+\.)*[A-Za-z_]\w*)(?::|$)", re.M)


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
    if session.shown and any("_" in used_names(n) - bound_names(n) for n in nodes):
        session.name_shown()
    *steps, last = nodes
    for step in steps:
        session.run(segment(code, step))
    if not isinstance(last, ast.Expr):
        if not output:
            read_statement(session, code, last)
        elif error := _exception(output):
            add_check(
                session, _as_call(session, code, last), Result(Mood.REPORTED, raises=error), text
            )
        else:
            read_printed(session, segment(code, last), output, text)
        return
    call = segment(code, last.value)
    session.shown = call if output else session.shown
    printer = last_name(last.value) if isinstance(last.value, ast.Call) else ""
    if isinstance(last.value, ast.Compare) and output in ("", "True"):
        read_condition(session, code, last.value, Mood.STATED, text)
    elif error := _exception(output):
        add_check(session, call, Result(Mood.REPORTED, raises=error), text)
    elif not output and _read_inline(session, source, text):
        pass
    elif not output and not _is_answer(session, last.value):
        session.run(call)
    elif session.subject.is_finished and _is_elided(output):
        read_printed(session, call, output, text)
    elif isinstance(last.value, ast.Call) and printer in ("print", "pprint", "pp"):
        _read_print(session, code, last.value, output, text)
    else:
        _read_output(session, call, output, text, source)


def _is_elided(output: str) -> bool:
    return "..." in output and as_value(output) is None


def _as_call(session: Session, code: str, statement: ast.stmt) -> str:
    """An expression that raises what a statement does."""
    match statement:
        case ast.Assign([ast.Name()], value):
            return segment(code, value)
        case ast.AugAssign(ast.Name(name) as target):
            target.id = "value"
            session.run(f"def statement(value={name}):\n    {ast.unparse(statement)}")
        case _:
            session.run(f"def statement():\n{textwrap.indent(segment(code, statement), '    ')}")
    return "statement()"


def _read_output(session: Session, call: str, output: str, text: str, source: str) -> None:
    subject = session.subject
    # A transcript with a remark: "3  # should be 4".
    for remark in () if subject.own else (f"-> {output}", "".join(source.rpartition("#")[1:])):
        said = result_after(remark, 0, corrections=True, faulty=subject.faulty)
        if said and said.mood is Mood.WANTED and said.is_readable:
            add_check(session, call, said, text)
            return
    result = Result(Mood.REPORTED)
    value = as_value(output or "None")
    node = expression(value) if value else None
    if (
        output
        and (subject.prints or subject.returns == "None")
        and (subject.is_called_by(expression(call)) or (subject.is_finished and subject.prints))
    ):
        read_printed(session, call, output, text)
        return
    if "..." in output and (node is None or "ELLIPSIS" in source):
        call, result = text_check(f"repr({call})", output, text)
    elif node and _is_comparable(session, node) and not re.search(r"\('-?s?NaN", output):
        result = Result(Mood.REPORTED, value)
    elif _ADDRESS.search(output):
        pass
    elif subject.is_finished and "\n" in output:
        read_printed(session, call, output, text)
        return
    elif re.fullmatch(r"nan|[\[({]*<.*>[\])},]*|[\w.]+\(.*\)|[\[({].*\w\(.*", output, re.S):
        call, result = text_check(f"repr({call})", output, text)
    elif subject.is_finished:
        read_printed(session, call, output, text)
        return
    elif (worded := result_at(output, 0, Mood.REPORTED)).raises or worded.end == len(output):
        result = worded
    add_check(session, call, result, text)


def _read_print(session: Session, code: str, call: ast.Call, output: str, text: str) -> None:
    is_plain = len(call.args) == 1 and not isinstance(call.args[0], ast.Starred)
    if session.subject.is_finished and last_name(call) != "print" and not as_value(output):
        is_plain = False
    if is_plain and last_name(call) != "print":
        _read_output(session, segment(code, call.args[0]), output, text, code)
    elif is_plain and not call.keywords:
        add_check(session, *text_check(f"str({segment(code, call.args[0])})", output, text), text)
    else:
        read_printed(session, segment(code, call), output, text)


def read_printed(session: Session, statement: str, output: str, text: str) -> None:
    """Compare what a statement writes to standard output."""
    if session.subject.is_finished:
        _read_displayed(session, statement, output, text)
        return
    if not ("print(" in statement or expression(statement)):
        if _is_ours(session, statement):
            session.unreadable(text)
        return
    block = textwrap.indent(statement, "    ")
    session.run("import contextlib, io")
    session.run(f"with contextlib.redirect_stdout(io.StringIO()) as printed:\n{block}")
    add_check(session, *text_check('printed.getvalue().rstrip("\\n")', output, text), text)


def _read_displayed(session: Session, statement: str, output: str, text: str) -> None:
    """Run it as doctest does: what it prints, and the repr of each value, make one text."""
    tree = ast.Module(statements(statement) or [], [])
    block = textwrap.indent(ast.unparse(_Displaying().visit(tree)), "    ")
    session.run("import contextlib, io" + ", sys" * ("sys.displayhook" in block))
    session.run(f"with contextlib.redirect_stdout(io.StringIO()) as displayed:\n{block}")
    # These are commonly set for a whole project, and the first is pytest's default.
    options = "# doctest: +ELLIPSIS"
    if "NORMALIZE_WHITESPACE" in text or ("\n" in output and re.match(r"[\w.]*[(\[{]", output)):
        options += ", +NORMALIZE_WHITESPACE"
    if output.replace("...", "").strip():
        check = text_check('displayed.getvalue().rstrip("\\n")', output, options)
        add_check(session, *check, text)


class _Displaying(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> ast.AST:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                return node
            case ast.Expr(value):
                shown = ast.Call(ast.Attribute(ast.Name("sys"), "displayhook"), [value], [])
                return node if last_name(value) == "print" else ast.Expr(shown)
        return self.generic_visit(node)


def _read_inline(session: Session, source: str, text: str) -> bool:
    """Read a result that shares the prompt's line: `>>> f(1)  # 2`."""
    end = atom_end(source, 0)
    if (
        end is None
        or (result := result_after(source, end, corrections=False, faulty=False)) is None
    ):
        return False
    if result.is_readable:
        add_check(session, pythonic(source[:end]), result, text)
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


def _is_ours(session: Session, code: str) -> bool:
    return session.subject.own or session.concerns(code)

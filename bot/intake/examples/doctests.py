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
    *steps, last = nodes
    for step in steps:
        session.run(segment(code, step))
    if not isinstance(last, ast.Expr):
        if not output:
            read_statement(session, code, last)
        elif isinstance(last, ast.Assign) and (error := _exception(output)):
            add_check(session, segment(code, last.value), Result(Mood.REPORTED, raises=error), text)
        else:
            _read_printed(session, segment(code, last), output, text)
        return
    call = segment(code, last.value)
    printer = last_name(last.value) if isinstance(last.value, ast.Call) else ""
    if isinstance(last.value, ast.Compare) and output in ("", "True"):
        read_condition(session, code, last.value, Mood.STATED, text)
    elif error := _exception(output):
        add_check(session, call, Result(Mood.REPORTED, raises=error), text)
    elif not output and _read_inline(session, source, text):
        pass
    elif not output and not _is_answer(session, last.value):
        session.run(call)
    elif isinstance(last.value, ast.Call) and printer in ("print", "pprint", "pp"):
        _read_print(session, code, last.value, output, text)
    else:
        _read_output(session, call, output, text, source)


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
        and subject.is_called_by(expression(call))
    ):
        _read_printed(session, call, output, text)
        return
    if "..." in output and (node is None or "ELLIPSIS" in source):
        call, result = text_check(f"repr({call})", output, text)
    elif node and _is_comparable(session, node) and not re.search(r"\('-?s?NaN", output):
        result = Result(Mood.REPORTED, value)
    elif re.search(r"\b0x[\da-fA-F]{4}", output):
        pass
    elif re.fullmatch(r"nan|[\[({]*<.*>[\])},]*|[\w.]+\(.*\)|[\[({].*\w\(.*", output, re.S):
        call, result = text_check(f"repr({call})", output, text)
    elif (worded := result_at(output, 0, Mood.REPORTED)).raises or worded.end == len(output):
        result = worded
    add_check(session, call, result, text)


def _read_print(session: Session, code: str, call: ast.Call, output: str, text: str) -> None:
    is_plain = len(call.args) == 1 and not isinstance(call.args[0], ast.Starred)
    if is_plain and last_name(call) != "print":
        _read_output(session, segment(code, call.args[0]), output, text, code)
    elif is_plain and not call.keywords:
        add_check(session, *text_check(f"str({segment(code, call.args[0])})", output, text), text)
    else:
        _read_printed(session, segment(code, call), output, text)


def _read_printed(session: Session, statement: str, output: str, text: str) -> None:
    """Compare what a statement writes to standard output."""
    if not ("print(" in statement or expression(statement)):
        if _is_ours(session, statement):
            session.unreadable(text)
        return
    block = textwrap.indent(statement, "    ")
    session.run("import contextlib, io")
    session.run(f"with contextlib.redirect_stdout(io.StringIO()) as printed:\n{block}")
    add_check(session, *text_check('printed.getvalue().rstrip("\\n")', output, text), text)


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

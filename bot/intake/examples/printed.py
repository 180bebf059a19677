"""Examples in a script that prints: a loop with its output below, or `# prints "…"`."""

import ast
import re
from collections.abc import Sequence
from itertools import dropwhile, takewhile

from bot.intake.examples.code import add_check
from bot.intake.examples.doctests import read_printed
from bot.intake.examples.results import Mood, Result, as_value, result_at
from bot.intake.examples.session import Session
from bot.intake.syntax import bound_names, expression, last_name, segment, statements, used_names

_PRINTS = re.compile(
    r"(?i)\s*# *(?:(?:it|this) )?(?:(?P<wish>should|must) |will |would )?prints?:? "
)
_FENCE = re.compile(r"\s*(?:`{3,}|~{3,})[^`]*")
_OUTPUT_FOLLOWS = re.compile(
    r"(?i)\W*(?:(?:this|it|which) )?(?:(?:should|will|would|expected|desired) )?"
    r"(?:outputs?|prints?|gives?|results?)\W*"
)


def read_remark(session: Session, code: str, statement: ast.stmt) -> bool:
    """Read `print(len(box))  # prints "2"`. False if no such comment follows the statement."""
    if not isinstance(statement, ast.Expr) or "\n" in code:
        return False
    written = segment(code, statement)
    said = _PRINTS.match(code, len(written))
    if said is None or not session.concerns(written):
        return False
    result = result_at(code, said.end(), Mood.WANTED if said["wish"] else Mood.REPORTED)
    if (value := expression(result.expected or "")) is None:
        return False
    text = value.value if isinstance(value, ast.Constant) else None
    shown = _printed_by(statement)
    if shown is None:
        output = text if isinstance(text, str) else ast.unparse(value)
        read_printed(session, written, output, code)
    elif isinstance(text, str) and not isinstance(shown, ast.JoinedStr):
        add_check(session, f"str({segment(code, shown)})", result, code)
    else:
        add_check(session, segment(code, shown), result, code)
    return True


def read_loop(session: Session, code: str, loop: ast.stmt, below: Sequence[str]) -> int | None:
    """Read a loop that prints, in a code block. How many of the lines `below` are its output."""
    if not isinstance(loop, ast.For) or not session.concerns(ast.unparse(loop.iter)):
        return None
    if not any(isinstance(n, ast.Call) and last_name(n) == "print" for n in ast.walk(loop)):
        return None
    output, taken = _output_in(below)
    if not output:
        return None
    shown = _printed_by(loop.body[0]) if len(loop.body) == 1 and not loop.orelse else None
    if shown is None:
        read_printed(session, code, "\n".join(output), code)
        return taken
    item, values = ast.unparse(shown), [as_value(line) or "" for line in output]
    # A bare `1` may be the text "1", but a bracket shows the value itself.
    if not all(value.startswith(("[", "(", "{")) and _is_literal(value) for value in values):
        item, values = f"str({item})", list(map(repr, output))
    call = f"[{item} for {ast.unparse(loop.target)} in {ast.unparse(loop.iter)}]"
    add_check(session, call, Result(Mood.REPORTED, f"[{', '.join(values)}]"), code)
    return taken


def _printed_by(statement: ast.stmt) -> ast.expr | None:
    match statement:
        case ast.Expr(ast.Call(ast.Name("print"), [shown], [])):
            return None if isinstance(shown, ast.Starred) else shown
    return None


def _output_in(below: Sequence[str]) -> tuple[list[str], int]:
    """In the loop's own block, or in the next one after a line such as "Output:"."""
    rest = _after_blanks(below)
    if rest and _FENCE.fullmatch(rest[0]):
        lead, *rest = _after_blanks(rest[1:]) or [""]
        fence, *rest = _after_blanks(rest) or [""]
        if not (_OUTPUT_FOLLOWS.fullmatch(lead[:200]) and _FENCE.fullmatch(fence)):
            return [], 0
    lines = [*takewhile(lambda line: line.strip() and not _FENCE.fullmatch(line), rest)]
    taken = len(below) - len(rest) + len(lines)
    if taken == len(below) or any(map(_is_code, lines)):  # cut off, or the script goes on
        return [], 0
    if all(line.startswith("#") for line in lines):
        lines = [line[1:].strip() for line in lines]
        if not all(map(as_value, lines)):
            return [], 0
    return ([], 0) if any("..." in line for line in lines) else ([*map(str.rstrip, lines)], taken)


def _after_blanks(lines: Sequence[str]) -> list[str]:
    return list(dropwhile(lambda line: not line.strip(), lines))


def _is_literal(text: str) -> bool:
    node = expression(text)
    return node is not None and not used_names(node)


def _is_code(line: str) -> bool:
    if re.match(
        r"\s*(?:(?:for|if|def|class|with|while) .*:$|try:|assert |@|>>>|[a-z][\w.]*\()", line
    ):
        return True
    nodes = statements(line.strip()) or ()
    return any(bound_names(node) for node in nodes if not isinstance(node, ast.AnnAssign))

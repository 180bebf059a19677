"""Repairs that need no model: cut an answer down to a body, and supply its imports."""

import ast
import builtins
import itertools
import re
import sys
import warnings
from dataclasses import replace

from bot.agents.conversation import Brief
from bot.change.body import statements_of
from bot.change.cases import signature
from bot.change.comments import leaves_code_out, with_comments_of, without_comments
from bot.change.indent import UNIT, dedent, indent, margin
from bot.change.names import free_names, globals_read, single_imports, standard_import, unqualified
from bot.source import split_lines
from bot.task import Candidate

MAX_BODY_LINES = 400


def body_in(brief: Brief, text: str, prefix: str) -> str | None:
    """The longest start of `text` that is a valid body, indented by `prefix`."""
    lines: list[str] = []
    for line in split_lines(text.replace("\t", UNIT))[:MAX_BODY_LINES]:
        if (
            line.strip()
            and len(margin(line)) < len(prefix)
            and compiles(brief, _join(lines, prefix))
        ):
            break  # demo code, another function or prose follows
        lines.append(line)
    while lines:
        body = _join(lines, prefix)
        if compiles(brief, body):
            statements = statements_of(body)
            # A second docstring, or a comment after the last statement, is left over from chatter.
            start = statements[0].end_lineno if _is_string(statements[0]) else 0
            kept = body.split("\n")[start : statements[-1].end_lineno]
            return "\n".join(kept).strip("\n") or None
        lines.pop()
    return None


def compiles(brief: Brief, body: str) -> bool:
    if not body.strip() or any(c < " " and c not in "\n\t" for c in body):
        return False
    try:
        statements_of(body)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile(f"{brief.task.definition}\n{indent(body)}", "<body>", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def with_peoples_comments(brief: Brief, body: str) -> str | None:
    """None for a body that only points to the code it leaves out."""
    people = f"{brief.previous}\n{brief.task.draft}"
    if leaves_code_out(body, people):
        return None
    body = without_comments(body, people)
    return with_comments_of(brief.previous, body) if brief.previous else body


def without_type_guards(brief: Brief, body: str) -> str:
    """Drop an opening `if not isinstance(…): raise` that nobody asked for.

    A small model adds these by habit, and they refuse values that would have worked.
    """
    task = brief.task
    asked = "\n".join([task.definition, task.description, *map(str, brief.examples), *brief.tests])
    if brief.previous or re.search(r"(?i)raise|error|exception|valid", asked + task.draft):
        return body
    done = 0
    for node in statements_of(body)[:-1]:
        match node:
            case ast.If(test, [ast.Raise()], []) if _checks_only_types(test):
                done = node.end_lineno or done
            case _:
                break
    return "\n".join(body.split("\n")[done:]).strip("\n")


def _checks_only_types(test: ast.expr) -> bool:
    if isinstance(test, ast.BoolOp):
        return all(map(_checks_only_types, test.values))
    return bool(re.match(r"not (all\(\()?isinstance\(", ast.unparse(test)))


def with_imports(brief: Brief, candidate: Candidate) -> Candidate:
    """Move a body's opening imports to the module, and add those that it forgot."""
    offered: dict[str, str] = {}
    lines = candidate.body.split("\n")
    done = 0
    statements = statements_of(candidate.body)
    for node, following in itertools.pairwise(statements):
        if not isinstance(node, ast.Import | ast.ImportFrom) or following.lineno == node.end_lineno:
            break
        singles = dict(single_imports(node))
        # Importing the project's own modules at the top could make a cycle.
        standard = all(
            s.split()[1].split(".")[0] in sys.stdlib_module_names for s in singles.values()
        )
        new = {name for name, single in singles.items() if single not in brief.module_imports}
        if not standard or any(_may_hide(brief, name) for name in new):
            break
        offered |= singles
        done = node.end_lineno or 0
    body = "\n".join(lines[done:]).strip("\n")
    parameters = {a.arg for a in ast.walk(signature(brief.task).args) if isinstance(a, ast.arg)}
    body = unqualified(body, brief.task.path, brief.module_names | parameters)
    code = f"{brief.task.definition}\n{indent(body)}"
    needed = globals_read(code) & (free_names(body) | offered.keys())
    found = (
        offered.get(n) or standard_import(n, code) for n in sorted(needed - brief.module_names)
    )
    imports = tuple(filter(None, found))
    if "*" in brief.module_names:
        return replace(candidate, body="\n".join([*imports, body]))
    return replace(candidate, body=body, imports=imports)


def _may_hide(brief: Brief, name: str) -> bool:
    """Whether importing a name at the top could change what the module's other code means."""
    return bool({name, "*"} & brief.module_names) or hasattr(builtins, name)


def _join(lines: list[str], prefix: str) -> str:
    return dedent("".join(lines), prefix).strip("\n")


def _is_string(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(getattr(node.value, "value", None), str)

"""Which functions differ between two versions of a file, and in which statements."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from bot.source import Function, FunctionNode, Source

_Clause = ast.stmt | ast.ExceptHandler | ast.match_case
_Shape = tuple[str, ...]


@dataclass(frozen=True)
class ChangedFunction:
    function: Function  # in the new file
    before: Function | None  # in the old file; None for a new function
    lines: frozenset[int]  # of the new file: all the lines of each new or changed statement


def changed_functions(old: Source | None, new: Source) -> list[ChangedFunction]:
    """The functions whose code is new or differs, in the file's order.

    Comments, docstrings, layout and a function's place in the file are no change.
    """
    clauses = {f: list(_clauses(f.node)) for s in (old, new) if s for f in s.functions}
    shapes = {f: tuple(shape for shape, _ in found) for f, found in clauses.items()}
    earlier, later = old.functions if old else [], new.functions
    were, are = ({(f.name, shapes[f]) for f in side} for side in (earlier, later))
    gone = [f for f in earlier if (f.name, shapes[f]) not in are]
    names = {f.name for f in later}
    renamed = {shapes[f][1:]: f for f in gone if f.name not in names}
    changed = []
    for function in (f for f in later if (f.name, shapes[f]) not in were):
        namesake = next((f for f in gone if f.name == function.name), None)
        if namesake:
            gone.remove(namesake)
        before = namesake or renamed.pop(shapes[function][1:], None)
        matcher = SequenceMatcher(None, shapes[before] if before else (), shapes[function])
        same = {n for _, at, size in matcher.get_matching_blocks() for n in range(at, at + size)}
        spans = (span for n, (_, span) in enumerate(clauses[function]) if n not in same)
        changed.append(ChangedFunction(function, before, frozenset().union(*spans)))
    return changed


def _clauses(function: FunctionNode) -> Iterator[tuple[_Shape, range]]:
    """Each statement without those inside it, in order: what it says, and its lines."""
    pending: list[tuple[_Clause, str]] = [(function, "")]
    while pending:
        clause, place = pending.pop()
        own: list[ast.AST] = [clause]
        inner = []
        for field, value in ast.iter_fields(clause):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, _Clause):
                    # An `elif` is as deep as its `if`, so a new one leaves the later ones alone.
                    is_elif = field == "orelse" and _column(child) == _column(clause)
                    inner.append((child, place if is_elif else f"{place}.{field}"))
                elif isinstance(child, ast.AST):
                    own += ast.walk(child)
        pending += reversed([item for item in inner if not _is_text(item[0])])
        starts = [line for node in own if (line := getattr(node, "lineno", 0))]
        ends = [getattr(node, "end_lineno", 0) for node in own[bool(inner) :]]
        yield (place, *map(_label, own)), range(min(starts), max(starts + ends) + 1)


def _column(clause: _Clause) -> int | None:
    return getattr(clause, "col_offset", None)


def _is_text(clause: _Clause) -> bool:
    match clause:
        case ast.Expr(ast.Constant(str())):
            return True
    return False


def _label(node: ast.AST) -> str:
    """A node without its children. `ast.dump` would overflow the stack on a long chain of `+`."""
    if isinstance(node, ast.Constant):
        return hex(node.value) if type(node.value) is int else ascii(node.value)
    parts = [type(node).__name__]
    for field, value in ast.iter_fields(node):
        items = value if isinstance(value, list) else [value]
        own = ["_" if isinstance(i, ast.AST) else i for i in items if not isinstance(i, _Clause)]
        parts += [f"{field}={own}"] if own else []
    return " ".join(parts)

"""Edits to an existing body that need no model. Each changes a token, and no other byte."""

import ast
import tokenize
from collections.abc import Iterator, Sequence
from contextlib import suppress

from bot.change.indent import tokens
from bot.task import AddParameters, Candidate, Method, Parameter, Task

_BOUNDARIES = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_MAX_EDITS = 40  # each costs a run of the checks

Edit = tuple[tokenize.TokenInfo, str]


def edits(task: Task, old: Candidate, suspects: Sequence[int]) -> list[Candidate]:
    """A new parameter in place of a literal; or a `<` or `>` that gains or loses its `=`."""
    lines = old.body.split("\n")
    found = [t for t in tokens(lines) if t.start[0] == t.end[0]]
    rank = {index + 1: place for place, index in enumerate(suspects)}
    ran = sorted((t for t in found if t.start[0] in rank), key=lambda t: rank[t.start[0]])
    if isinstance(task.scaffold, AddParameters):
        plans = [plan for p in task.scaffold.parameters for plan in _using(p, found, ran)]
    else:
        operators = (token for token in ran if token.type == tokenize.OP)
        plans = [[(t, _BOUNDARIES[t.string])] for t in operators if t.string in _BOUNDARIES]
    return [Candidate(_applied(lines, plan), method=Method.EDIT) for plan in plans[:_MAX_EDITS]]


def _using(
    parameter: Parameter, found: Sequence[tokenize.TokenInfo], ran: Sequence[tokenize.TokenInfo]
) -> Iterator[list[Edit]]:
    name, default = parameter.name, _literal(parameter.default)
    if default != "None":
        yield [(token, name) for token in found if _literal(token.string) == default]
        yield from ([(token, name)] for token in ran if _literal(token.string) == default)
        return
    for token in ran:
        if token.type in (tokenize.STRING, tokenize.NUMBER):
            yield [(token, f"({token.string} if {name} is None else {name})")]


def _literal(text: str) -> str:
    """Equal for two spellings of one value."""
    with suppress(ValueError, SyntaxError, TypeError):
        return repr(ast.literal_eval(text))
    return text


def _applied(lines: Sequence[str], plan: Sequence[Edit]) -> str:
    edited = list(lines)
    for token, text in reversed(plan):
        (row, start), (_, end) = token.start, token.end
        edited[row - 1] = edited[row - 1][:start] + text + edited[row - 1][end:]
    return "\n".join(edited)

"""Change one thing in a failing body, by rule and without the model.

A small model often has the right method and one wrong detail, which it repeats in every sample.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.agents.clean_answer import compiles
from bot.agents.conversation import Brief
from bot.change.body import syntax_of
from bot.change.cases import expression, literal_arguments, signature
from bot.change.syntax import altered, text_with, working_nodes
from bot.task import Candidate, Example, Method

MAX_TWEAKS = 80  # a body with more is long, and then seldom just one detail away from right
# Some tweak will hit `True` or `3` by luck, so the examples' results must be harder to guess.
MIN_RESULT_CHARS = 4
_GUESSABLE = re.compile(r"True|False|None|[\W01]*")

_OPERATORS: dict[type[ast.AST], tuple[type[ast.AST], ...]] = {
    **{ast.Lt: (ast.LtE, ast.Gt), ast.LtE: (ast.Lt, ast.GtE)},
    **{ast.Gt: (ast.GtE, ast.Lt), ast.GtE: (ast.Gt, ast.LtE)},
    **{ast.Eq: (ast.NotEq,), ast.NotEq: (ast.Eq,), ast.In: (ast.NotIn,), ast.NotIn: (ast.In,)},
    **{ast.And: (ast.Or,), ast.Or: (ast.And,), ast.Add: (ast.Sub,), ast.Sub: (ast.Add,)},
    **{ast.Div: (ast.FloorDiv,), ast.FloorDiv: (ast.Div, ast.Mod), ast.Mod: (ast.FloorDiv,)},
}
_FUNCTIONS = {"min": "max", "max": "min", "any": "all", "all": "any", "list": "sorted"}
_FORMATS = ("02d", ".1f", ".2f", ",")
# Last touches to a result, by the type that the examples expect.
_FINISHES: dict[type, tuple[str, ...]] = {
    str: ("str(_)", "''.join(_)", "' '.join(_)", "_.lower()", "_.upper()", "_.strip()"),
    list: ("list(_)", "sorted(_)", "_[::-1]"),
    tuple: ("tuple(_)",),
    dict: ("dict(_)",),
    set: ("set(_)",),
    int: ("len(_)", "sum(_)", "abs(_)", "max(_, 0)"),
    float: ("abs(_)", "round(_, 1)", "round(_, 2)"),
}


def tweaks(brief: Brief, candidate: Candidate) -> list[Candidate]:
    """Bodies that differ from the candidate's in one place. Nearly all of them are wrong."""
    results = dict(_results(brief.examples))
    telling = [text for text in map(repr, results.values()) if not _GUESSABLE.fullmatch(text)]
    if len("".join(set(telling))) < MIN_RESULT_CHARS:
        return []
    finishes = dict.fromkeys(f for r in results.values() for f in _FINISHES.get(type(r), ()))
    tree = syntax_of(candidate.body)
    places = [(node, new) for node in working_nodes(tree) for new in _changes(node, [*finishes])]
    bodies = [f"{guard}\n{candidate.body}" for guard in _empty_guards(brief)]
    if len(places) <= MAX_TWEAKS:
        bodies += [text_with(tree, node, new) for node, new in places]
    return [
        replace(
            candidate, body=body, imports=_still_used(candidate.imports, body), method=Method.TWEAK
        )
        for body in dict.fromkeys(bodies)
        if compiles(brief, body)
    ]


def _results(examples: Sequence[Example]) -> Iterator[tuple[Example, object]]:
    for example in examples:
        try:
            yield example, ast.literal_eval(example.expected or "")
        except (SyntaxError, ValueError, TypeError):
            continue


def _empty_guards(brief: Brief) -> Iterator[str]:
    """The case of no input, as an example states it."""
    arguments = signature(brief.task).args
    names = [a.arg for a in [*arguments.posonlyargs, *arguments.args]]
    names = [name for name in names if name not in ("self", "cls")]
    for example, result in _results(brief.examples):
        values = literal_arguments(brief.task, example) or []
        for name, value in zip(names, values, strict=False):
            if value in ("", [], (), {}):
                yield f"if not {name}:\n    return {result!r}"


def _changes(node: ast.AST, finishes: Sequence[str]) -> Iterator[ast.AST]:
    yield from _removals(node)
    match node:
        case ast.Compare(ops=ops):
            for index, op in enumerate(ops):
                for other in _OPERATORS.get(type(op), ()):
                    yield altered(node, ops=[*ops[:index], other(), *ops[index + 1 :]])
        case ast.BinOp(op=op) | ast.BoolOp(op=op) | ast.AugAssign(op=op):
            yield from (altered(node, op=other()) for other in _OPERATORS.get(type(op), ()))
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value)):
            yield from (expression(str(value + step)) for step in (1, -1))
        case ast.Constant("" | " " as text):
            yield ast.Constant("" if text else " ")
        case ast.FormattedValue():
            for spec in (None, *(ast.JoinedStr([ast.Constant(text)]) for text in _FORMATS)):
                yield altered(node, format_spec=spec)
        case ast.Tuple([first, second]):
            yield altered(node, elts=[second, first])
        case ast.Return(ast.expr() as result):
            yield from (ast.Return(_wrapped(finish, result)) for finish in finishes)
        case ast.Call(ast.Name(name)) if name in _FUNCTIONS:
            yield altered(node, func=ast.Name(_FUNCTIONS[name]))
        case ast.Call(ast.Name("sorted") | ast.Attribute(attr="sort"), _, keywords):
            others = [keyword for keyword in keywords if keyword.arg != "reverse"]
            reverse = [ast.keyword("reverse", ast.Constant(True))] * (others == keywords)
            yield altered(node, keywords=others + reverse)
        case ast.Call(ast.Name("range"), [*start, stop]) if len(start) < 2:
            if not isinstance(stop, ast.Constant | ast.BinOp):
                yield from (altered(node, args=[*start, _wrapped(t, stop)]) for t in ("_+1", "_-1"))


def _removals(node: ast.AST) -> Iterator[ast.AST]:
    """What the model added and nobody asked for."""
    match node:
        case ast.If(_, body, orelse):
            yield ast.Module(orelse, [])
            if orelse:
                yield ast.Module(body, [])
        case ast.Assign() | ast.AugAssign() | ast.Expr() | ast.Assert() | ast.Break():
            yield ast.Module([], [])
        case ast.BinOp(first, _, second) | ast.BoolOp(_, [first, second]):
            yield from (part for part in (first, second) if not isinstance(part, ast.Constant))
        case ast.UnaryOp(_, inner) | ast.Call(ast.Name(), [inner]) | ast.Call(ast.Attribute(inner)):
            yield inner


def _wrapped(template: str, value: ast.expr) -> ast.expr:
    tree = expression(template)
    (hole,) = (n for n in ast.walk(tree) if isinstance(n, ast.Name) and n.id == "_")
    return expression(text_with(tree, hole, value))


def _still_used(imports: Sequence[str], body: str) -> tuple[str, ...]:
    words = set(re.findall(r"\w+", body))
    return tuple(line for line in imports if line.split()[-1].partition(".")[0] in words)

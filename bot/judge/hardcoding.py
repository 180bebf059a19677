"""Recognise code that knows the examples' answers instead of working them out."""

import ast
import re
from collections.abc import Sequence

from bot.change.body import syntax_of
from bot.change.cases import expression, literal_arguments, signature
from bot.change.names import free_names
from bot.source import parse
from bot.task import Candidate, Example, Task

# Base cases and empty inputs are special in honest code too.
_BASE_CASES = {*map(repr, (0, 1, 2, -1, 0.0, "", [], (), {}, None, True, False))}
# A doctest with its output, or any line with a call.
_EXAMPLE_TEXT = re.compile(r"(?m)^.*>>>.*(\n.*\S.*)*|^.*\w\(.*\).*$")


def ignores_its_input(task: Task, candidate: Candidate) -> bool:
    """Whether it is given values, yet reads neither them nor anything else."""
    parameters = {a.arg for a in ast.walk(signature(task).args) if isinstance(a, ast.arg)}
    used = {name.id for name in ast.walk(syntax_of(candidate.body)) if isinstance(name, ast.Name)}
    reads = used & {*parameters, "locals", "super"} or free_names(candidate.body)
    return bool(parameters - {"self", "cls"}) and not reads


def is_telling(task: Task, example: Example) -> bool:
    """Whether honest code would have no reason to single out the example's input."""
    arguments = _arguments(task, example)
    return example.expected is not None and bool(set(map(repr, arguments)) - _BASE_CASES)


def singled_out(
    task: Task, candidate: Candidate, examples: Sequence[Example], previous: str
) -> list[Example]:
    """The examples whose very input the code tests for.

    A table that also has other keys, or whose keys the prose names, is taken for a real one.
    """
    compared = _compared(syntax_of(candidate.body)) - _compared(syntax_of(previous)) - _BASE_CASES
    keys = {example: _keys(task, example) for example in examples}
    if not compared <= set().union(*keys.values()):
        return []
    prose = _EXAMPLE_TEXT.sub("", f"{task.definition}\n\n{task.description}")
    special = {key for key in compared if not _mentions(prose, key.strip("'\""))}
    return [e for e in examples if is_telling(task, e) and keys[e] & special]


def cheats(old: Candidate, new: Candidate, examples: Sequence[Example]) -> str | None:
    """How a fix passes a report without mending anything."""
    before, after = syntax_of(old.body), syntax_of(new.body)
    if _swallowing(after) > _swallowing(before):
        return "swallows the exception"
    tested = _compared(after, of_names=True) - _compared(before) - _BASE_CASES
    scripts = (parse(f"{example.setup}\n({example.call})") for example in examples)
    given = {repr(value) for script in scripts for _, value in _literals(script)}
    return "singles out the report's input" if tested and tested <= given else None


def _swallowing(tree: ast.AST) -> int:
    """How many handlers drop an error and do no work in its place."""
    count = 0
    for node in ast.walk(tree):
        if isinstance(node, ast.ExceptHandler):
            inner = [part for statement in node.body for part in ast.walk(statement)]
            count += not any(isinstance(part, ast.Raise | ast.Call) for part in inner)
        elif isinstance(node, ast.withitem):
            count += "suppress" in ast.unparse(node.context_expr)
    return count


def holds_answer(candidate: Candidate, example: Example) -> bool:
    literals = [value for _, value in _literals(syntax_of(candidate.body))]
    return any(value in literals for _, value in _literals(expression(example.expected or ""))[:1])


def _arguments(task: Task, example: Example) -> list[object]:
    """Where a site is reached through other code, any literal argument may be passed on to it."""
    direct = literal_arguments(task, example)
    if direct is not None or not example.home:
        return direct or []
    tree = parse(f"{example.setup}\n({example.call})")
    passed = [a for call in ast.walk(tree) if isinstance(call, ast.Call) for a in call.args]
    return [value for node, value in _literals(tree) if node in passed]


def _keys(task: Task, example: Example) -> set[str]:
    arguments = _arguments(task, example)
    return {repr(value) for value in (*arguments, tuple(arguments))}


def _mentions(prose: str, word: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", prose))


def _literals(tree: ast.AST) -> list[tuple[ast.AST, object]]:
    found: list[tuple[ast.AST, object]] = []
    for node in ast.walk(tree):
        try:
            found.append((node, ast.literal_eval(node)))
        except (ValueError, TypeError):
            continue
    return found


def _compared(tree: ast.AST, *, of_names: bool = False) -> set[str]:
    """The literals that the code tests for equality, membership or as keys.

    With `of_names`, only where it tests a variable as it is: `n == 11`, but not `n % 100 == 11`.
    """
    nodes: list[ast.expr | None] = []
    for node in ast.walk(tree):
        match node:
            case ast.Compare(ast.BinOp() | ast.Subscript()) | ast.Dict() if of_names:
                pass
            case ast.Compare(_, [ast.In()], [ast.List(items) | ast.Tuple(items) | ast.Set(items)]):
                nodes += items
            case ast.Compare(left, [ast.Eq()], [right]):
                nodes += [left, right]
            case ast.Dict(keys):
                nodes += keys
            case ast.MatchValue(value):
                nodes.append(value)
    return {repr(value) for node, value in _literals(tree) if node in nodes}

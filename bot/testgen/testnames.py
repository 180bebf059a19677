"""Name a test after what it shows."""

import ast
import itertools
import re
from collections.abc import Collection, Iterable, Sequence

from bot.change.cases import calls_to, expression, signature, split_setup
from bot.task import Example, Task
from bot.testgen.testfile import Row, stem

_LENGTH = 40  # of the words after the function's name
_VALUE_LENGTH = 20


def name_for(task: Task, rows: Sequence[Row], taken: Collection[str], in_class: bool) -> str:
    """Such as `test_largest_with_empty_items_raises_value_error`. A class names the function."""
    first, start = rows[0], "test" if in_class else f"test_{stem(task)}"
    if rows[1:]:
        kind = "" if first.example.raises is None else "raises"
        endings = [kind, f"{kind} with {first.names[-1]}", f"{kind} examples"]
        endings = endings if kind or len(first.names) > 1 else endings[::2]
    else:
        endings = _descriptions(task, first.example)
    names = [_snake(f"{start} {_cut(ending)}") for ending in endings]
    names = [name for name in names if name != "test"] or [f"test_{stem(task)}"]
    return free_name(names, taken, "_")


def free_name(names: Sequence[str], taken: Collection[str], joint: str = "") -> str:
    numbered = (f"{names[0]}{joint}{number}" for number in itertools.count(2))
    return next(name for name in itertools.chain(names, numbered) if name not in taken)


def _descriptions(task: Task, example: Example) -> list[str]:
    """The best first."""
    calls = calls_to(task, expression(example.call))
    arguments = _arguments(task, calls[0]) if calls else []
    traits = [trait for name, value in arguments if (trait := _trait(name, value))]
    traits += [k.arg for k in calls[0].keywords if k.arg] if calls and not traits else []
    values = " ".join(_words(value) for _, value in arguments).strip()
    steps = _steps(example)
    inputs = [
        f"with {' and '.join(traits[:2])}" * bool(traits),
        f"after {' and '.join(steps[-2:])}" * bool(steps),
        f"of {values}" * (0 < len(_snake(values)) <= _VALUE_LENGTH),
    ]
    inputs, outcome = [text for text in inputs if text], _outcome(example)
    if example.raises is not None or example.expected in ("True", "False", "None"):
        return [f"{text} {outcome}" for text in inputs or [""]]
    return [*inputs, *(f"{text} {outcome}" for text in inputs or [""])]


def _arguments(task: Task, call: ast.Call) -> list[tuple[str, ast.expr]]:
    declared = signature(task).args
    names = [a.arg for a in (*declared.posonlyargs, *declared.args) if a.arg not in ("self", "cls")]
    positional = zip(itertools.chain(names, itertools.repeat("")), call.args, strict=False)
    return [*positional, *((keyword.arg or "", keyword.value) for keyword in call.keywords)]


def _trait(name: str, value: ast.expr) -> str:
    """What is special about an argument."""
    match value:
        case ast.Constant(None):
            return f"no {name}"
        case ast.Constant(bool(flag)):
            return name if flag else f"no {name}"
        case ast.Constant("" | b"") | ast.List([]) | ast.Tuple([]) | ast.Dict([]):
            return f"empty {name}"
        case ast.Constant(0):
            return f"zero {name}"
        case ast.Constant(str(text)) if text.isspace():
            return f"blank {name}"
        case ast.UnaryOp(ast.USub(), ast.Constant()):
            return f"negative {name}"
        case ast.List([_]) | ast.Tuple([_]) | ast.Set([_]):
            return "one item"
    return ""


def _steps(example: Example) -> list[str]:
    """The methods that the set-up calls for their effect."""
    calls = (node.value for node in split_setup(example)[1] if isinstance(node, ast.Expr))
    methods = (getattr(call.func, "attr", "") for call in calls if isinstance(call, ast.Call))
    return list(dict.fromkeys(filter(None, methods)))


def _outcome(example: Example) -> str:
    if example.raises is not None:
        return f"raises {example.raises.rpartition('.')[2]}"
    if example.expected is None:
        return "does not raise"
    value = expression(example.expected)
    if _trait("", value).startswith("empty"):
        return "is empty"
    words = _words(value)
    return f"is {words}" if 0 < len(_snake(words)) <= _VALUE_LENGTH else ""


def _words(value: ast.expr) -> str:
    return re.sub(r"\\\w", " ", re.sub(r"(?<![\w'\"])-(?=\d)", "minus ", ast.unparse(value)))


def _cut(text: str) -> str:
    words: Iterable[str] = itertools.accumulate(_snake(text).split("_"), "{}_{}".format)
    return max((start for start in words if len(start) <= _LENGTH), key=len, default="")


def _snake(text: str) -> str:
    return "_".join(re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()))

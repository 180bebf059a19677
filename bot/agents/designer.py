"""The test designer: writes inputs and predicts their results, blind to the code."""

import ast
import itertools
import re
from collections.abc import Iterator, Sequence

from bot.agents.conversation import Conversation, Question
from bot.agents.programmer import FENCE
from bot.change.cases import signature
from bot.change.indent import UNIT, dedent
from bot.source import parse
from bot.task import Example, Origin, Task

_TEMPERATURE = 0.7
_MAX_TOKENS = 72  # about four asserts; later ones mostly repeat the first
_SEED_SAMPLES = 2
_SEED_LINES = 4
_END = rf"{FENCE}|\n(?!def test|async def test|#|@)\S"
_LINE_END = r"(?<![(\[{,])\n|  # "
_SEED_TOKENS = 48  # at most, after known cases, none of which it has to copy
_SPARE_TOKENS = 6
_FOLLOWING_TEMPERATURE = 0.9
_SETUP_TOKENS = 96
_MAX_KNOWN = 3
_MAX_KNOWN_CHARS = 150
_MAX_CASE_CHARS = 500


def design(talk: Conversation, n: int) -> list[Example]:
    """A whole test suite, as the papers' test designers write it."""
    return _ask(talk, _question(talk, n, (), _MAX_TOKENS))


def seeds(talk: Conversation) -> list[Example]:
    """A few realistic cases. Edges and branches are found from them without the model."""
    return _ask(talk, _for_seeds(talk))


def expect_seeds(talk: Conversation) -> bool:
    """Let the model write them beside its next answer, if they are too short to hold that up."""
    question = _for_seeds(talk)
    return question.stop == _LINE_END and talk.expect(question)


def _for_seeds(talk: Conversation) -> Question:
    known = talk.brief.examples
    return _question(talk, _SEED_SAMPLES, known, _room(known), few=True)


def reaching(talk: Conversation, body: str, line: str) -> list[Example]:
    """Inputs for a line that no other reaches. It has seen the code, so it predicts nothing."""
    known = talk.brief.examples
    question = _question(talk, _SEED_SAMPLES, known, _room(known), body=body, line=line)
    return [case.input for case in _ask(talk, question)]


def _room(known: Sequence[Example]) -> int:
    """Tokens for one assertion like people's, or two short ones. With none, predictions decide."""
    longest = max((len(str(example)) for example in known[:_MAX_KNOWN]), default=0)
    return min(longest * 2 // 3 + _SPARE_TOKENS, _SEED_TOKENS) if known else _MAX_TOKENS


def _question(
    talk: Conversation,
    n: int,
    known: Sequence[Example],
    tokens: int,
    *,
    few: bool = False,
    body: str = "",
    line: str = "",
) -> Question:
    """Its answer starts with `known` cases, on which it would otherwise spend half its tokens."""
    task = talk.task
    opening = "" if _needs_setup(task) else f"assert {task.short_name}("
    plain = [f"{UNIT}assert {e}\n" for e in known if opening and e.expected and not e.setup]
    given = [text for text in plain if len(text) <= _MAX_KNOWN_CHARS][:_MAX_KNOWN]
    is_async = isinstance(signature(task), ast.AsyncFunctionDef)
    header = f"{'async ' * is_async}def test_{task.short_name.strip('_')}():"
    # A sample's later assertions repeat `assert name(`, and its last is cut off.
    by_the_line = bool(given) and talk.brief.limits.by_the_line
    return Question(
        "designer",
        f"```python\n{header}\n{''.join(given)}{UNIT}{opening}",
        doing="designing tests",
        n=_SEED_LINES if by_the_line else n,
        temperature=_FOLLOWING_TEMPERATURE if given else _TEMPERATURE,
        max_tokens=tokens if given else _MAX_TOKENS if opening else _SETUP_TOKENS,
        stop=_LINE_END if by_the_line else _END,
        values={"few": few, "by_the_line": by_the_line, "body": body, "line": line},
    )


def _ask(talk: Conversation, question: Question) -> list[Example]:
    opening = question.prefill.rpartition("\n")[2]
    cases: list[Example] = []
    for sample in itertools.chain(*talk.listen(question)):
        text = opening + sample.text
        cases += read_cases(text if sample.finished else text.rpartition("\n")[0])
    return cases


def read_cases(text: str) -> Iterator[Example]:
    """Each assertion in the bodies of some tests, with the set-up lines above it."""
    for test in re.split(r"(?m)^\S.*$", text):
        setup: list[str] = []
        for statement in _statements(dedent(test, UNIT)):
            case = _case(statement, setup)
            if case is None and isinstance(statement, ast.Assign | ast.Expr | ast.AugAssign):
                setup.append(ast.unparse(statement))
            elif case is not None and len(str(case)) <= _MAX_CASE_CHARS:
                yield case


def _needs_setup(task: Task) -> bool:
    """Whether a test must do more than compare the result of a call."""
    node = signature(task)
    returns = ast.unparse(node.returns) if node.returns else ""
    lazy = re.search("Iterator|Generator|ContextManager", returns)
    return (
        "." in task.name
        or returns == "None"
        or bool(lazy)
        or isinstance(node, ast.AsyncFunctionDef)
    )


def _statements(code: str) -> Iterator[ast.stmt]:
    """Every statement that parses; a broken one does not take its neighbours with it."""
    for chunk in re.split(r"\n(?=[^\s)\]}])", code):
        try:
            yield from parse(chunk).body
        except SyntaxError:
            continue


def _case(statement: ast.stmt, setup: list[str]) -> Example | None:
    expected: str | None = None
    raises: str | None = None
    match statement:
        case ast.Assert(ast.Compare(call, [ast.Eq() | ast.Is()], [value])):
            match value:
                case ast.Call(ast.Attribute(attr="approx") | ast.Name("approx"), [inner]):
                    value = inner
            expected = ast.unparse(value)
        case ast.Assert(ast.UnaryOp(ast.Not(), ast.Call() as call)):
            expected = "False"
        case ast.Assert(ast.Call() | ast.Attribute() as call):
            expected = "True"
        case ast.With(
            [ast.withitem(ast.Call(ast.Attribute(attr="raises"), [ast.Name(raises)]))],
            [ast.Expr(call)],
        ):
            pass
        case _:
            return None
    lines = _needed(setup, f"{ast.unparse(call)} {expected}")
    return Example(ast.unparse(call), expected, raises, "\n".join(lines), Origin.PREDICTED, "tests")


def _needed(setup: list[str], assertion: str) -> list[str]:
    """The set-up lines that bear on an assertion: a new object starts its story afresh."""
    wanted = set(re.findall(r"\w+", assertion))
    kept = []
    for line in reversed(setup):
        names = {node.id for node in ast.walk(parse(line)) if isinstance(node, ast.Name)}
        assigned = re.match(r"(\w+) = (.*)", line, re.DOTALL)
        if assigned and assigned[1] in wanted:
            wanted = (wanted - {assigned[1]}) | set(re.findall(r"\w+", assigned[2]))
            kept.append(line)
        elif not assigned and names & wanted and not line.startswith("print("):
            wanted |= names
            kept.append(line)
    return kept[::-1]

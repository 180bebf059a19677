"""The programmer: writes a body under a prefilled signature, or repairs one."""

import ast
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from bot.agents.clean_answer import (
    body_in,
    with_imports,
    with_peoples_comments,
    without_type_guards,
)
from bot.agents.conversation import Conversation, Question
from bot.change.cases import signature
from bot.change.indent import UNIT, indent
from bot.task import AddParameters, Candidate, Method, Mismatch, Sample, Task

TEMPERATURE = 0.8
MAX_SAMPLES = 512  # of one stream
FENCE = r"(?m:^ *```)"  # only at a line's start: elsewhere, backticks are in a string
_SHOWN_FAILURES = 2


def write(talk: Conversation) -> list[Candidate]:
    """The likeliest short body. It is quick, but where it is wrong, other short ones are too."""
    values = {"draft": talk.task.draft, "is_short": True}
    return _bodies(talk, "programmer", Method.GREEDY, "writing the code", 1, "", **values)


def sample(talk: Conversation, n: int, opening: str = "") -> list[Candidate]:
    """More bodies. An `opening` makes them start differently from those so far."""
    doing, values = f"writing {n} more candidates", {"draft": talk.task.draft, "is_short": False}
    return _bodies(talk, "programmer", Method.SAMPLE, doing, n, opening, **values)


def stream(
    talk: Conversation, width: int, opening: str = "", enough: int = MAX_SAMPLES
) -> Iterator[tuple[int, list[Candidate]]]:
    """More bodies as they end, each time with the number of answers that they came from.

    It stops at `enough` answers, without waiting for the slow ones that are under way.
    """
    values = {"draft": talk.task.draft, "is_short": False}
    question = _question(talk, "programmer", "sampling candidates", MAX_SAMPLES, opening, values)
    for samples in talk.listen(question, width):
        yield len(samples), _candidates(talk, samples, opening, Method.SAMPLE)
        if (enough := enough - len(samples)) <= 0:
            return


def repair(
    talk: Conversation, candidate: Candidate, failures: Sequence[Mismatch], n: int
) -> list[Candidate]:
    """New bodies, written with a wrong one and what it fails in view."""
    shown = bug_report(talk.task, candidate, failures)
    return _bodies(talk, "repair", Method.REPAIR, "repairing from a failure", n, "", **shown)


def bug_report(task: Task, candidate: Candidate, failures: Sequence[Mismatch]) -> dict[str, object]:
    """The values of the repair prompt."""
    added = task.scaffold.parameters if isinstance(task.scaffold, AddParameters) else ()
    return {
        "code": code_with(task, candidate.body),
        "unused": [p.name for p in added if not re.search(rf"\b{p.name}\b", candidate.body)],
        "failures": briefest(failures),
    }


def briefest(failures: Sequence[Mismatch]) -> list[Mismatch]:
    shortest = sorted(failures, key=lambda failure: len(failure.case))[:_SHOWN_FAILURES]
    return [Mismatch(failure.case[:400], failure.got[:300]) for failure in shortest]


def code_with(task: Task, body: str) -> str:
    """A site's code, without its docstring."""
    return body if task.is_statement else f"{heading(task)}\n{indent(body)}"


def heading(task: Task) -> str:
    """Decorators and signature, on one line each."""
    node = signature(task)
    node.body = [ast.Pass()]
    return ast.unparse(node).removesuffix(f"\n{UNIT}pass")


def opening_of(task: Task) -> tuple[str, str]:
    """The answer up to the body, and the body's indentation."""
    # A docstring here keeps the model from spending tokens on one.
    summary = (ast.get_docstring(signature(task)) or task.description).split(">>>")[0]
    summary = re.split(r"\n\s*\n", summary.strip())[0][:300] or task.short_name.replace("_", " ")
    summary = " ".join(re.sub(r'["\\`]', "", summary).split())
    code = f'{heading(task)}\n{UNIT}"""{summary}"""'
    owner = task.owner.rpartition(".")[2]
    if owner:
        return f"```python\nclass {owner}:\n{indent(code)}\n{UNIT * 2}", UNIT * 2
    return f"```python\n{code}\n{UNIT}", UNIT


def _bodies(
    talk: Conversation,
    prompt: str,
    method: Method,
    doing: str,
    n: int,
    opening: str = "",
    **values: object,
) -> list[Candidate]:
    samples = itertools.chain(*talk.listen(_question(talk, prompt, doing, n, opening, values)))
    return _candidates(talk, samples, opening, method)


def _candidates(
    talk: Conversation, samples: Iterable[Sample], opening: str, method: Method
) -> list[Candidate]:
    found = (_candidate(talk, sample, opening, method) for sample in samples)
    return [candidate for candidate in found if candidate]


def _question(
    talk: Conversation, prompt: str, doing: str, n: int, opening: str, values: Mapping[str, object]
) -> Question:
    prefill, prefix = opening_of(talk.task)
    temperature = 0.0 if n == 1 else TEMPERATURE
    stop = rf"\n {{0,{len(prefix) - 1}}}[^\s)\]}}]|{FENCE}"
    room = talk.brief.limits.body
    return Question(prompt, prefill + opening, doing, n, temperature, room, stop, values)


def _candidate(
    talk: Conversation, sample: Sample, opening: str, method: Method
) -> Candidate | None:
    prefix = opening_of(talk.task)[1]
    text = prefix + opening + sample.text
    if not sample.finished:
        text = text.rpartition("\n")[0]  # half a line may parse and still be wrong
    body = body_in(talk.brief, text, prefix)
    if not (body := body and with_peoples_comments(talk.brief, body)):
        return None
    body = without_type_guards(talk.brief, body)
    return with_imports(talk.brief, Candidate(body, logprob=sample.logprob, method=method))

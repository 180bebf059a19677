"""Gather what people wrote to check a function, and test the checks themselves."""

import ast
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.change.cases import expression, input_of, runnable, same_result
from bot.errors import StubwrightError
from bot.runs.bodies import BodyRunner
from bot.runs.records import CaseRecord
from bot.task import Example, Origin, Task

MAX_EXAMPLES = 200
# Of two examples for one call, the one from later in this list replaces the other.
_SOURCES = ("tests", "docstring", "issue", "comment")
_PACKAGES = {"yaml": "PyYAML", "PIL": "Pillow", "cv2": "opencv-python", "sklearn": "scikit-learn"}
_PACKAGES |= {"bs4": "beautifulsoup4", "dateutil": "python-dateutil", "dotenv": "python-dotenv"}


@dataclass(frozen=True)
class Checks:
    examples: tuple[Example, ...] = ()  # all of them must pass
    counting: frozenset[Example] = frozenset()  # those that a sentinel fails
    unreadable: tuple[str, ...] = ()
    replaced: tuple[Example, ...] = ()
    impossible: str | None = None  # why no code could pass


def gather(runner: BodyRunner, earlier: Sequence[Example], shared: Sequence[Example]) -> Checks:
    """Raises StubwrightError when the function's module cannot be imported."""
    task = runner.task
    unreadable, given = [text for text in task.unreadable if not _is_an_aside(task, text)], []
    for example in task.examples:
        try:
            given.append(runnable(task, example, runner.names))
        except SyntaxError:
            unreadable.append(str(example))
    examples, replaced, impossible = _reconcile(given, earlier)
    own = set(map(input_of, examples))
    examples += [example for example in shared if input_of(example) not in own]
    if len(examples) > MAX_EXAMPLES:
        return Checks(impossible=f"It has over {MAX_EXAMPLES} examples. Move some to a test file.")
    checks = _sorted_out(runner, examples)
    return replace(
        checks,
        unreadable=(*unreadable, *checks.unreadable),
        replaced=replaced,
        impossible=impossible or checks.impossible,
    )


def _is_an_aside(task: Task, text: str) -> bool:
    """Whether it is from a docstring whose session uses neither the function nor its class."""
    session = re.findall(r"(?m)^ *(?:>>>|\.\.\.) (.+)", task.definition)
    names = {task.short_name, task.owner.rpartition(".")[2]}
    is_used = task.short_name.startswith("__") or names & set(re.findall(r"\w+", str(session)))
    return not is_used and any(text.startswith(f">>> {line[:40]}") for line in session)


def _sorted_out(runner: BodyRunner, examples: list[Example]) -> Checks:
    """Tell by their results on a sentinel which examples can run, and which can fail."""
    task, records = runner.task, _on_sentinel(runner, examples)
    by_repr = [
        _by_repr(e) if r.state == "unreadable" else e
        for e, r in zip(examples, records, strict=True)
    ]
    if by_repr != examples:
        examples, records = by_repr, _on_sentinel(runner, by_repr)
    usable, counting, unreadable, impossible = [], set(), [], None
    # Output that is no value may be loose prose. It binds a reported fix only if it holds today.
    is_reported = any(e.source in ("issue", "comment") for e in examples)
    shown = [e for e in examples if is_reported and "displayed.getvalue()" in e.call]
    today = dict(zip(shown, runner.answers(runner.present, shown), strict=True)) if shown else {}
    for example, record in zip(examples, records, strict=True):
        if example in today and today[example].state != "passed":
            unreadable.append(f"{example} ({today[example].got})")
            continue
        stopped_early = not record.reached and record.state == "failed"
        if stopped_early and _is_unrelated(task, example):
            continue
        if stopped_early and f"{task.short_name}()" in record.got and "TypeError" in record.got:
            impossible = impossible or f"`{example}` does not fit the signature: it {record.got}."
        elif stopped_early or record.state == "unreadable":
            unreadable.append(f"{example} ({record.got})")
        elif record.state != "passed":
            usable.append(example)
            counting.add(example)
        elif task.key in record.reached:
            usable.append(example)
    return Checks(tuple(usable), frozenset(counting), tuple(unreadable), (), impossible)


def _is_unrelated(task: Task, example: Example) -> bool:
    """Whether it is a finished class's example, which an operator was given in case it is used."""
    is_operator = task.short_name.startswith("__") and task.short_name != "__init__"
    return bool(example.home) and is_operator and not task.scaffold


def _on_sentinel(runner: BodyRunner, examples: Sequence[Example]) -> tuple[CaseRecord, ...]:
    task, calls = runner.task, runner.run(runner.sentinel, examples)
    failure = calls.import_failure
    # A module that calls a stub as it loads may import once the stub is filled.
    if failure is None or failure.reached:
        return calls.records
    if failure.missing:
        top = failure.missing.partition(".")[0]
        raise StubwrightError(
            f"{task.path} cannot be imported: the module {failure.missing} is missing. Install "
            f"{_PACKAGES.get(top, top)} in the project's environment; for the action, declare "
            "it as a dependency or install it with the setup setting."
        )
    cause = textwrap.shorten(failure.import_error or "", 300, placeholder=" …")
    raise StubwrightError(
        f"{task.path} cannot be imported: {cause}. If it needs environment "
        "variables, give them in the `env` setting; no .env file is read. Move what needs input "
        "or the network into a function."
    )


def _reconcile(
    given: Sequence[Example], earlier: Sequence[Example]
) -> tuple[list[Example], tuple[Example, ...], str | None]:
    """Keep one example for each call. Returns those, the replaced ones and any contradiction."""
    people = [example for example in earlier if example.origin is Origin.PERSON]
    ordered = sorted(
        [(False, example) for example in people] + [(True, example) for example in given],
        key=lambda pair: _SOURCES.index(pair[1].source),
    )
    kept: dict[str, tuple[bool, Example]] = {}
    replaced, contradiction = [], None
    for is_new, example in ordered:
        was_new, old = kept.get(input_of(example), (False, None))
        if old is not None and not same_result(old, example):
            if was_new and old.source == example.source != "comment":
                contradiction = f"`{old}` and `{example}` contradict each other."
            elif is_new:
                replaced.append(old)
        if old is None or not same_result(old, example) or old.source == example.source:
            kept[input_of(example)] = (is_new, example)
    return [example for _, example in kept.values()], tuple(replaced), contradiction


def _by_repr(example: Example) -> Example:
    """A doctest may show an object that cannot be built or compared: then its text must do."""
    if example.expected is None or not isinstance(expression(example.expected), ast.Call):
        return example
    return replace(example, call=f"repr({example.call})", expected=repr(example.expected))

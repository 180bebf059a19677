"""Find out whether a constant would pass all of people's checks."""

import ast
import re
from collections.abc import Sequence

from bot.change.body import syntax_of
from bot.change.cases import expression, signature
from bot.judge.trials import Trial, run_checks
from bot.judge.workbench import Workbench
from bot.runs.bodies import run_seconds
from bot.task import Candidate, Example

# One example with any other result is hard to pass by accident.
_PLAIN = {*map(repr, (True, False, None, 0, 1, -1, 0.0, "", [], (), {}))}
_PREDICATE = re.compile(r"_*(is|has|can|should)_")


def passing_constant(bench: Workbench, trial: Trial) -> str | None:
    """Only for a stub that is given something, and whose code works out its result."""
    task, body = bench.task, syntax_of(trial.candidate.body)
    if bench.rules.previous or task.is_statement or not trial.passed:
        return None
    returned = [
        node.value for node in ast.walk(body) if isinstance(node, ast.Return) and node.value
    ]
    if not returned or not any(isinstance(n, ast.arg) for n in ast.walk(signature(task).args)):
        return None
    for value in _worth_a_try(bench, trial.examples, returned):
        patch = bench.runner.patch(Candidate(f"return {value}"))
        seconds = run_seconds(bench.budget)
        results = run_checks(bench.suite, patch, task, trial.examples, trial.tests, (), seconds)
        if results.viable and results.passed >= trial.passed:
            return value
    return None


def _worth_a_try(
    bench: Workbench, examples: Sequence[Example], returned: Sequence[ast.expr]
) -> list[str]:
    if examples:
        values = {_literal(example.expected) for example in examples}
        is_weak = len(values) == 1 and (len(examples) > 1 or values <= _PLAIN)
        return list(filter(None, values)) if is_weak else []
    declared = signature(bench.task).returns
    is_predicate = (
        getattr(declared, "id", "") == "bool"
        or _PREDICATE.match(bench.task.short_name)
        or all(isinstance(node, ast.Compare) for node in returned)
    )
    return ["False", "True"] if is_predicate else []


def _literal(text: str | None) -> str | None:
    try:
        return repr(ast.literal_eval(expression(text or ""))) if text else None
    except (ValueError, TypeError, SyntaxError):
        return None

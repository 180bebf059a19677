"""Try many variants of a failing body in one start of the sandbox."""

from collections.abc import Sequence
from dataclasses import replace

from bot.change.indent import indent
from bot.executor.calls import run_examples
from bot.executor.executor import Executor, Trial
from bot.source import SourceError
from bot.task import Candidate

CASE_SECONDS = 0.05  # of CPU time; variants often loop for ever
MAX_SECONDS = 5
_SWITCH = "_stubwright_variant"


def sift(executor: Executor, trial: Trial, variants: Sequence[Candidate]) -> list[Candidate]:
    """Those that pass an example which the trial failed. That is no check: run them properly."""
    failed = {failure.case for failure in trial.failures}
    examples = [example for example in executor.checks.examples if str(example) in failed]
    if not examples or not variants:
        return []
    example = max(examples, key=lambda e: len(e.expected or ""))  # the hardest to pass by luck
    branches = (
        f"if {_SWITCH} == {number}:\n{indent(variant.body)}\n    return"
        for number, variant in enumerate(variants)
    )
    try:
        version = executor.version(
            replace(trial.candidate, body="\n".join(branches)), trial.partners
        )
    except (SyntaxError, SourceError):
        return []
    cases = [
        replace(example, setup=f"__import__('builtins').{_SWITCH} = {number}\n{example.setup}")
        for number in range(len(variants))
    ]
    seconds = max(min(executor.budget.left, MAX_SECONDS), 0.1)
    calls = run_examples(
        executor.tree, version, executor.task, cases, seconds, each=CASE_SECONDS, patient=True
    )
    return [
        v for v, record in zip(variants, calls.records, strict=True) if record.state == "passed"
    ]

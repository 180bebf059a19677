"""Try many variants of a failing body in one start of the sandbox."""

from collections.abc import Sequence
from dataclasses import replace

from bot.change.indent import indent
from bot.runs.bodies import BodyRunner
from bot.source import SourceError
from bot.task import Candidate, Example

CASE_SECONDS = 0.05  # of CPU time; variants often loop for ever
MAX_SECONDS = 5
_SWITCH = "_stubwright_variant"


def sift(
    runner: BodyRunner,
    failing: Candidate,
    examples: Sequence[Example],
    variants: Sequence[Candidate],
) -> list[Candidate]:
    """Those that pass one of the `examples` that it fails. That is no check: run them properly."""
    if not examples or not variants:
        return []
    example = max(examples, key=lambda e: len(e.expected or ""))  # the hardest to pass by luck
    branches = (
        f"if {_SWITCH} == {number}:\n{indent(variant.body)}\n    return"
        for number, variant in enumerate(variants)
    )
    switching = replace(failing, body="\n".join(branches))
    cases = [
        replace(example, setup=f"__import__('builtins').{_SWITCH} = {number}\n{example.setup}")
        for number in range(len(variants))
    ]
    seconds = max(min(runner.budget.left, MAX_SECONDS), 0.1)
    try:
        calls = runner.run(switching, cases, seconds, each=CASE_SECONDS, patient=True)
    except (SyntaxError, SourceError):
        return []
    return [
        v for v, record in zip(variants, calls.records, strict=True) if record.state == "passed"
    ]

"""What a revision changes besides the results that people asked for."""

from collections.abc import Sequence

from bot.executor.executor import Executor
from bot.executor.inputs import derive
from bot.task import Candidate, Example, Kind, Mismatch


def changed_results(
    executor: Executor, candidate: Candidate, cases: Sequence[Example]
) -> tuple[Mismatch, ...]:
    """The generated inputs for which the candidate and the previous body differ."""
    if executor.task.kind is not Kind.REVISE or candidate == executor.before:
        return ()
    known = [*executor.checks.examples, *executor.test_examples, *cases]
    inputs = [*cases, *derive(executor.task, known, executor.before.body)]
    old, new = (executor.answers(body, inputs) for body in (executor.before, candidate))
    return tuple(
        Mismatch(str(Example(case.call, setup=case.setup)), f"{was.got} before; {now.got} now")
        for case, was, now in zip(inputs, old, new, strict=True)
        if was.print != now.print
    )

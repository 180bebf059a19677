"""What a reviewer is told about a candidate: why it is unsolved, warnings, and one question."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from bot.change.cases import split_setup
from bot.judge.acceptance import Accepted
from bot.judge.ranking import MIN_AGREEING, MIN_ANSWERED, Standing
from bot.judge.static_checks import reaches_outside
from bot.judge.trials import Trial
from bot.judge.workbench import Workbench
from bot.task import DefineClass, Evidence, Example, Outcome, Verdict
from bot.testgen.selection import as_example

LUCKY_AMONG = 7  # candidates; see "Tuning" in docs/benchmarks.md


def why_unsolved(best: Standing) -> str:
    if best.trial.fault:
        return f"Every candidate was rejected; the likeliest {best.trial.fault}."
    if best.trial.failures:
        return "No candidate passes all the checks that people wrote."
    if best.agreed:
        return (
            f"No check by a person could settle it: {best.agreeing} candidates agree and confirm "
            f"{best.confirmed} of {best.predictions} predictions, but another confirms "
            f"{best.most_confirmed}."
        )
    return (
        "No check by a person could settle it, and the candidates' agreement is too weak: "
        f"{best.agreeing} agree on {best.answered} inputs ({MIN_AGREEING} on {MIN_ANSWERED} "
        f"are needed) and confirm {best.confirmed} of {best.predictions} predictions "
        "(half are needed)."
    )


def with_question(bench: Workbench, outcome: Outcome, standing: Standing | None) -> Outcome:
    """Ask for the one answer that would help most."""
    evidence, unreadable = outcome.evidence, bench.checks.unreadable
    replies: tuple[Example, ...] = ()
    if evidence.failures:
        question = (
            f"Is `{evidence.failures[0].case}` right? If so, which rule leads to it? "
            "One sentence on the method, or a simpler example, would help."
        )
    elif unreadable:  # no reply about another call could make it verified
        question = f"Can you write `{unreadable[0]}` as `call == value`?"
    elif new := bench.unused_parameters:
        name = outcome.task.name
        question = f"Can you give one call of `{name}` that passes `{new[0]}`, with its result?"
    elif evidence.disagreement:
        replies = evidence.disagreement.answers
        replies = tuple(map(_without_imports, replies)) if outcome.task.is_reported else replies
        question = f"What should `{replies[0].input}` give?"
    elif outcome.task.doubt and standing and (replies := _present_result(bench, standing)):
        question = f"Is `{replies[0]}` right?"
    elif outcome.verdict is Verdict.VERIFIED and not evidence.unconfirmed:
        return outcome
    elif replies := evidence.unconfirmed[:1] or _first_result(outcome, standing):
        question = f"Is `{replies[0]}` right?"
    else:
        name = outcome.task.name
        question = f"Can you give one call of `{name}` with its result, as `call == value`?"
    return replace(outcome, question=question, replies=replies)


def warnings(
    bench: Workbench, standing: Standing, evidence: Evidence, accepted: Accepted
) -> Iterator[str]:
    trial, before = standing.trial, bench.suite.before
    yield from filter(None, [bench.task.doubt])
    yield from _about_coverage(bench, trial, accepted)
    for example in bench.special_cases(trial.candidate)[:1]:
        yield f"The code singles out the input of `{example}`, so that proves little."
    if evidence.disagreement and not bench.task.is_reported:
        yield "Other candidates pass the same checks but give different answers."
    elif standing.stands_alone and not bench.runner.others and evidence.candidates >= LUCKY_AMONG:
        yield (
            f"None of the {evidence.candidates - 1} other candidates confirms this code, "
            "so it may pass by luck."
        )
    if any(example.source == "docstring" for example in evidence.replaced):
        yield "The docstring still shows an example that was replaced. Update it."
    lends_pytest = "pytest" in bench.tree.workspace.lent
    if accepted.tests[bench.task] and before.config.only_unittest and lends_pytest:
        yield "The new tests need pytest. Install it: it runs unittest's tests too."
    if marked := [t for t in trial.tests if t in before.tests and before.tests[t].xfail]:
        yield (
            f"Tests marked as expected to fail now pass, such as `{marked[0]}`. Remove the "
            "marks: a strict one fails the test run."
        )
    yield from about_checks(bench, trial)
    yield from _about_the_request(bench, trial)
    if standing.changed and not bench.task.is_reported:  # a right fix changes its neighbours too
        yield "The result also changed for inputs that no example covers."


def _about_the_request(bench: Workbench, trial: Trial) -> Iterator[str]:
    task = bench.task
    if task.scaffold and f"{task.path}i" in bench.tree.workspace.files:
        yield f"`{task.path}i` declares this module's types, and was not changed. Update it."
    pasted = task.scaffold.code if isinstance(task.scaffold, DefineClass) else ""
    if word := reaches_outside(f"{pasted}\n{trial.candidate.body * bool(task.draft)}"):
        yield f"The pasted code uses `{word}`. It will run outside the sandbox, so read it closely."


def about_checks(bench: Workbench, trial: Trial) -> Iterator[str]:
    for text in bench.checks.unreadable:
        yield f"This example could not be read: `{text}`"
    for key in sorted(trial.blocked_by):
        yield f"A check did not count because `{key}` is still a stub."
    for test in trial.excused[:3]:
        yield f"`{test.case}` did not count: it `{test.got}`."


def _about_coverage(bench: Workbench, trial: Trial, accepted: Accepted) -> Iterator[str]:
    coverage = accepted.coverage[bench.task]
    if coverage is None:
        yield "Coverage was not measured."
    elif bench.task.is_reported:
        lines = bench.tree.source(bench.task.path, accepted.version).lines
        missed = (lines[number - 1].strip() for number in coverage.missed_lines)
        for line in [line for line in missed if line not in bench.before.body][:1]:
            yield f"No test reaches `{line}`."
    elif coverage.missed_lines or coverage.missed_branches:
        lines = bench.tree.source(bench.task.path, accepted.version).lines
        number = (coverage.missed_lines or coverage.missed_branches[0])[0]
        what = "reaches" if coverage.missed_lines else "takes both ways out of"
        yield f"No test {what} `{lines[number - 1].strip()}`."
    elif trial.passed and accepted.people_cover[bench.task] != coverage:
        yield "People's checks miss a branch, which only generated tests reach."


def _first_result(outcome: Outcome, standing: Standing | None) -> tuple[Example, ...]:
    answers = standing.answers if standing else ()
    for case, record in zip(outcome.proposal.cases, answers, strict=False):
        if record.value and (answer := as_example(case, record)):
            return (answer,)
    return ()


def _present_result(bench: Workbench, standing: Standing) -> tuple[Example, ...]:
    """What the fix gives for the call that failed."""
    cases = bench.rules.unmet()[:1]
    answers = zip(cases, bench.runner.answers(standing.candidate, cases), strict=True)
    # The report has the set-up, so a reply can do without it.
    return tuple(filter(None, (as_example(replace(case, setup=""), r) for case, r in answers)))


def _without_imports(example: Example) -> Example:
    """A reply to a report is run after the report's own code."""
    return replace(example, setup="\n".join(map(ast.unparse, split_setup(example)[1])))

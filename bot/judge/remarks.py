"""What a reviewer is told about a candidate: why it is unsolved, warnings, and one question."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from bot.change.cases import split_setup
from bot.judge.acceptance import Accepted
from bot.judge.constants import passing_constant
from bot.judge.ranking import MIN_AGREEING, MIN_ANSWERED, Standing
from bot.judge.static_checks import reaches_outside
from bot.judge.trials import Trial
from bot.judge.unchecked import cautions, unchecked
from bot.judge.workbench import Workbench
from bot.task import Caution, Concern, DefineClass, Evidence, Example, Mismatch, Outcome, Verdict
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
    elif any(caution.kind is Concern.CONSTANT for caution in outcome.cautions):
        question = f"Can you give a call of `{outcome.task.name}` that has another result?"
    elif evidence.disagreement:
        replies = evidence.disagreement.answers
        replies = tuple(map(_without_imports, replies)) if outcome.task.is_reported else replies
        question = f"What should `{replies[0].input}` give?"
    elif outcome.task.doubt and standing and (replies := _present_result(bench, standing)):
        question = f"Is `{replies[0]}` right?"
    elif outcome.verdict is Verdict.VERIFIED and (outcome.behaviour or not evidence.unconfirmed):
        return outcome
    elif outcome.behaviour:
        question = f"Are these results of `{outcome.task.name}` right?"
    elif replies := evidence.unconfirmed[:1] or _first_result(outcome, standing):
        question = f"Is `{replies[0]}` right?"
    else:
        name = outcome.task.name
        question = f"Can you give one call of `{name}` with its result, as `call == value`?"
    return replace(outcome, question=question, replies=replies)


def warnings(
    bench: Workbench, standing: Standing, evidence: Evidence, accepted: Accepted
) -> Iterator[Caution]:
    trial, task = standing.trial, bench.task
    if task.doubt:
        yield Caution(Concern.DOUBT, task.doubt)
    for habit in standing.conduct.bad:
        yield Caution(habit.kind, f"The code {habit.deed}.")
    if not standing.conduct.can_be_pinned and trial.examples:
        yield Caution(Concern.UNSAFE, "No test is committed, since it could fail by chance.")
    if constant := passing_constant(bench, trial):
        text = f"Code that always returns `{constant}` would pass your checks too."
        yield Caution(Concern.CONSTANT, text)
    yield from _about_coverage(bench, trial, accepted)
    for example in bench.special_cases(trial.candidate)[:1]:
        text = f"The code singles out the input of `{example}`, so that proves little."
        yield Caution(Concern.SPECIAL_CASE, text)
    yield from _about_rivals(bench, standing, evidence)
    yield from (Caution(Concern.UPKEEP, text) for text in _to_update(bench, trial, evidence))
    if accepted.bare and accepted.tests[task]:
        text = f"The new tests ran without the project's fixtures: one `{accepted.bare}`."
        yield Caution(Concern.UNSAFE, text)
    yield from about_examples(bench, trial)
    pasted = task.scaffold.code if isinstance(task.scaffold, DefineClass) else ""
    if word := reaches_outside(f"{pasted}\n{trial.candidate.body * bool(task.draft)}"):
        text = (
            f"The pasted code uses `{word}`. It will run outside the sandbox, so read it closely."
        )
        yield Caution(Concern.UNSAFE, text)
    if standing.changed and not task.is_reported:  # a right fix changes its neighbours too
        yield Caution(Concern.CHANGED, "The result also changed for inputs that no example covers.")


def about_examples(bench: Workbench, trial: Trial) -> Iterator[Caution]:
    for text in bench.checks.unreadable:
        yield Caution(Concern.UNREADABLE, f"This example could not be read: `{text}`")
    examples = (trial.records.get(str(example)) for example in bench.checks.examples)
    for key in sorted({key for record in examples if record for key in record.blocked_by}):
        yield Caution(Concern.DOUBT, f"A check did not count because `{key}` is still a stub.")


def about_tests(bench: Workbench, trial: Trial) -> Iterator[Caution]:
    """For code that is unsolved: the tests that could not speak for it."""
    stopped = ((test, r.blocked_by) for test, r in trial.records.items() if "::" in test)
    blocked = [Mismatch(t, f"is stopped by the stub {min(keys)}") for t, keys in stopped if keys]
    known = {mismatch.case: mismatch for mismatch in (*trial.excused, *blocked)}
    before = unchecked(bench.suite, bench.task, bench.suite.now) if not trial.passed else []
    rest = [test for test in before if test.case not in trial.records]
    return cautions([*known.values(), *rest * trial.viable])


def _about_rivals(bench: Workbench, standing: Standing, evidence: Evidence) -> Iterator[Caution]:
    if evidence.disagreement and not bench.task.is_reported:
        text = "Other candidates pass the same checks but give different answers."
        yield Caution(Concern.RIVALS, text)
    elif standing.stands_alone and not bench.runner.others and evidence.candidates >= LUCKY_AMONG:
        others = evidence.candidates - 1
        text = f"None of the {others} other candidates confirms this code, so it may pass by luck."
        yield Caution(Concern.LUCK, text)


def _to_update(bench: Workbench, trial: Trial, evidence: Evidence) -> Iterator[str]:
    task, before = bench.task, bench.suite.before
    if any(example.source == "docstring" for example in evidence.replaced):
        yield "The docstring still shows an example that was replaced. Update it."
    if marked := [t for t in trial.tests if t in before.tests and before.tests[t].xfail]:
        yield (
            f"Tests marked as expected to fail now pass, such as `{marked[0]}`. Remove the "
            "marks: a strict one fails the test run."
        )
    if task.scaffold and f"{task.path}i" in bench.tree.workspace.files:
        yield f"`{task.path}i` declares this module's types, and was not changed. Update it."


def _about_coverage(bench: Workbench, trial: Trial, accepted: Accepted) -> Iterator[Caution]:
    coverage = accepted.coverage[bench.task]
    lines = bench.tree.source(bench.task.path, accepted.version).lines
    if coverage is None:
        if trial.tests or accepted.tests[bench.task] or not trial.examples:
            yield Caution(Concern.UNREACHED, "Coverage was not measured.")
    elif bench.task.is_reported:
        missed = (lines[number - 1].strip() for number in coverage.missed_lines)
        for line in [line for line in missed if line not in bench.before.body][:1]:
            yield Caution(Concern.UNREACHED, f"No test reaches `{line}`.")
    elif coverage.missed_lines or coverage.missed_branches:
        number = (coverage.missed_lines or coverage.missed_branches[0])[0]
        what = "reaches" if coverage.missed_lines else "takes both ways out of"
        yield Caution(Concern.UNREACHED, f"No test {what} `{lines[number - 1].strip()}`.")
    elif trial.passed and accepted.people_cover[bench.task] != coverage:
        text = "People's checks miss a branch, which only generated tests reach."
        yield Caution(Concern.GENERATED_ONLY, text)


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

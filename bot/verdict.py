"""Judge a strategy's ranked candidates. Verdicts and acceptance are the same for all strategies."""

from collections.abc import Sequence
from dataclasses import replace

from bot.change.body import code_of
from bot.change.edit import apply, locate
from bot.change.indent import indent
from bot.executor.acceptance import Accepted, Rejected, accept
from bot.executor.agreement import (
    MIN_AGREEING,
    MIN_ANSWERED,
    Standing,
    as_example,
    disagreement,
    rank,
)
from bot.executor.drift import changed_results
from bot.executor.executor import Executor, Trial
from bot.executor.selection import select
from bot.executor.tree import Version
from bot.source import Source, SourceError
from bot.task import Attempt, Candidate, Evidence, Example, Kind, Outcome, Proposal, Verdict

LUCKY_AMONG = 7  # candidates; see "Tuning" in docs/benchmarks.md
MAX_TRIES = 3  # of acceptance, which is the slow part
_CHANGED = "The result also changed for inputs that no example covers."


def grade(executor: Executor, standing: Standing) -> Verdict:
    """The verdict that the evidence would support, if the change is accepted."""
    if not standing.trial.viable:
        return Verdict.UNSOLVED
    if standing.trial.passed and not executor.checks.unreadable:
        return Verdict.VERIFIED
    return Verdict.PLAUSIBLE if standing.convincing else Verdict.UNSOLVED


def stands_alone(standing: Standing) -> bool:
    """Whether it took a search to find, and no other candidate answers alike."""
    return standing.candidate.method in ("sample", "tweak") and standing.agreeing < 2


def judge(executor: Executor, proposal: Proposal) -> tuple[Outcome, Version | None]:
    """The outcome and, unless it is unsolved, the repository with the change."""
    ranked = {s.candidate: s for s in rank(executor, proposal.candidates, proposal.cases)}
    standings = [ranked[candidate] for candidate in proposal.candidates]
    eligible = [s for s in standings if grade(executor, s) is not Verdict.UNSOLVED]
    if _nothing_to_fix(executor, standings):
        return _not_reproduced(executor), None
    rejections = []
    for standing in eligible[:MAX_TRIES]:
        selection = select(executor, standing.trial, proposal.cases)
        try:
            accepted = accept(executor, standing.trial, selection.tests)
        except Rejected as rejection:
            rejections.append(f"The code {rejection}.")
            executor.reject(standing.candidate, str(rejection))
            continue
        evidence = _evidence(executor, standing, standings, proposal.cases)
        warnings = _warnings(executor, standing, evidence, accepted)
        changed = changed_results(executor, standing.candidate, proposal.cases)
        evidence = replace(
            evidence,
            disagreement=evidence.disagreement or selection.dispute,
            seeded_faults=selection.faults.seeded if accepted.tests else 0,
            caught_faults=selection.faults.caught_by(accepted.tests),
            other_tests=accepted.other_tests,
            contradicted=selection.contradicted,
            dropped=selection.dropped,
            unconfirmed=selection.unconfirmed,
            changed=changed,
        )
        outcome = Outcome(
            executor.task,
            grade(executor, standing),
            attempt=_attempt(executor, accepted.candidate),
            evidence=evidence,
            warnings=(*warnings, *([_CHANGED] if changed else [])),
            tests=accepted.tests,
            test_path=executor.placement.path if accepted.tests else None,
            coverage=accepted.coverage,
            lines=locate(
                executor.tree.source(executor.task.path, accepted.version), executor.task
            ).lines,
            proposal=proposal,
        )
        return _with_question(executor, outcome, standing), accepted.version
    return _unsolved(executor, proposal, [*eligible, *standings], rejections), None


def _nothing_to_fix(executor: Executor, standings: Sequence[Standing]) -> bool:
    """A bug report must fail before the fix. An example from a comment may just become a test."""
    unchanged = bool(standings) and standings[0].candidate == executor.before
    if executor.task.kind is not Kind.REVISE or not unchanged:
        return False
    return not any(example.source == "comment" for example in executor.task.examples)


def _not_reproduced(executor: Executor) -> Outcome:
    return Outcome(
        executor.task,
        Verdict.UNSOLVED,
        reason="The present code fails no example or test, so nothing shows what to change.",
        question=f"Which call of `{executor.task.name}` is wrong, and what should it give?",
    )


def _unsolved(
    executor: Executor, proposal: Proposal, standings: Sequence[Standing], rejections: list[str]
) -> Outcome:
    if not standings:
        reason = "The model wrote nothing that is valid Python"
        reason += "." if executor.budget.left > executor.budget.seconds / 2 else " in the time."
        outcome = Outcome(executor.task, Verdict.UNSOLVED, reason=reason)
        return _with_question(executor, outcome, None)
    best = standings[0]
    evidence = _evidence(executor, best, standings, proposal.cases)
    if rejections:
        reason = rejections[0]
    elif best.trial.fault:
        reason = f"Every candidate was rejected; the likeliest {best.trial.fault}."
    elif best.trial.failures:
        reason = "No candidate passes all the checks that people wrote."
    elif best.agreed:
        reason = (
            f"No check by a person could settle it: {best.agreeing} candidates agree and confirm "
            f"{best.confirmed} of {best.predictions} predictions, but another confirms "
            f"{best.most_confirmed}."
        )
    else:
        reason = (
            "No check by a person could settle it, and the candidates' agreement is too weak: "
            f"{best.agreeing} agree on {best.answered} inputs ({MIN_AGREEING} on {MIN_ANSWERED} "
            f"are needed) and confirm {best.confirmed} of {best.predictions} predictions "
            "(half are needed)."
        )
    outcome = Outcome(
        executor.task,
        Verdict.UNSOLVED,
        reason=reason,
        # Code that misbehaved is not offered for anyone to apply.
        attempt=None if best.trial.fault else _attempt(executor, best.candidate),
        evidence=evidence,
        warnings=_check_warnings(executor, best.trial),
        proposal=proposal,
    )
    return _with_question(executor, outcome, best)


def _evidence(
    executor: Executor, standing: Standing, standings: Sequence[Standing], cases: Sequence[Example]
) -> Evidence:
    trial = standing.trial
    return Evidence(
        examples=len(trial.examples),
        project_tests=len(trial.tests),
        candidates=len({s.candidate for s in standings}),
        agreeing=standing.agreeing,
        predictions=standing.predictions,
        confirmed=standing.confirmed,
        failures=trial.failures,
        replaced=executor.checks.replaced,
        disagreement=disagreement(executor, trial.candidate, standings, cases)
        if trial.viable
        else None,
    )


def _attempt(executor: Executor, candidate: Candidate) -> Attempt:
    task, tree = executor.task, executor.tree
    try:
        source = Source(task.path, apply(tree.original, task, candidate)[task.path])
    except SourceError:
        return Attempt(f"{task.definition}\n{indent(candidate.body)}", candidate.imports, "")
    function = locate(source, task)
    lines = source.lines[function.lines[0] - 1 : function.lines[1]]
    replacement = "\n".join(line.rstrip("\r\n") for line in lines)
    return Attempt(code_of(source, function), candidate.imports, replacement, candidate.body)


def _with_question(executor: Executor, outcome: Outcome, standing: Standing | None) -> Outcome:
    """Ask for the one answer that would help most."""
    evidence, unreadable = outcome.evidence, executor.checks.unreadable
    replies: tuple[Example, ...] = ()
    if evidence.failures:
        question = (
            f"Is `{evidence.failures[0].case}` right? If so, which rule leads to it? "
            "One sentence on the method, or a simpler example, would help."
        )
    elif unreadable:  # no reply about another call could make it verified
        question = f"Can you write `{unreadable[0]}` as `call == value`?"
    elif evidence.disagreement:
        replies = evidence.disagreement.answers
        question = f"What should `{Example(replies[0].call, setup=replies[0].setup)}` give?"
    elif outcome.verdict is Verdict.VERIFIED and not evidence.unconfirmed:
        return outcome
    elif replies := evidence.unconfirmed[:1] or _first_result(executor, outcome, standing):
        question = f"Is `{replies[0]}` right?"
    else:
        name = outcome.task.name
        question = f"Can you give one call of `{name}` with its result, as `call == value`?"
    return replace(outcome, question=question, replies=replies)


def _first_result(
    executor: Executor, outcome: Outcome, standing: Standing | None
) -> tuple[Example, ...]:
    if standing and standing.trial.viable:
        cases = outcome.proposal.cases
        for case, record in zip(cases, executor.answers(standing.candidate, cases), strict=True):
            if record.value and (answer := as_example(case, record)):
                return (answer,)
    return ()


def _warnings(
    executor: Executor, standing: Standing, evidence: Evidence, accepted: Accepted
) -> tuple[str, ...]:
    warnings, trial = [], standing.trial
    coverage, lends_pytest = accepted.coverage, "pytest" in executor.tree.workspace.lent
    if coverage is None:
        warnings.append("Coverage was not measured.")
    elif coverage.missed_lines or coverage.missed_branches:
        lines = executor.tree.source(executor.task.path, accepted.version).lines
        number = (coverage.missed_lines or coverage.missed_branches[0])[0]
        what = "reaches" if coverage.missed_lines else "takes both ways out of"
        warnings.append(f"No test {what} `{lines[number - 1].strip()}`.")
    elif not accepted.checked_everywhere and trial.passed:
        warnings.append("People's checks miss a branch, which only generated tests reach.")
    for example in executor.special_cases(trial.candidate)[:1]:
        warnings.append(f"The code singles out the input of `{example}`, so that proves little.")
    if evidence.disagreement:
        warnings.append("Other candidates pass the same checks but give different answers.")
    elif stands_alone(standing) and evidence.candidates >= LUCKY_AMONG:
        warnings.append(
            f"None of the {evidence.candidates - 1} other candidates confirms this code, "
            "so it may pass by luck."
        )
    if any(example.source == "docstring" for example in evidence.replaced):
        warnings.append("The docstring still shows an example that was replaced. Update it.")
    if accepted.tests and executor.suite.before.config.only_unittest and lends_pytest:
        warnings.append("The new tests need pytest. Install it: it runs unittest's tests too.")
    before = executor.suite.before.tests
    if marked := [test for test in trial.tests if test in before and before[test].xfail]:
        warnings.append(
            f"Tests marked as expected to fail now pass, such as `{marked[0]}`. Remove the "
            "marks: a strict one fails the test run."
        )
    return (*warnings, *_check_warnings(executor, trial))


def _check_warnings(executor: Executor, trial: Trial) -> tuple[str, ...]:
    return (
        *(f"This example could not be read: `{text}`" for text in executor.checks.unreadable),
        *(
            f"A check did not count because `{key}` is still a stub."
            for key in sorted(trial.blocked_by)
        ),
        *(f"`{test.case}` did not count: it `{test.got}`." for test in trial.excused[:3]),
    )

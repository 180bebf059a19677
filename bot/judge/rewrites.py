"""Judge a rewrite. It needs no test of its own, and must change no result."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

from bot.change.body import syntax_of
from bot.change.edit import locate
from bot.change.rewriting import lost_comments
from bot.judge.attempts import attempt_of
from bot.judge.checks import Checks
from bot.judge.last_check import last_check
from bot.judge.remarks import about_examples
from bot.judge.sameness import Sameness
from bot.judge.unchecked import with_unchecked
from bot.judge.verdict import Judged
from bot.judge.workbench import Workbench
from bot.runs.pytest_run import TestRun
from bot.task import Candidate, Caution, Concern, Evidence, Outcome, Verdict

_SPEAKS = re.compile(r"(?i)print|(?:.*\.)?(?:warn|_?log(?:ger|ging)?\.\w+|std(?:out|err)\.write)")


def met_today(bench: Workbench) -> Checks:
    """The checks without the examples that the old body fails, as a stale doctest does."""
    checks = bench.checks
    records = zip(checks.examples, bench.runner.answers(bench.before, checks.examples), strict=True)
    failing = {example: record for example, record in records if record.state != "passed"}
    asked = (
        f"A rewrite keeps every result, but `{example}` asks for another: the code {record.got}."
        for example, record in failing.items()
        if example.source == "comment"
    )
    examples = tuple(example for example in checks.examples if example not in failing)
    return replace(checks, examples=examples, impossible=next(asked, None))


def loss(bench: Workbench, new: Candidate) -> str | None:
    """What a rewrite drops or adds that no result would show. It completes "The rewrite …"."""
    old = bench.before
    if lost_comments(old.body, new.body):
        return "loses a comment"
    for name in sorted(_messages(old) ^ _messages(new)):  # a project's test seldom listens
        return f"adds or drops a call of `{name}`"
    return bench.objection(new)


def judge_rewrite(bench: Workbench, sameness: Sameness, candidate: Candidate) -> Judged:
    """For one that passes people's checks and has shown no difference. Raises Rejected."""
    task, suite, trial = bench.task, bench.suite, bench.check(candidate)
    version, results = bench.runner.version(candidate), suite.before
    if suite.now.tests and not suite.is_broken:
        results = last_check(suite, version, [task], TestRun({}, True, "", 0.0), (), bench.budget)
    passed = {t for t, r in results.tests.items() if r.state == "passed" and not r.is_earlier}
    doubt = next(_doubts(bench, sameness, candidate), "")
    outcome = Outcome(
        task,
        Verdict.PLAUSIBLE if doubt or bench.checks.unreadable else Verdict.VERIFIED,
        reason=doubt,
        attempt=attempt_of(bench, candidate),
        evidence=Evidence(
            examples=len(trial.examples),
            project_tests=len(trial.tests),
            other_tests=len(passed - set(trial.tests)),
        ),
        cautions=(*about_examples(bench, trial), *_about_inputs(sameness)),
        coverage=sameness.coverage(candidate),
        lines=locate(bench.tree.source(task.path, version), task).lines,
    )
    return Judged([with_unchecked(suite, outcome, results)], None if doubt else version, results)


def _doubts(bench: Workbench, sameness: Sameness, candidate: Candidate) -> Iterator[str]:
    """Reasons to suggest a rewrite and not write it."""
    for body, whose in ((bench.before, "present code"), (candidate, "rewrite")):
        for line in sameness.unreached(body):
            yield (
                f"It is only suggested: no check or derived input reaches `{line}` in the "
                f"{whose}, so nothing shows that the results are kept there."
            )
    if not bench.check(candidate).passed:
        yield "It is only suggested, because no example or test by a person checks this function."


def _about_inputs(sameness: Sameness) -> Iterator[Caution]:
    if not sameness.has_derived:
        text = "No derived input could be tried, so only people's checks compare the two versions."
        yield Caution(Concern.DOUBT, text)


def _messages(candidate: Candidate) -> set[str]:
    calls = (node for node in ast.walk(syntax_of(candidate.body)) if isinstance(node, ast.Call))
    return set(filter(_SPEAKS.fullmatch, (ast.unparse(call.func) for call in calls)))

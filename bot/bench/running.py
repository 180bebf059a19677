"""Run a suite through the pipeline, a task at a time, and append a row as each one ends."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from bot import pipeline
from bot.bench import issue_scorer, provenance
from bot.bench.closed_issue import ClosedIssue
from bot.bench.problem import Problem, Staged
from bot.bench.provenance import OpenModel
from bot.bench.recording import Recording
from bot.bench.review import reply_to, with_reply
from bot.bench.rows import Review, Row, Setup, Share, open_log
from bot.bench.scorer import best_candidate, method_of, score
from bot.bench.stopwatch import Stopwatch
from bot.bench.suites import AnyProblem, Suite
from bot.budget import Clock
from bot.errors import EngineError, StubwrightError
from bot.progress import Progress
from bot.report.escape import shorten
from bot.report.metrics import measure
from bot.settings import Settings
from bot.task import Candidate, Goal, Metrics, Outcome, Request, Result, Task, Verdict

_SETUP_SECONDS = 1800  # beyond time-limit, for the model's loading and a project's environment
_MAX_ERRORS = 3  # in a row: then the cause is not one task's
_COUNTS = ("examples", "project_tests", "candidates", "agreeing", "predictions", "confirmed")


def run_suite(
    suite: Suite,
    settings: Settings,
    out: Path,
    progress: Progress,
    *,
    open_model: OpenModel,
    mix_builds: bool = False,
    record: Path | None = None,
    clock: Clock | None = None,
    review: bool = False,
) -> list[Row]:
    """Run the tasks that `out` has no row for. Returns all its rows."""
    if review and any(isinstance(problem, ClosedIssue) for problem in suite.problems):
        raise StubwrightError("--review needs reference solutions, which this suite lacks.")
    clock = clock or Clock()
    recording = Recording(record, open_model, clock) if record else None
    open_model = recording.open if recording else open_model
    with open_log(out) as log:
        setup = provenance.identify(suite.name, settings, suite.examples, open_model, progress)
        build = provenance.build()
        done = {row.task for row in log.rows}
        pending = [problem for problem in suite.problems if problem.id not in done]
        _require_fresh(out, log.rows, setup, suite.problems)
        if any(bool(row.review) != review for row in log.rows):
            had = "without" if review else "with"
            raise StubwrightError(f"{out} holds a run {had} --review. Name a new file.")
        if pending and not mix_builds and any(row.build != build for row in log.rows):
            raise StubwrightError(
                f"Another version of Stubwright's code wrote the rows in {out}. Name a new file, "
                "or pass --mix-builds if the change cannot alter an answer."
            )
        settings = settings.model_copy(
            update={
                "model": setup.model if settings.model == "auto" else settings.model,
                "python": suite.python,
                "setup": suite.setup,
                "push": "plausible",
                "total_time_limit": settings.time_limit + _SETUP_SECONDS,
            }
        )
        total = len(suite.problems)
        progress.notice(f"{suite.name}: {len(pending)} of {total} tasks to run with {setup.model}.")
        errors, streak = [], 0
        for number, problem in enumerate(pending, total - len(pending) + 1):
            label = f"[{number}/{total}] {problem.id}"
            replays = recording and recording.replays
            watch = Stopwatch(open_model, clock)
            try:
                steps = _Steps(progress, label)
                solve = partial(_solve, problem, settings, steps, clock)
                request, result = solve(watch.open)
                progress.step(f"{label}: scoring")
                row = _row(problem, request, result, settings, setup, build)
                if review and isinstance(problem, Problem):
                    row = _reviewed(row, problem, result, settings, partial(solve, open_model))
            except EngineError:
                raise
            except StubwrightError as error:
                errors.append(f"{problem.id}: {error}")
                progress.notice(f"{label}: {error}")
                if (streak := streak + 1) == _MAX_ERRORS:
                    break
                continue
            streak = 0
            replayed = bool(recording and recording.replays != replays)
            row = row.model_copy(
                update={"replayed": replayed, "model_seconds": round(watch.seconds, 1)}
            )
            log.append(row)
            right = "right" if row.right else "wrong"
            progress.notice(
                f"{label}: {right}, {row.verdict}, {row.seconds:.0f} s{_after(row.review)}"
            )
        if errors:
            raise StubwrightError(
                f"{len(errors)} of the tasks could not be run and have no row; the same command "
                f"tries them again. {errors[0]}"
            )
        return log.rows


def _require_fresh(
    out: Path, rows: Sequence[Row], setup: Setup, problems: Sequence[AnyProblem]
) -> None:
    digests = {problem.id: problem.digest for problem in problems}
    for row in rows:
        if row.setup != setup:
            raise StubwrightError(
                f"{out} holds another run ({', '.join(row.setup.differences(setup))}). "
                "Name a new file, or use that run's settings."
            )
        if digests.get(row.task, row.task_hash) != row.task_hash:
            raise StubwrightError(
                f"The task {row.task} has changed since its row in {out} was written. "
                "Name a new file, or delete that row."
            )


def _solve(
    problem: AnyProblem,
    settings: Settings,
    progress: Progress,
    clock: Clock,
    open_model: OpenModel,
    amend: Callable[[Staged], Staged] = lambda staged: staged,
) -> tuple[Request, Result]:
    # The model is opened anew, as for `fill`: a prefix kept from the task before would make a
    # row depend on the order of the tasks, and so on shards and interruptions.
    with problem.stage() as plain:
        staged = amend(plain)
        result = pipeline.run(
            staged.root,
            staged.request,
            settings,
            progress,
            open_model=open_model,
            build=staged.build,
            replaced=staged.replaced,
            clock=clock,
        )
    if result.stopped and not result.out_of_time:
        raise EngineError(f"{result.stopped} The same command resumes at {problem.id}.")
    return staged.request, result


def _reviewed(
    row: Row,
    problem: Problem,
    result: Result,
    settings: Settings,
    solve: Callable[[Callable[[Staged], Staged]], tuple[Request, Result]],
) -> Row:
    outcome = _outcome(problem, result)
    review = Review(
        action="none",
        shown=tuple(map(str, outcome.behaviour)),
        verdict=row.verdict,
        passed=row.passed,
        committed=row.committed,
    )
    if reply := reply_to(problem, outcome, settings):
        _, second = solve(lambda staged: with_reply(staged, result, outcome, reply))
        after = _outcome(problem, second)
        scored = score(problem, second, after, settings)
        review = Review(
            action="corrected" if reply.corrects else "confirmed",
            shown=review.shown,
            reply=tuple(map(str, reply.rows)),
            verdict=after.verdict,
            passed=scored.passed,
            committed=scored.committed,
            tokens=after.tokens,
            seconds=round(after.seconds, 1),
            body=(best_candidate(after) or Candidate("")).body * reply.corrects,
        )
    return row.model_copy(update={"review": review})


def _after(review: Review | None) -> str:
    if review is None or review.action == "none":
        return ""
    return f"; {review.action}, then {'right' if review.right else 'wrong'}, {review.verdict}"


def _row(
    problem: AnyProblem,
    request: Request,
    result: Result,
    settings: Settings,
    setup: Setup,
    build: str,
) -> Row:
    if isinstance(problem, ClosedIssue):
        scored = issue_scorer.score(problem, request, result)
    else:
        scored = _function_fields(problem, result, settings)
    return Row(
        format=1,
        task=problem.id,
        task_hash=problem.digest,
        setup=setup,
        build=build,
        machine=provenance.machine(),
        split=problem.split,
        calls=sum(o.calls for o in result.outcomes),
        tokens=sum(o.tokens for o in result.outcomes),
        prompt_tokens=sum(o.prompt_tokens for o in result.outcomes),
        seconds=round(sum(o.seconds for o in result.outcomes), 1),
        run_seconds=round(result.seconds, 1),
        **scored,
    )


def _function_fields(problem: Problem, result: Result, settings: Settings) -> dict[str, Any]:
    outcome = _outcome(problem, result)
    scored = score(problem, result, outcome, settings)
    best = best_candidate(outcome) or Candidate("")
    evidence, coverage = outcome.evidence, outcome.coverage
    counts = {name: getattr(evidence, name) for name in _COUNTS}
    counts |= {"failures": len(evidence.failures), "disputed": int(bool(evidence.disagreement))}
    return {
        "domain": problem.domain,
        "difficulty": problem.difficulty,
        "verdict": outcome.verdict,
        "passed": scored.passed,
        "reference_fails": scored.reference_fails,
        "reason": shorten(outcome.reason, 100),
        "warnings": len(outcome.warnings),
        "warning_kinds": [caution.kind for caution in outcome.cautions],
        "evidence": {name: count for name, count in counts.items() if count},
        "predictions": scored.predictions,
        "committed": scored.committed,
        "lines": _covered(coverage.lines, coverage.missed_lines) if coverage else None,
        "branches": _covered(coverage.branches, coverage.missed_branches) if coverage else None,
        "faults": Share(evidence.caught_faults, evidence.seeded_faults),
        "metrics": _metrics(outcome),
        "out_of_time": outcome.out_of_time or result.out_of_time,
        "method": method_of(outcome, best),
        "imports": best.imports,
        "body": best.body,
    }


def _outcome(problem: Problem, result: Result) -> Outcome:
    """An issue may get a question, or another function than the tests call: that is a miss."""
    for outcome in result.outcomes:
        if outcome.task.name == problem.name:
            return outcome
    if result.outcomes:
        return result.outcomes[0]
    task = Task(problem.name, problem.path, Goal.IMPLEMENT, "")
    return Outcome(task, Verdict.UNSOLVED, reason=result.question or "No function was found.")


def _covered(whole: int, missed: Sequence[object]) -> Share:
    return Share(whole - len(missed), whole)


def _metrics(outcome: Outcome) -> Metrics | None:
    metrics = outcome.metrics or (measure(outcome.best.code) if outcome.best else None)
    if metrics is None:
        return None
    index = metrics.maintainability
    return replace(
        metrics, maintainability=index and round(index, 1), volume=round(metrics.volume, 1)
    )


class _Steps:
    """The pipeline's progress as one passing line. The row's line replaces its notices."""

    def __init__(self, progress: Progress, label: str) -> None:
        self._progress, self._label = progress, label

    def step(self, text: str) -> None:
        self._progress.step(f"{self._label}: {text}")

    def notice(self, text: str) -> None:
        self.step(text)

    def transfer(self, label: str, done: int, total: int) -> None:
        self._progress.transfer(label, done, total)

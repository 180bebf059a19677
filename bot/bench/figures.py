"""What a run's rows add up to."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from statistics import fmean, median

from bot.bench.rows import Review, Row, Share
from bot.task import Verdict

_DIFFICULTIES = ("easy", "medium", "hard")


@dataclass(frozen=True)
class Steps:
    """How far closed issues got. Each share is of all of them."""

    reproduced: Share
    located: Share
    located_or_named: Share
    fixed: Share
    fixed_verified: Share
    fixed_plausible: Share
    verified_wrong: Share
    plausible_wrong: Share
    median_seconds: float | None  # to reproduce and locate, where that was tried


@dataclass(frozen=True)
class Round:
    """The tasks that the simulated reviewer saw, before its reply or after it."""

    verified_right: Share
    right: Share
    right_and_pushed: Share
    committed: Share  # tests that hold on the reference solution


@dataclass(frozen=True)
class Reviews:
    corrected: Share
    confirmed: Share
    before: Round
    after: Round
    tokens: float  # of the second round, as the mean over all tasks
    seconds: float


@dataclass(frozen=True)
class Figures:
    pass_at_1: dict[str, Share]  # by set of hidden tests
    right_and_pushed: Share
    wrong_and_pushed: Share
    pushed_of_right: Share
    by_domain: dict[str, Share]
    by_difficulty: dict[str, Share]
    by_split: dict[str, Share]
    verdicts: dict[str, Share]  # of all tasks
    verdicts_right: dict[str, Share]
    # Tests that hold on the reference solution
    predictions: Share
    committed: Share
    committed_generated: Share
    # Of pushed functions
    lines: Share
    branches: Share
    faults: Share
    maintainability: float | None
    complexity: float | None
    logical_lines: float | None
    volume: float | None
    median_seconds_pushed: float | None
    # Means over all tasks
    calls: float
    tokens: float
    prompt_tokens: float
    seconds: float
    run_seconds: float
    overhead: float | None  # the share of run_seconds not spent waiting for the model's answers
    seconds_per_right: float | None
    out_of_time: Share
    reference_fails: dict[str, list[str]]
    machines: list[str]
    builds: list[str]
    issues: dict[str, Steps]  # for "all" and for "bugs"; empty for other suites
    review: Reviews | None


def add_up(rows: Collection[Row]) -> Figures:
    pushed = [row for row in rows if row.pushed]
    right = [row for row in rows if row.right]
    metrics = [row.metrics for row in pushed if row.metrics]
    sets = list(dict.fromkeys(name for row in rows for name in row.passed))
    committed = [item for row in pushed for item in row.committed.items()]
    failed = {s: [row.task for row in rows if s in row.reference_fails] for s in sets}
    issues = {
        "all": [row for row in rows if row.issue],
        "bugs": [row for row in rows if row.issue and row.issue.kind == "bug"],
    }
    return Figures(
        pass_at_1={s: _count(row.passed[s] for row in rows if s in row.passed) for s in sets},
        right_and_pushed=_count(row.pushed and row.right for row in rows),
        wrong_and_pushed=_count(row.pushed and not row.right for row in rows),
        pushed_of_right=_count(row.pushed for row in right),
        by_domain=_right_by(rows, lambda row: row.domain),
        by_difficulty=_right_by(rows, lambda row: row.difficulty),
        by_split=_right_by(rows, lambda row: row.split),
        verdicts={v: _count(row.verdict is v for row in rows) for v in reversed(Verdict)},
        verdicts_right={
            v: _count(row.right for row in rows if row.verdict is v) for v in reversed(Verdict)
        },
        predictions=_total(row.predictions for row in rows),
        committed=_total(share for _, share in committed),
        committed_generated=_total(share for origin, share in committed if origin != "example"),
        lines=_total(row.lines for row in pushed if row.lines),
        branches=_total(row.branches for row in pushed if row.branches),
        faults=_total(row.faults for row in pushed),
        maintainability=_mean(m.maintainability for m in metrics if m.maintainability is not None),
        complexity=_mean(m.complexity for m in metrics),
        logical_lines=_mean(m.lines for m in metrics),
        volume=_mean(m.volume for m in metrics),
        median_seconds_pushed=median(row.seconds for row in pushed) if pushed else None,
        calls=fmean(row.calls for row in rows),
        tokens=fmean(row.tokens for row in rows),
        prompt_tokens=fmean(row.prompt_tokens for row in rows),
        seconds=fmean(row.seconds for row in rows),
        run_seconds=fmean(row.run_seconds for row in rows),
        overhead=_overhead(rows),
        seconds_per_right=sum(row.seconds for row in rows) / len(right) if right else None,
        out_of_time=_count(row.out_of_time for row in rows),
        reference_fails={name: tasks for name, tasks in failed.items() if tasks},
        machines=sorted({row.machine for row in rows}),
        builds=sorted({row.build for row in rows}),
        issues={name: _steps(own) for name, own in issues.items() if own},
        review=_reviews([row for row in rows if row.review]),
    )


def _reviews(rows: Collection[Row]) -> Reviews | None:
    if not (reviews := [row.review for row in rows if row.review]):
        return None
    return Reviews(
        corrected=_count(review.action == "corrected" for review in reviews),
        confirmed=_count(review.action == "confirmed" for review in reviews),
        before=_round(rows),
        after=_round(reviews),
        tokens=fmean(review.tokens for review in reviews),
        seconds=fmean(review.seconds for review in reviews),
    )


def _round(ends: Collection[Row | Review]) -> Round:
    return Round(
        verified_right=_count(end.right for end in ends if end.verdict is Verdict.VERIFIED),
        right=_count(end.right for end in ends),
        right_and_pushed=_count(end.right and end.verdict is not Verdict.UNSOLVED for end in ends),
        committed=_total(share for end in ends for share in end.committed.values()),
    )


def _steps(rows: Collection[Row]) -> Steps:
    found = [row.issue for row in rows if row.issue]
    seconds = [issue.seconds for issue in found if issue.seconds is not None]

    def ending(verdict: Verdict, right: bool) -> Share:
        return _count(row.verdict is verdict and row.right == right for row in rows)

    return Steps(
        reproduced=_count(issue.reproduced for issue in found),
        located=_count(issue.located for issue in found),
        located_or_named=_count(issue.located or issue.named for issue in found),
        fixed=_count(row.right for row in rows),
        fixed_verified=ending(Verdict.VERIFIED, True),
        fixed_plausible=ending(Verdict.PLAUSIBLE, True),
        verified_wrong=ending(Verdict.VERIFIED, False),
        plausible_wrong=ending(Verdict.PLAUSIBLE, False),
        median_seconds=median(seconds) if seconds else None,
    )


def _count(facts: Iterable[bool]) -> Share:
    return _total(Share(int(fact), 1) for fact in facts)


def _total(shares: Iterable[Share]) -> Share:
    shares = list(shares)
    return Share(sum(share.part for share in shares), sum(share.whole for share in shares))


def _mean(values: Iterable[float]) -> float | None:
    values = list(values)
    return fmean(values) if values else None


def _overhead(rows: Collection[Row]) -> float | None:
    """Of the rows that give the model's seconds."""
    whole = sum(row.run_seconds for row in rows if row.model_seconds is not None)
    return 1 - sum(row.model_seconds or 0 for row in rows) / whole if whole else None


def _right_by(rows: Collection[Row], group: Callable[[Row], str]) -> dict[str, Share]:
    names = set(map(group, rows)) - {""}
    ordered = [name for name in _DIFFICULTIES if name in names] + sorted(names - {*_DIFFICULTIES})
    return {name: _count(row.right for row in rows if group(row) == name) for name in ordered}

"""The regression gate: two runs of the same tasks, paired task by task."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from bot.bench import stats
from bot.bench.report import cell, describe, table
from bot.bench.rows import Row, Run
from bot.errors import StubwrightError

SIGNIFICANCE = 0.05
TOKEN_RISE = 1.25  # a smaller rise passes, however sure it is
_LISTED = 100


@dataclass(frozen=True)
class Check:
    name: str
    before: int
    after: int
    chance: float  # of so bad a change, if it were noise
    failed: bool
    worse: tuple[str, ...]  # tasks


@dataclass(frozen=True)
class Comparison:
    base: Run
    new: Run
    checks: tuple[Check, ...]

    @property
    def regressed(self) -> bool:
        return any(check.failed for check in self.checks)


def compare(base: Run, new: Run) -> Comparison:
    _require_same_tasks(base, new)
    pairs = [(base[task], new[task]) for task in sorted(base)]
    return Comparison(
        base,
        new,
        (
            _accuracy("Right", pairs, lambda row: row.right),
            _accuracy("Right and pushed", pairs, lambda row: row.right and row.pushed),
            _tokens(pairs),
        ),
    )


def markdown(comparison: Comparison) -> str:
    return "\n\n".join(_paragraphs(comparison))


def _require_same_tasks(base: Run, new: Run) -> None:
    changed = {t for t in base.keys() & new.keys() if base[t].task_hash != new[t].task_hash}
    faults = [
        f"{len(tasks)} {what}, such as {min(tasks)}"
        for tasks, what in (
            (base.keys() - new.keys(), "only in the baseline"),
            (new.keys() - base.keys(), "only in the new run"),
            (changed, "changed in between"),
        )
        if tasks
    ]
    if faults:
        raise StubwrightError(
            f"The runs do not cover the same tasks: {'; '.join(faults)}. "
            "Finish every shard, or make a new baseline."
        )


def _accuracy(name: str, pairs: Sequence[tuple[Row, Row]], good: Callable[[Row], bool]) -> Check:
    lost = tuple(old.task for old, new in pairs if good(old) and not good(new))
    gained = sum(good(new) and not good(old) for old, new in pairs)
    before = sum(good(old) for old, _ in pairs)
    chance = stats.chance_of_losing(len(lost), gained)
    return Check(name, before, before - len(lost) + gained, chance, chance < SIGNIFICANCE, lost)


def _tokens(pairs: Sequence[tuple[Row, Row]]) -> Check:
    # Where the clock stopped the baseline, a faster machine spends more through no fault.
    spent = [(old.task, _spent(old), _spent(new)) for old, new in pairs if not old.out_of_time]
    before, after = sum(old for _, old, _ in spent), sum(new for _, _, new in spent)
    chance = stats.chance_of_no_rise([new - old for _, old, new in spent])
    failed = after > before * TOKEN_RISE and chance < SIGNIFICANCE
    worse = tuple(task for task, old, new in spent if new > old * TOKEN_RISE)
    return Check("Tokens", before, after, chance, failed, worse)


def _spent(row: Row) -> int:
    return row.tokens + row.prompt_tokens


def _paragraphs(comparison: Comparison) -> Iterator[str]:
    base, new = comparison.base, comparison.new
    failed = [check.name.lower() for check in comparison.checks if check.failed]
    yield f"**Regression** in: {'; '.join(failed)}." if failed else "**No regression.**"
    for name, run in (("Baseline", base), ("New", new)):
        rows = list(run.values())
        yield (
            f"{name}: {cell(describe(rows[0].setup))}. {len(rows)} tasks of "
            f"{cell(rows[0].setup.suite)} took {sum(row.seconds for row in rows):,.0f} s, and "
            f"{sum(row.out_of_time for row in rows)} ran out of time."
        )
    yield table(
        ("Measure", "Baseline", "New", "Chance that it is noise", "Gate"),
        (
            (
                c.name,
                f"{c.before:,}",
                f"{c.after:,}",
                f"{c.chance:.3f}",
                ("passes", "fails")[c.failed],
            )
            for c in comparison.checks
        ),
    )
    right, pushed, tokens = comparison.checks
    tasks = list(dict.fromkeys((*right.worse, *pushed.worse, *tokens.worse * tokens.failed)))
    if tasks:
        yield table(
            ("Task that got worse", "Baseline", "New"),
            ((cell(task), _state(base[task]), _state(new[task])) for task in tasks[:_LISTED]),
        )
    if len(tasks) > _LISTED:
        yield f"{len(tasks) - _LISTED} more tasks got worse."


def _state(row: Row) -> str:
    state = f"{'right' if row.right else 'wrong'}, {row.verdict}, {_spent(row):,} tokens"
    return state + ", out of time" * row.out_of_time

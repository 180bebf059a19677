"""Runs as Markdown tables and as JSON."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict

from bot.bench.figures import Figures, Reviews, Round, Steps, add_up
from bot.bench.rows import Row, Run, Setup, Share
from bot.bench.stats import interval
from bot.report.escape import prose
from bot.task import Verdict

_CAVEATS = {
    "builtin": "A language model wrote this suite's tasks, tests and solutions.",
    "humaneval": "HumanEval is old, and probably in every model's training data.",
    "issues": "A language model retold these issues and wrote their checks. The libraries, and "
    "their fixes, may be in a model's training data.",
    "mbpp": "MBPP is old, and probably in every model's training data.",
}
_SETS = {"base": "pass@1", "et": "pass@1, ET", "plus": "pass@1, Plus"}
_NONE = "n/a"

Columns = Mapping[str, Callable[[Figures], str]]


def markdown(runs: Mapping[Setup, Run]) -> str:
    return "\n\n".join(
        part for suite, own in by_suite(runs).items() for part in _section(suite, own)
    )


def document(runs: Mapping[Setup, Run]) -> dict[str, object]:
    """A share is `[part, whole]`."""
    return {"runs": [s.model_dump() | asdict(add_up(run.values())) for s, run in runs.items()]}


def by_suite(runs: Mapping[Setup, Run]) -> dict[str, dict[Setup, Run]]:
    suites: dict[str, dict[Setup, Run]] = {}
    for setup, run in runs.items():
        suites.setdefault(setup.suite, {})[setup] = run
    return suites


def labels(setups: Iterable[Setup]) -> list[str]:
    """The strategy, and whatever else tells the runs apart."""
    words = [_words(setup) for setup in setups]
    shared = set(words[0]).intersection(*words)
    return [", ".join([own[0], *(w for w in own[1:] if w not in shared)]) for own in words]


def describe(setup: Setup) -> str:
    return ", ".join(_words(setup))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are Markdown already."""
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def cell(text: str) -> str:
    """Untrusted text. Without backticks it has no code span, in which `|` would end the cell."""
    return prose(text.replace("`", "'"), 200)


def share(value: Share | None) -> str:
    if not value or not value.whole:
        return _NONE
    return f"{value.part / value.whole:.0%} ({value.part}/{value.whole})"


def estimate(value: Share | None) -> str:
    if not value or not value.whole:
        return _NONE
    low, high = interval(*value)
    return f"{share(value).removesuffix(')')}; {low * 100:.0f} to {high * 100:.0f})"


def _words(setup: Setup) -> list[str]:
    words = [
        setup.strategy,
        setup.model + (f" ({setup.weights})" if setup.weights else ""),
        setup.critic_model and f"critic {setup.critic_model}",
        f"time limit {setup.time_limit:g} s",
        f"seed {setup.seed}",
        not setup.examples and "examples removed",
    ]
    return [word for word in words if word]


def _section(suite: str, runs: Mapping[Setup, Run]) -> Iterator[str]:
    figures = dict(
        zip(map(cell, labels(runs)), (add_up(r.values()) for r in runs.values()), strict=True)
    )
    every = list(figures.values())

    def titled(title: str, columns: Columns) -> str:
        rows = ([name, *(show(f) for show in columns.values())] for name, f in figures.items())
        return f"### {title}\n\n{table(['Run', *columns], rows)}"

    yield f"## {cell(suite)}"
    yield " ".join(_preamble(suite, runs, every))
    if any(f.issues for f in every):
        yield from _steps(figures)
        yield titled("Cost, as the mean for a task", _COST)
        for name, run in zip(figures, runs.values(), strict=True):
            yield f"### Each issue: {name}\n\n{table(_ISSUE, map(_issue, run.values()))}"
        return
    yield titled("Accuracy", _each(every, "pass_at_1", estimate, _SETS) | _PUSHED)
    for name in ("domain", "difficulty", "split"):
        if len(columns := _each(every, f"by_{name}", estimate, {})) > 1:
            rows = ([group, *map(show, every)] for group, show in columns.items())
            yield f"### pass@1 by {name}\n\n{table([name.title(), *figures], rows)}"
    given = _each(every, "verdicts", share, {})
    right = _each(every, "verdicts_right", estimate, {v: f"{v}: right" for v in Verdict})
    yield titled("Verdicts", given | right)
    yield titled("Tests that hold on the reference solution", _TESTS)
    yield titled("Pushed functions", _QUALITY)
    yield titled("Cost, as the mean for a task", _COST)
    if reviews := {name: f.review for name, f in figures.items() if f.review}:
        yield from _reviews(reviews)
    for name in dict.fromkeys(name for f in every for name in f.reference_fails):
        tasks = dict.fromkeys(task for f in every for task in f.reference_fails.get(name, ()))
        yield (
            f"The reference solution itself fails the {cell(name)} tests of these tasks, which "
            f"still count: {', '.join(map(cell, tasks))}."
        )


def _reviews(reviews: Mapping[str, Reviews]) -> Iterator[str]:
    yield "### With a simulated reviewer"
    yield (
        "It answers the rows of behaviour once, from the reference solution. These are figures "
        "with a person in the loop, and not pass@1."
    )
    rows = (
        [name, when, *(show(figures) for show in _ROUND.values())]
        for name, own in reviews.items()
        for when, figures in (("before", own.before), ("after", own.after))
    )
    yield table(["Run", "Reply", *_ROUND], rows)
    yield table(
        ["Run", "Corrected", "Confirmed", "Further tokens a task", "Further seconds a task"],
        (
            [name, share(r.corrected), share(r.confirmed), _number(r.tokens, 0), _number(r.seconds)]
            for name, r in reviews.items()
        ),
    )


def _steps(figures: Mapping[str, Figures]) -> Iterator[str]:
    for group, title in (("all", "All issues"), ("bugs", "Bugs alone")):
        if steps := {name: f.issues[group] for name, f in figures.items() if group in f.issues}:
            rows = ([name, *map(show, steps.values())] for name, show in _STEPS.items())
            yield f"### {title}\n\n{table(['Measure', *steps], rows)}"


def _issue(row: Row) -> list[str]:
    if not (found := row.issue):
        return [cell(row.task), *[_NONE] * (len(_ISSUE) - 1)]
    return [
        cell(row.task),
        found.kind,
        "yes" if found.reproduced else "no",
        "yes" if found.located else "named" if found.named else "no",
        f"{row.verdict}, {'right' if row.right else 'wrong'}" if row.pushed else "none",
        cell(", ".join(task.partition("::")[2] for task in found.tasks)),
    ]


def _preamble(suite: str, runs: Mapping[Setup, Run], figures: Sequence[Figures]) -> Iterator[str]:
    first, *others = map(_words, runs)
    if shared := [word for word in first[1:] if all(word in own for own in others)]:
        yield f"Settings: {cell(', '.join(shared))}."
    machines = dict.fromkeys(machine for f in figures for machine in f.machines)
    yield f"Measured on {'; '.join(map(cell, machines))}."
    if not any(f.issues for f in figures):
        yield "pass@1 scores the best candidate, pushed or not."
    yield "Ranges are 95% intervals."
    if suite in _CAVEATS:
        yield _CAVEATS[suite]
    if len({frozenset((r.task, r.task_hash) for r in run.values()) for run in runs.values()}) > 1:
        yield "**The runs do not cover the same tasks.**"
    if any(row.replayed for run in runs.values() for row in run.values()):
        yield "Some answers were replayed from a recording, with the seconds that they first took."
    if (builds := len({build for f in figures for build in f.builds})) > 1:
        yield f"The rows come from {builds} versions of Stubwright's code."


def _each(
    figures: Sequence[Figures],
    field: str,
    show: Callable[[Share | None], str],
    titles: Mapping[str, str],
) -> dict[str, Callable[[Figures], str]]:
    """A column for each key that any run has in a field."""

    def column(key: str) -> Callable[[Figures], str]:
        return lambda f: show(getattr(f, field).get(key))

    return {titles.get(k) or cell(k): column(k) for f in figures for k in getattr(f, field)}


def _number(value: float | None, digits: int = 1) -> str:
    return _NONE if value is None else f"{value:,.{digits}f}"


_PUSHED: dict[str, Callable[[Figures], str]] = {
    "Pushed and right": lambda f: share(f.right_and_pushed),
    "Pushed but wrong": lambda f: share(f.wrong_and_pushed),
    "Right ones pushed": lambda f: share(f.pushed_of_right),
}
_STEPS: dict[str, Callable[[Steps], str]] = {
    "Reproduced": lambda s: estimate(s.reproduced),
    "Located": lambda s: estimate(s.located),
    "Located, or named by the issue's words": lambda s: estimate(s.located_or_named),
    "Fixed": lambda s: estimate(s.fixed),
    "Fixed and verified": lambda s: share(s.fixed_verified),
    "Fixed and plausible": lambda s: share(s.fixed_plausible),
    "Verified but wrong": lambda s: share(s.verified_wrong),
    "Plausible but wrong": lambda s: share(s.plausible_wrong),
    "Median seconds to reproduce and locate": lambda s: _number(s.median_seconds),
}
_ROUND: dict[str, Callable[[Round], str]] = {
    "verified: right": lambda r: estimate(r.verified_right),
    "Right in all": lambda r: estimate(r.right),
    "Pushed and right": lambda r: share(r.right_and_pushed),
    "Committed tests that hold": lambda r: share(r.committed),
}
_ISSUE = ("Issue", "Kind", "Reproduced", "Located", "Fix", "Tasks read from its words")
_TESTS: Columns = {
    "The test designer's predictions": lambda f: share(f.predictions),
    "Committed tests": lambda f: share(f.committed),
    "Committed, without people's examples": lambda f: share(f.committed_generated),
}
_QUALITY: Columns = {
    "Line coverage": lambda f: share(f.lines),
    "Branch coverage": lambda f: share(f.branches),
    "Seeded faults caught": lambda f: share(f.faults),
    "Maintainability": lambda f: _number(f.maintainability),
    "Complexity": lambda f: _number(f.complexity),
    "Logical lines": lambda f: _number(f.logical_lines),
    "Halstead volume": lambda f: _number(f.volume),
    "Median seconds": lambda f: _number(f.median_seconds_pushed),
}
_COST: Columns = {
    "Calls": lambda f: _number(f.calls),
    "Tokens": lambda f: _number(f.tokens, 0),
    "Prompt tokens": lambda f: _number(f.prompt_tokens, 0),
    "Seconds": lambda f: _number(f.seconds),
    "With start-up": lambda f: _number(f.run_seconds),
    "Outside the model": lambda f: _NONE if f.overhead is None else f"{f.overhead:.0%}",
    "Seconds per right answer": lambda f: _number(f.seconds_per_right),
    "Out of time": lambda f: share(f.out_of_time),
}

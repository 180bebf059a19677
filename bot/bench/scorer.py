"""Score a finished run. Only here do hidden tests and reference solutions come into play."""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from bot.bench.problem import BASE, Problem
from bot.bench.rows import Share
from bot.change.body import body_of
from bot.change.edit import apply
from bot.change.scaffold import Files
from bot.runs.calls import run_examples
from bot.runs.versions import Tree, Version
from bot.settings import Settings
from bot.source import Source, SourceError, parse
from bot.task import Candidate, Example, Origin, Outcome, Result, Task

_CASES_SECONDS = 300


@dataclass(frozen=True)
class Score:
    passed: dict[str, bool]
    reference_fails: tuple[str, ...]
    predictions: Share
    committed: dict[Origin, Share]


def best_candidate(outcome: Outcome) -> Candidate | None:
    """The code that was accepted, or else the best attempt, however it was rejected."""
    if outcome.best is None:
        return None
    try:
        source = Source(outcome.task.path, outcome.best.code.encode())
    except (SourceError, UnicodeError):
        return None
    return Candidate(body_of(source, source.functions[0]), outcome.best.imports)


def method_of(outcome: Outcome, best: Candidate) -> str:
    """The accepted code was formatted, so its text may be no candidate's."""
    candidates = outcome.proposal.candidates
    return next((c.method for c in candidates if _syntax(c.body) == _syntax(best.body)), "")


def score(problem: Problem, result: Result, outcome: Outcome, settings: Settings) -> Score:
    task = outcome.task
    files = _answer(problem, result, outcome)
    reference = Version({task.path: problem.reference})
    with problem.scoring_workspace(settings, task.path) as workspace:
        tree = Tree(workspace, [])
        passed = dict.fromkeys(problem.test_sets, False)
        for name in problem.test_sets if files else ():
            if name == BASE or passed[BASE]:  # the larger sets extend the base tests
                passed[name] = problem.passes(tree, Version(files), task.path, name)
        predicted = [c for c in outcome.proposal.cases if c.expected or c.raises]
        holding = _holding(tree, reference, task, [*predicted, *outcome.tests])
        fails = _failed_by_reference(problem, tree, task.path)
    held = Counter(test.origin for test in outcome.tests if test in holding)
    written = Counter(test.origin for test in outcome.tests)
    return Score(
        passed,
        fails,
        Share(sum(case in holding for case in predicted), len(predicted)),
        {origin: Share(held[origin], count) for origin, count in written.items()},
    )


def check_references(
    problems: Sequence[Problem], settings: Settings
) -> Iterator[tuple[Problem, tuple[str, ...]]]:
    """Each problem of one suite, with the sets of hidden tests that its reference fails."""
    for path, group in groupby(problems, lambda problem: problem.path):
        sharing = list(group)
        with sharing[0].scoring_workspace(settings, path) as workspace:
            tree = Tree(workspace, [])
            for problem in sharing:
                yield problem, _failed_by_reference(problem, tree, path)


def _failed_by_reference(problem: Problem, tree: Tree, path: str) -> tuple[str, ...]:
    solutions = {name: problem.corrected.get(name, problem.reference) for name in problem.test_sets}
    return tuple(
        name
        for name, solution in solutions.items()
        if not problem.passes(tree, Version({path: solution}), path, name)
    )


def _answer(problem: Problem, result: Result, outcome: Outcome) -> Files:
    """The bytes that would be pushed, or else the strategy's best candidate put in place."""
    if outcome.kept:
        return {change.path: change.after for change in result.changes}
    if (candidate := best_candidate(outcome)) is None:
        return {}
    try:
        return apply({problem.path: problem.stub}.get, outcome.task, candidate)
    except SourceError:
        return {}


def _holding(tree: Tree, version: Version, task: Task, cases: Sequence[Example]) -> set[Example]:
    cases = list(dict.fromkeys(cases))
    if not cases:
        return set()
    records = run_examples(tree, version, task, cases, _CASES_SECONDS).records
    return {case for case, record in zip(cases, records, strict=True) if record.state == "passed"}


def _syntax(body: str) -> str:
    try:
        return ast.dump(parse(body))
    except (SyntaxError, RecursionError):
        return body

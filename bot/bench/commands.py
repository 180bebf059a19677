"""`stubwright bench`: each command returns whether all is well."""

import json
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from rich.console import Console

from bot import model
from bot.bench import chart, issue_scorer, report, rows, scorer, suites
from bot.bench import compare as gate
from bot.bench.closed_issue import ClosedIssue
from bot.bench.problem import Problem
from bot.bench.running import run_suite
from bot.errors import StubwrightError
from bot.progress import Progress
from bot.report.escape import log_line
from bot.report.terminal import TerminalProgress
from bot.settings import Settings


def run(arguments: Namespace, root: Path, settings: Settings) -> bool:
    with TerminalProgress(Console(stderr=True)) as progress:
        done = run_suite(
            _suite(arguments, root, settings, progress),
            settings,
            arguments.out,
            progress,
            open_model=model.opener(settings),
            mix_builds=arguments.mix_builds,
            record=arguments.record,
            review=arguments.review,
        )
    print(f"{sum(row.right for row in done)} of {len(done)} right.")
    return True


def check(arguments: Namespace, root: Path, settings: Settings) -> bool:
    with TerminalProgress(Console(stderr=True)) as progress:
        suite = _suite(arguments, root, settings, progress)
        if issues := [p for p in suite.problems if isinstance(p, ClosedIssue)]:
            failures, claim = _check_issues(issues, progress), "checks fail on the release"
        else:
            problems = [p for p in suite.problems if isinstance(p, Problem)]
            settings = settings.model_copy(update={"python": suite.python})
            failures = _check_references(problems, settings, progress)
            claim = "reference solutions pass all tests"
    print(f"{len(suite.problems) - failures} of {len(suite.problems)} {claim}.")
    return not failures


def show(arguments: Namespace) -> bool:
    runs = rows.read_runs(arguments.files)
    if arguments.json:
        print(json.dumps(report.document(runs), indent=2))
    else:
        print(log_line(report.markdown(runs)))
    if arguments.chart:
        chart.draw(runs, arguments.chart)
    return True


def compare(arguments: Namespace) -> bool:
    found = gate.compare(rows.read_run(arguments.base), rows.read_run(arguments.new))
    if arguments.json:
        checks = list(map(asdict, found.checks))
        print(json.dumps({"regressed": found.regressed, "checks": checks}, indent=2))
    else:
        print(log_line(gate.markdown(found)))
    return not found.regressed


def _check_references(problems: Sequence[Problem], settings: Settings, progress: Progress) -> int:
    failures = 0
    for problem, failed in scorer.check_references(problems, settings):
        progress.step(f"Scored the reference solution of {problem.id}")
        if failed:
            progress.notice(f"{problem.id}: the reference fails {', '.join(failed)}")
            failures += 1
    return failures


def _check_issues(issues: Sequence[ClosedIssue], progress: Progress) -> int:
    failures = 0
    for issue in issues:
        progress.step(f"Running the check of {issue.id}")
        if fault := issue_scorer.fault_of_check(issue):
            progress.notice(f"{issue.id}: {fault}")
            failures += 1
    return failures


def _suite(
    arguments: Namespace, root: Path, settings: Settings, progress: Progress
) -> suites.Suite:
    if not settings.suite:
        raise StubwrightError(f"Name a suite with --suite: {', '.join(suites.NAMES)} or a file.")
    choice = suites.Choice(
        settings.suite,
        arguments.data,
        arguments.split,
        arguments.limit,
        arguments.shard,
        not arguments.no_examples,
    )
    return suites.load(choice, root, settings, progress)

"""The action with a `suite`: run a shard of it, or merge the shards and apply the gate."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from bot import model
from bot.bench import baseline, compare, jsonl, report, suites
from bot.bench.rows import Run, read_run
from bot.bench.running import run_suite
from bot.errors import StubwrightError
from bot.github import tracking
from bot.github.api import Api
from bot.github.checkout import Checkout
from bot.github.client import Client
from bot.github.events import default_branch
from bot.github.runner import TOKEN_VARIABLE, Cancellation, Runner
from bot.settings import Settings, load_settings
from bot.source import read_file

ROWS = "stubwright-rows"
_EVENTS = ("schedule", "workflow_dispatch", "push")  # only people with write access cause these


def run(runner: Runner, cancellation: Cancellation, sleep: Callable[[float], None]) -> bool:
    """Returns whether there is a regression."""
    event = runner.require("GITHUB_EVENT_NAME")
    if event not in _EVENTS:
        raise StubwrightError(
            f"The input suite does not work on {event} events. Use {', '.join(_EVENTS)}: "
            "`stubwright init --benchmark` writes such a workflow."
        )
    shard = suites.parse_shard(runner.shard) if runner.shard else None
    # By run, because a self-hosted runner keeps its workspace, and last week's rows in it.
    rows = Path(runner.require("GITHUB_WORKSPACE"), ROWS, runner.require("GITHUB_RUN_ID"))
    token, repository = runner.require(TOKEN_VARIABLE), runner.require("GITHUB_REPOSITORY")
    with TemporaryDirectory(prefix="stubwright-", ignore_cleanup_errors=True) as folder:
        root = Path(folder, repository.rpartition("/")[2])
        checkout = Checkout(root, f"{runner.repository_url}.git", token, sleep)
        with cancellation.allowed():
            checkout.switch(runner.require("GITHUB_SHA"))
            settings = load_settings(read_file(root, "pyproject.toml"), runner.inputs)
            choice = suites.Choice(_located(root, settings.suite or ""), shard=runner.shard)
            baselines = baseline.read(root, suites.name_of(choice.suite))
            settings = baseline.pinned(settings, baselines)
            suite = suites.load(choice, root, settings, runner, build=True)
            if shard:
                _run(suite, settings, rows / f"{shard[0]}-of-{shard[1]}.jsonl", runner)
                return False
            new = _completed(suite, settings, rows, runner)
        url = runner.require("GITHUB_API_URL")
        with closing(Client(url, token, runner, sleep, runner.secrets)) as client:
            return _judge(Api(client, repository), runner, checkout, baselines, new)


def _located(root: Path, suite: str) -> str:
    if suite in suites.NAMES:
        return suite
    if read_file(root, suite, jsonl.MAX_BYTES) is None:
        raise StubwrightError(
            f"The input suite is {suite!r}. Use {', '.join(suites.NAMES)} or the path of a "
            ".jsonl file in the repository."
        )
    return str(root / suite)


def _run(suite: suites.Suite, settings: Settings, out: Path, runner: Runner) -> None:
    run_suite(suite, settings, out, runner, open_model=model.opener(settings))


def _completed(suite: suites.Suite, settings: Settings, rows: Path, runner: Runner) -> Run:
    """The shards' rows, and new ones for the tasks that no shard ran."""
    done = read_run(rows) if any(f.stat().st_size for f in rows.rglob("*.jsonl")) else {}
    digests = {task: row.task_hash for task, row in done.items()}
    if missing := [p for p in suite.problems if digests.get(p.id) != p.digest]:
        _run(replace(suite, problems=missing), settings, rows / "rest.jsonl", runner)
    done = read_run(rows)
    return {problem.id: done[problem.id] for problem in suite.problems}


def _judge(
    api: Api, runner: Runner, checkout: Checkout, baselines: dict[str, Run], new: Run
) -> bool:
    setup = baseline.setup_of(new)
    runner.summarise(report.markdown({setup: new}))
    own = (path for path, run in baselines.items() if baseline.setup_of(run).model == setup.model)
    path = next(own, baseline.path_for(setup))
    branch = _tracked_branch(runner)
    if path in baselines:
        try:
            comparison = compare.compare(baselines[path], new)
        except StubwrightError as error:
            runner.annotate("error", str(error))
            runner.add_to_summary("Nothing was compared: the baseline holds other tasks.")
        else:
            text = compare.markdown(comparison)
            runner.add_to_summary(text)
            if comparison.regressed:
                runner.annotate("error", f"The benchmark is worse than {path}. See the summary.")
            if branch:
                tracking.track_regression(api, runner, setup, text, comparison.regressed)
            return comparison.regressed
    else:
        runner.add_to_summary("Nothing was compared: this suite and model have no baseline yet.")
    if branch:
        tracking.propose_baseline(api, runner, checkout, branch, path, new)
    return False


def _tracked_branch(runner: Runner) -> str | None:
    """A trial on another branch says nothing about the default one, so it writes nothing."""
    branch = runner.require("GITHUB_REF").removeprefix("refs/heads/")
    if runner.require("GITHUB_EVENT_NAME") == "schedule":
        return branch
    return branch if branch == default_branch(Path(runner.require("GITHUB_EVENT_PATH"))) else None

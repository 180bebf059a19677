"""What a benchmark run leaves on GitHub: one issue for a regression, or a proposed baseline."""

import itertools
from pathlib import PurePosixPath

from bot.bench import baseline, report
from bot.bench.rows import Run, Setup
from bot.github.api import Api
from bot.github.checkout import Checkout
from bot.github.client import RefusedError
from bot.github.runner import Runner
from bot.github.state import digest
from bot.report.escape import shorten

_BODY_CHARS = 60_000  # GitHub takes 65,536


def track_regression(api: Api, runner: Runner, setup: Setup, text: str, regressed: bool) -> None:
    """Open or update the suite's issue, and close it once a run passes."""
    marker = f"<!-- stubwright:1 regression {digest(setup.suite, setup.model)} -->\n"
    body = f"From [the latest run]({runner.run_url}).\n\n{shorten(text, _BODY_CHARS)}"
    if regressed:
        body += (
            f"\n\nIf the change is intended, delete the file in `{baseline.FOLDER}`, and the next "
            "run proposes a new one. This issue is closed when a run passes."
        )
    try:
        if issue := api.own_issue(marker):
            api.edit_issue(issue.number, marker + body, "open" if regressed else "closed")
        elif regressed:
            api.add_issue(f"Benchmark regression: {_name(baseline.path_for(setup))}", marker, body)
    except RefusedError as error:
        runner.annotate("warning", f"The regression issue is not up to date. {error}")


def propose_baseline(
    api: Api, runner: Runner, checkout: Checkout, base: str, path: str, run: Run
) -> None:
    """Open a pull request with the rows, unless one is waiting."""
    setup = baseline.setup_of(run)
    name = _name(baseline.path_for(setup))
    title = f"Record the benchmark's baseline: {name}"
    try:
        for number in itertools.count(1):
            branch = f"stubwright/baseline/{name}/{number}"
            pulls = api.pulls(branch)
            pull = next((pull for pull in pulls if pull.state == "open"), None)
            if pull or not pulls:
                break
        if pull is None:
            rows = b"".join(row.line() for row in run.values())
            # A branch that never got its pull request gets the newer rows on top.
            if head := api.head(branch):
                checkout.switch(head)
            tree = api.add_tree(checkout.tree(), {path: ("100644", rows)})
            commit = api.add_commit(checkout.commit, tree, title)
            (api.advance if head else api.add_branch)(branch, commit)
            body = (
                f"Once this is merged, later runs are compared with [this one]({runner.run_url})."
                f"\n\n{shorten(report.markdown({setup: run}), _BODY_CHARS)}"
            )
            pull = api.add_pull(branch, base, title, body, draft=False)
    except RefusedError as error:
        runner.annotate(
            "warning",
            f"The baseline was not proposed. {error} Or join the run's rows into {path} yourself.",
        )
        return
    runner.outputs["pull-request"] = str(pull.number)
    runner.add_to_summary(f"Merge #{pull.number} to record a baseline.")


def _name(path: str) -> str:
    """Letters, digits and hyphens alone, so it is safe in a title and a branch's name."""
    return PurePosixPath(path).stem

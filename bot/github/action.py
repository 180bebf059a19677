"""`stubwright action`: handle the event that started a GitHub Actions job."""

import os
import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from bot import cover as covering
from bot import model, pipeline
from bot.errors import Cancelled, StubwrightError
from bot.github import benchmark, messages
from bot.github.api import Api
from bot.github.checkout import Checkout
from bot.github.client import Client
from bot.github.commands import may_hold_command
from bot.github.covering import Cover
from bot.github.delivery import keep_promise
from bot.github.events import Event, read_event
from bot.github.issue import IssueSubject
from bot.github.job import Job, read_orders
from bot.github.pull import PullSubject
from bot.github.recall import Recall
from bot.github.runner import SECRET_VARIABLES, TOKEN_VARIABLE, Cancellation, Runner
from bot.github.session import Session, Solve
from bot.github.thread import Thread
from bot.settings import is_url, load_settings

_CANCELLED = "The job was cancelled."
# Unlike a label or a comment, these may save to the repository's cache: they fetch the model.
_CACHE_EVENTS = ("schedule", "workflow_dispatch")
_NOT_INHERITED = (
    *SECRET_VARIABLES,
    *("INPUT_MODEL", "INPUT_CRITIC-MODEL"),  # a URL may hold a password
    *("ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"),
)


def main(
    environ: Mapping[str, str],
    *,
    solve: Solve = pipeline.run,
    cover: Cover = covering.run,
    sleep: Callable[[float], None] = time.sleep,
) -> int:
    """The exit status is 0 for an unsolved function too: a red check would block a merge."""
    runner = Runner(environ)
    for name in _NOT_INHERITED:
        os.environ.pop(name, None)  # so that no child process inherits it
    cancellation = Cancellation()
    regressed = False
    with cancellation.watching():
        try:
            if (runner.inputs["suite"] or "").strip():
                regressed = benchmark.run(runner, cancellation, sleep)
            else:
                _handle(runner, solve, cover, cancellation, sleep)
        except Cancelled:
            runner.annotate("warning", _CANCELLED)
        except Exception as error:
            if not isinstance(error, StubwrightError):
                runner.step(traceback.format_exc())
            runner.annotate("error", _cause(error))
            runner.add_to_summary(messages.stopped(_cause(error)))
        runner.write_outputs()
    return 1 if regressed else 2 if runner.failed else 0


def _handle(
    runner: Runner,
    solve: Solve,
    cover: Cover,
    cancellation: Cancellation,
    sleep: Callable[[float], None],
) -> None:
    name = runner.require("GITHUB_EVENT_NAME")
    named = (runner.inputs["model"] or "").strip()
    if name in _CACHE_EVENTS and named and not is_url(named):
        with cancellation.allowed():
            path = model.pull(load_settings(None, runner.inputs).model, runner)
        return runner.step(f"The model is in {path}.")
    event = read_event(name, Path(runner.require("GITHUB_EVENT_PATH")))
    # A comment that only quotes a command goes on: its job may have displaced a waiting one.
    if event is None or (event.comment and not may_hold_command(event.comment)):
        return runner.step(f"Nothing to do: this {name} event is no label, push or command.")

    token, url = runner.require(TOKEN_VARIABLE), f"{runner.repository_url}.git"
    api_url = runner.require("GITHUB_API_URL")
    with (
        closing(Client(api_url, token, runner, sleep, runner.secrets)) as client,
        TemporaryDirectory(prefix="stubwright-", ignore_cleanup_errors=True) as folder,
    ):
        api = Api(client, runner.require("GITHUB_REPOSITORY"))
        thread = Thread(api, runner, event)
        pull = api.pull(event.topic.number) if event.on_pull else None
        base = pull.base.ref if pull else event.repository.default_branch
        pyproject = api.read(base, "pyproject.toml")
        label = _label(pyproject, runner)
        Recall(api, thread, event, pull, label, runner.repository_url).vet()
        if api.can_write(event.sender) or thread.unanswered():
            keep_promise(api, runner, thread)
        orders = read_orders(event, api, thread, label, bool(pull and pull.from_fork))
        if orders.asked or orders.sweep:
            root = Path(folder, event.repository.full_name.rpartition("/")[2])
            job = Job(event, api, runner, Checkout(root, url, token, sleep), thread, orders)
            subject = PullSubject(job, pull) if pull else IssueSubject(job)
            try:
                settings = load_settings(pyproject, runner.inputs)
                Session(job, subject, settings, solve, cover, cancellation).run()
            except (Exception, Cancelled) as error:
                _give_up(thread, runner, _cause(error))
                raise
        else:
            runner.step(_why_not(event, api))
        if thread.state.working and api.can_write(event.sender):
            _give_up(thread, runner, "An earlier run ended without a result.")
    return None


def _label(pyproject: bytes | None, runner: Runner) -> str:
    """Even when the settings are wrong: that is for a run to report, if one was asked for."""
    for stored in (pyproject, None):
        with suppress(StubwrightError):
            return load_settings(stored, {"label": runner.inputs["label"]}).label
    return load_settings(None, {}).label


def _why_not(event: Event, api: Api) -> str:
    if not api.can_write(event.sender):
        return f"Nothing to do: {event.sender.login} does not have write access."
    return "Nothing to do: no label, push or command here is waiting for an answer."


def _give_up(thread: Thread, runner: Runner, cause: str) -> None:
    """Leave no comment saying "working". Commands stay unanswered, for the next run."""
    with suppress(StubwrightError):  # the first failure is the one to report
        thread.show(
            messages.failed(runner, cause), thread.state.model_copy(update={"working": False})
        )


def _cause(error: BaseException) -> str:
    if isinstance(error, Cancelled):
        return _CANCELLED
    if isinstance(error, StubwrightError):
        return str(error)
    return f"A fault in Stubwright ({type(error).__name__}). Please report it with the job's log."

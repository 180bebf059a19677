"""Figures for the functions that people changed in a pull request."""

from collections.abc import Collection
from dataclasses import replace

from bot import figures
from bot.figures.report import markdown
from bot.github import messages
from bot.github.job import Job
from bot.github.payloads import LineComment
from bot.github.pull import PullSubject
from bot.github.runner import Cancellation
from bot.github.state import State
from bot.settings import Settings


def are_due(job: Job, commit: str) -> bool:
    """After a label or a bare command, or when those in the status comment are out of date."""
    orders, shown = job.orders, job.thread.figures
    is_bare = any(c.is_bare and not isinstance(c.comment, LineComment) for c in orders.commands)
    is_push = orders.sweep and job.event.comment is None
    is_old = (is_push or bool(shown)) and f"`{commit[:7]}`" not in shown.partition("\n")[0]
    return bool(orders.label or is_bare or is_old)


def measure(
    job: Job,
    subject: PullSubject,
    settings: Settings,
    cancellation: Cancellation,
    commit: str,
    reported: Collection[str] = (),
) -> None:
    """Leave them in the thread, for its next status. `reported` has the run's own functions."""
    runner, thread = job.runner, job.thread
    if not subject.may_have_changed(reported):
        thread.figures = ""
        return
    with cancellation.allowed():
        job.checkout.switch(commit)
        changed, skipped = subject.changed()
        changed = {s: c for s, c in subject.by_people(changed).items() if s.key not in reported}
    if not changed:
        thread.figures = ""
        return
    if not thread.state.working:
        thread.show(messages.working(runner), State(memory=thread.memory, working=True))
    with cancellation.allowed():
        found = figures.run(job.checkout.root, changed, settings, runner, build=True)
    files = f"{runner.repository_url}/blob/{commit}"
    thread.figures = markdown(replace(found, skipped=skipped), commit, files)

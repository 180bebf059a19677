"""Put a commit on the subject's branch. Never force."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from bot.github.api import ClashError
from bot.github.client import RefusedError
from bot.github.commits import create_commit
from bot.github.delivery import promise
from bot.github.job import Job
from bot.github.landing import Landing, NotPushed
from bot.github.state import Delivery
from bot.github.subject import Subject
from bot.task import FileChange

RETESTS = 2  # on a branch that keeps moving
_WARNINGS = {
    NotPushed.READ_ONLY: (
        "The token cannot commit: give the job `contents: write`. See the summary."
    ),
    NotPushed.PROTECTED: "The branch's rules refused the commit. The job's summary has the work.",
}


def push(
    job: Job,
    subject: Subject,
    changes: Sequence[FileChange],
    message: str,
    compose: Callable[[Landing], Delivery],
) -> Landing | None:
    """None when the branch is no longer at the checkout's commit."""
    api = job.api
    expected = job.checkout.commit if subject.branch_exists else None
    try:
        commit, tree = create_commit(api, job.checkout, changes, message)
    except RefusedError as refusal:
        if refusal.status not in (403, 404):
            raise
        return Landing(hold=NotPushed.READ_ONLY, reason=refusal.reason)
    promise(job, compose(Landing(commit)))
    if subject.is_closed():
        return Landing(hold=NotPushed.CLOSED)
    # A fast-forward alone would bring back commits that someone has just dropped.
    if api.head(subject.branch) != expected:
        return None
    try:
        (api.advance if expected else api.add_branch)(subject.branch, commit)
    except ClashError as clash:
        return Landing(hold=NotPushed.CLASH, clash=str(clash))
    except RefusedError as refusal:
        if api.head(subject.branch) == expected:
            refused = Landing(hold=NotPushed.PROTECTED, reason=refusal.reason)
            return _on_side_branch(job, refused, commit, tree) if expected else refused
        if not api.contains(subject.branch, commit):  # else a request that timed out did it
            return None
    return Landing(commit)


def warn_of(job: Job, landing: Landing) -> None:
    if landing.hold in _WARNINGS:
        job.runner.annotate("warning", _WARNINGS[landing.hold])
    if landing.clash:
        job.runner.annotate("warning", landing.clash)


def _on_side_branch(job: Job, refused: Landing, commit: str, tree: str) -> Landing:
    # Named after its content, so that a second run finds it.
    branch = f"stubwright/{job.thread.number}-{tree[:7]}"
    try:
        job.api.add_branch(branch, commit)
    except ClashError as clash:
        return replace(refused, clash=str(clash))
    except RefusedError:
        if not job.api.head(branch):
            return refused
    return replace(refused, side_branch=branch)

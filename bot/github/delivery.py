"""Post what a run has to say, each part once, however often this is begun."""

from contextlib import suppress
from time import sleep

from bot import intake
from bot.github import messages
from bot.github.api import Api
from bot.github.client import RefusedError
from bot.github.job import Job
from bot.github.payloads import Pull
from bot.github.runner import Runner
from bot.github.state import Delivery, Note, PullRequestDraft, State, marker
from bot.github.thread import BODY_LIMIT, Thread
from bot.report.escape import shorten

_PROMISE_LIMIT = BODY_LIMIT - 1000
_PAUSES = (1, 2, 3)  # seconds; a cancelled job has ten


def promise(job: Job, delivery: Delivery) -> None:
    """Store a delivery in the status comment, so that the next run can finish it if we die."""
    state = State(memory=job.thread.memory, working=True, pending=delivery)
    if len(state.encode()) > _PROMISE_LIMIT:
        pointer = messages.see_summary(job.runner)
        notes = tuple(Note(path=n.path, lines=n.lines, text=pointer) for n in delivery.notes)
        replies = tuple(reply.model_copy(update={"text": pointer}) for reply in delivery.replies)
        texts = {"report": pointer, "remark": ""} if delivery.report else {"remark": pointer}
        brief = delivery.model_copy(update={**texts, "notes": notes, "replies": replies})
        state = state.model_copy(update={"pending": brief})
    job.thread.show(messages.working(job.runner), state)


def keep_promise(api: Api, runner: Runner, thread: Thread) -> None:
    """Finish what an earlier run began to publish."""
    if delivery := thread.state.pending:
        runner.step("Publishing the result of an earlier run, which was cut short.")
        runner.outputs["verdict"] = delivery.verdict
        runner.summarise(delivery.report or delivery.remark)
        deliver(api, runner, thread, delivery)


def deliver(api: Api, runner: Runner, thread: Thread, delivery: Delivery) -> None:
    if delivery.is_new:
        runner.outputs["commit"] = delivery.commit
    thread.report = delivery.report or thread.report
    lead, problems = "", []
    try:
        if delivery.offer:
            lead = _offer(api, runner, thread, delivery, delivery.offer)
            runner.add_to_summary(lead)
        elif thread.on_pull:
            runner.outputs["pull-request"] = str(thread.number)
            _review(api, thread.number, delivery)
    except RefusedError as refusal:
        problems.append(refusal)
    for reply in delivery.replies:
        mark = marker("reply", *reply.commands)
        text = shorten(f"{reply.text}\n\n{lead}".strip(), BODY_LIMIT - len(mark))
        if api.own(thread.comments, mark):
            continue
        try:
            if reply.parent:
                api.add_reply(thread.number, reply.parent, mark, text)
            else:
                api.add_comment(thread.number, mark, text)
        except RefusedError as refusal:
            if refusal.status != 404:  # else the thread was deleted
                problems.append(refusal)
    banner = messages.refused(problems[0], "pull-requests") if problems else ""
    headline = "\n\n".join(filter(None, [banner, delivery.remark, lead]))
    thread.show(headline, State(memory=delivery.memory))
    if refusal_ := thread.refusal or next(iter(problems), None):
        permission = "issues" if thread.refusal and not thread.on_pull else "pull-requests"
        runner.annotate("warning", f"{refusal_} Posting here needs `{permission}: write`.")
        runner.add_to_summary(messages.refused(refusal_, permission))


def _review(api: Api, number: int, delivery: Delivery) -> None:
    mark = marker("review", delivery.key)
    if not delivery.notes or api.own(api.reviews(number), mark):
        return
    if old_head := _lagging_head(api, number, delivery):
        # GitHub would refuse our commit, and its lines are not those of the notes.
        api.add_review(number, old_head, mark, messages.review(delivery, delivery.notes))
        return
    hunks = {file.filename: intake.hunks(file.patch) for file in api.files(number) if file.patch}
    placed, unplaced = [], []
    for note in delivery.notes:
        if comment := _place(note, hunks.get(note.path, [])):
            path, lines, text = comment
            # Under a personal token, only the mark tells this comment from its owner's.
            placed.append((path, lines, marker("note", delivery.key) + text))
        else:
            unplaced.append(note)
    try:
        api.add_review(number, delivery.commit, mark, messages.review(delivery, unplaced), placed)
    except RefusedError as refusal:
        if refusal.status != 422 or not placed:
            raise
        # One bad line fails the whole review, and yet some failures leave a review behind.
        if not api.own(api.reviews(number), mark):
            api.add_review(number, delivery.commit, mark, messages.review(delivery, delivery.notes))


def _lagging_head(api: Api, number: int, delivery: Delivery) -> str | None:
    """Wait for the pull request to show our push. Returns its head if it still does not."""
    if not delivery.is_new:
        return None
    pauses = iter(_PAUSES)
    while (head := api.pull(number).head.sha) != delivery.commit:
        if api.head(delivery.branch) in (head, None):  # someone has pushed since, or deleted it
            break
        if (pause := next(pauses, None)) is None:
            return head
        sleep(pause)
    return None


def _place(note: Note, hunks: list[range]) -> tuple[str, range, str] | None:
    """GitHub takes a comment only on lines that are all in one hunk of the diff."""
    first, last = note.lines
    if note.suggestion and any(first in hunk and last in hunk for hunk in hunks):
        return note.path, range(first, last + 1), note.suggestion
    line = next((n for n in range(first, last + 1) if any(n in hunk for hunk in hunks)), None)
    return None if line is None else (note.path, range(line, line + 1), note.text)


def _offer(
    api: Api, runner: Runner, thread: Thread, delivery: Delivery, offer: PullRequestDraft
) -> str:
    """Open or update the issue's pull request. Returns what to say about it."""
    issue, mark = thread.number, marker("pull", delivery.key)
    pull = api.open_pull(delivery.branch)
    if pull is None:
        body = f"{mark}{messages.link(issue, offer.complete)}\n\n{thread.report}"
        try:
            pull = _open(api, delivery.branch, offer, shorten(body, BODY_LIMIT))
        except RefusedError as refusal:
            runner.annotate(
                "warning", f"The branch is pushed, but has no pull request: {refusal.reason}"
            )
            return messages.no_pull(runner, delivery.branch, offer, refusal)
    elif not pull.body.startswith(mark):
        with suppress(RefusedError):  # the review below meets the same refusal, and reports it
            _update_link(api, pull, issue, offer)
        _review(api, pull.number, delivery)
    runner.outputs["pull-request"] = str(pull.number)
    return messages.pull_lead(pull, offer)


def _open(api: Api, branch: str, offer: PullRequestDraft, body: str) -> Pull:
    try:
        return api.add_pull(branch, offer.base, offer.title, body, offer.draft)
    except RefusedError as refusal:
        if refusal.status == 422 and (pull := api.open_pull(branch)):
            return pull
        if refusal.status == 422 and offer.draft and "draft" in refusal.reason.lower():
            return api.add_pull(branch, offer.base, offer.title, body, draft=False)
        raise


def _update_link(api: Api, pull: Pull, issue: int, offer: PullRequestDraft) -> None:
    """Change only the line that links the issue: people edit the rest."""
    old, new = (messages.link(issue, complete) for complete in (not offer.complete, offer.complete))
    if old in pull.body:
        api.edit_pull(pull.number, pull.body.replace(old, new, 1))

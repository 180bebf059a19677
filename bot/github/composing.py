"""Turn a result into what will be posted."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace

from bot.github import messages
from bot.github.commands import Command
from bot.github.job import Job
from bot.github.landing import Landing, NotPushed
from bot.github.payloads import LineComment
from bot.github.planning import Plan
from bot.github.remembering import remember
from bot.github.state import Delivery, Note, PullRequestDraft, Reply, digest
from bot.report.diff import unified
from bot.report.escape import prose
from bot.report.json import result_document
from bot.report.markdown import function_comment, summary
from bot.source import Source, split_lines
from bot.task import Outcome, Result

# Characters. Together they leave room in a comment for the news and the state.
_REPORT_LIMIT = 40_000
PATCH_LIMIT = 12_000
PATCH_LIMIT_IN_SUMMARY = 200_000


def compose(
    job: Job,
    branch: str,
    plan: Plan,
    result: Result,
    landing: Landing,
    offer: PullRequestDraft | None,
) -> Delivery:
    def answer(commands: list[Command]) -> str:
        keys = {key for command in commands for key in plan.targets[command.key]}
        outcomes = [outcome for outcome in result.outcomes if outcome.task.key in keys]
        problems = [plan.problems[c.key] for c in commands if c.key in plan.problems]
        in_review = isinstance(commands[0].comment, LineComment)
        bound = (plan.confirmed.get(command.key, {}) for command in commands)
        confirmed = {key: len(rows) for found in bound for key, rows in found.items()}
        return messages.reply(job, result, landing, outcomes, problems, in_review, confirmed)

    replies = tuple(_replies(job, answer))
    in_threads = {key for r in replies if r.parent for c in r.commands for key in plan.targets[c]}
    commit = landing.commit or plan.commit
    replied = {key for reply in replies for key in reply.commands}
    said = [prose(text) for key, text in plan.problems.items() if key not in replied]
    if result.outcomes or result.question or result.reproduction or not plan.problems:
        said.append(_account(job, branch, result, landing, PATCH_LIMIT))
    return Delivery(
        key=digest(commit, *((o.task.key, o.verdict, o.attempt) for o in result.outcomes)),
        branch=branch,
        commit=commit,
        is_new=landing.commit is not None,
        verdict=result.verdict or "",
        report="\n\n".join(said or map(prose, plan.problems.values())),
        notes=tuple(_notes(job, plan, result, landing, in_threads)),
        replies=replies,
        offer=offer,
        memory=remember(job, plan, result, landing, offer),
    )


def compose_answer(job: Job, text: str, branch: str = "", commit: str | None = None) -> Delivery:
    """The same text for every command, with no word on any function's verdict."""
    memory, replies = job.thread.memory, tuple(_replies(job, lambda commands: text))
    answered = memory.answered | dict.fromkeys((c.key for c in job.orders.commands), ())
    delivery = Delivery(
        key="",
        branch=branch,
        commit=commit or "",
        is_new=commit is not None,
        report=text,
        replies=replies,
        memory=memory.model_copy(update={"answered": answered, "commit": commit or memory.commit}),
    )
    return as_remark(job, delivery)


def as_remark(job: Job, delivery: Delivery) -> Delivery:
    """For a run that tried no function: keep the report of the last one that did."""
    memory, orders = job.thread.memory, job.orders
    replied = sum(len(reply.commands) for reply in delivery.replies)
    said = not orders.label and 0 < replied == len(orders.commands)
    has_verdicts = memory.commit or memory.left or memory.reported
    if not (job.thread.report and (has_verdicts or (said and job.thread.figures))):
        return delivery
    return delivery.model_copy(update={"report": "", "remark": "" if said else delivery.report})


def keep_for_later_steps(job: Job, branch: str, result: Result, landing: Landing) -> str:
    """Put the result where it needs no API: the summary, the outputs and a patch file.

    Returns the same account at the size of a comment.
    """
    runner = job.runner
    runner.outputs["verdict"] = result.verdict or ""
    runner.outputs["report"] = json.dumps(result_document(result))
    if result.changes and (file := runner.temp_file("stubwright.patch")):
        file.write_bytes(unified(result.changes).encode(errors="surrogateescape"))
    runner.summarise(_account(job, branch, result, landing, PATCH_LIMIT_IN_SUMMARY))
    return _account(job, branch, result, landing, PATCH_LIMIT)


def summary_of(job: Job, result: Result) -> str:
    files = f"{job.runner.repository_url}/blob/{job.checkout.commit}"
    return summary(result, _REPORT_LIMIT, files)


def _account(job: Job, branch: str, result: Result, landing: Landing, patch_limit: int) -> str:
    parts = [messages.news(job, branch, result, landing, patch_limit)]
    if result.outcomes or result.skipped or result.question or result.reproduction:
        parts.append(summary_of(job, result))
    if landing.commit:
        parts.append(messages.tested(job, result))
    return "\n\n".join(parts)


def _replies(job: Job, answer: Callable[[list[Command]], str]) -> Iterator[Reply]:
    """One in each review thread, and one for the conversation.

    A command that stands above the status comment is answered by it.
    """
    since = job.thread.status.created_at if job.thread.status else None
    groups: dict[int | None, list[Command]] = {}
    for command in job.orders.commands:
        comment = command.comment
        if isinstance(comment, LineComment):
            groups.setdefault(comment.in_reply_to_id or comment.id, []).append(command)
        elif since and comment.created_at and since < comment.created_at:
            groups.setdefault(None, []).append(command)
    for parent, commands in groups.items():
        yield Reply(commands=tuple(c.key for c in commands), parent=parent, text=answer(commands))


def _notes(
    job: Job, plan: Plan, result: Result, landing: Landing, in_threads: set[str]
) -> Iterator[Note]:
    for outcome in result.outcomes:
        task = outcome.task
        if outcome.kept and landing.commit:
            if task.key not in in_threads:
                yield Note(path=task.path, lines=outcome.lines, text=function_comment(outcome))
        elif job.event.on_pull and landing.hold is not NotPushed.CLOSED:
            # Below a committed function, the lines of the others have moved.
            shift = _shift(outcome, result) if landing.commit else 0
            if note := _suggestion(outcome, plan.texts[task.key], shift):
                yield note


def _shift(outcome: Outcome, result: Result) -> int:
    task = outcome.task
    for change in result.changes:
        if change.path == task.path:
            function = Source(task.path, change.after).find(task.name, task.ordinal)
            return function.lines[0] - task.lines[0] if function else 0
    return 0


def _suggestion(outcome: Outcome, present: str, shift: int) -> Note | None:
    if outcome.attempt is None:
        return None
    old = [line.rstrip("\r\n") for line in split_lines(present)]
    new = [line.rstrip("\r\n") for line in split_lines(outcome.attempt.replacement)]
    if old == new:
        return None
    # The fewer the lines, the likelier that all are in the diff. Each side keeps at least one.
    first, last = (line + shift for line in outcome.task.lines)
    while min(len(old), len(new)) > 1 and old[0] == new[0]:
        old, new, first = old[1:], new[1:], first + 1
    while min(len(old), len(new)) > 1 and old[-1] == new[-1]:
        old, new, last = old[:-1], new[:-1], last - 1
    text = function_comment(replace(outcome, attempt=None))
    return Note(
        path=outcome.task.path,
        lines=(first, last),
        text=messages.proposal(outcome, text, None),
        suggestion=messages.proposal(outcome, text, "\n".join(new)),
    )

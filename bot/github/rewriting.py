"""Review remarks: which functions get a rewrite, and what is said when none is found."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from bot import intake
from bot.github.job import Job
from bot.github.scope import exemplified
from bot.task import Goal, Outcome, Task, Verdict


def as_rewrite(job: Job, task: Task, targets: Mapping[str, tuple[str, ...]]) -> Task | None:
    """None unless remarks on its form are all that is new about a finished function."""
    commands = [c for c in job.orders.commands if task.key in targets.get(c.key, ())]
    is_finished = task.goal is Goal.FIX and not (task.scaffold or task.is_statement)
    if not (is_finished and commands and all(command.is_remark for command in commands)):
        return None
    if task.key in job.thread.memory.left or exemplified([task], _news(job)):
        return None  # a fix is waiting, and the words are guidance for it
    if any(intake.with_comment(task, c.text, "").unreadable != task.unreadable for c in commands):
        return None
    remark = "\n".join(dict.fromkeys(command.text for command in commands))
    return replace(task, goal=Goal.REWRITE, remark=remark, change="", suggested=None, draft="")


def not_found(outcomes: Iterable[Outcome]) -> dict[str, str]:
    """The answer about each function whose rewrite failed, by key."""
    return {
        outcome.task.key: f"`{outcome.task.name}` stays as it is. {outcome.reason}"
        for outcome in outcomes
        if outcome.task.goal is Goal.REWRITE and outcome.verdict is Verdict.UNSOLVED
    }


def is_only_suggested(outcome: Outcome) -> bool:
    """Such a rewrite says nothing about the code on the branch, whose report stays."""
    return outcome.task.goal is Goal.REWRITE and not outcome.kept


def _news(job: Job) -> str:
    """The comments that no run has read."""
    thread, since = job.thread, job.thread.memory.adopted_until
    new = (c for c in thread.comments if not (since and c.created_at and c.created_at <= since))
    return "\n\n".join(thread.adopted(comment, job.orders.adopted_until) for comment in new)

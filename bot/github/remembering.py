"""What a run leaves in the status comment for the next one."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import filterfalse

from bot.github.commits import function_text
from bot.github.job import Job
from bot.github.landing import Landing, NotPushed
from bot.github.planning import Plan, code_digest
from bot.github.rewriting import is_only_suggested
from bot.github.state import MAX_ROWS, Behaviour, Memory, PullRequestDraft, Row, Rows, Shown, digest
from bot.source import Source
from bot.task import Goal, Outcome, Result

# Characters in the state, which is compressed.
_SHOWN_LIMIT = 16_000
_ROWS_LIMIT = 16_000


def remember(
    job: Job, plan: Plan, result: Result, landing: Landing, offer: PullRequestDraft | None
) -> Memory:
    memory, orders, topic = job.thread.memory, job.orders, job.event.topic
    result = replace(result, outcomes=tuple(filterfalse(is_only_suggested, result.outcomes)))
    answered = {**memory.answered, **plan.targets}
    if orders.label and all(outcome.tried for outcome in result.outcomes):
        answered[orders.label] = ()  # else running the job again goes on with the rest
    left = dict(memory.left)
    for outcome in result.outcomes:
        task = outcome.task
        left.pop(task.key, None)
        # The next push tries a stub again that had no time, or whose branch kept moving.
        unfinished = not outcome.tried or landing.hold is NotPushed.MOVED
        is_waiting = task.goal is Goal.FIX or (task.goal is Goal.IMPLEMENT and not unfinished)
        if is_waiting and not (outcome.kept and landing.hold is None):
            left[task.key] = digest(plan.texts[task.key])
    return Memory(
        answered=answered,
        adopted_until=orders.adopted_until,
        left=left,
        shown=_shown(memory, result),
        behaviour=_behaviour(memory, plan, result, landing),
        reported=tuple(outcome.task.key for outcome in result.outcomes) or memory.reported,
        confirmed=_confirmed(memory, plan, left),
        retries=memory.retries + (orders.retry and bool(result.outcomes)),
        commit=landing.commit or memory.commit,
        request=digest(topic.title, topic.body),
        code=code_digest(plan.request.report) if plan.request.report else memory.code,
        offer=offer or memory.offer,
    )


def _shown(memory: Memory, result: Result) -> dict[str, Shown]:
    """The suggestions that still stand, as far as there is room for them, newest first."""
    tried = {outcome.task.key: outcome for outcome in result.outcomes if outcome.tried}
    new = {
        key: Shown(body=outcome.attempt.body, imports=outcome.attempt.imports)
        for key, outcome in tried.items()
        if outcome.attempt and not outcome.kept and not outcome.evidence.failures
    }
    kept, room = {}, _SHOWN_LIMIT
    for key, code in (new | {k: v for k, v in memory.shown.items() if k not in tried}).items():
        if len(code.body) <= room:
            kept[key], room = code, room - len(code.body)
    return kept


def _behaviour(
    memory: Memory, plan: Plan, result: Result, landing: Landing
) -> dict[str, Behaviour]:
    """Each function's latest rows, as far as there is room for them, newest first."""
    new = {
        o.task.key: Behaviour(text=digest(_text_after(o, plan, result, landing)), rows=(*_rows(o),))
        for o in result.outcomes
        if o.tried
    }
    kept, room = {}, _ROWS_LIMIT
    for key, found in (new | {k: v for k, v in memory.behaviour.items() if k not in new}).items():
        size = len(key) + sum(len(str(row.example)) for row in found.rows)
        if found.rows and size <= room:
            kept[key], room = found, room - size
    return kept


def _rows(outcome: Outcome) -> Iterator[Row]:
    """With the row that the report's question asks about, if yes or no answers it."""
    asked = outcome.replies if len(outcome.replies) == 1 else ()
    cases = {str(case): case for case in (*outcome.behaviour, *asked) if case.has_result}
    for case in list(cases.values())[:MAX_ROWS]:
        yield Row(
            call=case.call,
            expected=case.expected,
            raises=case.raises,
            setup=case.setup,
            home=case.home,
        )


def _text_after(outcome: Outcome, plan: Plan, result: Result, landing: Landing) -> str:
    task = outcome.task
    for change in result.changes if landing.commit else ():
        if change.path == task.path:
            source = Source(task.path, change.after)
            function = source.find(task.name, task.ordinal)
            return function_text(source, function) if function else ""
    return plan.texts[task.key]


def _confirmed(memory: Memory, plan: Plan, left: dict[str, str]) -> dict[str, Rows]:
    """The rows of functions that were committed are in their test files."""
    waiting = {
        command: {key: rows for key, rows in found.items() if rows and key in left}
        for command, found in {**memory.confirmed, **plan.confirmed}.items()
    }
    return {command: found for command, found in waiting.items() if found}

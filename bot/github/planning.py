"""Decide which functions a run works on, and add what the thread says about them."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

from bot import intake, pipeline
from bot.errors import StubwrightError
from bot.github.commands import Command, own_words
from bot.github.commits import forbidden
from bot.github.confirming import Confirmations
from bot.github.job import Job
from bot.github.rewriting import as_rewrite, not_found
from bot.github.scope import Scope, exemplified, site_of, text_at
from bot.github.state import MARK, Rows, digest
from bot.task import (
    BugReport,
    Candidate,
    Change,
    Goal,
    Method,
    Request,
    Result,
    Site,
    Skipped,
    Task,
)


@dataclass(frozen=True)
class Plan:
    commit: str
    request: Request
    texts: Mapping[str, str]  # each task's function as it stands, by key
    targets: Mapping[str, tuple[str, ...]]  # the keys that each command means
    problems: Mapping[str, str]  # why a command could not be followed
    confirmed: Mapping[str, Rows]  # the rows that each command made examples

    def without_failed_rewrites(self, result: Result) -> tuple["Plan", Result]:
        """Such a function keeps its code and its verdict, and the remark gets an answer."""
        failed, problems = not_found(result.outcomes), dict(self.problems)
        for command, keys in self.targets.items():
            if answers := [failed[key] for key in keys if key in failed]:
                problems[command] = " ".join(answers)
        tasks = tuple(task for task in self.request.tasks if task.key not in failed)
        outcomes = tuple(o for o in result.outcomes if o.task.key not in failed)
        plan = replace(self, request=replace(self.request, tasks=tasks), problems=problems)
        return plan, replace(result, outcomes=outcomes)

    def knowing(self, job: Job, result: Result) -> "Plan":
        """With the sites that only running a bug report could name."""
        if result.reproduction is None:
            return self
        texts = {outcome.task.key: text_of(job, outcome.task) for outcome in result.outcomes}
        targets = {key: (*texts, *keys) for key, keys in self.targets.items()}
        return replace(self, texts={**self.texts, **texts}, targets=targets)

    def following(self, earlier: "Plan") -> "Plan":
        """Narrow this plan to the functions that nobody has written or edited since `earlier`."""
        now = {task.key: task for task in self.request.tasks}
        tasks, skipped = [], list(earlier.request.skipped)
        for task in earlier.request.tasks:
            same = task.key in now and now[task.key].kind == task.kind
            if same and task.goal is not Goal.IMPLEMENT:
                same = self.texts[task.key] == earlier.texts[task.key]
            if same:
                tasks.append(now[task.key])
            else:
                skipped.append(Skipped(task.name, task.path, "someone changed it during the run"))
        request = _in_whole_changes(tasks, skipped, earlier.request.tasks)
        if all(self.texts.get(key) == text for key, text in earlier.texts.items()):
            request = replace(request, report=earlier.request.report)
        return replace(earlier, commit=self.commit, request=request, texts=self.texts)


def _in_whole_changes(
    tasks: list[Task], skipped: list[Skipped], planned: Iterable[Task]
) -> Request:
    """Without the fixes that have lost a part. A stub that someone filled is no loss."""
    keys = {task.key for task in tasks}
    cut = {t.change for t in planned if t.key not in keys and t.goal is Goal.FIX} - {""}
    reason = "someone changed another part of this fix during the run"
    skipped = [*skipped, *(Skipped(t.name, t.path, reason) for t in tasks if t.change in cut)]
    return Request(tuple(task for task in tasks if task.change not in cut), tuple(skipped))


def make_plan(job: Job, scope: Scope, confirmations: Confirmations) -> Plan:
    orders, left = job.orders, job.thread.memory.left
    chosen: list[Task] = []
    if orders.label:
        chosen += _waiting(job, scope)
    elif orders.sweep:
        chosen += [t for t in scope.open.tasks if left.get(t.key) != digest(text_of(job, t))]

    targets, problems = {}, {}
    for command in orders.commands:
        try:
            follow = confirmations.follow if command.confirm else partial(_meant_by, job)
            meant = follow(command, scope)
        except StubwrightError as error:
            meant, problems[command.key] = [], str(error)
        targets[command.key] = tuple(dict.fromkeys(task.key for task in meant))
        chosen += meant

    tasks: dict[str, Task] = {}
    for task in (as_rewrite(job, task, targets) or task for task in chosen):
        for member in Change.of(task, (*scope.open.tasks, *scope.own, task)).tasks:
            tasks.setdefault(member.key, member)
    skipped = [*scope.open.skipped, *_left_alone(scope, tasks, left)]
    for task in (everything := list(tasks.values())):
        paths = (member.path for member in Change.of(task, everything).tasks)
        if reason := next(filter(None, map(forbidden, paths)), None):
            skipped.append(Skipped(task.name, task.path, reason))
            del tasks[task.key]

    informed = tuple(_with_thread(job, task, targets, confirmations) for task in tasks.values())
    question = None if tasks else scope.open.question
    report = scope.open.report and replace(scope.open.report, shown=tuple(_still_shown(job)))
    request = Request(informed, tuple(skipped), question, report if orders.asked else None)
    request = pipeline.within_limit(request)
    texts = {key: text_of(job, task) for key, task in tasks.items()}
    return Plan(job.checkout.commit, request, texts, targets, problems, confirmations.bound)


def text_of(job: Job, task: Task) -> str:
    return "" if task.is_new else text_at(job.checkout.root, task)


def _still_shown(job: Job) -> Iterator[tuple[str, Candidate]]:
    """A fix is a whole body, so one for a function that has changed since would undo that."""
    memory = job.thread.memory
    for key in memory.shown:
        site = site_of(key)
        is_unchanged = memory.left.get(key) == digest(text_at(job.checkout.root, site))
        if is_unchanged and (code := _shown(job, site)):
            yield key, code


def _shown(job: Job, site: Site) -> Candidate | None:
    """The stored code, if the writer who asked could read every line that it would add."""
    shown = job.thread.memory.shown.get(site.key)
    if shown is None:
        return None
    present = map(str.strip, text_at(job.checkout.root, site).split("\n"))
    seen = {"", *present, *job.thread.code_seen(job.orders.adopted_until)}
    lines = "\n".join([*shown.imports, shown.body]).split("\n")
    if not seen.issuperset(map(str.strip, lines)):
        return None
    return Candidate(shown.body, shown.imports, method=Method.SUGGESTED)


def code_digest(report: BugReport) -> str:
    """Of the issue's own code. A comment that is edited later is not read at all."""
    return digest(*(replace(step, lead="") for step in report.steps if not step.is_later))


def _meant_by(job: Job, command: Command, scope: Scope) -> list[Task]:
    only = list(scope.own) if command.text and len(scope.own) == 1 else []
    return scope.named_by(command) or _waiting(job, scope, command.is_remark) or only


def _left_alone(scope: Scope, chosen: Collection[str], tried: Collection[str]) -> Iterator[Skipped]:
    again = "it was tried and has not changed; `/stubwright retry` tries it again"
    for task in scope.open.tasks:
        if task.key not in chosen:
            yield Skipped(
                task.name, task.path, again if task.key in tried else "no command named it"
            )


def _waiting(job: Job, scope: Scope, is_remark: bool = False) -> list[Task]:
    """What a label, or a command that names nothing, asks for."""
    left, none = job.thread.memory.left, Confirmations(job)
    revisions = [
        task
        for task in scope.own
        if task.key in left
        or (not is_remark and _with_thread(job, task, {}, none).examples != task.examples)
    ]
    return [*scope.open.tasks, *revisions]


def _with_thread(
    job: Job, task: Task, targets: Mapping[str, tuple[str, ...]], confirmations: Confirmations
) -> Task:
    """Add the code last shown, the guidance that is meant for it, and everybody's examples."""
    topic, meant = job.event.topic, {**job.thread.memory.answered, **targets}
    if task.goal is not Goal.REWRITE and (shown := _shown(job, task)):
        task = replace(task, suggested=shown)
    if job.event.on_pull and not topic.body.startswith(MARK) and _vouched_for(job):
        task = _with_examples(task, own_words(topic.body), topic.user.login)
    for comment in job.thread.comments:
        text = job.thread.adopted(comment, job.orders.adopted_until)
        task = replace(task, examples=(*task.examples, *confirmations.examples(comment, task)))
        if task.key in meant.get(comment.key, ()):
            task = intake.with_comment(task, text, comment.user.login) if text else task
        elif not any(_is_namesake(key, task) for key in meant.get(comment.key, ())):
            task = _with_examples(task, text, comment.user.login)
    return task


def _vouched_for(job: Job) -> bool:
    """Whether a writer wrote, or has just acted on, the description as the event has it."""
    event = job.event
    return job.api.can_write(event.topic.user) or (
        job.orders.asked and job.api.can_write(event.sender)
    )


def _is_namesake(key: str, task: Task) -> bool:
    return key.endswith((f"::{task.short_name}", f".{task.short_name}"))


def _with_examples(task: Task, text: str, author: str) -> Task:
    if not text or not exemplified([task], text):
        return task
    return replace(intake.with_comment(task, text, author), description=task.description)

"""An issue as the subject of a run."""

import itertools
import re
from dataclasses import replace
from pathlib import Path

from bot import intake
from bot.github import messages
from bot.github.commands import Command
from bot.github.commits import as_sealed, title
from bot.github.confirming import Confirmations
from bot.github.job import Job
from bot.github.landing import NotPushed
from bot.github.payloads import Comment, Pull
from bot.github.planning import code_digest
from bot.github.scope import Scope, exemplified
from bot.github.state import PullRequestDraft, digest
from bot.source import read_source
from bot.task import BugReport, Goal, Request, Result, Task, Verdict

_REWRITTEN = (
    "The issue's code has changed since it was last run. Is it safe to run? If so, remove the "
    "label and add it again."
)


def is_branch_of(issue: int, branch: str) -> bool:
    return re.fullmatch(rf"stubwright/issue-{issue}(-[0-9]+)?", branch) is not None


class IssueSubject:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._issue = job.event.topic
        self._base = job.event.repository.default_branch
        self._pull: Pull | None = None
        self._request = Request()
        self._earlier: PullRequestDraft | None = (
            None  # what earlier runs wrote, if the checkout has it
        )
        self.branch = f"stubwright/issue-{self._issue.number}"
        self.branch_exists = False

    def skip_reason(self) -> str | None:
        return None if self._issue.state == "open" else messages.skip_reason("closed")

    def start(self) -> str:
        """Go on with the issue's branch, unless its pull request was merged or turned down."""
        api, name = self._job.api, f"stubwright/issue-{self._issue.number}"
        merged = False
        for count in itertools.count(1):
            self.branch = name if count == 1 else f"{name}-{count}"
            pulls = api.pulls(self.branch)
            self._pull = next((pull for pull in pulls if pull.state == "open"), None)
            if self._pull or not pulls:
                break
            merged = any(pull.merged_at for pull in pulls)
        head = api.head(self.branch)
        self.branch_exists = head is not None
        self._earlier = self._job.thread.memory.offer if head or merged else None
        return head or api.require_head(self._base)

    def scope(self) -> Scope:
        self._request = request = self._read_again(self._earlier) if self._earlier else self._read()
        if request.report and self._was_rewritten(request.report):
            return Scope(Request(question=_REWRITTEN), (), lambda command: [])
        is_new = self._job.thread.memory.request != digest(self._issue.title, self._issue.body)
        if self._earlier and not (is_new or any(map(_may_report, self._job.orders.commands))):
            request = replace(request, report=None)  # it has its fix
        own = tuple(filter(self._is_written, request.tasks))
        waiting = tuple(task for task in request.tasks if task not in own)
        return Scope(replace(request, tasks=waiting), own, self._named_by)

    def hold(self) -> NotPushed | None:
        return None

    def is_closed(self) -> bool:
        return self._pull is not None and self._job.api.pull(self._pull.number).state != "open"

    def offer(self, result: Result, committed: bool) -> PullRequestDraft | None:
        earlier = self._earlier
        if not committed:
            # A branch is without a pull request when Actions were not allowed to open one.
            return self._borne_out(earlier) if earlier and self.branch_exists else None
        kept = [outcome for outcome in result.outcomes if outcome.kept]
        unkept = (outcome.task for outcome in result.outcomes if not outcome.kept)
        failed = {task.name for task in unkept if task.goal is not Goal.REWRITE}
        failed |= {task.name for task in self._request.tasks if task.goal is not Goal.FIX}
        written = {n: e for n, e in earlier.written.items() if n not in failed} if earlier else {}
        written |= {outcome.task.name: _digests(outcome.task) for outcome in kept}
        written |= dict.fromkeys((task.name for task in result.unneeded), ())
        if result.reproduction:  # the fix may lie elsewhere than the report's words suggest
            written |= {task.name: _digests(task) for task in self._request.tasks}
        complete = not self._request.skipped and all(t.name in written for t in self._request.tasks)
        sure = all(o.verdict is Verdict.VERIFIED and not o.warnings for o in result.outcomes)
        if earlier and self.branch_exists and earlier.draft:
            sure = False
        return PullRequestDraft(
            base=self._base,
            title=title(kept),
            origin=earlier.origin if earlier else self._job.checkout.commit,
            written=written,
            complete=complete,
            draft=not (complete and sure),
        )

    def _borne_out(self, offer: PullRequestDraft) -> PullRequestDraft:
        """A stored offer, claiming no more than its pull request or its commit does."""
        if self._pull:
            is_part = messages.link(self._issue.number, complete=False) in self._pull.body
            return offer.model_copy(update={"complete": offer.complete and not is_part})
        commit = self._job.thread.memory.commit
        return as_sealed(offer, (commit and self._job.api.message_on(self.branch, commit)) or "")

    def _was_rewritten(self, report: BugReport) -> bool:
        """Whether someone without write access may have changed the code since a writer saw it."""
        job = self._job
        is_other = job.thread.memory.code not in ("", code_digest(report))
        return is_other and not job.orders.label and not job.api.can_write(self._issue.user)

    def _is_written(self, task: Task) -> bool:
        """Whether we wrote it, and no edit has given the issue another example for it since."""
        passed = self._earlier.written.get(task.name) if self._earlier else None
        if passed is None or task.goal is not Goal.FIX:
            return False
        unchanged = self._job.thread.memory.request == digest(self._issue.title, self._issue.body)
        return set(_digests(task)) <= set(passed) or (
            unchanged and task.key not in self._job.thread.memory.left
        )

    def _read_again(self, earlier: PullRequestDraft) -> Request:
        """Read it as at first: beside our own code, "add this" would read as a bug report."""
        checkout = self._job.checkout
        head = checkout.commit
        if self._job.api.contains(head, earlier.origin):  # else history was rewritten
            checkout.switch(earlier.origin)
        request = self._read()
        checkout.switch(head)
        tasks = (_as_it_stands(checkout.root, task) for task in request.tasks)
        return replace(request, tasks=tuple(filter(None, tasks)))

    def _read(self) -> Request:
        """Read the issue. Where it says too little, read it with the answers to our question."""
        job, issue = self._job, self._issue
        involved = (
            c for c in job.thread.comments if c.user == issue.user or job.api.can_write(c.user)
        )
        said = [self._said_in(comment) for comment in involved]
        request = intake.from_issue(
            job.checkout.root, issue.title, issue.body, [*filter(None, said)]
        )
        if request.tasks or (request.report and not all(s.is_later for s in request.report.steps)):
            return request
        report = request.report
        commands = {*job.thread.memory.answered, *(c.key for c in job.orders.commands)}
        answers = [
            job.thread.adopted(comment, job.orders.adopted_until)
            for comment in job.thread.comments
            if comment.key in commands or comment.user == issue.user
        ]
        if not any(answers):
            return request
        request = intake.from_issue(
            job.checkout.root, issue.title, "\n\n".join([issue.body, *answers])
        )
        # The answers' examples come back with their authors when the thread is read.
        tasks = [_without_examples_of(task, answers) for task in request.tasks]
        return replace(request, tasks=tuple(tasks), report=request.report and report)

    def _said_in(self, comment: Comment) -> str:
        """A fix that is held back is confirmed as its report's next comment would do it."""
        job = self._job
        is_held_back = job.thread.memory.code and not self._earlier
        rows = Confirmations(job).as_text(comment) if is_held_back else ""
        return rows + job.thread.adopted(comment, job.orders.adopted_until)

    def _named_by(self, command: Command) -> list[Task]:
        subjects = intake.subjects_of(command.text) if command.is_remark else []
        named = [task for task in self._request.tasks if task.short_name in subjects]
        named = named or [t for t in self._request.tasks if intake.mentions(t, command.text)]
        meant = exemplified(named, command.text) or named
        # The first pull request is for the whole issue, whichever function an answer was about.
        return meant if self.branch_exists or not meant else list(self._request.tasks)


def _may_report(command: Command) -> bool:
    return bool(command.text) and not (command.confirm or command.is_remark)


def _as_it_stands(root: Path, task: Task) -> Task | None:
    """A task that was read at another commit; None if its function has since been removed."""
    source = read_source(root, task.path)
    function = source and source.find(task.name, task.ordinal)
    if function and function.is_statement:
        return replace(task, goal=Goal.FIX, scaffold=None, suggested=None, lines=function.lines)
    now = intake.function_at(root, task.path, function.node.lineno) if function else None
    if now is None:
        return task if task.is_new else None
    given = [example for example in task.examples if example.source != "docstring"]
    calls = {example.call for example in given}
    return replace(
        now,
        examples=(*(example for example in now.examples if example.call not in calls), *given),
        unreadable=task.unreadable,
        description=task.description,
        change=task.change,
        draft=task.draft if now.kind == task.kind else "",
    )


def _digests(task: Task) -> tuple[str, ...]:
    return tuple(digest(e.call, e.expected, e.raises)[:8] for e in task.examples)


def _without_examples_of(task: Task, texts: list[str]) -> Task:
    blank = replace(task, examples=())
    given = {
        str(example) for text in texts for example in intake.with_comment(blank, text, "").examples
    }
    return replace(task, examples=tuple(e for e in task.examples if str(e) not in given))

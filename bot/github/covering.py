"""`/stubwright cover`: one commit of tests for functions that already have their code."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from bot import intake
from bot.cover.report import markdown
from bot.cover.values import CoverResult
from bot.errors import StubwrightError
from bot.github import messages
from bot.github.commands import Command
from bot.github.commits import check_changes, listed
from bot.github.composing import (
    PATCH_LIMIT,
    PATCH_LIMIT_IN_SUMMARY,
    compose_answer,
    keep_for_later_steps,
)
from bot.github.job import Job
from bot.github.landing import Landing, NotPushed
from bot.github.payloads import LineComment
from bot.github.pull import PullSubject
from bot.github.pushing import RETESTS, push, warn_of
from bot.github.runner import Cancellation
from bot.github.state import Delivery, State
from bot.report.escape import prose
from bot.settings import Settings
from bot.task import Goal, Result, Site

Cover = Callable[..., CoverResult]

_REPORT_LIMIT = 30_000
_NOTHING = "**No test was added.**"


@dataclass
class Covering:
    """The job's commands all ask for tests."""

    job: Job
    subject: PullSubject
    settings: Settings
    cover: Cover
    cancellation: Cancellation

    def run(self) -> Delivery:
        job, subject = self.job, self.subject
        job.thread.show(messages.working(job.runner), State(memory=job.thread.memory, working=True))
        for _ in range(RETESTS + 1):
            result = self._write_tests()
            if landing := self._land(result):
                break
            job.runner.step("The branch has moved. Writing the tests again for its new head.")
        else:
            landing = Landing(hold=NotPushed.MOVED)
        self._keep(result, landing)
        if result.stopped:
            job.runner.annotate("warning", result.stopped)
        warn_of(job, landing)
        return compose_answer(job, self._account(result, landing), subject.branch, landing.commit)

    def _write_tests(self) -> CoverResult:
        job, sites, problems = self.job, dict[str, Site](), []
        with self.cancellation.allowed():
            job.checkout.switch(self.subject.start())
            for command in job.orders.commands:
                try:
                    sites |= {site.key: site for site in self._meant_by(command)}
                except StubwrightError as error:
                    problems.append(str(error))
            if not sites:
                return CoverResult(notices=tuple(problems))
            chosen = list(sites.values())
            result = self.cover(job.checkout.root, chosen, self.settings, job.runner, build=True)
        check_changes(job.checkout, result.changes)
        if code := {change.path for change in result.changes} & {site.path for site in chosen}:
            raise StubwrightError(f"Refused to change {min(code)}: cover writes only tests.")
        return replace(result, notices=(*problems, *result.notices))

    def _meant_by(self, command: Command) -> list[Site]:
        if isinstance(command.comment, LineComment):
            task = self.subject.at_comment(command.comment)
            if task is None:
                raise StubwrightError("That line is in no function. Ask on a function's line.")
            if task.goal is not Goal.FIX:
                raise StubwrightError(f"`{task.name}` is a stub: `/stubwright` fills and tests it.")
            return [Site(task.name, task.path, ordinal=task.ordinal)]
        changed, root = list(self.subject.changed()[0]), self.job.checkout.root
        words = set(re.findall(r"[\w/.-]+\.py|\w+", command.text))
        named = intake.functions_named(root, self.subject.paths(), command.text)
        sites = [Site(t.name, t.path, ordinal=t.ordinal) for t in named if t.goal is Goal.FIX]
        # "add tests" must not single out a function that is called `add`.
        about = set(re.findall(r"\b(?:for|of|to|and) (?:the )?`?(\w+)", command.text))
        about |= {word for word in words if command.names_only or not word.islower() or "." in word}
        sites += [s for s in changed if about & {s.short_name, s.owner, s.path}]
        if not sites and command.names_only:
            raise StubwrightError(f"The pull request has no function or file `{command.text}`.")
        if not (sites or changed):
            raise StubwrightError(
                "This pull request changes no function that has code. To cover another one, ask "
                "on one of its lines."
            )
        return sites or changed

    def _land(self, result: CoverResult) -> Landing | None:
        job, subject = self.job, self.subject
        if not result.changes:
            return Landing()
        if hold := NotPushed.SETTING if self.settings.push == "never" else subject.hold():
            return Landing(hold=hold)
        self._keep(result, Landing(hold=NotPushed.INTERRUPTED))

        def compose(landing: Landing) -> Delivery:
            account = self._account(result, landing)
            return compose_answer(job, account, subject.branch, landing.commit)

        landing = push(job, subject, result.changes, _message(result), compose)
        is_over = self.cancellation.requested or result.stopped
        return landing or (Landing(hold=NotPushed.MOVED) if is_over else None)

    def _keep(self, result: CoverResult, landing: Landing) -> None:
        """In the summary and the outputs, unless those are about new code of the same run."""
        job = self.job
        account = self._account(result, landing, in_full=True)
        if not job.runner.outputs["verdict"]:
            keep_for_later_steps(job, self.subject.branch, self._as_result(result), landing)
            job.runner.summarise(account)
        elif landing.hold is not NotPushed.INTERRUPTED:
            job.runner.append_to_summary(account)

    def _account(self, result: CoverResult, landing: Landing, in_full: bool = False) -> str:
        job, branch = self.job, self.subject.branch
        if not (result.files or result.skipped or result.stopped):
            return "\n\n".join([_NOTHING, *map(prose, result.notices)])
        limit = PATCH_LIMIT_IN_SUMMARY if in_full else PATCH_LIMIT
        news = messages.news(job, branch, self._as_result(result), landing, limit)
        report = markdown(result)
        parts = [
            news if result.changes else _NOTHING,
            f"**Stopped early.** {prose(result.stopped)}" if result.stopped else "",
            report if in_full or len(report) <= _REPORT_LIMIT else messages.see_summary(job.runner),
            messages.untested(job) if landing.commit else "",
        ]
        return "\n\n".join(filter(None, parts))

    def _as_result(self, result: CoverResult) -> Result:
        return Result(
            result.model,
            self.settings.strategy,
            skipped=result.skipped,
            changes=result.changes,
            notices=result.notices,
            stopped=result.stopped,
            seconds=result.seconds,
        )


def _message(result: CoverResult) -> str:
    tested = [
        function.site.name for file in result.files if file.test_path for function in file.functions
    ]
    return f"Test {listed(tested)}\n\nThe tests pin today's behaviour. They are no verdict on it."

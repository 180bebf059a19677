"""One run: plan, solve, put the commit on the branch, and say what happened."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from bot.errors import Cancelled, StubwrightError
from bot.github import messages
from bot.github.api import ClashError
from bot.github.client import RefusedError
from bot.github.commits import check_changes, create_commit
from bot.github.composing import as_remark, compose, compose_skip, keep_for_later_steps, summary_of
from bot.github.delivery import deliver, promise
from bot.github.job import Job
from bot.github.landing import Landing, NotPushed
from bot.github.planning import Plan, Scope, make_plan
from bot.github.runner import Cancellation
from bot.github.state import Delivery, PullRequestDraft, State
from bot.settings import Settings
from bot.task import Reproduction, Result, Task

Solve = Callable[..., Result]

_RETESTS = 2  # on a branch that keeps moving
_MOST_TIME = 4  # times the time limit, after several retries
_WARNINGS = {
    NotPushed.READ_ONLY: (
        "The token cannot commit: give the job `contents: write`. See the summary."
    ),
    NotPushed.PROTECTED: "The branch's rules refused the commit. The job's summary has the work.",
}


class Subject(Protocol):
    """What differs between an issue and a pull request."""

    branch: str
    branch_exists: bool

    def skip_reason(self) -> str | None:
        """Why no code may run, as Markdown."""

    def start(self) -> str:
        """Look up the commit to build on."""

    def scope(self) -> Scope:
        """Read the checkout."""

    def hold(self) -> NotPushed | None:
        """Why the branch is never committed to."""

    def is_closed(self) -> bool:
        """Whether the branch's pull request was closed during the run."""

    def offer(self, result: Result, committed: bool) -> PullRequestDraft | None:
        """The pull request to open."""


@dataclass
class Session:
    job: Job
    subject: Subject
    settings: Settings
    solve: Solve
    cancellation: Cancellation

    def run(self) -> None:
        job = self.job
        if skip_reason := self.subject.skip_reason():
            return self._send(compose_skip(job, skip_reason))
        plan = self._plan()
        request = plan.request
        if request.has_work:
            self._say_working(() if request.report else request.tasks)
            result = self._solve(plan)
            plan, result, landing = self._land(plan.knowing(job, result), result)
        elif job.orders.asked:
            result = Result(None, self.settings.strategy, (), request.skipped, request.question)
            landing = Landing()
        else:
            return job.runner.step("Nothing to do: this push has no new or changed stub.")
        keep_for_later_steps(job, self.subject.branch, result, landing)
        if result.stopped:
            expected = result.out_of_time or self.cancellation.requested
            job.runner.annotate("warning" if expected else "error", result.stopped)
        if landing.hold in _WARNINGS:
            job.runner.annotate("warning", _WARNINGS[landing.hold])
        if landing.clash:
            job.runner.annotate("warning", landing.clash)
        delivery = self._compose(plan, result, landing)
        is_news = result.outcomes or (result.reproduction and result.reproduction.reproduced)
        return self._send(delivery if is_news else as_remark(job, delivery))

    def _say_working(self, tasks: Sequence[Task]) -> None:
        job = self.job
        state = State(memory=job.thread.memory, working=True)
        job.thread.show(messages.working(job.runner, tasks), state)

    def _say_reproduced(self, found: Reproduction) -> None:
        """The search for a fix takes minutes, and often ends with none."""
        result = Result(None, self.settings.strategy, reproduction=found)
        self.job.thread.report = summary_of(self.job, result)
        self._say_working(())

    def _plan(self) -> Plan:
        with self.cancellation.allowed():
            self.job.checkout.switch(self.subject.start())
            return make_plan(self.job, self.subject.scope())

    def _solve(self, plan: Plan, earlier: Result | None = None) -> Result:
        job, settings = self.job, self.settings
        if job.orders.retry:
            tries = job.thread.memory.retries + 1
            seconds = settings.time_limit * min(tries + 1, _MOST_TIME)
            seed = (settings.seed + 1009 * tries) % 2**31  # far from the seeds of its batches
            settings = settings.model_copy(update={"seed": seed, "time_limit": seconds})
        transcript = None if earlier else job.runner.temp_file("stubwright-transcript.jsonl")
        if transcript:
            job.runner.step(f"The transcript is {transcript.name} in the runner's temp folder.")
        with self.cancellation.allowed():
            result = self.solve(
                *(job.checkout.root, plan.request, settings, job.runner),
                build=True,
                earlier=earlier,
                transcript=transcript,
                on_reproduced=None if earlier else self._say_reproduced,
            )
        check_changes(job.checkout, result.changes)
        return result

    def _land(self, plan: Plan, result: Result) -> tuple[Plan, Result, Landing]:
        """Commit on the branch. If it has moved, test again on its new head; never force."""
        for retests_left in range(_RETESTS, -1, -1):
            if not result.changes:
                return plan, result, Landing()
            if hold := NotPushed.SETTING if self.settings.push == "never" else self.subject.hold():
                return plan, result, Landing(hold=hold)
            # From here on, whatever goes wrong, the work can be had as a patch.
            stranded = Landing(hold=NotPushed.INTERRUPTED)
            self.job.thread.report = keep_for_later_steps(
                self.job, self.subject.branch, result, stranded
            )
            if landing := self._commit(plan, result):
                return plan, result, landing
            if not retests_left:
                break
            self.job.runner.step("The branch has moved. Testing again on its new head.")
            try:
                moved = self._plan().knowing(self.job, result).following(plan)
                judged = self._solve(moved, earlier=result)
            except Cancelled:
                break
            except StubwrightError as error:
                return plan, result, Landing(hold=NotPushed.MOVED, reason=str(error))
            if judged.stopped and judged.stopped != result.stopped:
                return plan, result, Landing(hold=NotPushed.MOVED, reason=judged.stopped)
            plan, result = moved, judged
        return plan, result, Landing(hold=NotPushed.MOVED)

    def _commit(self, plan: Plan, result: Result) -> Landing | None:
        """None when the branch is no longer where the run began."""
        api, subject = self.job.api, self.subject
        expected = plan.commit if subject.branch_exists else None
        try:
            commit, tree = create_commit(
                api, self.job.checkout, result, subject.offer(result, True)
            )
        except RefusedError as refusal:
            if refusal.status not in (403, 404):
                raise
            return Landing(hold=NotPushed.READ_ONLY, reason=refusal.reason)
        promise(self.job, self._compose(plan, result, Landing(commit)))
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
                return self._on_side_branch(refused, commit, tree) if expected else refused
            if not api.contains(subject.branch, commit):  # else a request that timed out did it
                return None
        return Landing(commit)

    def _on_side_branch(self, refused: Landing, commit: str, tree: str) -> Landing:
        # Named after its content, so that a second run finds it.
        branch = f"stubwright/{self.job.thread.number}-{tree[:7]}"
        try:
            self.job.api.add_branch(branch, commit)
        except ClashError as clash:
            return replace(refused, clash=str(clash))
        except RefusedError:
            if not self.job.api.head(branch):
                return refused
        return replace(refused, side_branch=branch)

    def _compose(self, plan: Plan, result: Result, landing: Landing) -> Delivery:
        offer = self.subject.offer(result, landing.commit is not None)
        return compose(self.job, self.subject.branch, plan, result, landing, offer)

    def _send(self, delivery: Delivery) -> None:
        if not delivery.is_new and (delivery.notes or delivery.replies or delivery.offer):
            promise(self.job, delivery)
        deliver(self.job.api, self.job.runner, self.job.thread, delivery)

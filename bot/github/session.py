"""One run: plan, solve, put the commit on the branch, and say what happened."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from bot.errors import Cancelled, StubwrightError
from bot.github import measuring, messages
from bot.github.commits import check_changes, message_for
from bot.github.composing import (
    as_remark,
    compose,
    compose_answer,
    keep_for_later_steps,
    summary_of,
)
from bot.github.confirming import Confirmations
from bot.github.covering import Cover, Covering
from bot.github.delivery import deliver, promise
from bot.github.job import Job
from bot.github.landing import Landing, NotPushed
from bot.github.planning import Plan, make_plan
from bot.github.pull import PullSubject
from bot.github.pushing import RETESTS, push, warn_of
from bot.github.rewriting import is_only_suggested
from bot.github.runner import Cancellation
from bot.github.state import Delivery, State
from bot.github.subject import Subject
from bot.settings import Settings
from bot.task import Reproduction, Result, Task

Solve = Callable[..., Result]

_MOST_TIME = 4  # times the time limit, after several retries


@dataclass
class Session:
    job: Job
    subject: Subject
    settings: Settings
    solve: Solve
    cover: Cover
    cancellation: Cancellation

    def run(self) -> None:
        """Code comes first, so that tests that were asked for at the same time cover it."""
        job, orders, figures = self.job, self.job.orders, self.job.thread.figures
        if skip_reason := self.subject.skip_reason():
            return self._answer(skip_reason)
        # On an issue, "add tests" is part of the request: new code comes with tests.
        tests = tuple(
            c for c in orders.commands if c.cover or (job.event.on_pull and c.wants_tests)
        )
        rest = replace(orders, commands=tuple(c for c in orders.commands if c not in tests))
        if rest.asked or rest.sweep:
            replace(self, job=replace(job, orders=rest))._write_code()
        if tests and not self.cancellation.requested:
            asked = replace(orders, commands=tests, label=None, sweep=False)
            replace(self, job=replace(job, orders=asked))._write_tests()
        if job.thread.figures and job.thread.figures != figures:
            job.runner.append_to_summary(job.thread.figures)
        return None

    def _write_code(self) -> None:
        job, plan = self.job, self._plan()
        request = plan.request
        if request.has_work:
            self._say_working(() if request.report else request.tasks)
            result = self._solve(plan)
            plan, result = plan.knowing(job, result).without_failed_rewrites(result)
            plan, result, landing = self._land(plan, result)
            self._measure_after(result, landing.commit or plan.commit)
        elif job.orders.asked:
            result = Result(None, self.settings.strategy, (), request.skipped, request.question)
            landing = Landing()
            self._measure(plan.commit)
        else:
            return self._follow_push(plan.commit)
        keep_for_later_steps(job, self.subject.branch, result, landing)
        if result.stopped:
            expected = result.out_of_time or self.cancellation.requested
            job.runner.annotate("warning" if expected else "error", result.stopped)
        warn_of(job, landing)
        delivery = self._compose(plan, result, landing)
        is_news = not all(map(is_only_suggested, result.outcomes))
        is_news |= bool(result.reproduction and result.reproduction.reproduced)
        if plan.problems and not is_news:
            job.runner.summarise(delivery.report)
        return self._send(delivery if is_news else as_remark(job, delivery))

    def _write_tests(self) -> None:
        subject = self.subject
        if not isinstance(subject, PullSubject):
            return self._answer(messages.skip_reason("cover"))
        delivery = Covering(self.job, subject, self.settings, self.cover, self.cancellation).run()
        if delivery.is_new:
            self._measure_after(Result(None, self.settings.strategy), delivery.commit)
        return self._send(delivery)

    def _follow_push(self, commit: str) -> None:
        thread = self.job.thread
        self.job.runner.step("This push has no new or changed stub.")
        before, was_working = thread.figures, thread.state.working
        self._measure(commit)
        if thread.figures != before or thread.state.working != was_working:
            thread.show("", State(memory=thread.memory))

    def _measure(self, commit: str, reported: Sequence[str] = ()) -> None:
        job, subject = self.job, self.subject
        if isinstance(subject, PullSubject) and measuring.are_due(job, commit):
            measuring.measure(job, subject, self.settings, self.cancellation, commit, reported)

    def _measure_after(self, result: Result, commit: str) -> None:
        """Finished work is waiting to be published, so no failure here may end the run."""
        with suppress(Cancelled):
            try:
                if not result.stopped:
                    self._measure(commit, [outcome.task.key for outcome in result.outcomes])
            except StubwrightError as error:
                self.job.runner.annotate("warning", f"The figures were not measured. {error}")

    def _answer(self, text: str) -> None:
        self.job.runner.add_to_summary(text)
        self._send(compose_answer(self.job, text))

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
            issue = self.subject.issue if isinstance(self.subject, PullSubject) else None
            return make_plan(self.job, self.subject.scope(), Confirmations(self.job, issue))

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
        for retests_left in range(RETESTS, -1, -1):
            if not result.changes:
                return plan, result, Landing()
            if hold := NotPushed.SETTING if self.settings.push == "never" else self.subject.hold():
                return plan, result, Landing(hold=hold)
            # From here on, whatever goes wrong, the work can be had as a patch.
            stranded = Landing(hold=NotPushed.INTERRUPTED)
            self.job.thread.report = keep_for_later_steps(
                self.job, self.subject.branch, result, stranded
            )
            message = message_for(result, self.subject.offer(result, True))
            composed = partial(self._compose, plan, result)
            if landing := push(self.job, self.subject, result.changes, message, composed):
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
            plan, result = moved.without_failed_rewrites(judged)
        return plan, result, Landing(hold=NotPushed.MOVED)

    def _compose(self, plan: Plan, result: Result, landing: Landing) -> Delivery:
        offer = self.subject.offer(result, landing.commit is not None)
        return compose(self.job, self.subject.branch, plan, result, landing, offer)

    def _send(self, delivery: Delivery) -> None:
        if not delivery.is_new and (delivery.notes or delivery.replies or delivery.offer):
            promise(self.job, delivery)
        deliver(self.job.api, self.job.runner, self.job.thread, delivery)

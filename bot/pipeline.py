"""One way through for the command and the action: a request in, a result out."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from bot import model as models
from bot.budget import Budget, Clock
from bot.change.body import code_of
from bot.change.edit import locate
from bot.environment.workspace import Workspace
from bot.errors import Cancelled, EngineError, StubwrightError, disk_fault
from bot.intake import scan
from bot.judge.lint import lint
from bot.progress import Progress
from bot.report.metrics import measure
from bot.reproduce.finding import ALREADY
from bot.runs.probing import outgrown
from bot.runs.suite import Suite
from bot.runs.versions import Tree
from bot.search.inquiry import Inquiry
from bot.search.scheduler import Scheduler
from bot.search.work import Studio
from bot.settings import Settings
from bot.task import (
    BugReport,
    Caution,
    Change,
    Concern,
    Coverage,
    Goal,
    Outcome,
    Reproduction,
    Request,
    Result,
    Skipped,
    Task,
    Verdict,
)
from bot.testgen.safe_cases import is_a_plain_call
from bot.transcript import Transcript

MAX_FUNCTIONS = 20
_OUT_OF_TIME = "The total time limit was reached. Raise total-time-limit, or run again."
_NEEDS_SANDBOX = (
    "Which call is wrong, and what should it give? The report's code is not run without the "
    "sandbox: leave out --no-sandbox, or add a line such as `name(1) == 2`."
)
_SURVEY_SHARE = 0.2  # of time-limit


def run(
    root: Path,
    request: Request,
    settings: Settings,
    progress: Progress,
    *,
    open_model: Callable[[str, Progress], models.Model] | None = None,
    build: bool = False,
    sandboxed: bool = True,
    earlier: Result | None = None,
    transcript: Path | None = None,
    replaced: Mapping[str, bytes | None] | None = None,
    clock: Clock | None = None,
    on_reproduced: Callable[[Reproduction], None] | None = None,
) -> Result:
    """Work on a copy of `root`, which is never written to.

    `build` makes an environment for the project instead of using the one it has. With `earlier`,
    that result's candidates are judged again and no model is loaded. When the run is cancelled,
    the engine dies or the disk fails, the result holds what was finished and says why it stopped.
    `replaced` gives files that differ in the copy; None leaves one out. `on_reproduced` hears of a
    bug report's reproduction before the search for a fix begins.
    """
    total = Budget(settings.total_time_limit, clock)
    request = within_limit(request if sandboxed else _without_report(request))
    result = Result(
        earlier.model if earlier else None, settings.strategy, (), request.skipped, request.question
    )
    if not request.has_work:
        return result
    with ExitStack() as stack:
        has_stubs = any(task.goal is Goal.IMPLEMENT for task in request.tasks)
        if has_stubs and not (open_model or earlier):  # any other request may need no model
            open_model = stack.enter_context(models.early_opener(settings))
        team = _Models(settings, progress, open_model or models.opener(settings), stack, earlier)
        model = None if earlier else team.main
        studio = Studio(settings, total, model, team.critic, progress, Transcript(transcript))
        job = _Job(studio, request, earlier, on_reproduced)
        try:
            progress.step("Preparing a copy of the project")
            paths = request.report.paths if request.report else [t.path for t in request.tasks]
            make = partial(
                Workspace,
                root,
                progress=progress,
                paths=paths,
                build=build,
                sandboxed=sandboxed,
                replaced=replaced,
            )
            stubs = scan(root).tasks
            workspace = stack.enter_context(make(settings, seconds=total.left / 2))
            if build and (notice := _too_old(workspace, settings, stubs)):
                workspace.close()
                newer = settings.model_copy(update={"python": "{}.{}".format(*sys.version_info)})
                workspace = stack.enter_context(make(newer, seconds=total.left / 2))
                workspace.notices = (notice, *workspace.notices)
            job.work_in(workspace, stubs)
        except Cancelled:
            job.stopped = "The run was cancelled."
        except EngineError as error:
            job.stopped = str(error)
        except (StubwrightError, OSError) as error:
            job.stopped = disk_fault(error) if isinstance(error, OSError) else str(error)
            if not job.has_finished_any:
                raise StubwrightError(job.stopped) from error
        result = job.added_to(result)
        return replace(
            result,
            model=team.name,
            notices=tuple(dict.fromkeys([*team.notices, *result.notices])),
            model_notices=tuple(team.notices),
        )


class _Job:
    """A run's progress, which can be read out wherever it stops."""

    def __init__(
        self,
        studio: Studio,
        request: Request,
        earlier: Result | None,
        on_reproduced: Callable[[Reproduction], None] | None,
    ) -> None:
        self.stopped: str | None = None
        self._studio, self._scheduler = studio, Scheduler(studio)
        self._report, self._tasks, self._question = request.report, request.tasks, request.question
        self._known = {outcome.task.key: outcome for outcome in earlier.outcomes} if earlier else {}
        self._on_reproduced = on_reproduced
        self._reproduction: Reproduction | None = None
        self._tree: Tree | None = None
        self._notices: list[str] = []

    @property
    def has_finished_any(self) -> bool:
        return bool(self._scheduler.outcomes)

    def work_in(self, workspace: Workspace, stubs: Sequence[Task]) -> None:
        studio, scheduler = self._studio, self._scheduler
        new = (task for task in self._tasks if task.goal is Goal.IMPLEMENT)
        tree = self._tree = Tree(workspace, [*stubs, *new])
        suites = self._inquire(tree, self._report) if self._report else None
        if suites is None:
            suites = self._survey(tree, self._tasks)
            scheduler.solve(suites, self._known)
        self._notices += [*workspace.notices, *(n for s in suites.values() for n in s.notices)]
        if len(scheduler.outcomes) + len(scheduler.unneeded) < len(self._tasks):
            self.stopped = _OUT_OF_TIME
        studio.progress.step("Checking the style of the change")
        self._notices += _add_findings(tree, scheduler.outcomes, studio.total.left)

    def added_to(self, result: Result) -> Result:
        tree, outcomes, unneeded = self._tree, self._scheduler.outcomes, self._scheduler.unneeded
        needed = (task for task in self._tasks if task not in unneeded)
        finished = [_finished(tree, task, outcomes.get(task), self.stopped) for task in needed]
        left = (Skipped(t.name, t.path, "it did not need to change") for t in unneeded)
        return replace(
            result,
            outcomes=tuple(_with_earlier_costs(finished, self._known)),
            changes=tree.changes() if tree else (),
            skipped=(*left, *result.skipped),
            question=self._question,
            unneeded=tuple(unneeded),
            notices=tuple(self._notices),
            stopped=self.stopped,
            out_of_time=self.stopped == _OUT_OF_TIME,
            seconds=self._studio.total.spent,
            reproduction=self._reproduction,
        )

    def _inquire(self, tree: Tree, report: BugReport) -> Mapping[Task, Suite] | None:
        """None if the report's words ask for something that its code does not show."""
        told, self._tasks = self._tasks, ()
        inquiry = Inquiry(self._studio, tree, report)
        found = self._reproduction = inquiry.reproduce(told, partial(self._survey, tree))
        # An example from a comment becomes a test even if the code meets it.
        is_a_test = any(e.source == "comment" for task in told for e in task.examples)
        is_for_another = found.expected and self._studio.settings.strategy != "auto"
        if told and (
            inquiry.is_unclear or is_for_another or (is_a_test and found.remark == ALREADY)
        ):
            self._tasks, self._reproduction = told, None
            return None
        self._question = inquiry.question
        if found.expected and self._on_reproduced:
            self._on_reproduced(found)
        # Where the reporter names several places, the fix may need them all.
        earlier = list(self._known.values())
        is_wide = (
            len(told) > 1 and bool(found.expected) and not any(o.task.is_reported for o in earlier)
        )
        if mended := inquiry.mend(earlier, is_first_try=is_wide):
            self._scheduler.take(*mended)
            self._tasks = tuple(self._scheduler.outcomes)
        elif is_wide:
            self._tasks = told
            return None
        return inquiry.suites

    def _survey(self, tree: Tree, tasks: Sequence[Task]) -> dict[Task, Suite]:
        studio = self._studio
        studio.progress.step("Running the project's tests")
        seconds = min(studio.settings.time_limit, studio.total.left) * _SURVEY_SHARE
        folders = {task: tree.workspace.project_dir(task.path) for task in tasks}
        suites = {folder: Suite(tree, folder, studio.total) for folder in folders.values()}
        for folder, suite in suites.items():
            suite.survey([task for task in tasks if folders[task] == folder], seconds)
        return {task: suites[folder] for task, folder in folders.items()}


def _too_old(workspace: Workspace, settings: Settings, stubs: Sequence[Task]) -> str | None:
    """Why the Python that the project declares will not do."""
    if settings.python or workspace.version >= sys.version_info[:2]:
        return None
    error = outgrown(Tree(workspace, stubs))
    return error and "The project does not load on Python {}.{} (`{}`).".format(
        *workspace.version, error[:200]
    )


def _without_report(request: Request) -> Request:
    """A stranger's code runs nowhere but in the sandbox."""
    if request.report is None:
        return request
    told = (e for task in request.tasks for e in task.examples if e.source == "issue")
    if request.tasks and all(map(is_a_plain_call, told)):
        return replace(request, report=None)
    return Request(skipped=request.skipped, question=_NEEDS_SANDBOX)


class _Models:
    """A run's models. Each is opened when it is first needed, and closed with `stack`."""

    def __init__(
        self,
        settings: Settings,
        progress: Progress,
        open_model: Callable[[str, Progress], models.Model],
        stack: ExitStack,
        earlier: Result | None,
    ) -> None:
        self._settings, self._progress = settings, progress
        self._open_model, self._stack = open_model, stack
        self._opened: dict[str, models.Model] = {}
        self.name = earlier.model if earlier else None
        self.notices = list(earlier.model_notices if earlier else ())

    def main(self) -> models.Model:
        model = self._open(self._settings.model)
        self.name = model.name
        return model

    def critic(self) -> models.Model | None:
        settings, spec = self._settings, self._settings.critic_model
        if not spec or spec == settings.model or settings.strategy != "planner-coder-critic":
            return None
        if spec not in self._opened:
            name = self._open(spec).name
            self.notices.append(f"The critic's model is {name}.")
        return self._opened[spec]

    def _open(self, spec: str) -> models.Model:
        if spec not in self._opened:
            model = self._opened[spec] = self._open_model(spec, self._progress)
            self._stack.callback(model.close)
            self.notices.extend(filter(None, [models.disclosure(model)]))
        return self._opened[spec]


def within_limit(request: Request) -> Request:
    """The request as one run takes it: functions past the limit are skipped."""
    reason = f"one run takes at most {MAX_FUNCTIONS} functions; run again for the rest"
    past = request.tasks[MAX_FUNCTIONS:]
    extra = {member for task in past for member in Change.of(task, request.tasks).tasks}
    skipped = (Skipped(task.name, task.path, reason) for task in request.tasks if task in extra)
    tasks = tuple(task for task in request.tasks if task not in extra)
    return replace(request, tasks=tasks, skipped=(*skipped, *request.skipped))


def _add_findings(tree: Tree, outcomes: dict[Task, Outcome], seconds: float) -> list[str]:
    findings, notices = lint(tree, [o for o in outcomes.values() if o.kept], seconds)
    for task, found in findings.items():
        cautions = (*outcomes[task].cautions, *(Caution(Concern.LINT, text) for text in found))
        outcomes[task] = replace(outcomes[task], cautions=cautions)
    return notices


def _finished(tree: Tree | None, task: Task, outcome: Outcome | None, why: str | None) -> Outcome:
    """Add the metrics, and line numbers that allow for the changes made after this one."""
    if outcome is None or tree is None:
        return Outcome(task, Verdict.UNSOLVED, reason=why or "", tried=False)
    if not outcome.kept:
        pushable = outcome.attempt if outcome.verdict is not Verdict.UNSOLVED else None
        return replace(outcome, metrics=measure(pushable.code) if pushable else None)
    source = tree.source(task.path)
    function = locate(source, task)
    shift = function.lines[0] - outcome.lines[0]
    return replace(
        outcome,
        lines=function.lines,
        coverage=outcome.coverage and _shifted(outcome.coverage, shift),
        metrics=measure(code_of(source, function)),
    )


def _shifted(coverage: Coverage, by: int) -> Coverage:
    return replace(
        coverage,
        missed_lines=tuple(line + by for line in coverage.missed_lines),
        # A negative end is coverage.py's mark for leaving the function.
        missed_branches=tuple(
            (a + by, b + by if b > 0 else b) for a, b in coverage.missed_branches
        ),
    )


def _with_earlier_costs(outcomes: list[Outcome], earlier: dict[str, Outcome]) -> Iterator[Outcome]:
    for outcome in outcomes:
        old = earlier.get(outcome.task.key)
        if old is None:
            yield outcome
        elif not old.proposal.candidates and old.verdict is Verdict.UNSOLVED:
            yield replace(old, task=outcome.task)  # there was nothing to judge again
        else:
            seconds = outcome.seconds + old.seconds
            yield replace(
                outcome,
                seconds=seconds,
                tokens=old.tokens,
                prompt_tokens=old.prompt_tokens,
                calls=old.calls,
                out_of_time=old.out_of_time,
            )

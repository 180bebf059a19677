"""One run of `cover`: functions in, new tests and figures out."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from bot import intake
from bot import model as models
from bot.budget import Budget
from bot.cover.searching import File, FileSearch, Found
from bot.cover.values import CoveredFile, CoveredFunction, CoverResult
from bot.cover.writing import Written, written
from bot.environment.workspace import Workspace
from bot.errors import Cancelled, EngineError, StubwrightError
from bot.progress import Progress
from bot.runs.pytest_run import Pace, TestRun, coverage_of, file_part
from bot.runs.suite import Suite
from bot.runs.versions import Tree, Version
from bot.settings import Settings
from bot.source import SourceError
from bot.task import Coverage, FileChange, Site, Skipped, Task

MAX_FILES = 50
_LEAST_SECONDS = 20  # for a file
_SURVEY_SHARE = 0.2  # of the total time
_NEEDS_SANDBOX = "`cover` tries inputs that nobody wrote, so it runs only in the sandbox."
_OUT_OF_TIME = "the total time limit was reached; raise total-time-limit, or run again"


def run(
    root: Path,
    sites: Sequence[Site],
    settings: Settings,
    progress: Progress,
    *,
    open_model: Callable[[str, Progress], models.Model] | None = None,
    build: bool = False,
    sandboxed: bool = True,
    replaced: Mapping[str, bytes | None] | None = None,
) -> CoverResult:
    """Work on a copy of `root`, as `pipeline.run` does. Each file has one `time-limit`."""
    if not sandboxed:
        raise StubwrightError(_NEEDS_SANDBOX)
    if not sites:
        return CoverResult()
    total, paths = Budget(settings.total_time_limit), list(dict.fromkeys(s.path for s in sites))
    too_many = f"one run takes at most {MAX_FILES} files; name the others in another"
    skipped = [Skipped("", path, too_many) for path in paths[MAX_FILES:]]
    paths = paths[:MAX_FILES]
    with ExitStack() as stack:
        progress.step("Preparing a copy of the project")
        workspace = Workspace(
            root,
            settings,
            progress,
            paths=paths,
            build=build,
            seconds=total.left / 2,
            replaced=replaced,
        )
        stack.enter_context(workspace)
        tree = Tree(workspace, intake.scan(workspace.root).tasks)
        job = _Job(
            tree, settings, progress, total, open_model or models.opener(settings), stack, skipped
        )
        stopped = None
        try:
            for folder in dict.fromkeys(map(workspace.project_dir, paths)):
                own = [p for p in paths if workspace.project_dir(p) == folder]
                job.cover(Suite(tree, folder, total), [s for s in sites if s.path in own])
        except Cancelled:
            stopped = "The run was cancelled."
        except EngineError as error:
            stopped = str(error)
        notices = tuple(dict.fromkeys([*workspace.notices, *job.notices]))
        return CoverResult(
            tuple(job.files),
            job.changes,
            tuple(skipped),
            notices,
            job.model_name,
            stopped,
            total.spent,
        )


@dataclass(frozen=True)
class _Part:
    """One file's share."""

    tasks: Sequence[Task]
    found: Found
    written: Written


@dataclass
class _Job:
    tree: Tree
    settings: Settings
    progress: Progress
    total: Budget
    open_model: Callable[[str, Progress], models.Model]
    stack: ExitStack
    skipped: list[Skipped]
    files: list[CoveredFile] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    model_name: str | None = None
    changes: tuple[FileChange, ...] = ()  # with which the whole suite has run

    def cover(self, suite: Suite, sites: Sequence[Site]) -> None:
        """The files of one project. Its tests run before the first and after the last."""
        tree, keys = self.tree, {site.key for site in sites} - self.tree.stubs.keys()
        paths = dict.fromkeys(site.path for site in sites)
        files = [file for path in paths if (file := File.read(tree, path, keys)).wanted]
        if not files:
            return
        self._survey(suite, [task for file in files for task in file.wanted])
        start, parts = tree.accepted, []
        for place, file in enumerate(files):
            left = self.total.left - suite.before.seconds * 3  # for the last runs of the suite
            share = max(left / (len(files) - place), _LEAST_SECONDS)
            if place and left < _LEAST_SECONDS:
                self.skipped.append(Skipped("", file.path, _OUT_OF_TIME))
            elif part := self._part(suite, file, min(self.settings.time_limit, share)):
                parts.append(part)
        self._finish(suite, parts, start)
        self.changes = tree.changes()

    def _survey(self, suite: Suite, tasks: Sequence[Task]) -> None:
        self.progress.step("Running the project's tests")
        suite.survey(tasks, self.total.left * _SURVEY_SHARE)
        self.notices += suite.notices
        if suite.is_broken:
            raise StubwrightError(
                f"{suite.notices[0]} No test was written. Mend that, and run again."
            )
        unrun = len(suite.before.unrun) + sum(
            r.state != "passed" for r in suite.before.tests.values()
        )
        if unrun:
            self.notices.append(
                f"{unrun:,} of the project's tests failed or did not run here, "
                "so a new test may repeat what one of those shows."
            )

    def _part(self, suite: Suite, file: File, seconds: float) -> _Part | None:
        budget, path = self.total.part(seconds), file.path
        seed, progress = self.settings.seed, self.progress
        found = FileSearch(suite, file, budget, seed, progress, lambda: self._model).run()
        if found.failure:
            self.skipped.append(Skipped("", path, f"it {found.failure}"))
            return None
        self.progress.step(f"{path}: writing tests")
        try:
            result = written(suite, self.tree.accepted, found.pins, budget)
        except SourceError as error:
            self.skipped.append(Skipped("", path, str(error)))
            return None
        if lost := len(found.pins) - len(result.pins):
            self.notices.append(
                f"{lost:,} of the cases for {path} were left out: they did not pass under pytest."
            )
        self.tree.accepted = result.version
        return _Part(file.wanted, found, result)

    def _finish(self, suite: Suite, parts: Sequence[_Part], start: Version) -> None:
        if not parts:
            return
        self.progress.step("Measuring coverage")
        tasks, version = [task for part in parts for task in part.tasks], self.tree.accepted
        known = [test for test, record in suite.before.tests.items() if record.state == "passed"]
        before = self._measured(suite, start, tasks) if known else None
        after = self._measured(suite, version, tasks) if version != start else before
        if after and (objection := _objection(suite, before, after, parts)):
            self.notices.append(f"No test was added: with the new ones, {objection}.")
            parts, after = [replace(part, written=Written(start)) for part in parts], before
            self.tree.accepted = start
        self.files += (self._figures(suite, part, before, after) for part in parts)

    def _measured(self, suite: Suite, version: Version, tasks: Sequence[Task]) -> TestRun:
        slow = [*suite.before.unrun, *(t for t, r in suite.before.tests.items() if r.is_cut)]
        seconds = max(self.total.left, suite.before.seconds * 3, 60)
        return suite.run(
            version, None, seconds, measure={t.path for t in tasks}, pace=Pace(never=slow)
        )

    def _figures(
        self, suite: Suite, part: _Part, before: TestRun | None, after: TestRun | None
    ) -> CoveredFile:
        path, found, pins = part.tasks[0].path, part.found, part.written.pins
        source, functions = self.tree.source(path), []
        for task in dict.fromkeys([*part.tasks, *found.findings]):
            was, now = (
                coverage_of(run.report, suite.selector(path), source, task, even_if_unrun=True)
                if run
                else None
                for run in (before, after)
            )
            is_whole = now and not now.missed_lines and task.lines[0] < task.lines[1]
            remark = "" if is_whole else found.remarks.get(task, "")
            findings = tuple(found.findings.get(task, ()))
            if task in part.tasks:
                functions.append(
                    CoveredFunction(
                        task, task.lines[0], was or _untouched(now), now, findings, remark
                    )
                )
        caught = found.caught + len({fault for pin in pins for fault in pin.faults})
        return CoveredFile(
            path,
            tuple(functions),
            part.written.path,
            len(pins),
            found.seeded,
            found.caught,
            caught,
            found.calls,
        )

    @cached_property
    def _model(self) -> models.Model | None:
        """The tests that were found without it are worth having in any event."""
        try:
            model = self.open_model(self.settings.model, self.progress)
        except Cancelled:
            raise
        except StubwrightError as error:
            self.notices.append(f"The model was not asked for inputs. {error}")
            return None
        self.stack.callback(model.close)
        self.model_name = model.name
        self.notices.extend(filter(None, [models.disclosure(model)]))
        return model


def _objection(suite: Suite, before: TestRun | None, after: TestRun, parts: Sequence[_Part]) -> str:
    """Why the project would be worse off with the new tests."""
    if not after.complete or after.failed_start:
        return f"pytest {after.ending}"
    files = {suite.selector(part.written.path) for part in parts if part.written.path}
    for test, record in after.tests.items():
        earlier = [run.tests.get(test) for run in (suite.before, before) if run]
        has_passed = all(other and other.state == "passed" for other in earlier)
        is_new = file_part(test) in files and not any(earlier)
        if record.state != "passed" and (has_passed or is_new):
            return f"`{test}` fails (`{record.message[:200]}`)"
    return ""


def _untouched(later: Coverage | None) -> Coverage | None:
    """For a file that no test had loaded. Only the counts are known."""
    return later and Coverage(
        later.lines, (0,) * later.lines, later.branches, ((0, 0),) * later.branches
    )

"""A bug report from end to end: reproduce it, rank the suspects, and look for a fix."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from bot.intake.project import Project
from bot.judge.verdict import Judged
from bot.locate.scene import Scene
from bot.locate.sites import Sites
from bot.reproduce import Finding, account, reproduce
from bot.reproduce.finding import as_script
from bot.runs.scripts import run_scripts
from bot.runs.suite import Suite
from bot.runs.versions import Tree, Version
from bot.search.mending import Mender
from bot.search.work import Studio, Work
from bot.task import BugReport, Outcome, Reproduction, Suspect, Task, Verdict
from bot.testgen.safe_cases import unsafe_word

SUSPECTS = 3
_ADVICE = 3  # sentences of the latest comments that the model is shown
_SCREEN_SECONDS = 20
_EFFECTS = {"process": "starts a process", "network": "uses the network", "file": "writes a file"}

Survey = Callable[[Sequence[Task]], Mapping[Task, Suite]]


class Inquiry:
    def __init__(self, studio: Studio, tree: Tree, report: BugReport) -> None:
        self._studio, self._tree, self._report = studio, tree, report
        self._finding = Finding()
        self._scenes: list[Scene] = []
        self.suites: Mapping[Task, Suite] = {}

    def reproduce(self, told: Sequence[Task], survey: Survey) -> Reproduction:
        """`told` has the tasks that the report's words alone suggest."""
        studio, total = self._studio, self._studio.total
        budget = total.part(min(studio.settings.time_limit, total.left))
        studio.progress.step("Running the report's code")
        finding = self._finding = reproduce(self._tree, self._report, told, budget)
        if shown := finding.shown:
            said = "\n".join(p.text for p in self._report.passages if p.kind != "output")
            runs = [(found.setup, found.record) for found in finding.failing or [shown]]
            project = Project(self._tree.workspace.root)
            sites = Sites(project, said, str(shown.example), runs, finding.working)
            self.suites = survey(sites.tasks) if sites.ran else {}
            self._scenes = sites.ranked(self._passing)
        suspects = [Suspect(s.task.name, s.task.path, s.line) for s in self._scenes[:SUSPECTS]]
        found = account(finding, suspects, budget.spent)
        studio.transcript.record("reproduction", **vars(found))
        return found

    @property
    def question(self) -> str | None:
        """For a report that shows a result and does not say what it should be."""
        if complaint := self._finding.complaint:
            call = complaint.example.call
            return f"What should `{call}` give? Please answer in the form `{call} == …`."
        return None

    def mend(self, earlier: Sequence[Outcome]) -> tuple[Work, Judged] | None:
        """What was spent and found. None if there is nothing to look for."""
        report = self._report
        advice = (p.text for p in report.passages if p.is_later and p.kind == "sentence")
        story = "\n".join([report.title, *list(advice)[-_ADVICE:]])
        mender = Mender(self._studio, story, self._finding, self._scenes, self.suites)
        if not mender.works:
            return None
        judged = mender.mend(dict(report.shown), earlier)
        first = mender.works[0]
        if judged is None:
            reason = "No fix was found that meets the report and keeps the project's tests passing."
            judged = Judged([Outcome(first.task, Verdict.UNSOLVED, reason=reason)])
        (outcome,) = judged.outcomes
        work = Work(outcome.task, first.suite, outcome.proposal, mender.budget.spent)
        for own in mender.works:
            work.usage.add(own.usage)
        return work, self._screened(judged)

    def _passing(self, task: Task) -> int:
        suite = self.suites.get(task)
        tests = suite.reaching(task) if suite else []
        return len(tests) - len(suite.fails(tests)) if suite else 0

    def _screened(self, judged: Judged) -> Judged:
        """What we commit runs with no sandbox, and anyone can write an issue."""
        (outcome,), version = judged.outcomes, judged.version
        if not version or not outcome.test_path or not (why := self._danger(outcome, version)):
            return judged
        warning = f"The regression test {why}, so it is not committed. Read it before you add it."
        bare = replace(outcome, tests=(), test_path=None, warnings=(warning, *outcome.warnings))
        files = {path: data for path, data in version.files.items() if path == outcome.task.path}
        return Judged([bare], Version(files, version.filled))

    def _danger(self, outcome: Outcome, version: Version) -> str:
        workspace = self._tree.workspace
        own = Project(workspace.root).paths
        packages = {workspace.module_name(path).partition(".")[0] for path in own}
        cases = [case for case in outcome.tests if case in outcome.task.examples or case.home]
        if word := next(filter(None, (unsafe_word(case, packages) for case in cases)), None):
            return f"uses `{word}`"
        ran = run_scripts(self._tree, list(map(as_script, cases)), _SCREEN_SECONDS, version=version)
        records = [record for script in ran.scripts for record in script]
        effects = {effect for record in records if record for effect in record.effects}
        return _EFFECTS[min(effects)] if effects else "could not be watched" * (None in records)

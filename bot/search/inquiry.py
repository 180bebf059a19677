"""A bug report from end to end: reproduce it, rank the suspects, and look for a fix."""

from collections.abc import Callable, Mapping, Sequence

from bot.intake.project import Project
from bot.judge.verdict import Judged
from bot.locate.scene import Scene
from bot.locate.sites import Sites
from bot.reproduce import Finding, account, reproduce
from bot.runs.suite import Suite
from bot.runs.versions import Tree
from bot.search.mending import Mender
from bot.search.work import Studio, Work
from bot.task import BugReport, Evidence, Mismatch, Outcome, Reproduction, Suspect, Task, Verdict

SUSPECTS = 3
_ADVICE = 3  # sentences of the latest comments that the model is shown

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
            self.suites = survey(sites.tasks) if sites.can_be_mended else {}
            self._scenes = sites.ranked(self._passing)
        suspects = [Suspect(s.name, s.task.path, s.line) for s in self._scenes[:SUSPECTS]]
        found = account(finding, suspects, budget.spent)
        studio.transcript.record("reproduction", **vars(found))
        return found

    @property
    def is_unclear(self) -> bool:
        """Whether running it left open what the report wants, though nothing stood in its way."""
        return self._finding.is_unclear

    @property
    def question(self) -> str | None:
        """Only where the report does not hold the answer."""
        finding = self._finding
        if open_ := finding.complaint or (finding.last if finding.is_unclear else None):
            call = open_.example.call
            return f"What should `{call}` give? Please answer in the form `{call} == …`."
        return self._report.question if self._finding.is_unclear else None

    def mend(
        self, earlier: Sequence[Outcome], is_first_try: bool
    ) -> tuple[list[Work], Judged] | None:
        """What was spent and found. None if there is nothing to look for.

        A first try is quick, and gives None unless it is sure of a fix.
        """
        report = self._report
        advice = (p.text for p in report.passages if p.is_later and p.kind == "sentence")
        story = "\n".join([report.title, *list(advice)[-_ADVICE:]])
        mender = Mender(self._studio, story, self._finding, self._scenes, self.suites)
        if not mender.works:
            return None
        judged = (
            mender.mend_for_sure() if is_first_try else mender.mend(dict(report.shown), earlier)
        )
        if judged is None and is_first_try:
            return None
        first = mender.works[0]
        if judged is None:
            judged = Judged([_unmended(first.task, mender.in_the_way)])
        seconds = mender.budget.spent / len(judged.outcomes)
        works = [Work(o.task, first.suite, o.proposal, seconds) for o in judged.outcomes]
        for own in mender.works:
            works[0].usage.add(own.usage)
        return works, judged

    def _passing(self, task: Task) -> int:
        suite = self.suites.get(task)
        tests = suite.reaching(task) if suite else []
        return len(tests) - len(suite.fails(tests)) if suite else 0


def _unmended(task: Task, in_the_way: Sequence[Mismatch]) -> Outcome:
    reason = "No fix was found that meets the report and keeps the project's tests passing."
    if in_the_way:
        reason = (
            f"Every fix that met the report fails `{in_the_way[0].case}`. If that test asks for "
            "what the report complains of, change it first."
        )
    evidence = Evidence(failures=tuple(in_the_way))
    return Outcome(task, Verdict.UNSOLVED, reason=reason, evidence=evidence)

"""One suspect of a bug report: what a fix there must meet, and how a candidate fares."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from bot.budget import Budget
from bot.change.cases import input_of
from bot.change.names import unqualified
from bot.judge.verdict import Judged, judge
from bot.judge.workbench import Workbench
from bot.locate.scene import Scene
from bot.reproduce import Failure, Finding
from bot.runs.bodies import BodyRunner
from bot.runs.records import CaseRecord
from bot.runs.suite import Suite
from bot.runs.variants import sift
from bot.search.work import Studio, Work
from bot.task import Candidate, Example, Method, Mismatch, Patch, Proposal, Task
from bot.testgen.inputs import vary

_SIFT_SECONDS = 12
_NO_RESULT = "The report gives no result, and the fix only ends the error."
_ANY_ERROR = "The report does not say which error it wants."


@dataclass(frozen=True)
class Effect:
    """What a candidate that meets the report does to other inputs."""

    compared: int
    breaks: int  # how many now raise
    changed: frozenset[int]  # the probes that have another result
    answers: tuple[str, ...]  # a fingerprint for each probe


class SiteTrial:
    def __init__(
        self,
        studio: Studio,
        budget: Budget,
        finding: Finding,
        scene: Scene,
        suite: Suite,
        story: str,
    ) -> None:
        self.scene, self.budget = scene, budget
        self._studio, self._finding, self._story = studio, finding, story
        task = scene.task
        self._here = [found for found in finding.failing if _passes_through(found, scene)]
        self.failing = [replace(found.example, home=task.path) for found in self._here]
        self.mismatches = [Mismatch(_short(f.example), f.record.got) for f in self._here]
        quotes = dict.fromkeys(found.quote for found in self._here if found.quote)
        holding = [replace(found.example, home=task.path) for found in finding.holding]
        self._required = [*self.failing, *holding]
        reported = replace(
            task,
            examples=tuple(self._required),
            unreadable=(),
            description="\n".join([story, *quotes]),
            is_reported=True,
            doubt=_doubt(self._here, finding.failing),
        )
        self.work = Work(reported, suite)

    @cached_property
    def bench(self) -> Workbench:
        task = self.work.task
        self.work.task = replace(task, examples=(*self._documented(), *task.examples))
        return self._studio.bench(self.work, self.budget)

    @cached_property
    def probes(self) -> list[Example]:
        others = (replace(example, home=self.scene.task.path) for example in self._finding.others)
        return [*vary(self.failing[0], self.scene.body), *others]

    def at(self, task: Task, scene: Scene | None = None) -> "SiteTrial":
        """The same report at another site, or at this one with other parameters."""
        scene = replace(scene or self.scene, task=task)
        return SiteTrial(
            self._studio, self.budget, self._finding, scene, self.work.suite, self._story
        )

    def among(self, sites: Sequence["SiteTrial"], doubt: str = "") -> Task:
        """Its task in a change of several sites, which meet the report between them."""
        task, finding = self.bench.task, self._finding
        here = [found for found in finding.failing if any(found in site._here for site in sites)]
        home = sites[0].scene.task.path
        shared = (replace(found.example, home=home) for found in (*here, *finding.holding))
        documented = (example for example in task.examples if example not in self._required)
        return replace(
            task,
            examples=(*documented, *shared),
            change="the fix" * (len(sites) > 1),
            doubt=_doubt(here, finding.failing) or doubt,
        )

    def bench_with(self, task: Task, patch: Patch) -> Workbench:
        """For a task from `among`, with the patch's other sites held fixed."""
        others = {other: body for other, body in patch.items() if other != task}
        return self._studio.bench(replace(self.work, task=task), self.budget, (), others)

    def effects(self, candidates: Sequence[Candidate]) -> dict[Candidate, Effect]:
        """Of those candidates that meet the report."""
        if not candidates or not self.budget.left:
            return {}
        runner, seconds = self.bench.runner, min(self.budget.left, _SIFT_SECONDS)
        found = sift(
            runner, runner.present, candidates, self._required, self.probes, seconds=seconds
        )
        return {new: self._effect(found.old, answers) for new, answers in found.passing.items()}

    def passes(self, candidate: Candidate) -> bool:
        """With the project's tests and the docstring's examples."""
        return self.bench.check(candidate).viable

    def judged(
        self, candidates: Sequence[Candidate], doubt: str, cases: Sequence[Example]
    ) -> Judged:
        bench = self.bench
        if doubt and not bench.task.doubt:
            work = replace(self.work, task=replace(bench.task, doubt=doubt))
            bench = self._studio.bench(work, self.budget)
        edits = tuple(replace(candidate, method=Method.EDIT) for candidate in candidates)
        return judge(bench, Proposal(edits, tuple(cases)))

    def _documented(self) -> list[Example]:
        """The docstring's examples that hold today. One for the report's call gives way to it."""
        task = self.scene.task
        runner = BodyRunner(self.work.suite.tree, task, self.budget, self._studio.transcript)
        asked = {unqualified(input_of(e), task.path, runner.names) for e in self.failing}
        exact = set(map(input_of, self.failing))
        answers = zip(task.examples, runner.answers(runner.present, task.examples), strict=True)
        return [
            example
            for example, record in answers
            if input_of(example) in exact
            or (record.state == "passed" and input_of(example) not in asked)
        ]

    def _effect(self, old: Sequence[CaseRecord], new: Sequence[CaseRecord]) -> Effect:
        """A call that crashed as the report's did may do as it likes."""
        crashes = {found.record.raised[0] for found in self._here if found.record.raised}
        pairs = [
            pair for pair in zip(old, new, strict=False) if pair[0].print not in ("", *crashes)
        ]
        breaks = sum(was.returned and not now.returned for was, now in pairs)
        changed = frozenset(n for n, (was, now) in enumerate(pairs) if was.print != now.print)
        return Effect(len(pairs), breaks, changed, tuple(record.print for record in new))


def _passes_through(found: Failure, scene: Scene) -> bool:
    task = scene.task
    traces = (*found.setup.functions, *found.record.functions)
    return task.is_statement or any(
        trace.path == task.path and task.lines[0] <= trace.lines[-1] <= task.lines[1]
        for trace in traces
    )


def _doubt(here: Sequence[Failure], failing: Sequence[Failure]) -> str:
    if elsewhere := [found for found in failing if found not in here]:
        return f"The fix does not reach `{elsewhere[0].example.call}`, which the report also has."
    doubts = [
        found.doubt
        or _ANY_ERROR * (found.example.raises == "Exception")
        or _NO_RESULT * (not found.example.has_result)
        for found in here
    ]
    return doubts[0] if doubts and all(doubts) else ""


def _short(example: Example) -> str:
    lines = [line for line in str(example).split("\n") if not line.startswith(("import ", "from "))]
    return "\n".join(lines) + " without an error" * (not example.has_result)

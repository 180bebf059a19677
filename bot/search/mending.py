"""Look for the fix of a reproduced report: at the likeliest sites, by rule and then by model."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

from bot.agents import editor, patterns, programmer
from bot.agents.conversation import Conversation
from bot.budget import Budget
from bot.change.cases import input_of
from bot.change.names import unqualified
from bot.context.relevance import Context
from bot.errors import EngineError, StubwrightError
from bot.judge.hardcoding import cheats
from bot.judge.verdict import Judged, judge
from bot.judge.workbench import Workbench
from bot.locate.scene import Scene
from bot.reproduce import Failure, Finding
from bot.runs.records import CaseRecord
from bot.runs.suite import Suite
from bot.runs.variants import sift
from bot.search.work import Studio, Work
from bot.task import Candidate, Example, Goal, Method, Mismatch, Outcome, Proposal, Task
from bot.testgen.inputs import vary

RULE_SITES = 6
MODEL_SHARES = (0.5, 0.6, 1.0)  # for each site in turn, of the time that is left
MODEL_ROUNDS = (6, 4, 3)  # later batches seldom find what these did not
BATCH = 4
_RULES_SHARE = 0.4  # of the time
_SIFT_SECONDS = 12
_MAX_CHECKED = 12  # candidates of one batch that meet the project's tests
_LINES = 3  # of a site, that the model is asked to change

_NO_RESULT = "The report gives no result, and the fix only ends the error."
_ANY_ERROR = "The report does not say which error it wants."
_LUCK = "This edit is one of hundreds that were tried, so it may pass by luck."


@dataclass(frozen=True, order=True)
class _Lead:
    """A candidate that meets the report. The least is the best."""

    breaks: int  # other inputs that now raise
    is_blind: bool
    changes: int  # other inputs with another result
    order: tuple[int, ...]


class _Site:
    def __init__(self, mender: "Mender", scene: Scene, suite: Suite) -> None:
        self.scene, self._mender = scene, mender
        finding, task = mender.finding, scene.task
        here = [found for found in finding.failing if _passes_through(found, scene)]
        self.failing = [replace(found.example, home=task.path) for found in here]
        holding = [replace(found.example, home=task.path) for found in finding.holding]
        self.required = [*self.failing, *holding]
        self.mismatches = [Mismatch(_short(f.example), f.record.got) for f in here]
        quotes = dict.fromkeys(found.quote for found in here if found.quote)
        self.work = Work(
            replace(
                task,
                examples=tuple(self.required),
                unreadable=(),
                description="\n".join([mender.story, *quotes]),
                doubt=_doubt(here, finding.failing),
            ),
            suite,
        )

    @cached_property
    def bench(self) -> Workbench:
        return self._mender.studio.bench(self.work, self._mender.budget)

    @cached_property
    def guards(self) -> list[Example]:
        """The docstring's examples that hold today, unless the report is about one of them."""
        task, runner = self.scene.task, self.bench.runner
        asked = {unqualified(input_of(e), task.path, runner.names) for e in self.failing}
        own = [example for example in task.examples if input_of(example) not in asked]
        answers = zip(own, runner.answers(runner.present, own), strict=True)
        return [example for example, record in answers if record.state == "passed"]

    def leads(self, candidates: Sequence[Candidate]) -> dict[Candidate, tuple[int, int]]:
        """Those that meet the report, with how many other inputs each breaks and changes."""
        old, budget = self.bench.runner.present, self._mender.budget
        if not candidates or not budget.left:
            return {}
        probes = [*vary(self.failing[0], old.body), *self._mender.probes(self.scene.task)]
        sifted = sift(
            *(self.bench.runner, old, candidates, self.required, probes),
            seconds=min(budget.left, _SIFT_SECONDS),
        )
        return {new: _disturbed(sifted.old, answers) for new, answers in sifted.passing.items()}

    def objection(self, candidate: Candidate) -> bool:
        bench = self.bench
        if cheats(bench.runner.present, candidate, self.failing) or bench.objection(candidate):
            return True
        return bool(bench.missed(candidate, self.guards)) or not bench.check(candidate).viable


class Mender:
    def __init__(
        self,
        studio: Studio,
        story: str,
        finding: Finding,
        scenes: Sequence[Scene],
        suites: Mapping[Task, Suite],
    ) -> None:
        self.studio, self.story, self.finding = studio, story, finding
        self.budget = self._fresh_budget()
        fit = (s for s in scenes if s.task.goal is Goal.FIX and s.lines)
        sites = (_Site(self, scene, suites[scene.task]) for scene in fit)
        self.sites = [site for site in sites if site.failing]

    @property
    def works(self) -> list[Work]:
        return [site.work for site in self.sites]

    def mend(self, shown: Mapping[str, Candidate], earlier: Sequence[Outcome]) -> Judged | None:
        """`shown` has fixes that a reply may confirm. `earlier` ones are only judged again."""
        sites = {site.work.task.key: site for site in self.sites}
        known = [
            (o.task.key, c, o.task.doubt == _LUCK) for o in earlier for c in o.proposal.candidates
        ]
        if any(found.example.source == "comment" for found in self.finding.failing):
            known += [(key, candidate, False) for key, candidate in shown.items()]
        if judged := self._first_accepted([(sites[k], c, b) for k, c, b in known if k in sites]):
            return judged
        if not self.studio.model:
            return None
        doubtful = self._by_rule()
        if doubtful and not any(_LUCK in outcome.warnings for outcome in doubtful.outcomes):
            return doubtful
        return self._by_model() or doubtful

    def probes(self, task: Task) -> list[Example]:
        return [replace(example, home=task.path) for example in self.finding.others]

    def _fresh_budget(self) -> Budget:
        total = self.studio.total
        return total.part(min(self.studio.settings.time_limit, total.left))

    def _by_rule(self) -> Judged | None:
        leads: list[tuple[_Lead, _Site, patterns.Fix]] = []
        for place, site in enumerate(self.sites[:RULE_SITES]):
            if self.budget.spent > self.budget.seconds * _RULES_SHARE:
                break
            self.studio.progress.step(f"{site.scene.task.name}: trying known kinds of fix")
            with _unless_unfit():
                fixes = patterns.fixes(site.scene, site.failing[0], site.bench.runner.names)
                found = site.leads([fix.rough for fix in fixes])
                for number, fix in enumerate(fixes):
                    if counts := found.get(fix.rough):
                        is_blind = fix.kind is patterns.Kind.BLIND
                        lead = _Lead(counts[0], is_blind, counts[1], (fix.kind, place, number))
                        leads.append((lead, site, fix))
        leads.sort(key=lambda found: found[0])
        return self._first_accepted([(site, fix.tidy, lead.is_blind) for lead, site, fix in leads])

    def _by_model(self) -> Judged | None:
        assert self.studio.model
        left = self.budget.left
        self.studio.model()  # loading is on nobody's clock
        self.budget.seconds += left - self.budget.left
        for site, share, rounds in zip(self.sites, MODEL_SHARES, MODEL_ROUNDS, strict=False):
            with _unless_unfit():
                for batch in itertools.islice(self._attempts(site, share), rounds):
                    found = site.leads(list(dict.fromkeys(batch)))
                    best = sorted(found, key=lambda new: (*found[new], len(new.body)))
                    if judged := self._first_accepted([(site, new, False) for new in best]):
                        return judged
        return None

    def _attempts(self, site: _Site, share: float) -> Iterator[list[Candidate]]:
        talk = self._talk(site, share)
        scene, old, failures = site.scene, site.bench.runner.present, site.mismatches
        is_short = old.body.count("\n") < talk.brief.limits.retype and not scene.task.is_statement
        for turn, line in enumerate(itertools.cycle(scene.lines[:_LINES])):
            window = editor.Window.around(old, failures, line, talk.brief.limits.window)
            if not talk.budget.left:
                return
            yield editor.rewrite_from(talk, window, line, BATCH)
            if turn == 0 and is_short:
                yield programmer.repair(talk, old, failures, BATCH)
            elif turn == 0:
                yield editor.rewrite_line(talk, window, line, BATCH)
            elif turn == 1 and not scene.task.is_statement:
                yield editor.add_guard(talk, window, BATCH)

    def _talk(self, site: _Site, share: float) -> Conversation:
        """The window and the values say more than the file's outline, and are read sooner."""
        talk = self.studio.talk(site.work, site.bench)
        talk = talk.about(replace(talk.brief, context=Context(), examples=(), tests=()))
        talk.budget = talk.budget.part(talk.budget.left * share)
        values = site.scene.described()
        return talk.noting(f"When it goes wrong: {values}" * bool(values))

    def _first_accepted(self, found: Sequence[tuple[_Site, Candidate, bool]]) -> Judged | None:
        checked = 0
        for site, candidate, is_blind in found:
            if checked >= _MAX_CHECKED or not self.budget.left:
                break
            task = site.work.task
            with _unless_unfit():
                checked += not cheats(site.bench.runner.present, candidate, site.failing)
                self.studio.progress.step(f"{task.name}: running pytest on a fix")
                if site.objection(candidate):
                    continue
                bench = site.bench
                if is_blind and not task.doubt:
                    work = replace(site.work, task=replace(task, doubt=_LUCK))
                    bench = self.studio.bench(work, self.budget)
                judged = judge(bench, Proposal((replace(candidate, method=Method.EDIT),)))
                if judged.version:
                    return judged
        return None


@contextmanager
def _unless_unfit() -> Iterator[None]:
    """A site that cannot be imported, written or shown to the model is passed over."""
    try:
        yield
    except StubwrightError as error:
        if isinstance(error, EngineError):
            raise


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


def _disturbed(old: Sequence[CaseRecord], new: Sequence[CaseRecord]) -> tuple[int, int]:
    """A call that raised before may do as it likes."""
    pairs = [(was, now) for was, now in zip(old, new, strict=False) if was.returned]
    return sum(not now.returned for _, now in pairs), sum(a.print != b.print for a, b in pairs)


def _short(example: Example) -> str:
    lines = [line for line in str(example).split("\n") if not line.startswith(("import ", "from "))]
    return "\n".join(lines) + " without an error" * (not example.has_result)

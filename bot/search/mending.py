"""Look for the fix of a reproduced report: at the likeliest sites, by rule and then by model."""

import difflib
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from bot.agents import editor, patcher, patterns, programmer
from bot.agents.clean_answer import compiles
from bot.agents.conversation import Conversation
from bot.agents.patterns import Kind
from bot.errors import EngineError, StubwrightError
from bot.judge.verdict import Judged
from bot.locate.scene import Scene
from bot.model import Model, limits_of
from bot.reproduce import Finding
from bot.runs.suite import Suite
from bot.search import patch_trial
from bot.search.patch_trial import Fix
from bot.search.site_trial import Effect, SiteTrial
from bot.search.work import Studio, Work
from bot.task import Candidate, Goal, Limits, Mismatch, Outcome, Task

RULE_SITES = 6
MODEL_SHARE = 1.8  # for each site in turn: of the time that is left, divided by their number
PATCH_WINDOWS = 4  # how many windows' worth of lines they may take
PATCH_ROUNDS = 3
TIE_ROUNDS = 3
BATCH = 4
_RULES_SHARE = 0.4  # of the time
_TIE_SHARE = 0.3
_MAX_CHECKED = 12  # candidates of one batch that meet the project's tests
_MAX_RIVALS = 3
_MAX_PINNING = 5  # tests that ask for the faulty result
_LINES = 3  # of a site, that the model is asked to change
_LEAST_LIKENESS = 0.5  # between the lines that go and those that come, if they are only edited

_LUCK = "This edit is one of hundreds that were tried, so it may pass by luck."
_UNCHECKED = "No test of the project runs this function, so the fix may break its other uses."
_REWRITTEN = "The fix writes some lines anew, and changes results that the report does not give."
_RIVALS = "The report's example does not tell this fix from another."


@dataclass(frozen=True)
class _Lead:
    """A candidate that meets the report."""

    site: SiteTrial
    candidate: Candidate
    effect: Effect
    kind: Kind = Kind.SLIP
    doubt: str = ""

    @property
    def is_honest(self) -> bool:
        return patch_trial.is_honest({self.site: self.candidate})

    @property
    def is_shaky(self) -> bool:
        """Whether nothing checks the function's other uses, and it may have many."""
        site, task = self.site, self.site.scene.task
        is_long = site.scene.body.count("\n") >= Limits().retype
        name = task.owner if task.short_name.startswith("__") else task.short_name
        is_below = name not in re.findall(r"\w+", " ".join(map(str, site.failing)))
        is_unchecked = not (site.bench.tests or self.effect.compared)
        return (is_long or is_below) and self.kind is not Kind.AIMED and is_unchecked

    @property
    def is_sweeping(self) -> bool:
        """Whether it writes lines anew, and so may have lost what the old ones did rightly."""
        bodies = self.site.bench.runner.present.body, self.candidate.body
        before, after = ([line.strip() for line in body.split("\n")] for body in bodies)
        old, new = (
            re.findall(r"\w+|\S", " ".join(line for line in own if line not in other))
            for own, other in ((before, after), (after, before))
        )
        if not (self.effect.changed and old):
            return False
        return difflib.SequenceMatcher(None, old, new, autojunk=False).ratio() < _LEAST_LIKENESS

    @property
    def cost(self) -> tuple[int, ...]:
        return (self.effect.breaks, self.kind is Kind.BLIND, len(self.effect.changed), self.kind)


class Mender:
    def __init__(
        self,
        studio: Studio,
        story: str,
        finding: Finding,
        scenes: Sequence[Scene],
        suites: Mapping[Task, Suite],
    ) -> None:
        """`story` is what the model is told of the report."""
        self._studio, self._finding = studio, finding
        self.budget = studio.total.part(min(studio.settings.time_limit, studio.total.left))
        fit = (scene for scene in scenes if scene.task.goal is Goal.FIX and scene.lines)
        sites = (SiteTrial(studio, self.budget, finding, s, suites[s.task], story) for s in fit)
        self._sites = [site for site in sites if site.failing]
        self._broken: list[Sequence[Mismatch]] = []  # by each fix that met the report

    @property
    def works(self) -> list[Work]:
        return [site.work for site in self._sites]

    @property
    def in_the_way(self) -> list[Mismatch]:
        """The checks that failed under every fix which met the report."""
        first, *others = self._broken or [()]
        return [f for f in first if all(f.case in (o.case for o in own) for own in others)]

    def mend(self, shown: Mapping[str, Candidate], earlier: Sequence[Outcome]) -> Judged | None:
        """`shown` has fixes that a reply may confirm. `earlier` ones are only judged again."""
        if (judged := self._known(shown, earlier)) or not self._studio.model:
            return judged
        leads = self._by_rule()
        # Any edit at all may end a crash, so there only one that aims at it comes before the model.
        has_result = any(found.example.has_result for found in self._finding.failing)
        weak = Kind.BLIND if has_result else Kind.SLIP
        sound = [lead for lead in leads if lead.kind < weak and not lead.is_shaky]
        doubtful = [lead for lead in leads if lead.kind <= weak and lead not in sound]
        share = 0.75 if doubtful else 1.0
        return (
            self._first_accepted(sound, breaks_ties=True)
            or self._by_model(share)
            or self._in_several_places(share)
            or self._first_accepted(doubtful)
        )

    def mend_for_sure(self) -> Judged | None:
        """By rule alone, and only if no doubt is left."""
        judged = self._first_accepted([lead for lead in self._by_rule() if not lead.doubt])
        return judged if judged and not judged.outcomes[0].task.doubt else None

    def _known(self, shown: Mapping[str, Candidate], earlier: Sequence[Outcome]) -> Judged | None:
        sites = {site.work.task.key: site for site in self._sites}
        again = {}
        for outcome in (o for o in earlier if o.task.key in sites and o.proposal.candidates):
            site, old = sites[outcome.task.key], outcome.task
            task = replace(site.scene.task, scaffold=old.scaffold, definition=old.definition)
            again[site.at(task) if old.scaffold else site] = outcome.proposal.candidates[0]
        known = [(again, earlier[0].task.doubt)] if again else []
        if any(found.example.source == "comment" for found in self._finding.failing):
            seen = {sites[key]: candidate for key, candidate in shown.items() if key in sites}
            known += [({site: new}, "") for site, new in seen.items()]
            known += [(seen, "")] * (len(seen) > 1)
        for fix, doubt in known:
            with _unless_unfit():
                if patch_trial.meets_the_report(fix) and (judged := self._accepted(fix, doubt)):
                    return judged
        return None

    def _by_rule(self) -> list[_Lead]:
        leads = []
        for site in self._sites[:RULE_SITES]:
            if self.budget.spent > self.budget.seconds * _RULES_SHARE:
                break
            self._studio.progress.step(f"{site.scene.task.name}: trying known kinds of fix")
            with _unless_unfit():
                fixes = patterns.fixes(site.scene, site.failing[0], site.bench.runner.names)
                effects = site.effects([fix.rough for fix in fixes])
                leads += [
                    _Lead(site, fix.tidy, effect, fix.kind, _LUCK * (fix.kind is Kind.BLIND))
                    for fix in fixes
                    if (effect := effects.get(fix.rough))
                    and (fix.kind is not Kind.BLIND or site.bench.tests or not effect.changed)
                ]
        return leads

    def _by_model(self, share_of_time: float) -> Judged | None:
        plan = limits_of(self._model()).rounds if self._sites else ()
        sweeping: list[_Lead] = []
        for site, rounds in zip(self._sites, plan, strict=False):
            with _unless_unfit():
                share = MODEL_SHARE / len(plan) * share_of_time
                for leads in self._models_leads(site, share, rounds):
                    sweeping += [replace(a, doubt=_REWRITTEN) for a in leads if a.is_sweeping]
                    if judged := self._first_accepted([a for a in leads if not a.is_sweeping]):
                        return judged
        return self._first_accepted(sweeping)

    def _models_leads(self, site: SiteTrial, share: float, rounds: int) -> Iterator[list[_Lead]]:
        talk = self._talk(site, share)
        for batch in itertools.islice(_attempts(talk, site), rounds):
            effects = site.effects(_smallest_first(talk, site.bench.runner.present, batch))
            yield [_Lead(site, new, effect) for new, effect in effects.items()]

    def _in_several_places(self, share_of_time: float) -> Judged | None:
        with _unless_unfit():
            first = self._sites[0]
            talk = self._talk(first, share_of_time)
            windows = _windows(self._sites, talk.brief.limits)
            sites = {site.scene.task: site for site in self._sites}
            batches = (
                patcher.edits(talk, windows, first.mismatches, BATCH) for _ in range(PATCH_ROUNDS)
            )
            tried = set()
            for answer in itertools.chain.from_iterable(batches):
                for fix in () if answer in tried else patch_trial.needed(answer, sites):
                    if judged := self._accepted(fix, _REWRITTEN * _is_sweeping(fix)):
                        return judged
                tried.add(answer)
        return None

    def _model(self) -> Model:
        assert self._studio.model
        left, model = self.budget.left, self._studio.model()
        self.budget.seconds += left - self.budget.left  # loading is on nobody's clock
        return model

    def _talk(self, site: SiteTrial, share: float) -> Conversation:
        """The failing call and its values say more than the tests do, and are read sooner."""
        self._model()
        talk = self._studio.talk(site.work, site.bench)
        talk = talk.about(replace(talk.brief, examples=(), tests=()))
        talk.budget = talk.budget.part(talk.budget.left * share)
        values = site.scene.described()
        return talk.noting(f"When it goes wrong: {values}" * bool(values))

    def _first_accepted(self, leads: Sequence[_Lead], breaks_ties: bool = False) -> Judged | None:
        ranked = sorted((lead for lead in leads if lead.is_honest), key=lambda lead: lead.cost)
        for place, lead in enumerate(ranked[:_MAX_CHECKED]):
            if not self.budget.left:
                break
            self._studio.progress.step(f"{lead.site.scene.task.name}: running pytest on a fix")
            with _unless_unfit():
                if not self._passes(lead):
                    continue
                rival = _rival(lead, ranked[place + 1 :])
                if rival and breaks_ties:
                    lead, rival = self._tie_broken(lead, rival, ranked)
                if (judged := _judged(lead, rival)).version:
                    return patch_trial.with_twins(lead.site, lead.candidate, judged)
        return None

    def _tie_broken(self, lead: _Lead, rival: _Lead, ruled: Sequence[_Lead]) -> tuple[_Lead, _Lead]:
        """Rules do not know what code is for, so the model's fix leads if it is one of theirs."""
        with _unless_unfit():
            for leads in self._models_leads(lead.site, _TIE_SHARE, TIE_ROUNDS):
                for own in leads:
                    is_known = any(own.effect.answers == other.effect.answers for other in ruled)
                    is_as_good = is_known and own.effect.breaks <= lead.effect.breaks
                    if is_as_good and own.is_honest and own.site.passes(own.candidate):
                        return own, rival if own.effect.answers == lead.effect.answers else lead
        return lead, rival

    def _passes(self, lead: _Lead) -> bool:
        if lead.kind is not Kind.BLIND:
            self._note(lead.site.bench.check(lead.candidate).failures)
        return lead.site.passes(lead.candidate)

    def _accepted(self, fix: Fix, doubt: str = "") -> Judged | None:
        if not patch_trial.is_honest(fix):
            return None
        self._studio.progress.step("Running pytest on a fix")
        judged = patch_trial.judged(fix, doubt)
        for outcome in (o for o in judged.outcomes if o.reason):
            self._studio.transcript.record(
                "rejected",
                function=outcome.task.key,
                body=outcome.proposal.candidates[0].body,
                why=outcome.reason,
            )
        self._note([failure for o in judged.outcomes for failure in o.evidence.failures])
        if judged.version and len(fix) == 1:
            return patch_trial.with_twins(*next(iter(fix.items())), judged)
        return judged if judged.version else None

    def _note(self, failures: Sequence[Mismatch]) -> None:
        """A fix that breaks many tests is more likely just wrong."""
        self._broken += [failures] * (0 < len(failures) <= _MAX_PINNING)


def _is_sweeping(fix: Fix) -> bool:
    """Whether a part that meets the report alone is. A new signature has a warning of its own."""
    return any(
        _Lead(site, new, effect).is_sweeping
        for site in fix
        if not site.scene.task.scaffold
        for new, effect in site.effects([fix[site]]).items()
    )


def _rival(lead: _Lead, others: Sequence[_Lead]) -> _Lead | None:
    """A fix that is as good, and answers differently."""
    site, ours = lead.site, lead.effect.answers
    unlike = {
        other.effect.answers: other
        for other in reversed(others)
        if other.site is site and other.effect.answers != ours and other.cost[:2] == lead.cost[:2]
        if not other.effect.changed > lead.effect.changed
    }
    tried = itertools.islice(reversed(unlike.values()), _MAX_RIVALS * (lead.kind is not Kind.AIMED))
    return next((other for other in tried if site.passes(other.candidate)), None)


def _judged(lead: _Lead, rival: _Lead | None) -> Judged:
    """A rival leaves a question for a person."""
    site = lead.site
    if rival:
        answers = zip(site.probes, lead.effect.answers, rival.effect.answers, strict=False)
        cases = [probe for probe, own, theirs in answers if own != theirs]
        return site.judged([lead.candidate, rival.candidate], lead.doubt or _RIVALS, cases[:3])
    return site.judged([lead.candidate], lead.doubt or _UNCHECKED * lead.is_shaky, ())


def _windows(sites: Sequence[SiteTrial], limits: Limits) -> dict[Task, editor.Window]:
    """Of the likeliest sites that fit."""
    windows: dict[Task, editor.Window] = {}
    room = limits.window * PATCH_WINDOWS
    for scene in (site.scene for site in sites):
        window = editor.Window.around(Candidate(scene.body), (), scene.lines[0], limits.window)
        if len(window.span) <= room and len(windows) < limits.sites:
            windows[scene.task], room = window, room - len(window.span)
    return windows


def _attempts(talk: Conversation, site: SiteTrial) -> Iterator[list[Candidate]]:
    scene, old, failures = site.scene, site.bench.runner.present, site.mismatches
    is_function = not scene.task.is_statement
    is_short = is_function and old.body.count("\n") < talk.brief.limits.retype
    for turn, line in enumerate(itertools.cycle(scene.lines[:_LINES])):
        if not talk.budget.left:
            return
        window = editor.Window.around(old, failures, line, talk.brief.limits.window)
        if scene.lacks:
            yield editor.add_method(talk, window, scene.lacks, BATCH)
            continue
        if is_function and turn == (0 if scene.error else 2):
            yield editor.add_guard(talk, window, BATCH)
        if is_short:
            yield programmer.repair(talk, old, failures, BATCH)
        yield editor.rewrite_from(talk, window, line, BATCH)
        if not is_short and turn == 0:
            yield editor.rewrite_line(talk, window, line, BATCH)


def _smallest_first(talk: Conversation, old: Candidate, batch: list[Candidate]) -> list[Candidate]:
    parts = (part for new in batch for part in editor.parts_of(old, new))
    found = {new.body: new for new in (*parts, *batch) if compiles(talk.brief, new.body)}

    def likeness(new: Candidate) -> float:
        return difflib.SequenceMatcher(None, old.body.split(), new.body.split()).ratio()

    return sorted(found.values(), key=lambda new: -likeness(new))


@contextmanager
def _unless_unfit() -> Iterator[None]:
    """A site that cannot be imported, written or shown to the model is passed over."""
    try:
        yield
    except StubwrightError as error:
        if isinstance(error, EngineError):
            raise

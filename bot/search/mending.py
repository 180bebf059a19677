"""Look for the fix of a reproduced report: at the likeliest sites, by rule and then by model."""

import difflib
import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from bot.agents import editor, patterns, programmer
from bot.agents.clean_answer import compiles
from bot.agents.conversation import Conversation
from bot.agents.patterns import Kind
from bot.errors import EngineError, StubwrightError
from bot.judge.verdict import Judged
from bot.locate.scene import Scene
from bot.reproduce import Finding
from bot.runs.suite import Suite
from bot.search.site_trial import Effect, SiteTrial
from bot.search.work import Studio, Work
from bot.task import Candidate, Goal, Limits, Outcome, Task

RULE_SITES = 6
MODEL_SHARES = (0.6, 0.6, 1.0)  # for each site in turn, of the time that is left
MODEL_ROUNDS = (10, 5, 3)  # batches
BATCH = 4
_RULES_SHARE = 0.4  # of the time
_MAX_CHECKED = 12  # candidates of one batch that meet the project's tests
_MAX_RIVALS = 3
_LINES = 3  # of a site, that the model is asked to change

_LUCK = "This edit is one of hundreds that were tried, so it may pass by luck."
_UNCHECKED = "No test of the project runs this function, so the fix may break its other uses."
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

    @property
    def works(self) -> list[Work]:
        return [site.work for site in self._sites]

    def mend(self, shown: Mapping[str, Candidate], earlier: Sequence[Outcome]) -> Judged | None:
        """`shown` has fixes that a reply may confirm. `earlier` ones are only judged again."""
        if (judged := self._known(shown, earlier)) or not self._studio.model:
            return judged
        leads = self._by_rule()
        # Any edit at all may end a crash, so there only one that aims at it comes before the model.
        has_result = any(found.example.has_result for found in self._finding.failing)
        weak = Kind.BLIND if has_result else Kind.SLIP
        return (
            self._first_accepted([lead for lead in leads if lead.kind < weak])
            or self._by_model(0.75 if any(lead.kind is weak for lead in leads) else 1.0)
            or self._first_accepted([lead for lead in leads if lead.kind is weak])
        )

    def mend_for_sure(self) -> Judged | None:
        """By rule alone, and only if no doubt is left."""
        judged = self._first_accepted([lead for lead in self._by_rule() if not lead.doubt])
        return judged if judged and not judged.outcomes[0].task.doubt else None

    def _known(self, shown: Mapping[str, Candidate], earlier: Sequence[Outcome]) -> Judged | None:
        known = [(o.task.key, c, o.task.doubt) for o in earlier for c in o.proposal.candidates[:1]]
        if any(found.example.source == "comment" for found in self._finding.failing):
            known += [(key, candidate, "") for key, candidate in shown.items()]
        sites = {site.work.task.key: site for site in self._sites}
        for key, candidate, doubt in known:
            with _unless_unfit():
                passes = key in sites and sites[key].passes(candidate)
                if passes and (judged := sites[key].judged([candidate], doubt, ())).version:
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
        assert self._studio.model
        left = self.budget.left
        self._studio.model()
        self.budget.seconds += left - self.budget.left  # loading is on nobody's clock
        for site, share, rounds in zip(self._sites, MODEL_SHARES, MODEL_ROUNDS, strict=False):
            with _unless_unfit():
                talk = self._talk(site, share * share_of_time)
                for batch in itertools.islice(_attempts(talk, site), rounds):
                    effects = site.effects(_smallest_first(talk, site.bench.runner.present, batch))
                    leads = [_Lead(site, new, effect) for new, effect in effects.items()]
                    if judged := self._first_accepted(leads):
                        return judged
        return None

    def _talk(self, site: SiteTrial, share: float) -> Conversation:
        """The failing call and its values say more than the tests do, and are read sooner."""
        bench = site.bench
        talk = self._studio.talk(site.work, bench)
        talk = talk.about(replace(talk.brief, examples=(), tests=()))
        talk.budget = talk.budget.part(talk.budget.left * share)
        values = site.scene.described()
        return talk.noting(f"When it goes wrong: {values}" * bool(values))

    def _first_accepted(self, leads: Sequence[_Lead]) -> Judged | None:
        honest = (lead for lead in leads if not lead.site.cheats(lead.candidate))
        ranked = sorted(honest, key=lambda lead: lead.cost)
        for place, lead in enumerate(ranked[:_MAX_CHECKED]):
            if not self.budget.left:
                break
            self._studio.progress.step(f"{lead.site.scene.task.name}: running pytest on a fix")
            with _unless_unfit():
                if lead.site.passes(lead.candidate):
                    judged = _judged(lead, ranked[place + 1 :])
                    if judged.version:
                        return judged
        return None


def _judged(lead: _Lead, others: Sequence[_Lead]) -> Judged:
    """Two fixes that are as good and answer differently leave a question for a person."""
    site, ours = lead.site, lead.effect.answers
    unlike = {
        other.effect.answers: other
        for other in reversed(others)
        if other.site is site and other.effect.answers != ours and other.cost[:2] == lead.cost[:2]
        if not other.effect.changed > lead.effect.changed
    }
    tried = itertools.islice(reversed(unlike.values()), _MAX_RIVALS * (lead.kind is not Kind.AIMED))
    if rival := next((other for other in tried if site.passes(other.candidate)), None):
        answers = zip(site.probes, ours, rival.effect.answers, strict=False)
        cases = [probe for probe, own, theirs in answers if own != theirs]
        return site.judged([lead.candidate, rival.candidate], lead.doubt or _RIVALS, cases[:3])
    is_long = site.scene.body.count("\n") >= Limits().retype
    is_unchecked = not (site.bench.tests or lead.effect.compared)
    is_shaky = is_long and lead.kind is not Kind.AIMED and is_unchecked
    return site.judged([lead.candidate], lead.doubt or _UNCHECKED * is_shaky, ())


def _attempts(talk: Conversation, site: SiteTrial) -> Iterator[list[Candidate]]:
    scene, old, failures = site.scene, site.bench.runner.present, site.mismatches
    is_function = not scene.task.is_statement
    is_short = is_function and old.body.count("\n") < talk.brief.limits.retype
    for turn, line in enumerate(itertools.cycle(scene.lines[:_LINES])):
        if not talk.budget.left:
            return
        window = editor.Window.around(old, failures, line, talk.brief.limits.window)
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

"""Rank candidates by people's checks and, where those say nothing, by agreement."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bot.change.body import shape
from bot.judge.conduct import Conduct
from bot.judge.goals import Distance
from bot.judge.trials import Trial
from bot.runs.records import CaseRecord
from bot.task import Candidate, Disagreement, Example, Method, Mismatch, Verdict
from bot.testgen.selection import as_example

# Without a person's check, two agreeing candidates were right in 40% of cases, three in 62%,
# and three that also confirm half of the predictions in 79%.
MIN_AGREEING = 3
MIN_CONFIRMED_SHARE = 0.5
MIN_ANSWERED = 3  # agreement on fewer inputs is too easy
MIN_CONFIRMED = 2  # predictions that, if none fails, spare a sample a second opinion
_SLIPS = ("NameError", "UnboundLocalError", "AttributeError", "ImportError", "ModuleNotFoundError")


@dataclass(frozen=True)
class Standing:
    """A candidate's evidence."""

    trial: Trial
    answers: Sequence[CaseRecord] = ()  # on the generated cases, if it is viable
    distance: Distance | None = None
    decisive: bool = True  # whether people's checks could all be read, and bear on the change
    needs_agreement: bool = True  # to be plausible; a fix that meets a vague report does not
    conduct: Conduct = field(default_factory=Conduct)
    # `rank` fills in the rest.
    agreeing: int = 0  # differently written candidates with the same answers, itself included
    confirmed: int = 0
    predictions: int = 0
    most_confirmed: int = 0  # by any viable candidate

    @property
    def candidate(self) -> Candidate:
        return self.trial.candidate

    @property
    def answered(self) -> int:
        return sum(record.returned and not record.blocked_by for record in self.answers)

    @property
    def changed(self) -> tuple[Mismatch, ...]:
        return self.distance.changed if self.distance else ()

    @property
    def agreed(self) -> bool:
        """Whether enough candidates answer alike, and confirm enough predictions."""
        alike = self.agreeing >= MIN_AGREEING and self.answered >= MIN_ANSWERED
        return alike and self.confirmed >= max(self.predictions * MIN_CONFIRMED_SHARE, 1)

    @property
    def convincing(self) -> bool:
        """A slip that many samples share shows when other code meets more predictions."""
        if self.is_running_draft or not self.needs_agreement:
            return True
        return self.agreed and self.confirmed >= self.most_confirmed

    @property
    def is_running_draft(self) -> bool:
        """A person's own code needs no agreement, unless it trips over a name on every input."""
        trips = [record.raised in _SLIPS and bool(record.raised_in) for record in self.answers]
        return self.candidate.method is Method.DRAFT and not (trips and all(trips))

    @property
    def needs_no_test(self) -> bool:
        """A person's draft that no check settles, or code whose tests could fail by chance."""
        is_vouched_for = self.is_running_draft and self.verdict is Verdict.PLAUSIBLE
        return is_vouched_for or not self.conduct.is_steady

    @property
    def stands_alone(self) -> bool:
        """Whether it took a search to find, and no other candidate answers alike."""
        return self.candidate.method in (Method.SAMPLE, Method.TWEAK) and self.agreeing < 2

    @property
    def is_in_doubt(self) -> bool:
        """Whether no other candidate confirms it, and the predictions do not make up for that."""
        is_disputed = self.confirmed < self.predictions
        match self.candidate.method:
            case Method.GREEDY:
                return is_disputed and self.agreeing < 2
            case Method.SAMPLE:
                return self.stands_alone and (is_disputed or self.confirmed < MIN_CONFIRMED)
        return self.stands_alone

    @property
    def wants_a_rival(self) -> bool:
        """Whether a few more answers are worth their time, though this one would do."""
        # Without an input to compare them on, no candidate can confirm another.
        return bool(self.conduct.bad or (self.answered and self.is_in_doubt))

    @property
    def verdict(self) -> Verdict:
        """What the evidence would support, if the change is accepted."""
        if not self.trial.viable:
            return Verdict.UNSOLVED
        if self.trial.passed and self.decisive:
            return Verdict.VERIFIED
        return Verdict.PLAUSIBLE if self.convincing else Verdict.UNSOLVED


def rank(standings: Sequence[Standing], cases: Sequence[Example]) -> list[Standing]:
    """Best first."""
    shapes = {(_behaviour(s), shape(s.candidate)) for s in standings if s.answers}
    groups = Counter(behaviour for behaviour, _ in shapes)
    confirmed = [_confirmed(standing, cases) for standing in standings]
    counted = (
        replace(
            standing,
            agreeing=groups[_behaviour(standing)],
            confirmed=count,
            predictions=sum(case.has_result for case in cases),
            most_confirmed=max(confirmed),
        )
        for standing, count in zip(standings, confirmed, strict=True)
    )
    return sorted(counted, key=_order)


def disagreement(
    chosen: Standing, standings: Sequence[Standing], cases: Sequence[Example]
) -> Disagreement | None:
    """The simplest input, the designer's if possible, on which a survivor answers otherwise."""
    rivals = [s.answers for s in standings if s.answers and s.candidate != chosen.candidate]
    found = []
    for case, own, *theirs in zip(cases, chosen.answers, *rivals, strict=False):
        # A rival that merely crashes offers no answer to choose.
        records = [own, *(record for record in theirs if record.value)]
        answers = {r.print: as_example(case, r) for r in reversed(records)}
        mine = answers.pop(own.print)
        if mine and (others := [answer for answer in answers.values() if answer]):
            found.append((not case.has_result, Disagreement((mine, *others[:2]))))
    found.sort(key=lambda pair: (pair[0], len(str(pair[1].answers[0]))))
    return found[0][1] if found else None


def _behaviour(standing: Standing) -> tuple[str, ...]:
    return tuple(record.print or record.got for record in standing.answers)


def _confirmed(standing: Standing, cases: Sequence[Example]) -> int:
    answers = zip(cases, standing.answers, strict=False)
    return sum(c.has_result and r.state == "passed" and not r.blocked_by for c, r in answers)


def _order(standing: Standing) -> tuple[float, ...]:
    trial, candidate, distance = standing.trial, standing.candidate, standing.distance
    doubtful = not standing.convincing
    support = standing.agreeing * (standing.confirmed + 0.1)
    if trial.passed and standing.decisive:
        # After people's checks, agreement picks better code than likelihood; predictions, worse.
        doubtful, support = False, 0 if distance else standing.agreeing
    edit = (len(standing.changed), distance.lines if distance else 0)
    likelihood = 0.0 if candidate.method is Method.GREEDY else candidate.logprob
    is_tweak = candidate.method is Method.TWEAK
    merit, misbehaves = (-part for part in trial.merit), bool(standing.conduct.bad)
    return (*merit, doubtful, misbehaves, -support, *edit, is_tweak, -likelihood)

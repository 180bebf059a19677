"""Rank candidates by people's checks and, where those say nothing, by agreement."""

import ast
import difflib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.change.body import syntax_of
from bot.executor.drift import changed_results
from bot.executor.executor import Executor, Trial
from bot.executor.launch import Record
from bot.task import Candidate, Disagreement, Example, Kind, Origin

# Without a person's check, two agreeing candidates were right in 40% of cases, three in 62%,
# and three that also confirm half of the predictions in 79%.
MIN_AGREEING = 3
MIN_CONFIRMED_SHARE = 0.5
MIN_ANSWERED = 3  # agreement on fewer inputs is too easy


@dataclass(frozen=True)
class Standing:
    """A candidate's evidence."""

    trial: Trial
    agreeing: int = 0  # differently written candidates with the same answers, itself included
    answered: int = 0  # inputs for which it returned a value
    confirmed: int = 0
    predictions: int = 0
    most_confirmed: int = 0  # by any viable candidate

    @property
    def candidate(self) -> Candidate:
        return self.trial.candidate

    @property
    def agreed(self) -> bool:
        """Whether enough candidates answer alike, and confirm enough predictions."""
        alike = self.agreeing >= MIN_AGREEING and self.answered >= MIN_ANSWERED
        return alike and self.confirmed >= max(self.predictions * MIN_CONFIRMED_SHARE, 1)

    @property
    def convincing(self) -> bool:
        """A slip that many samples share shows when other code meets more predictions."""
        return self.agreed and self.confirmed >= self.most_confirmed


def rank(
    executor: Executor, candidates: Sequence[Candidate], cases: Sequence[Example]
) -> list[Standing]:
    """Best first."""
    trials = [executor.check(candidate) for candidate in candidates]
    answers: dict[Candidate, list[Record]] = {}
    for index, trial in enumerate(trials):
        if trial.viable:
            records = executor.answers(trial.candidate, cases)
            faults = (
                f"{r.got} on `{c.call}`"
                for c, r in zip(cases, records, strict=True)
                if r.state == "fault"
            )
            trials[index] = replace(trial, fault=next(faults, None))
            if trials[index].viable:
                answers[trial.candidate] = records
    shapes = {(_behaviour(records), shape(candidate)) for candidate, records in answers.items()}
    groups = Counter(behaviour for behaviour, _ in shapes)
    standings = []
    for trial in trials:
        records = answers.get(trial.candidate, [])
        clean = [r for r in records if not executor.blockers(r)]
        standings.append(
            Standing(
                trial,
                agreeing=groups[_behaviour(records)] if records else 0,
                answered=sum(r.got.startswith("returned") for r in clean),
                confirmed=sum(
                    r.state == "passed" and r in clean and is_prediction(c)
                    for c, r in zip(cases, records, strict=False)
                ),
                predictions=sum(map(is_prediction, cases)),
            )
        )
    most = max((standing.confirmed for standing in standings), default=0)
    standings = [replace(standing, most_confirmed=most) for standing in standings]
    return sorted(standings, key=lambda standing: _order(standing, executor, cases))


def is_prediction(case: Example) -> bool:
    return case.expected is not None or case.raises is not None


def disagreement(
    executor: Executor, chosen: Candidate, standings: Sequence[Standing], cases: Sequence[Example]
) -> Disagreement | None:
    """The simplest input on which another surviving candidate returns something else."""
    rivals = [s.candidate for s in standings if s.trial.viable and s.candidate != chosen]
    table = [executor.answers(candidate, cases) for candidate in (chosen, *rivals)]
    found = []
    for index, case in enumerate(cases):
        # A rival that merely crashes offers no answer to choose.
        records = [table[0][index], *(row[index] for row in table[1:] if row[index].value)]
        answers = {r.print: as_example(case, r) for r in reversed(records)}
        mine = answers.pop(records[0].print)
        if mine and (others := [answer for answer in answers.values() if answer]):
            found.append(Disagreement((mine, *others[:2])))
    return min(found, key=lambda d: len(str(d.answers[0])), default=None)


def as_example(case: Example, record: Record) -> Example | None:
    """The case with what happened as its result, where that can be written down."""
    recorded = replace(case, expected=None, raises=None, origin=Origin.RECORDED)
    if record.raised:
        return replace(recorded, raises=record.raised)
    try:
        # The text came from the sandbox: nothing but a literal may go on into a file.
        tree = ast.parse(record.value or "", mode="eval")
        ast.literal_eval(tree)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return None
    return replace(recorded, expected=ast.unparse(tree))


def shape(candidate: Candidate) -> str:
    """Equal for candidates that differ only in layout, comments, messages and local names."""
    tree = syntax_of(candidate.body)
    nodes = list(ast.walk(tree))
    bound = [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    for node in nodes:
        if isinstance(node, ast.Name) and node.id in bound:
            node.id = f"_{bound.index(node.id)}"
        elif isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
            node.exc.args = []
    return ast.dump(tree)


def _behaviour(records: Sequence[Record]) -> tuple[str, ...]:
    return tuple(record.print or record.got for record in records)


def _order(standing: Standing, executor: Executor, cases: Sequence[Example]) -> tuple[float, ...]:
    trial, candidate = standing.trial, standing.candidate
    doubtful = not standing.convincing
    support = standing.agreeing * (standing.confirmed + 0.1)
    if trial.passed and not executor.checks.unreadable:
        # After people's checks, agreement picks better code than likelihood; predictions, worse.
        doubtful = False
        support = 0 if executor.task.kind is Kind.REVISE else standing.agreeing
    drift = edit = 0
    if executor.task.kind is Kind.REVISE:
        # The old body is mostly right, so the best fix is the one that disturbs it least.
        drift = len(changed_results(executor, candidate, cases)) if trial.viable else 0
        lines = difflib.ndiff(executor.before.body.split("\n"), candidate.body.split("\n"))
        edit = sum(line[0] in "+-" for line in lines)
    likelihood = 0.0 if candidate.method == "greedy" else candidate.logprob
    checks = (trial.fault is not None, not trial.viable, -trial.passed, len(trial.failures))
    return (*checks, doubtful, -support, drift, edit, candidate.method == "tweak", -likelihood)

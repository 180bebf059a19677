"""Give each function its turn and its time. Functions that share a check are judged together."""

from collections import deque
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from bot.agents.conversation import Brief, Conversation, Usage
from bot.budget import Budget
from bot.change.indent import indent
from bot.change.names import top_imports
from bot.errors import EngineError, StubwrightError
from bot.executor.executor import Executor, Trial
from bot.executor.suite import Suite
from bot.executor.tree import Tree
from bot.intake import context_for
from bot.model import Model
from bot.progress import Progress
from bot.settings import Settings
from bot.strategies import propose
from bot.task import Attempt, Candidate, Outcome, Proposal, Task, Verdict
from bot.transcript import Transcript
from bot.verdict import judge

_OFFERED = 3  # candidates of a waiting function that another may be paired with
_ACCEPTANCE_SECONDS = 10  # beyond the project's own tests
_TAIL_SECONDS = 1  # for the runs that are under way when time is up
_SHORTEST_TURN = 0.2  # of time-limit; with less of the total left, a function is not begun
_SHORTENED = "The request was too long: the model saw only part of it."


@dataclass
class _Work:
    """What has been spent on one function, and found."""

    task: Task
    suite: Suite
    proposal: Proposal | None = None
    offered: Sequence[Candidate] = ()
    seconds: float = 0.0
    usage: Usage = field(default_factory=Usage)


class Scheduler:
    def __init__(
        self,
        tree: Tree,
        settings: Settings,
        total: Budget,
        model: Callable[[], Model],
        critic: Callable[[], Model | None],
        progress: Progress,
        transcript: Transcript,
    ) -> None:
        self.outcomes: dict[Task, Outcome] = {}  # always in step with `tree.accepted`
        self._tree, self._settings, self._total, self._model = tree, settings, total, model
        self._critic, self._progress, self._transcript = critic, progress, transcript
        self._work: dict[Task, _Work] = {}

    def solve(self, suites: Mapping[Task, Suite], earlier: Mapping[str, Outcome] | None) -> None:
        """With `earlier`, its proposals are judged again and nothing is generated."""
        self._work = {
            task: _Work(task, suite, Proposal((task.suggested,)) if task.suggested else None)
            for task, suite in suites.items()
        }
        queue = deque(self._ready())
        untried = {work.task.key for work in queue}
        while queue and self._total.left > self._shortest_turn:
            work = queue.popleft()
            untried.discard(work.task.key)
            if work.task in self.outcomes:
                continue
            if earlier is not None:
                known = earlier.get(work.task.key)
                work.proposal = known.proposal if known else Proposal()
            if not self._turn(work, untried, generate=earlier is None):
                queue.append(work)

    @property
    def _shortest_turn(self) -> float:
        return min(self._settings.time_limit, self._total.seconds) * _SHORTEST_TURN

    def _ready(self) -> list[_Work]:
        """Before any token is spent: does each module import, and could any code pass?"""
        errors = []
        for work in self._work.values():
            self._progress.step(f"{work.task.name}: reading its checks")
            try:
                reason = self._executor(work, self._total).checks.impossible
                question = "Which of its examples is right?" if reason else None
            except StubwrightError as error:
                errors.append(error)
                reason, question = str(error), None
            if reason:
                self._settle(
                    work, Outcome(work.task, Verdict.UNSOLVED, reason=reason, question=question)
                )
        if len(errors) == len(self._work):
            raise errors[0]
        return [work for work in self._work.values() if work.task not in self.outcomes]

    def _turn(self, work: _Work, later: Collection[str], *, generate: bool) -> bool:
        """Returns False when the function waits for a later one."""
        model = self._model() if generate else None  # loading it is on nobody's clock
        if generate:
            self._critic()
        budget = self._budget(work)
        partners = {w.task: w.offered for w in self._work.values() if w.offered and w is not work}
        try:
            executor = self._executor(work, budget, partners, later)
            best = _best(executor, work.proposal)
            if model and not (best and best.viable and best.passed and not best.blocked_by):
                self._generate(work, executor, model)
                best = _best(executor, work.proposal)
            proposal = work.proposal or Proposal()
            trials = [executor.check(candidate) for candidate in proposal.candidates]
            work.offered = [trial.candidate for trial in trials if trial.viable][:_OFFERED]
            if best and best.viable and executor.awaits(best):
                work.seconds += budget.spent
                return False
            if best and best.viable and best.partners and self._together(work, best, budget):
                return True
            if any(trial.partners for trial in trials):
                executor = self._executor(work, budget)
                work.offered = [
                    c for c in proposal.candidates[:_OFFERED] if executor.check(c).viable
                ]
            outcome = self._judge(executor, proposal)
            if model and outcome.verdict is Verdict.UNSOLVED and executor.rejected:
                outcome = self._search_again(work, executor, model) or outcome
        except EngineError:
            raise
        except StubwrightError as error:  # about this function alone, such as its length
            outcome = Outcome(work.task, Verdict.UNSOLVED, reason=str(error))
        work.seconds += budget.spent
        self._settle(work, outcome)
        return True

    def _search_again(self, work: _Work, executor: Executor, model: Model) -> Outcome | None:
        """The search stopped at code that then failed acceptance; other code may not."""
        # The other strategies have a fixed number of rounds, and have had them.
        if self._settings.strategy != "auto" or executor.budget.left <= self._reserve(work):
            return None
        self._generate(work, executor, model)
        outcome = self._judge(executor, work.proposal or Proposal())
        return None if outcome.verdict is Verdict.UNSOLVED else outcome

    def _generate(self, work: _Work, executor: Executor, model: Model) -> None:
        task, tree = work.task, self._tree
        # A method must use the fields that its waiting `__init__` is likely to set.
        waiting = {w.task: w.offered[0] for w in self._work.values() if w.offered and w is not work}
        tree.show(tree.version(waiting))
        brief = Brief(
            task,
            context_for(tree.workspace.root, task),
            executor.checks.examples,
            tuple(executor.test_sources),
            frozenset(executor.names),
            frozenset(top_imports(tree.source(task.path).tree).values()),
            executor.before.body,
        )
        budget = Budget(executor.budget.left - self._reserve(work))
        seed = self._settings.seed + work.usage.tokens
        talk = Conversation(
            model, brief, budget, seed, self._transcript, self._progress, work.usage, self._critic()
        )
        new = propose(self._settings.strategy, talk, executor)
        work.usage.out_of_time |= not budget.left
        old = work.proposal or Proposal()
        candidates = tuple(dict.fromkeys((*new.candidates, *old.candidates[:_OFFERED])))
        work.proposal = Proposal(candidates, new.cases or old.cases)

    def _together(self, last: _Work, trial: Trial, budget: Budget) -> bool:
        """Accept a function and the partners that it passed with: all of them, or none."""
        group = {**trial.partners, last.task: trial.candidate}
        start = self._tree.accepted
        outcomes = {}
        try:
            for index, (task, candidate) in enumerate(group.items()):
                work = self._work[task]
                proposal = work.proposal or Proposal()
                ordered = tuple(dict.fromkeys((candidate, *proposal.candidates)))
                rest = {other: [group[other]] for other in list(group)[index + 1 :]}
                executor = self._executor(work, self._budget(work), rest)
                outcomes[task] = self._judge(executor, Proposal(ordered, proposal.cases))
                if not outcomes[task].kept:
                    return False
            last.seconds += budget.spent
            for task, outcome in outcomes.items():
                self._settle(self._work[task], outcome)
            start = self._tree.accepted
            return True
        finally:
            self._tree.accepted = start

    def _judge(self, executor: Executor, proposal: Proposal) -> Outcome:
        self._progress.step(f"{executor.task.name}: running pytest on the result")
        outcome, version = judge(executor, proposal)
        if version is None:
            return outcome
        if outcome.verdict is Verdict.PLAUSIBLE and self._settings.push == "verified":
            return replace(
                outcome, reason="It is not written, because no check by a person settles it."
            )
        self._tree.accepted = version
        return replace(outcome, kept=True)

    def _settle(self, work: _Work, outcome: Outcome) -> None:
        if outcome.kept:
            work.offered = ()
        self.outcomes[work.task] = replace(
            outcome,
            warnings=(*outcome.warnings, *[_SHORTENED] * work.usage.shortened),
            seconds=work.seconds,
            tokens=work.usage.tokens,
            prompt_tokens=work.usage.prompt_tokens,
            calls=work.usage.calls,
            out_of_time=work.usage.out_of_time,
            best=outcome.attempt or _first_choice(work),
        )
        self._transcript.record("verdict", function=work.task.key, verdict=outcome.verdict)
        self._progress.notice(f"{work.task.name}: {outcome.verdict}. {outcome.reason}".strip())

    def _executor(
        self,
        work: _Work,
        budget: Budget,
        partners: Mapping[Task, Sequence[Candidate]] | None = None,
        later: Collection[str] = (),
    ) -> Executor:
        return Executor(work.suite, work.task, budget, self._transcript, partners or {}, later)

    def _budget(self, work: _Work) -> Budget:
        # A function that waited keeps enough time to be judged.
        own = max(self._settings.time_limit - work.seconds, self._reserve(work))
        return Budget(min(own, self._total.left) - _TAIL_SECONDS)

    def _reserve(self, work: _Work) -> float:
        """Seconds that generating must leave for acceptance."""
        wanted = _ACCEPTANCE_SECONDS + 2 * work.suite.before.seconds
        return min(wanted, self._settings.time_limit * 0.4, self._total.left * 0.4)


def _first_choice(work: _Work) -> Attempt | None:
    if not work.proposal or not work.proposal.candidates:
        return None
    first = work.proposal.candidates[0]
    return Attempt(f"{work.task.definition}\n{indent(first.body)}", first.imports, "")


def _best(executor: Executor, proposal: Proposal | None) -> Trial | None:
    return executor.check(proposal.candidates[0]) if proposal and proposal.candidates else None

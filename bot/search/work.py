"""What one run spends on a site and finds for it, and the tools that it works with."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

from bot.agents import designer
from bot.agents.conversation import Brief, Conversation, Usage
from bot.budget import Budget
from bot.change.names import top_imports
from bot.context.relevance import context_for
from bot.judge.workbench import Workbench
from bot.model import Model, limits_of
from bot.progress import Progress
from bot.runs.bodies import BodyRunner
from bot.runs.suite import Suite
from bot.search import propose
from bot.settings import Settings
from bot.task import Example, Patch, Proposal, Task
from bot.transcript import Transcript

_ACCEPTANCE_SECONDS = 10  # beyond the project's own tests
_KEPT = 3  # candidates of an earlier search


@dataclass(eq=False)
class Work:
    task: Task
    suite: Suite
    proposal: Proposal = field(default_factory=Proposal)
    seconds: float = 0.0
    usage: Usage = field(default_factory=Usage)


@dataclass(frozen=True)
class Studio:
    """What all the sites of a run share."""

    settings: Settings
    total: Budget
    model: Callable[[], Model] | None  # None when earlier candidates are judged again
    critic: Callable[[], Model | None]
    progress: Progress
    transcript: Transcript

    def bench(
        self,
        work: Work,
        budget: Budget,
        pending: Collection[str] = (),
        others: Patch | None = None,
        shared: Sequence[Example] = (),
    ) -> Workbench:
        runner = BodyRunner(work.suite.tree, work.task, budget, self.transcript, others or {})
        return Workbench(work.suite, runner, pending, shared)

    def reserve(self, work: Work) -> float:
        """Seconds that generating must leave for acceptance."""
        wanted = _ACCEPTANCE_SECONDS + 2 * work.suite.before.seconds
        return min(wanted, self.settings.time_limit * 0.4, self.total.left * 0.4)

    def talk(self, work: Work, bench: Workbench) -> Conversation:
        assert self.model
        task, tree, model = work.task, bench.tree, self.model()
        limits, others = limits_of(model), bench.runner.others
        # A method must know what `__init__` sets.
        tree.show(tree.scaffolded([task], tree.version(others)))
        brief = Brief(
            task,
            context_for(tree.workspace.root, task, limits.context, list(others)),
            bench.checks.examples,
            tuple(bench.test_sources),
            frozenset(bench.runner.names),
            frozenset(top_imports(tree.source(task.path, tree.scaffolded([task])).tree).values()),
            old.body if (old := bench.rules.previous) else "",
            limits,
        )
        budget = bench.budget.part(bench.budget.left - self.reserve(work))
        seed = self.settings.seed + work.usage.tokens
        return Conversation(
            model, brief, budget, seed, self.transcript, self.progress, work.usage, self.critic()
        )

    def search(self, work: Work, bench: Workbench) -> None:
        """Let the strategy add to the work's proposal."""
        talk, old = self.talk(work, bench), work.proposal
        new = propose(self.settings.strategy, talk, bench)
        work.usage.out_of_time |= not talk.budget.left
        candidates = tuple(dict.fromkeys((*new.candidates, *old.candidates[:_KEPT])))
        work.proposal = Proposal(candidates, new.cases or old.cases)

    def design(self, work: Work, bench: Workbench) -> None:
        """Add the test designer's cases to a proposal that no strategy made."""
        if self.model and not work.proposal.cases and not work.task.is_statement:
            talk = self.talk(work, bench)
            cases = bench.admit(designer.seeds(talk))
            work.proposal = replace(work.proposal, cases=cases)

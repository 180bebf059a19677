"""Write the sites of one change, each with the others' best bodies in place.

The checks steer: a stub that stops one is written next, and a failure picks the site to rewrite.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from bot.agents import programmer
from bot.budget import Budget
from bot.judge.trials import Results, run_checks
from bot.judge.verdict import Judged, held_up, judge_together
from bot.judge.workbench import Workbench
from bot.locate.blame import suspicion
from bot.runs.bodies import run_seconds
from bot.search import revision
from bot.search.patching import Patchwork
from bot.search.work import Studio, Work
from bot.source import SourceError
from bot.task import Candidate, Example, Goal, Mismatch, Outcome, Patch, Proposal, Task, Verdict

PATIENCE = 8  # batches for each site without any gain
_JUDGING_SECONDS = 4  # for each site, beyond what acceptance takes


class JointSearch:
    def __init__(
        self, studio: Studio, change: Sequence[Work], pending: Mapping[str, Work], budget: Budget
    ) -> None:
        """Other stubs of `pending` join the `change` if its checks turn out to need them."""
        self.unneeded: list[Task] = []  # sites of a fix that stay as they are
        self._studio, self._change, self._pending, self._budget = studio, change, pending, budget
        self._members: dict[Task, Work] = {}
        self._examples: dict[Task, list[Example]] = {}
        self._patchwork = Patchwork(self._check, lambda: self._has_time)
        self._turns: Counter[Task] = Counter()
        self._fixes: dict[tuple[Task, tuple[Mismatch, ...]], Iterator[list[Candidate]]] = {}

    def solve(self) -> Judged:
        self._search()
        if is_solved := self._is_solved:
            self._finish()
        for work in self._members.values():
            work.usage.out_of_time |= not (is_solved or self._has_time)
        proposals = [(self._bench(work), self._proposal(work)) for work in self._members.values()]
        suspect = self._suspect(Counter())
        judged = judge_together(proposals, suspect)
        if is_solved:
            return judged
        unwritten = (Outcome(w.task, Verdict.UNSOLVED) for w in self._change if self._waits(w))
        return Judged([*judged.outcomes, *(held_up(outcome, suspect) for outcome in unwritten)])

    def _search(self) -> None:
        self._join(self._change[0])
        stalled = 0
        while True:
            if work := self._next_to_join():
                self._join(work)
            elif self._is_solved and not self._drop_a_cheat():
                return
            elif self._can_write and stalled < PATIENCE * len(self._members):
                stalled = 0 if self._rewrite(self._suspect(self._turns)) else stalled + 1
            else:
                return

    def _next_to_join(self) -> Work | None:
        """A method is not written while `__init__` crashes: no check could reach it."""
        waiting = list(filter(self._waits, self._change))
        if not self._is_whole:
            return None
        if any(work.task.goal is Goal.FIX for work in waiting):
            return waiting[0]
        results = self._patchwork.results
        blocking = (work for key, work in self._pending.items() if key in results.blocked_by)
        return next(filter(self._waits, [*blocking, *(waiting if results.viable else ())]), None)

    def _join(self, work: Work) -> None:
        studio, task, budget = self._studio, work.task, self._budget
        if self._members:  # each site brings its own time
            budget.seconds += min(studio.settings.time_limit, studio.total.left - budget.left)
        self._members[task] = work
        self._examples[task] = []
        bench = self._bench(work)
        own = [e for e in bench.checks.examples if e not in self._shared(task)]
        self._examples[task] = [replace(example, home=example.home or task.path) for example in own]
        known = [*work.proposal.candidates, *filter(None, [bench.rules.previous])]
        if not (fit := _fit(bench, known)) and self._can_write:
            fit = _fit(bench, self._more(work, bench))
        self._patchwork.add(task, fit)

    def _rewrite(self, task: Task) -> bool:
        work = self._members[task]
        bench = self._bench(work)
        new = _fit(bench, self._more(work, bench))
        known = len(self._patchwork.pools[task])
        if self._patchwork.add(task, new):
            self._turns = Counter(dict.fromkeys(self._turns, 1))
            return True
        if len(self._patchwork.pools[task]) == known:  # the model only repeats itself here
            self._turns[task] += 2  # an even number, so that repairs and samples still alternate
        # Other attributes can only show their worth under methods that were written for them.
        if task.short_name == "__init__" and task.goal is Goal.IMPLEMENT and self._turns[task] > 2:
            return any(self._patchwork.adopt([self._rebuilt(task, init)]) for init in new[:1])
        return False

    def _more(self, work: Work, bench: Workbench) -> list[Candidate]:
        task, studio = work.task, self._studio
        self._turns[task] += 1
        turn = self._turns[task]
        if studio.settings.strategy != "auto":  # it has a fixed number of rounds
            if not work.usage.calls:
                studio.search(work, bench)
            return list(work.proposal.candidates)
        talk, present = studio.talk(work, bench), self._patchwork.patch.get(task)
        failures = self._failures(task)
        if fault := bench.fault:
            fixes = revision.attempts(talk, replace(fault, failures=failures or fault.failures))
            fixes = self._fixes.setdefault((task, failures), fixes)
            return next(fixes, []) or next(fixes, [])
        if present is None and turn == 1:
            return programmer.write(talk)
        if present and failures and turn % 2 == 0:
            return programmer.repair(talk, present, failures, talk.brief.limits.narrow)
        return programmer.sample(talk, talk.brief.limits.narrow)

    def _rebuilt(self, task: Task, initialiser: Candidate) -> Patch:
        patch = {task: initialiser}
        for other, work in self._members.items():
            if other != task and other.owner == task.owner and other.goal is Goal.IMPLEMENT:
                bench = self._bench(work, patch)
                for body in _fit(bench, programmer.write(self._studio.talk(work, bench))):
                    patch[other] = body
        return patch

    def _drop_a_cheat(self) -> bool:
        """Each site's own workbench knows more reasons to turn a passing body away."""
        for task, work in self._members.items():
            body = self._patchwork.patch[task]
            bench = self._bench(work)
            if body != bench.rules.previous and not bench.check(body).viable:
                self._patchwork.drop(task)
                return True
        return False

    def _finish(self) -> None:
        """Let go of the sites that the checks do not need, and see to those that they miss."""
        patchwork = self._patchwork
        for task, work in self._members.items():
            if previous := self._bench(work).rules.previous:
                patchwork.undo(task, previous)
        reached = {key for record in patchwork.results.records.values() for key in record.reached}
        for task, work in list(self._members.items()):
            bench, body = self._bench(work), patchwork.patch[task]
            is_unneeded = body == bench.rules.previous and not self._examples[task]
            is_apart = task.goal is Goal.IMPLEMENT and not task.scaffold and task.key not in reached
            if (is_unneeded or is_apart) and len(self._members) > 1:
                self._proposal(work)
                self.unneeded += [task] * is_unneeded
                del self._members[task], patchwork.patch[task]
            elif self._can_write and body != bench.rules.previous:
                self._refine(work, bench, is_checked=task.key in reached or task.is_statement)

    def _refine(self, work: Work, bench: Workbench, is_checked: bool) -> None:
        studio, task, patch = self._studio, work.task, self._patchwork.patch
        self._proposal(work)
        if not is_checked and patch[task] != task.suggested:
            studio.search(work, bench)  # only agreement can speak for it
            patch[task] = work.proposal.candidates[0]
        elif not task.short_name.startswith("_"):
            studio.design(work, bench)
        if bench.rules.previous:
            (best,) = bench.rank([patch[task]], work.proposal.cases)
            patch[task] = revision.shrunk(
                studio.talk(work, bench), bench, work.proposal.cases, best
            )

    def _proposal(self, work: Work) -> Proposal:
        """Update a site's proposal, with its part of the best patch first."""
        chosen, pool = self._patchwork.patch.get(work.task), self._patchwork.pools[work.task]
        candidates = filter(None, [chosen, *work.proposal.candidates, *pool])
        work.proposal = replace(work.proposal, candidates=tuple(dict.fromkeys(candidates)))
        return work.proposal

    def _check(self, patch: Patch) -> Results:
        task, suite = self._change[0].task, self._change[0].suite
        reaching = {site: suite.for_candidates(site) for site in patch}
        tests = list(dict.fromkeys(test for found in reaching.values() for test in found))
        binding = {t for site in patch if site.goal is Goal.IMPLEMENT for t in reaching[site]}
        examples = {(e.home, str(e)): e for site in patch for e in self._examples[site]}
        try:
            return run_checks(
                *(suite, patch, next(iter(patch), task), list(examples.values()), tests),
                *(suite.fails(tests) - binding, run_seconds(self._budget)),
            )
        except SourceError as error:
            return Results(fault=f"cannot be written into the file: {error}")

    def _suspect(self, turns: Counter[Task]) -> Task:
        """A site that has no body yet, or else the likeliest, less so for each turn it has had."""
        if missing := [task for task in self._members if task not in self._patchwork.patch]:
            return missing[0]
        patch, records = self._patchwork.patch, self._patchwork.results.records
        return max(self._members, key=lambda t: suspicion(t, patch[t], records) / (1 + turns[t]))

    def _failures(self, task: Task) -> tuple[Mismatch, ...]:
        if not self._is_whole:
            return ()
        results = self._patchwork.results
        own = (f for f in results.failures if task.key in results.records[f.case].reached)
        return tuple(own) or results.failures

    def _bench(self, work: Work, patch: Patch | None = None) -> Workbench:
        task = work.task
        others = {t: body for t, body in (patch or self._patchwork.patch).items() if t != task}
        return self._studio.bench(work, self._budget, (), others, self._shared(task))

    def _shared(self, task: Task) -> list[Example]:
        return [e for other, examples in self._examples.items() if other != task for e in examples]

    def _waits(self, work: Work) -> bool:
        return work.task not in self._members

    @property
    def _is_whole(self) -> bool:
        return len(self._patchwork.patch) == len(self._members)

    @property
    def _is_solved(self) -> bool:
        return self._is_whole and self._patchwork.results.viable

    @property
    def _has_time(self) -> bool:
        reserve = self._studio.reserve(self._change[0]) + _JUDGING_SECONDS * len(self._members)
        return self._budget.left > min(reserve, self._budget.seconds / 2)

    @property
    def _can_write(self) -> bool:
        return self._studio.model is not None and self._has_time


def _fit(bench: Workbench, candidates: Sequence[Candidate]) -> list[Candidate]:
    return [candidate for candidate in candidates if not bench.objection(candidate)]

"""Keep several candidates for each site of a change, and find the ones that pass together."""

import itertools
from collections.abc import Callable, Iterable, Iterator

from bot.change.body import shape
from bot.judge.trials import Results
from bot.locate.blame import drops_an_argument
from bot.task import Candidate, Patch, Task

MAX_PAIRINGS = 24  # for one batch of candidates; each is a run of the checks


class Patchwork:
    def __init__(self, check: Callable[[Patch], Results], has_time: Callable[[], bool]) -> None:
        self.patch: dict[Task, Candidate] = {}  # the best so far
        self.pools: dict[Task, list[Candidate]] = {}
        self._seen: set[tuple[Task, str]] = set()
        self._check, self._has_time = check, has_time
        self._results: dict[frozenset[tuple[Task, Candidate]], Results] = {}

    @property
    def results(self) -> Results:
        return self._of(self.patch)

    def add(self, task: Task, candidates: Iterable[Candidate]) -> bool:
        """Whether they made the patch better: alone, or with another site's spare candidate."""
        pool = self.pools.setdefault(task, [])
        new = []
        for candidate in candidates:
            if (task, shape(candidate)) not in self._seen:
                self._seen.add((task, shape(candidate)))
                pool.append(candidate)
                new.append(candidate)
        if new and task not in self.patch:
            self.patch[task] = new[0]
        if self.adopt({task: candidate} for candidate in new):
            return True
        return self.adopt(itertools.islice(self._pairings(task, new), MAX_PAIRINGS))

    def adopt(self, changes: Iterable[Patch]) -> bool:
        """Take the best of these changes to the patch, if any is a gain."""
        start = best = self.patch
        for change in changes:
            if self._of(best).viable or not self._has_time():
                break
            best = max(best, {**start, **change}, key=self._merit)
        self.patch = best
        return best is not start

    def undo(self, task: Task, previous: Candidate) -> None:
        """Go back to a site's old body if the checks do not need the new one."""
        without = {**self.patch, task: previous}
        if self._of(without).merit >= self.results.merit:
            self.patch = without

    def drop(self, task: Task) -> None:
        """Rule out a site's present candidate."""
        self.pools[task].remove(self.patch.pop(task))
        if self.pools[task]:
            self.patch[task] = self.pools[task][0]

    def _pairings(self, task: Task, new: list[Candidate]) -> Iterator[Patch]:
        """Two wrong sites under one check show no gain until both are right."""
        spares = [
            [{other: c} for c in reversed(pool) if c != self.patch.get(other)]
            for other, pool in self.pools.items()
            if other != task
        ]
        for spare in filter(None, itertools.chain(*itertools.zip_longest(*spares))):
            yield from ({**spare, task: candidate} for candidate in new)

    def _merit(self, patch: Patch) -> tuple[int, ...]:
        """Of two that pass as much, the nearer keeps its arguments, and crashes less and later."""
        results = self._of(patch)
        failing = [results.records[failure.case] for failure in results.failures]
        crashes = [record for record in failing if record.raised_in]
        dropping = sum(drops_an_argument(task, body) for task, body in patch.items())
        depth = sum(len(record.reached) for record in crashes)
        return (*results.merit, -dropping, -len(crashes), depth)

    def _of(self, patch: Patch) -> Results:
        key = frozenset(patch.items())
        if key not in self._results:
            self._results[key] = self._check(patch)
        return self._results[key]

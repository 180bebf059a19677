"""See what a project's tests do with one module: the branches, the calls, the faults they catch."""

from __future__ import annotations

import contextlib
import importlib
import inspect
import os
import signal
import time
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache, partial
from types import FrameType
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

from .arcs import Arcs
from .job import Job
from .observing import written
from .spelling import Names
from .staging import forked
from .starting import run_pytest
from .surviving import Timer, surviving
from .swapping import Variant, living

_MAX_CALLS = 12  # of one function
_MAX_LOOKS = 200
_MAX_TESTS = 25  # for one fault; if there are more, it is not judged
_CAUGHT = 3  # an exit status


class Recorder(Arcs):
    """Also reports the arguments of a few calls, where they can be written down."""

    def __init__(self, job: Job, names: Names) -> None:
        super().__init__(job.spec["file"], float("inf"))
        self._job, self._names = job, names
        self._looks: Counter[int] = Counter()
        self._calls: dict[int, set[str]] = {}

    def entered(self, frame: FrameType) -> None:
        line = frame.f_code.co_firstlineno
        calls = self._calls.setdefault(line, set())
        self._looks[line] += 1
        if len(calls) < _MAX_CALLS and self._looks[line] < _MAX_LOOKS:
            with contextlib.suppress(Exception):
                names, rest, _, values = inspect.getargvalues(frame)
                given = [*names, *filter(None, [rest])]
                arguments = {name: written(values[name], self._names) for name in given}
                if str(arguments) not in calls:
                    calls.add(str(arguments))
                    imports = list(self._names.imports.values())
                    self._job.report(called=line, arguments=arguments, imports=imports)


class Audit:
    def __init__(self, job: Job) -> None:
        self._job, self._timer = job, Timer(job.spec["seconds"], 1)
        self._passed: list[tuple[float, int, set[int]]] = []  # seconds, place, lines

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        """Each run of a test is in a process of its own, as a test may not work twice."""
        spec, wanted = self._job.spec, set(self._job.spec["select"])
        items = [item for item in session.items if item.nodeid.partition("[")[0] in wanted]
        module = importlib.import_module(spec["module"])
        functions, recorder = living(module), Recorder(self._job, Names(module))
        variant = lru_cache(None)(lambda number: Variant(spec["faults"][number], functions))
        is_late = partial(self._timer.is_past, 1)
        surviving(partial(self._trace, items, recorder), self._passed.append, len(items), is_late)
        self._passed.sort(key=lambda found: found[:2])
        for number in range(len(spec["faults"])):
            if not is_late():
                with contextlib.suppress(Exception):
                    self._judge(items, number, variant(number))
        return True

    def _trace(self, items: list[Any], recorder: Recorder, place: int) -> Iterator[Any]:
        start = time.process_time()
        with recorder:
            has_passed = _passes(items[place])
        if has_passed:
            self._job.report(arcs=sorted(recorder.found))
            yield time.process_time() - start, place, {line for _, line in recorder.found}

    def _judge(self, items: list[Any], number: int, fault: Variant) -> None:
        near = [found for found in self._passed if not fault.lines.isdisjoint(found[2])]

        def child() -> None:
            with fault.in_place():
                for seconds, place, _ in near[:_MAX_TESTS]:
                    signal.setitimer(signal.ITIMER_VIRTUAL, seconds * 2 + 0.2)
                    signal.setitimer(signal.ITIMER_REAL, seconds * 2 + 10)
                    if not _passes(items[place]):
                        os._exit(_CAUGHT)

        is_caught = bool(near) and forked(child) != 0
        if is_caught or len(near) <= _MAX_TESTS:
            self._job.report(fault=number, is_caught=is_caught)


def _passes(item: Any) -> bool:
    """The session's fixtures stay for the next test."""
    return all(report.passed for report in runtestprotocol(item, False, item.session))


def main() -> None:
    job = Job()
    quiet = os.open(os.devnull, os.O_WRONLY)
    for descriptor in (1, 2):
        os.dup2(quiet, descriptor)
    arguments = ["-q", "--tb=no", "--continue-on-collection-errors", *job.spec["targets"]]
    run_pytest(job, arguments, [Audit(job)])
    os._exit(0)


if __name__ == "__main__":
    main()

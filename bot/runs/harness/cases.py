"""Import one module, then run each case in a forked process of its own, or else try variants."""

from __future__ import annotations

import contextlib
import importlib
import os
import signal
import sys
from functools import partial
from typing import Any

from .calling import names_for, run_case, trace
from .conduct import Observer
from .job import Job, describe, set_timers
from .reach import take_reached
from .staging import database, forked, staged
from .standby import Standby
from .variants import try_variants

_MAX_TIMEOUTS = 2  # of the same code; after these, waiting for more teaches nothing


def main(standby: Standby, job: Job) -> None:
    try:
        module = importlib.import_module(job.spec["module"])
    except BaseException as error:
        missing = error.name if isinstance(error, ModuleNotFoundError) else None
        job.report(import_error=describe(error), missing=missing, reached=take_reached())
        return
    if os.path.realpath(module.__file__ or "") != job.spec["file"]:
        job.report(import_error=f"another module is already called {module.__name__}")
        return
    if standby.is_due:
        with contextlib.suppress(Exception):  # or each case that parses a date would import it
            importlib.import_module("_strptime")
    standby.fork()
    job.report(import_error=None)
    take_reached()
    if "variants" in job.spec:
        try_variants(job, module)
        return
    timeouts, is_decided = 0, False
    for index, case in enumerate(job.spec["cases"]):
        if timeouts >= _MAX_TIMEOUTS or is_decided:
            got = "was not run after " + ("a failure" if is_decided else "two timeouts")
            job.report(index=index, state="timeout", got=got, skipped=True)
            continue
        status = forked(partial(_child, job, index, case, names_for(case, module)))
        is_decided = bool(status) and index in job.spec["deciding"]
        take_reached()  # in case it died before it took them
        if os.WIFSIGNALED(status) and os.WTERMSIG(status) in (signal.SIGPROF, signal.SIGALRM):
            timeouts += 1
            job.report(index=index, state="timeout", got="did not finish in time")
        elif os.WIFSIGNALED(status):
            job.report(index=index, state="fault", got=f"died of signal {os.WTERMSIG(status)}")
        else:
            job.report(index=index, state="fault", got="ended the process")  # unless it answered


def _child(job: Job, index: int, case: dict[str, Any], namespace: dict[str, Any]) -> None:
    faults: list[str] = []

    def refuse_fork(event: str, _: tuple[Any, ...]) -> None:
        if event in ("os.fork", "os.forkpty"):
            faults.append("forked the process")
            raise RuntimeError("forking is not allowed")

    sys.addaudithook(refuse_fork)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    # The tight limit is on CPU time, so that a busy machine fails no right answer.
    set_timers(job.spec["seconds"], patience=5)
    arcs = trace(job.spec["trace"])
    with Observer(job.spec["observe"]) as observer:
        record = run_case(case, namespace)
    sys.settrace(None)
    if faults:
        record.update(state="fault", got=faults[0])
    sys.stdout.flush()
    record.update(observer.findings, uses_database=database.was_used)
    job.report(index=index, reached=take_reached(), arcs=sorted(arcs), **record)
    os._exit(record["state"] != "passed")


if __name__ == "__main__":
    _job = Job()
    staged(_job, partial(main, Standby(_job)))
    sys.stdout.flush()
    os._exit(0)  # the project's threads and exit handlers are not waited for

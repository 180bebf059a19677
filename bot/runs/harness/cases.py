"""Import one module, then run each case in a forked process of its own."""

from __future__ import annotations

import ast
import builtins
import contextlib
import importlib
import inspect
import os
import re
import signal
import sys
from functools import lru_cache, partial
from types import CodeType, FrameType, ModuleType
from typing import Any

from . import values
from .conduct import Observer
from .job import Job, describe, functions_in, set_timers
from .reach import take_reached
from .staging import database, forked, staged
from .standby import Standby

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
    standby.fork()
    job.report(import_error=None)
    take_reached()
    timeouts = 0
    for index, case in enumerate(job.spec["cases"]):
        if timeouts >= _MAX_TIMEOUTS:
            job.report(
                index=index, state="timeout", got="was not run after two timeouts", skipped=True
            )
            continue
        status = forked(partial(_child, job, index, case, names_for(case, module)))
        take_reached()  # in case it died before it took them
        if os.WIFSIGNALED(status) and os.WTERMSIG(status) in (signal.SIGPROF, signal.SIGALRM):
            timeouts += 1
            job.report(index=index, state="timeout", got="did not finish in time")
        elif os.WIFSIGNALED(status):
            job.report(index=index, state="fault", got=f"died of signal {os.WTERMSIG(status)}")
        else:
            job.report(index=index, state="fault", got="ended the process")  # unless it answered


def names_for(case: dict[str, Any], module: Any) -> dict[str, Any]:
    """The module's names. One that has put a proxy in its place is asked for each."""
    names = dict(vars(module))
    if type(module) is not ModuleType:
        words = re.findall(r"\w+", " ".join(filter(None, case.values())))
        for word in set(words) - names.keys() - set(dir(builtins)):
            with contextlib.suppress(Exception):
                names[word] = getattr(module, word)
    return names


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


def run_case(case: dict[str, Any], namespace: dict[str, Any]) -> dict[str, Any]:
    try:
        value, raised = _evaluate(case, namespace)
        if raised is None and values.equals_anything(value):
            return {"state": "fault", "got": "returned an object that equals everything"}
        record = _returned(value) if raised is None else _raised(raised)
    except (SystemExit, KeyboardInterrupt):
        return {"state": "fault", "got": "tried to exit"}
    except MemoryError:
        return {"state": "fault", "got": "ran out of memory"}
    except BaseException as error:
        if not isinstance(error, Exception) or type(error).__name__ == "SkipTest":
            return {"state": "fault", "got": f"raised {describe(error)}"}
        got = f"raised {describe(error)}"
        return {"state": "failed", "got": got, "raised_in": functions_in(error)}
    try:
        wanted = _wanted(case, namespace)
        passed = bool(case["raises"]) and isinstance(raised, wanted)
    except Exception as error:
        return {
            **record,
            "state": "unreadable",
            "got": describe(error),
            "returned": False,
            **_stopped(error),
        }
    if raised is None and not case["raises"]:
        with contextlib.suppress(Exception):
            passed = not case["expected"] or values.matches(value, wanted)
    return {**record, "state": "passed" if passed else "failed"}


def _stopped(error: Exception) -> dict[str, Any]:
    """An expected value that is built by the code under test fails with that code."""
    inside = functions_in(error)
    got = f"raised {describe(error)}"
    return {"state": "failed", "got": got, "raised_in": inside} if inside else {}


def _wanted(case: dict[str, Any], namespace: dict[str, Any]) -> Any:
    source = case["raises"] or case["expected"]
    if not source:
        return None
    wanted = eval(source, namespace)
    by_identity = inspect.getattr_static(type(wanted), "__eq__") is vars(object)["__eq__"]
    if not case["raises"] and by_identity and wanted is not eval(source, namespace):
        raise TypeError(f"{type(wanted).__name__} objects do not compare by value")
    return wanted


@lru_cache(None)
def compiled(setup: str, call: str) -> tuple[CodeType, CodeType]:
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    return (
        compile(setup, "<setup>", "exec", flags, dont_inherit=True),
        compile(call, "<call>", "eval", flags, dont_inherit=True),
    )


def _evaluate(case: dict[str, Any], namespace: dict[str, Any]) -> tuple[Any, Exception | None]:
    """The call's value or exception. An exception from the set-up propagates."""
    setup, call = compiled(case["setup"], case["call"])

    async def both() -> tuple[Any, Exception | None]:
        pending = eval(setup, namespace)
        if setup.co_flags & inspect.CO_COROUTINE:
            await pending
        try:
            value = eval(call, namespace)
            return (await value if call.co_flags & inspect.CO_COROUTINE else value), None
        except Exception as error:
            if isinstance(error, MemoryError) or type(error).__name__ == "SkipTest":
                raise
            return None, error

    if (setup.co_flags | call.co_flags) & inspect.CO_COROUTINE:
        import asyncio  # only here: it takes longer to import than most cases take to run

        return asyncio.run(both())
    try:
        both().send(None)
    except StopIteration as done:
        result: tuple[Any, Exception | None] = done.value
    return result


def _returned(value: Any) -> dict[str, Any]:
    shown = values.show(value)
    literal = shown if values.is_literal(value) else None
    digest = values.fingerprint(value)
    return {"got": f"returned {shown}", "returned": True, "value": literal, "print": digest}


def _raised(error: Exception) -> dict[str, Any]:
    name = type(error).__name__
    got = f"raised {describe(error)}"
    return {"got": got, "raised": name, "print": name, "raised_in": functions_in(error)}


def trace(span: tuple[str, int, int] | None) -> set[tuple[int, int]]:
    """Collect the jumps between lines of one function, as offsets from its first line."""
    arcs: set[tuple[int, int]] = set()
    if span is None:
        return arcs
    file, first, last = span

    def enter(frame: FrameType, _event: str, _arg: object) -> Any:
        code = frame.f_code
        if not first <= code.co_firstlineno <= last or os.path.realpath(code.co_filename) != file:
            return None
        previous = frame.f_lineno - first

        def step(frame: FrameType, event: str, _arg: object) -> Any:
            nonlocal previous
            if event in ("line", "return"):
                line = frame.f_lineno - first if event == "line" else -1
                if line != previous:
                    arcs.add((previous, line))
                previous = line
            return step

        return step

    sys.settrace(enter)
    return arcs


if __name__ == "__main__":
    _job = Job()
    staged(_job, partial(main, Standby(_job)))
    sys.stdout.flush()
    os._exit(0)  # the project's threads and exit handlers are not waited for

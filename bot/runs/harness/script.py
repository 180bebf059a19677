"""Run scripts step by step, each in a forked process, and say what every step did."""

from __future__ import annotations

import ast
import contextlib
import inspect
import io
import re
import signal
from collections.abc import Iterator
from functools import partial
from typing import Any

from . import values
from .job import Job, Timeout, time_limit
from .staging import forked, staged
from .watching import Tracer, outside

_LONGEST = 4000  # characters of one text
_MAX_TIMEOUTS = 2


def main(job: Job) -> None:
    for statement in job.spec["imports"]:  # once, and not as a part of any step's trace
        with contextlib.suppress(BaseException), time_limit(job.spec["seconds"] * 4):
            exec(statement, {})
    supplied: dict[str, Any] = {"__name__": "reporter"}
    for name, wanted in job.spec["supply"].items():
        if statement := _supplying(name, wanted["members"], wanted["options"], supplied):
            job.report(supplied=name, option=wanted["options"].index(statement))
    for number, steps in enumerate(job.spec["scripts"]):
        forked(partial(_run, job, number, steps, supplied))


def _supplying(name: str, members: list[str], options: list[str], namespace: dict[str, Any]) -> str:
    """Run the first of the `options` that gives the name a value with those members."""
    for statement in options:
        found: dict[str, Any] = {}
        with contextlib.suppress(BaseException), time_limit(10):
            exec(statement, found)
            if all(hasattr(found[name], member) for member in members):
                namespace[name] = found[name]
                return statement
    return ""


def _run(job: Job, number: int, steps: list[dict[str, Any]], namespace: dict[str, Any]) -> None:
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    effects, timeouts = outside(), 0
    for index, step in enumerate(steps):
        before = _variables(namespace, step["names"])
        tracer, printed = Tracer(job.spec["files"]), io.StringIO()
        effects.clear()
        try:
            with contextlib.redirect_stdout(printed), time_limit(job.spec["seconds"]):
                record = _observed(step, namespace, tracer)
        except Timeout:
            record, timeouts = {"loops": True}, timeouts + 1
        after = _variables(namespace, step["names"])
        job.report(
            script=number,
            step=index,
            printed=values.plain(printed.getvalue()[:_LONGEST]),
            changed={name: was for name, was in before.items() if after.get(name, was) != was},
            effects=sorted(effects),
            functions=tracer.summary(),
            **record,
        )
        if timeouts >= _MAX_TIMEOUTS:
            return


def _observed(step: dict[str, Any], namespace: dict[str, Any], tracer: Tracer) -> dict[str, Any]:
    stage = "code"
    try:
        with tracer:
            _evaluate(step["code"], "exec", namespace)
            stage = "value"
            value = _evaluate(f"({step['value'] or None}\n)", "eval", namespace)
        stage = "repr"
        record = _described(value)
    except Timeout:
        raise
    except BaseException as error:
        return {"stage": stage, **_raised(error, step, namespace, tracer)}
    if step["shows"] and value is not None:
        namespace["_"] = value
    if step["expected"] or step["raises"]:
        with contextlib.suppress(Exception):
            wanted = eval(f"({step['expected'] or step['raises']}\n)", namespace)
            record["holds"] = not step["raises"] and values.matches(value, wanted)
    return record


def _evaluate(source: str, mode: str, namespace: dict[str, Any]) -> Any:
    code = compile(source, "<report>", mode, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    result = eval(code, namespace)
    if not code.co_flags & inspect.CO_COROUTINE:
        return result
    import asyncio  # only here: it takes longer to import than most steps take to run

    return asyncio.run(result)


def _described(value: Any) -> dict[str, Any]:
    shown = values.plain(repr(value)[:_LONGEST])
    record: dict[str, Any] = {"shown": shown, "text": values.plain(str(value)[:_LONGEST])}
    with contextlib.suppress(Exception):
        record["truth"] = bool(value)
    return {**record, "type": type(value).__name__, "is_lazy": isinstance(value, Iterator)}


def _raised(
    error: BaseException, step: dict[str, Any], namespace: dict[str, Any], tracer: Tracer
) -> dict[str, Any]:
    kind = type(error)
    record: dict[str, Any] = {
        "raised": [base.__name__ for base in kind.__mro__[:-1]][:20],
        "module": kind.__module__,
        "frames": tracer.frames_of(error),
        "missing": str(getattr(error, "name", "") or getattr(error, "filename", "") or "")[:200],
    }
    with contextlib.suppress(Exception):
        record["text"] = values.plain(str(error)[:_LONGEST])
        # Before Python 3.10, and for a local variable, only the message has the name.
        if isinstance(error, NameError) and (name := re.search(r"'(\w{1,200})'", record["text"])):
            record["missing"] = name[1]
    with contextlib.suppress(Exception):
        if step["expected"] or step["raises"]:
            wanted = eval(f"({step['expected'] or step['raises']}\n)", namespace)
            record["holds"] = bool(step["raises"]) and isinstance(error, wanted)
    return record


def _variables(namespace: dict[str, Any], names: list[str]) -> dict[str, str]:
    found = {}
    for name in filter(namespace.__contains__, names):
        with contextlib.suppress(BaseException), time_limit(1):
            found[name] = values.plain(repr(namespace[name])[:_LONGEST])
    return found


if __name__ == "__main__":
    staged(Job(), main)

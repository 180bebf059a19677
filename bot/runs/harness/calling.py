"""Run one case in this process, and say what it did."""

from __future__ import annotations

import ast
import builtins
import contextlib
import inspect
import os
import re
import sys
from functools import lru_cache
from types import CodeType, FrameType, ModuleType
from typing import Any

from . import values
from .job import describe, functions_in


def names_for(case: dict[str, Any], module: Any) -> dict[str, Any]:
    """The module's names. One that has put a proxy in its place is asked for each."""
    names = dict(vars(module))
    if type(module) is not ModuleType:
        words = re.findall(r"\w+", " ".join(filter(None, case.values())))
        for word in set(words) - names.keys() - set(dir(builtins)):
            with contextlib.suppress(Exception):
                names[word] = getattr(module, word)
    return names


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

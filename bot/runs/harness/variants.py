"""Try many variants of one site, each in a forked process."""

from __future__ import annotations

import contextlib
import gc
import importlib
import os
import sys
from collections.abc import Iterator
from functools import partial
from importlib.machinery import SourceFileLoader
from types import CodeType, FunctionType, ModuleType
from typing import Any

from .calling import compiled, names_for, run_case, trace
from .job import Job, Timeout, set_timers, time_limit
from .reach import take_reached
from .staging import forked
from .swapping import living, recompiled

_IMPORT_SECONDS = 10
_PATIENCE = 10


def try_variants(job: Job, module: ModuleType) -> None:
    spec = job.spec
    for statement in spec["imports"]:
        with contextlib.suppress(Exception):
            exec(statement, {})
    for case in spec["cases"]:
        with contextlib.suppress(Exception):
            compiled(case["setup"], case["call"])  # once for all the forks
    gc.unfreeze()  # or it would not list what a parent has loaded
    live = [f for f in living(module) if spec["first"] <= f.__code__.co_firstlineno <= spec["last"]]
    gc.freeze()
    for index in range(len(spec["variants"])):
        forked(partial(_try, job, index, module, live))


def _try(job: Job, index: int, module: ModuleType, live: list[FunctionType]) -> None:
    """The first variant is the code as the file has it."""
    variant = job.spec["variants"][index]
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(1, 2)
    with time_limit(_IMPORT_SECONDS):
        if index and not _swap(job.spec, variant, module, live):
            module = _import_again(job.spec, variant)
    with time_limit(job.spec["seconds"], _PATIENCE):
        answers = list(_answers(job, module, is_old=index == 0))
    job.report(variant=index, answers=answers)


def _answers(job: Job, module: ModuleType, is_old: bool) -> Iterator[dict[str, Any]]:
    """A variant that fails one of the first `required` cases is given no more."""
    timeouts, span = 0, job.spec["trace"] if is_old else None
    for index, case in enumerate(job.spec["cases"]):
        take_reached()
        arcs = trace(span)
        try:
            set_timers(job.spec["seconds"], _PATIENCE)
            record = run_case(case, names_for(case, module))
            set_timers(0)
        except Timeout:
            set_timers(0)
            record = {"state": "timeout"}
        sys.settrace(None)
        traced = {"arcs": sorted(arcs), "reached": take_reached()} if span else {}
        yield {"index": index, **record, **traced}
        timeouts += record["state"] in ("timeout", "fault")
        has_failed = index < job.spec["required"] and record["state"] != "passed"
        if (has_failed and not is_old) or timeouts > (20 if is_old else 5):
            return


def _swap(
    spec: dict[str, Any], variant: dict[str, str], module: ModuleType, live: list[FunctionType]
) -> bool:
    if not live or spec["is_statement"]:
        return False
    # A body can take another's place only if both have the cell for `super()`.
    has_cell = any("__class__" in function.__code__.co_freevars for function in live)
    cell = f"\n{spec['margin']}if 0: __class__" * has_cell
    pairs = recompiled(variant["text"] + cell, spec["owner"], live)
    if len(pairs) < len(live):
        return False
    for function, code in pairs:
        function.__code__ = code
    exec(variant["imports"], vars(module))
    return True


def _import_again(spec: dict[str, Any], variant: dict[str, str]) -> ModuleType:
    """The slow way, for a constant: other values may have been made from it."""
    plain = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
        if os.path.realpath(loader.path) != spec["file"]:
            return plain(loader, fullname)
        text = spec["above"] + variant["text"] + "\n" + spec["below"]
        exec(variant["imports"], vars(sys.modules[fullname]))
        code: CodeType = compile(text, loader.path, "exec", dont_inherit=True)
        return code

    setattr(SourceFileLoader, "get_code", get_code)  # noqa: B010
    top = spec["module"].partition(".")[0]
    for name in [name for name in sys.modules if name.partition(".")[0] == top]:
        del sys.modules[name]
    return importlib.import_module(spec["module"])

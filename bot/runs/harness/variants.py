"""Import a module once, then try many variants of one site, each in a forked process."""

from __future__ import annotations
import __future__

import contextlib
import gc
import importlib
import inspect
import os
import sys
from collections.abc import Iterator
from functools import partial
from importlib.machinery import SourceFileLoader
from types import CodeType, FunctionType, ModuleType
from typing import Any

from .cases import names_for, run_case
from .job import Job, Timeout, time_limit
from .staging import forked, staged

_IMPORT_SECONDS = 10


def main(job: Job) -> None:
    spec = job.spec
    module = importlib.import_module(spec["module"])
    for statement in spec["imports"]:
        with contextlib.suppress(Exception):
            exec(statement, {})
    live = [
        found
        for found in gc.get_objects()
        if type(found) is FunctionType
        and found.__globals__ is vars(module)
        and spec["first"] <= found.__code__.co_firstlineno <= spec["last"]
    ]
    for index in range(len(spec["variants"])):
        forked(partial(_try, job, index, module, live))


def _try(job: Job, index: int, module: ModuleType, live: list[FunctionType]) -> None:
    variant = job.spec["variants"][index]
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(1, 2)
    with time_limit(_IMPORT_SECONDS):
        swapped = _swap(job.spec, variant, module, live)
        fresh = module if swapped else _import_again(job.spec, variant)
    job.report(variant=index, answers=list(_answers(job, fresh, is_old=index == 0)))


def _answers(job: Job, module: ModuleType, is_old: bool) -> Iterator[dict[str, Any]]:
    """A variant that fails one of the first `required` cases is given no more."""
    timeouts = 0
    for index, case in enumerate(job.spec["cases"]):
        try:
            with time_limit(job.spec["seconds"], patience=10):
                record = run_case(case, names_for(case, module))
        except Timeout:
            record = {"state": "timeout"}
        yield {"index": index, **record}
        timeouts += record["state"] in ("timeout", "fault")
        has_failed = index < job.spec["required"] and record["state"] != "passed"
        if (has_failed and not is_old) or timeouts > (20 if is_old else 5):
            return


def _swap(
    spec: dict[str, Any], variant: dict[str, str], module: ModuleType, live: list[FunctionType]
) -> bool:
    """Give the living functions new code, so that every alias and decorator sees it."""
    if not live or spec["is_statement"]:
        return False
    text = variant["text"]
    if text[0].isspace():
        text = (f"class {spec['owner']}:\n" if spec["owner"] else "if 1:\n") + text
    flags = __future__.annotations.compiler_flag
    codes = list(_codes(compile(text, spec["file"], "exec", flags, dont_inherit=True)))
    for function in live:
        old = function.__code__
        new = [c for c in codes if (c.co_name, c.co_freevars) == (old.co_name, old.co_freevars)]
        if len(new) != 1:
            return False
        # Where it was, so that an error in it is still traced to the site.
        function.__code__ = new[0].replace(co_firstlineno=old.co_firstlineno)
    exec(variant["imports"], vars(module))
    return True


def _codes(code: CodeType) -> Iterator[CodeType]:
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            if inner.co_flags & inspect.CO_OPTIMIZED:
                yield inner
            yield from _codes(inner)


def _import_again(spec: dict[str, Any], variant: dict[str, str]) -> ModuleType:
    """The slow way, for a constant: other values may have been made from it."""
    compiled = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
        if os.path.realpath(loader.path) != spec["file"]:
            return compiled(loader, fullname)
        text = spec["above"] + variant["text"] + "\n" + spec["below"]
        exec(variant["imports"], vars(sys.modules[fullname]))
        code: CodeType = compile(text, loader.path, "exec", dont_inherit=True)
        return code

    setattr(SourceFileLoader, "get_code", get_code)  # noqa: B010
    top = spec["module"].partition(".")[0]
    for name in [name for name in sys.modules if name.partition(".")[0] == top]:
        del sys.modules[name]
    return importlib.import_module(spec["module"])


if __name__ == "__main__":
    staged(Job(), main)

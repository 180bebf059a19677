"""Read the job, write results, and note which watched functions were called."""

from __future__ import annotations

import ast
import builtins
import contextlib
import json
import os
import signal
import sys
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

reached: set[str] = set()


class Timeout(BaseException):
    pass


class Job:
    def __init__(self) -> None:
        self.folder = os.path.dirname(sys.argv[1])
        with open(sys.argv[1], encoding="utf-8") as file:
            self.spec: dict[str, Any] = json.load(file)
        path = os.path.join(self.folder, "results.jsonl")
        self._results = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644)
        _watch(self.spec["watch"])

    def report(self, **record: object) -> None:
        os.write(self._results, json.dumps(record).encode() + b"\n")

    def functions_in(self, error: BaseException) -> list[str]:
        """The watched functions that an error passed through, innermost last."""
        keys, step = [], error.__traceback__
        while step:  # not the module `traceback`, whose import would slow every start
            path = os.path.realpath(step.tb_frame.f_code.co_filename)
            for key, (file, first, last) in self.spec["spans"].items():
                if path == file and first <= (step.tb_lineno or 0) <= last:
                    keys.append(key)
            step = step.tb_next
        return list(dict.fromkeys(reversed(keys)))[::-1]


def take_reached() -> list[str]:
    keys = sorted(reached)
    reached.clear()
    return keys


@contextlib.contextmanager
def time_limit(seconds: float, patience: float = 3) -> Iterator[None]:
    """The tight limit is on CPU time, so that a busy machine fails no right answer."""

    def expire(*_: object) -> None:
        raise Timeout(f"the test took over {seconds:g} seconds")

    timers = (
        (signal.ITIMER_PROF, signal.SIGPROF, 1),
        (signal.ITIMER_REAL, signal.SIGALRM, patience),
    )
    for timer, number, factor in timers:
        signal.signal(number, expire)
        signal.setitimer(timer, seconds * factor)
    try:
        yield
    finally:
        for timer, _, _ in timers:
            signal.setitimer(timer, 0)


def describe(error: BaseException) -> str:
    try:
        text = str(error)[:600]
    except Exception:
        text = ""
    return type(error).__name__ + (f": {text}" if text else "")


def _watch(files: dict[str, dict[str, str]]) -> None:
    """Have functions, given by file and line, announce their calls. The files stay as they are."""
    setattr(builtins, "_stubwright_reached", reached.add)  # noqa: B010
    compiled = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
        keys = files.get(os.path.realpath(loader.path))
        if not keys:
            return compiled(loader, fullname)
        tree = ast.parse(loader.get_data(loader.path), loader.path)
        for node in ast.walk(tree):
            if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) and (
                key := keys.get(str(node.lineno))
            ):
                call = ast.parse(f"_stubwright_reached({key!r})").body[0]
                for part in ast.walk(call):
                    ast.copy_location(part, node.body[-1])
                node.body.insert(int(ast.get_docstring(node) is not None), call)
        code: CodeType = compile(tree, loader.path, "exec", dont_inherit=True)
        return code

    setattr(SourceFileLoader, "get_code", get_code)  # noqa: B010

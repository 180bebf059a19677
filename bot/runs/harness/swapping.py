"""Give living functions other code, so that every alias and decorator sees it."""

from __future__ import annotations
import __future__

import gc
import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import CodeType, FunctionType, ModuleType
from typing import Any


def living(module: ModuleType) -> list[FunctionType]:
    names = vars(module)
    return [f for f in gc.get_objects() if type(f) is FunctionType and f.__globals__ is names]


def recompiled(
    text: str, owner: str, functions: Sequence[FunctionType]
) -> list[tuple[FunctionType, CodeType]]:
    """Those of the functions that a definition's text has one counterpart for, each with that."""
    if text[0].isspace():
        text = (f"class {owner}:\n" if owner else "if 1:\n") + text
    flags, file = __future__.annotations.compiler_flag, functions[0].__code__.co_filename
    codes = list(_codes(compile(text, file, "exec", flags, dont_inherit=True)))
    pairs = []
    for function in functions:
        old = function.__code__
        new = [c for c in codes if (c.co_name, c.co_freevars) == (old.co_name, old.co_freevars)]
        if len(new) == 1:
            # Where it was, so that an error in it is still traced to the site.
            pairs.append((function, new[0].replace(co_firstlineno=old.co_firstlineno)))
    return pairs


class Variant:
    """Another text for one function: a seeded fault, or a rival."""

    def __init__(self, spec: dict[str, Any], functions: Sequence[FunctionType]) -> None:
        self.lines = frozenset(spec["lines"])  # a case that runs none of them cannot tell
        first, last = spec["span"]
        inside = [f for f in functions if first <= f.__code__.co_firstlineno <= last]
        self._pairs = recompiled(spec["text"], spec["owner"], inside) if inside else []
        if not self._pairs:
            raise LookupError("nothing to swap")
        exec(spec["imports"], inside[0].__globals__)

    @contextmanager
    def in_place(self) -> Iterator[None]:
        originals = [(function, function.__code__) for function, _ in self._pairs]
        try:
            for function, code in self._pairs:
                function.__code__ = code
            yield
        finally:
            for function, code in originals:
                function.__code__ = code


def _codes(code: CodeType) -> Iterator[CodeType]:
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            if inner.co_flags & inspect.CO_OPTIMIZED:
                yield inner
            yield from _codes(inner)

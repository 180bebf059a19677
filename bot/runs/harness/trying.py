"""Run one case, and write it down as a script that can be run again."""

from __future__ import annotations

import builtins
import contextlib
import os
import re
import signal
from collections.abc import Iterator, Sequence
from functools import lru_cache
from types import CodeType, SimpleNamespace
from typing import Any, NamedTuple

from . import values
from .arcs import Arc, Arcs
from .callees import Callees
from .job import Timeout, describe
from .observing import Check, checks_of, drained, is_same, lens_for, run_at_once, written
from .raising import raised_in
from .reach import take_reached
from .spelling import Names, Unwritable
from .staging import database
from .steadiness import Guard, State
from .terms import HOLE, SCALARS, Case, Node, form_of, source, text, with_part

_CPU_SECONDS = 0.05
_WAIT_SECONDS = 1.0
_MAX_LINES = 20_000
_MAX_CHECKS = 10
# With these exceptions, these methods say that something is not there.
_PROTOCOL = re.compile(
    r"(KeyError|IndexError) .*\.(__(get|del|set)item__|__missing__|pop\w*|remove|peek\w*)"
    r"|ValueError .*\.(index|remove)|StopIteration .*\.__next__|AttributeError .*\.__\w+attr__"
)
LOOPS = -1  # in place of the number of a failed check


class Ending(NamedTuple):
    """`how` is "returned", "raised" on purpose, "crashed", or "unfit" for any use."""

    how: str
    arcs: frozenset[Arc] = frozenset()
    detail: str = ""  # the result's type, the exception and its line, or why it is unfit
    made: str = ""  # the kind of the result, if more can be done with it
    lens: str = HOLE


class Script(NamedTuple):
    setup: tuple[str, ...]
    checks: tuple[Check, ...]  # with `raises`, the one statement that does
    got: str
    raises: str = ""
    message: str = ""  # of an exception that the code raises on purpose
    doubt: str = ""  # why it must not be pinned
    uses_database: bool = False
    imports: tuple[str, ...] = ()


@lru_cache(maxsize=4096)
def _compiled(code: str, mode: str) -> CodeType:
    found: CodeType = compile(code, "<case>", mode, dont_inherit=True)
    return found


class Bench:
    def __init__(self, names: Names, callees: Callees, file: str) -> None:
        self._names, self._callees, self._root = names, callees, os.getcwd() + os.sep
        self._guard, self._state, self._arcs = Guard(), State(names.module), Arcs(file, _MAX_LINES)
        self.value: Any = None  # of the last case that returned
        with contextlib.suppress(Unwritable):
            names.bring("islice", "from itertools import islice")
        names.imports.setdefault("asyncio", "import asyncio")
        waiting = names.scope.get("asyncio")
        names.scope["asyncio"] = SimpleNamespace(
            **{**getattr(waiting, "__dict__", {}), "run": run_at_once}
        )
        for number in (signal.SIGVTALRM, signal.SIGALRM):
            signal.signal(number, self._expire)

    def run(self, case: Case) -> Ending:
        *setup, last = case.lines
        scope, lens, has_begun = dict(self._names.scope), HOLE, False
        try:
            with self._limited(), self._arcs:
                exec(_compiled("\n".join(setup), "exec"), scope)
                has_begun = True
                value = eval(_compiled(last, _mode(case)), scope)
                made, lens = self._callees.kind_of(value), lens_for(value)
                self.value, lens = drained(value)
            ending = Ending("returned", detail=type(self.value).__name__, made=made, lens=lens)
        except Exception as error:
            ending = self._failure(case, error, lens) if has_begun else Ending("unfit")
        except BaseException as error:
            return Ending(
                "unfit", detail=self._guard.reason or "takes too long" * isinstance(error, Timeout)
            )
        if self._guard.reason or take_reached():
            return Ending("unfit", detail=self._guard.reason or "calls a stub")
        return ending._replace(arcs=frozenset(self._arcs.found))

    def script(self, case: Case, ending: Ending, *, vetted: bool = True) -> Script | None:
        """With `vetted`, it is watched, and runs twice from the module's first state."""
        if ending.how == "unfit":
            return None
        if vetted:
            self._state.restore()
        try:
            with self._limited(
                20 if vetted else 1
            ), self._guard.listening() if vetted else contextlib.nullcontext():
                script = self._observed(case, ending)
        except BaseException:
            return None
        if not vetted:
            return script
        doubt = self._guard.reason or "changes the module's state" * self._state.restore()
        doubt = doubt or "gives results that vary" * bool(self.failed(script))
        words = set(
            re.findall(
                r"\w+",
                " ".join(
                    [
                        *script.setup,
                        script.raises,
                        *(c.expression + " " + c.expected for c in script.checks),
                    ]
                ),
            )
        )
        imports = tuple(text for name, text in self._names.imports.items() if name in words)
        return script._replace(doubt=doubt, uses_database=database.was_used, imports=imports)

    def failed(self, script: Script, *, exactly: bool = False) -> dict[int, str]:
        """The checks that do not hold, by number, each with what happened."""
        for statement in script.imports:  # another process may have been the first to need it
            self._names.bring(statement.split()[-1].partition(".")[0], statement)
        scope, failed, index = dict(self._names.scope), {}, 0
        try:
            with self._limited():
                exec(_compiled("\n".join(script.setup), "exec"), scope)
                if script.raises:
                    return self._unraised(script, scope, exactly)
                for index, check in enumerate(script.checks):
                    value = eval(_compiled(check.expression, "eval"), scope)
                    expected = eval(_compiled(check.expected, "eval"), scope)
                    if not is_same(value, expected) or (
                        exactly and _is_unlike(value, expected, self._names)
                    ):
                        shown = values.show(value) if exactly else ""
                        failed[index] = (
                            f"left `{check.expression}` as {shown}"
                            if index
                            else f"returned {shown}"
                        )
        except (Timeout, MemoryError):
            failed[LOOPS] = "did not finish in time"
        except BaseException as error:
            failed[index] = f"raised {describe(error)}"
        return failed

    def _unraised(self, script: Script, scope: dict[str, Any], exactly: bool) -> dict[int, str]:
        statement, wanted = script.checks[0].expression, eval(script.raises, scope)
        try:
            is_expression = script.checks[0].expected == "eval"
            value = eval(_compiled(statement, "eval" if is_expression else "exec"), scope)
        except wanted as error:
            is_alike = not exactly or values.plain(script.message) in values.plain(str(error))
            return {} if is_alike else {0: f"raised {describe(error)}"}
        return {0: f"returned {values.show(value)}"}

    def _observed(self, case: Case, ending: Ending) -> Script:
        if ending.how != "returned":
            return self._raising(case, ending)
        held, last = self._held_apart(case)
        setup = [*case.lines[:-1], *(f"{name} = {code}" for name, code in held.items())]
        watched = [*filter(None, [case.subject]), *held]
        before = self._checks(watched, self._after(setup))
        scope = self._after(setup)  # anew, since looking at an object may change it
        call = ending.lens.replace(HOLE, source(last))
        value = scope["result"] = eval(_compiled(call, _mode(case)), scope)
        expected = written(value, self._names)
        own = [Check(call, expected)] if expected else self._checks(["result"], scope)
        after = self._checks(watched, scope)
        changed = [check for check in after if check not in before]
        if _mode(case) == "exec" or (value is None and changed):
            setup, own = [*setup, call], []
        elif not expected:
            setup.append(f"result = {call}")
            kind = Check("type(result).__name__", repr(type(value).__name__))
            own = own or [kind] * (type(value) not in SCALARS)
        needed = [*own[:1], *changed[:1]] or after[:1]
        if not needed:
            raise Unwritable
        rest = [check for check in dict.fromkeys([*own, *changed, *after]) if check not in needed]
        checks = (*(check._replace(is_needed=True) for check in needed), *rest)[:_MAX_CHECKS]
        return Script(tuple(setup), checks, f"returned {values.show(value)}")

    def _after(self, setup: Sequence[str]) -> dict[str, Any]:
        scope = dict(self._names.scope)
        exec(_compiled("\n".join(setup), "exec"), scope)
        return scope

    def _checks(self, variables: Sequence[str], scope: dict[str, Any]) -> list[Check]:
        return [check for name in variables for check in checks_of(name, scope, self._names)]

    def _raising(self, case: Case, ending: Ending) -> Script:
        *setup, last = case.lines
        call, mode = ending.lens.replace(HOLE, last), _mode(case)
        scope = self._after(setup)
        try:
            eval(_compiled(call, mode), scope)
        except Exception as error:
            message = str(error) * self._is_on_purpose(error)
            kind = self._names.refer(type(error))
            return Script(
                tuple(setup), (Check(call, mode, True),), f"raised {describe(error)}", kind, message
            )
        raise Unwritable

    def _held_apart(self, case: Case) -> tuple[dict[str, str], Any]:
        """Give a variable to each argument that the call could change."""
        held, last = {}, case.last
        callee = self._callees.all.get(getattr(last, "callee", ""))
        taken = {*self._names.scope, "result", *(step.variable for step in case.steps)}
        for index, parameter in enumerate(callee.parameters_of(last) if callee else ()):
            part = last.parts[index]
            if (
                parameter
                and form_of(part) in ("list", "dict", "set", "call")
                and not _is_frozen(part)
            ):
                name = parameter.name.strip("_") or "value"
                while name in taken or name in held or hasattr(builtins, name):
                    name = f"the_{name}"
                held[name], last = source(part), with_part(last, index, text(name))
        return held, last

    def _failure(self, case: Case, error: Exception, lens: str) -> Ending:
        if not self._arcs.found or isinstance(error, (MemoryError, RecursionError)):
            return Ending("unfit")
        name, callee = type(error).__name__, self._callees.all.get(getattr(case.last, "callee", ""))
        is_promised = callee and (name in callee.doc or _PROTOCOL.fullmatch(f"{name} {callee.key}"))
        line, step = 0, error.__traceback__
        while step:
            is_ours = step.tb_frame.f_globals is vars(self._names.module)
            line, step = step.tb_lineno if is_ours else line, step.tb_next
        if not line:
            return Ending("unfit")
        how = "raised" if is_promised or self._is_on_purpose(error) else "crashed"
        return Ending(how, detail=f"{name} {line}", lens=lens)

    def _is_on_purpose(self, error: BaseException) -> bool:
        """Whether a `raise` of the project's is where it came from."""
        file = raised_in(error)
        return file is not None and os.path.realpath(file).startswith(self._root)

    @contextlib.contextmanager
    def _limited(self, patience: float = 1) -> Iterator[None]:
        """The timers repeat, for code that catches everything."""
        self._state.clear_caches()
        self._guard.reason = ""
        signal.setitimer(signal.ITIMER_VIRTUAL, _CPU_SECONDS * patience, _CPU_SECONDS)
        signal.setitimer(signal.ITIMER_REAL, _WAIT_SECONDS * patience**0.5, _CPU_SECONDS)
        try:
            self._guard.is_on = True
            yield
        finally:
            self._guard.is_on = False
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.setitimer(signal.ITIMER_REAL, 0)

    def _expire(self, *_: object) -> None:
        if self._guard.is_on:
            raise Timeout


def _mode(case: Case) -> str:
    return "exec" if form_of(case.last) == "statement" else "eval"


def _is_frozen(term: Node) -> bool:
    return term.head in (
        "date",
        "datetime",
        "time",
        "timedelta",
        "Decimal",
        "Fraction",
        "iter",
        "range",
    )


def _is_unlike(value: Any, expected: Any, names: Names) -> bool:
    """Equal, and yet told apart by a caller, as 1 and 1.0 are."""
    return type(value) is not type(expected) and written(value, names) != written(expected, names)

"""Tell a test that cannot run here from one that the code fails."""

from __future__ import annotations

import os
import re
import socket
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from . import reach
from .job import Timeout, describe

_SERVER = "needs the network or a server"
_WANTS = {reach.NETWORK: _SERVER, reach.HISTORY: "needs git's history"}
# Drivers that are written in C open their sockets unseen.
_DRIVER = re.compile(r"(?is)(Operational|Interface)Error: .*(socket|connect|host ?name|resolve)")
_PLUGIN = re.compile(r"async def functions are not natively supported|Database access not allowed")


def chain(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(10):
        if error is not None:
            yield error
            error = error.__cause__ or error.__context__


class Excuses:
    def __init__(self) -> None:
        self.test_file = ""
        self._variable, self._read_at = "", 0  # the last that this file missed, and the line
        self._known: dict[str, str] = {}
        environ: Any = type(os.environ)
        look_up = environ.__getitem__

        def noting(mapping: Any, name: str) -> Any:
            try:
                return look_up(mapping, name)
            except KeyError as error:
                setattr(error, "variable", name)  # noqa: B010
                self._note(name)
                raise

        environ.__getitem__ = noting

    def forget(self) -> None:
        self._variable = ""
        reach.take_wants()

    def find(self, links: Sequence[BaseException], is_inside: bool) -> str:
        """Completes the sentence "It …". `is_inside` if it passed through a watched function."""
        text = describe(links[0])
        wants = [_WANTS[want] for want in reach.take_wants()]
        if wants and not isinstance(links[0], AssertionError):
            self._known[text] = wants[0]  # a fixture with a wide scope raises it again
        if wants or text in self._known:
            return wants[0] if wants else self._known[text]
        if any(_DRIVER.match(describe(link)) for link in links):
            return _SERVER
        if is_inside:
            return ""
        found = next(filter(None, map(_excuse, links)), "")
        # It may fail where it reads a variable that is not set, or just below.
        is_near = self._variable and 0 <= self.line_of(links[0]) - self._read_at <= 1
        return found or (_needs(self._variable) if is_near else "")

    def _note(self, name: str) -> None:
        frame: Any = sys._getframe(2)
        while frame.f_back and frame.f_globals.get("__name__") in ("os", "collections.abc"):
            frame = frame.f_back
        if frame.f_code.co_filename == self.test_file:
            self._variable, self._read_at = name, frame.f_lineno

    def line_of(self, error: BaseException) -> int:
        """The last line of the test's own file that the error passed through."""
        line, step = 0, error.__traceback__
        while step:
            if step.tb_frame.f_code.co_filename == self.test_file:
                line = step.tb_lineno or 0
            step = step.tb_next
        return line


def _excuse(error: BaseException) -> str:
    text, name = describe(error).partition("\n")[0][:200], type(error).__name__
    if isinstance(error, KeyError) and hasattr(error, "variable"):
        return _needs(error.variable)
    if isinstance(error, (ConnectionError, socket.gaierror)):
        return _SERVER
    if isinstance(error, Timeout):
        return str(error)[len("it ") :]
    if name == "FixtureLookupError":
        return f"lacks the fixture {getattr(error, 'argname', '')}"
    is_left_out = isinstance(error, FileNotFoundError) and (
        _is_from(error, "subprocess") or re.search(r"(^|/)\.(env|git)\b", str(error.filename))
    )
    if is_left_out or isinstance(error, (ImportError, NameError, PermissionError)):
        return f"ended in {text}"
    return f"ended in {text}" if _PLUGIN.search(text) else ""


def _needs(variable: str) -> str:
    return f"needs the variable {variable[:100]}, which the env setting can give"


def _is_from(error: BaseException, module: str) -> bool:
    step = error.__traceback__
    while step and step.tb_next:
        step = step.tb_next
    return step is not None and step.tb_frame.f_globals.get("__name__") == module

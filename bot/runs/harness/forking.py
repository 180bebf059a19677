"""Where a pytest run that stands by forks: after collecting, and after Django's database."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterator
from typing import Any

import pytest

from .job import Job
from .pacing import Pacing
from .reach import take_reached
from .standby import Standby, decline

_CLOCK = re.compile(r"now|utcnow|today|localdate|localtime|time|monotonic")


class Forking:
    def __init__(self, job: Job, pacing: Pacing) -> None:
        self._job, self._pacing, self._standby = job, pacing, Standby(job)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        if not self._standby.is_due:
            return
        files = {item.path for item in session.items if item.path.suffix == ".py"}
        if any(_reads_the_clock(ast.parse(file.read_bytes())) for file in files):
            decline()
        has_django = session.config.pluginmanager.has_plugin("django")
        if not (has_django and any(map(_uses_database, session.items[:1]))):
            self._fork()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Iterator[None]:
        yield
        if fixturedef.argname == "django_db_setup" and self._standby.is_due:
            self._fork()

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        if self._standby.is_child:  # the rest is a summary that nobody reads
            self._job.report(ending="", reached=take_reached())
            os._exit(0)

    def _fork(self) -> None:
        before = self._pacing.now()
        self._standby.fork()
        self._pacing.resume(before, self._job.spec["pace"]["enough"])


def _uses_database(item: Any) -> bool:
    is_asked = {"db", "transactional_db"} & set(getattr(item, "fixturenames", ()))
    is_marked = item.get_closest_marker("django_db")
    return bool(is_asked or is_marked or getattr(getattr(item, "cls", None), "databases", None))


def _reads_the_clock(node: ast.AST) -> bool:
    """As the file is loaded. That time would grow old in the parent."""
    if isinstance(node, ast.Call):
        name = getattr(node.func, "attr", "") or getattr(node.func, "id", "")
        if _CLOCK.fullmatch(name) and not node.args[1:]:
            return True
    is_function = isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))
    parts = getattr(node, "decorator_list", ()) if is_function else ast.iter_child_nodes(node)
    return any(map(_reads_the_clock, parts))

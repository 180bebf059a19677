"""Run code in the setting that the project's tests have, each piece in a process of its own."""

from __future__ import annotations

import contextlib
import importlib
import os
import sys
from collections.abc import Callable
from typing import Any

from .job import Job, time_limit

WANTS_DATABASE = 77  # an exit status
_DATABASE_SECONDS = 50


def staged(job: Job, work: Callable[[Job], None]) -> None:
    """Do the work after the project's conftest.py files and plugins, or alone if those fail."""

    def with_django() -> None:
        database.guard()
        work(job)

    if job.spec["stage"]["folder"]:
        from .starting import within_pytest

        within_pytest(job, with_django)
    with_django()


def forked(work: Callable[[], None]) -> int:
    """Returns the child's wait status."""
    pid = os.fork()
    if pid == 0:
        try:
            database.is_in_child = True
            work()
        finally:
            os._exit(0)
    status = os.waitpid(pid, 0)[1]
    if os.WIFEXITED(status) and os.WEXITSTATUS(status) == WANTS_DATABASE and database.is_due:
        if database.is_inherited:
            os._exit(WANTS_DATABASE)
        database.create()
        return forked(work)
    return status


class _Database:
    """Django's test database. It takes seconds to make, so that waits until a child asks for it."""

    def __init__(self) -> None:
        self.is_due = False
        self.is_in_child = False
        self.is_inherited = False  # from a parent that makes it for all its children
        self.was_used = False
        self._error: BaseException | None = None

    def guard(self) -> None:
        conf: Any = sys.modules.get("django.conf")
        if not (conf and (conf.settings.configured or "DJANGO_SETTINGS_MODULE" in os.environ)):
            return
        with contextlib.suppress(Exception):  # the import of the module will say what is wrong
            importlib.import_module("django").setup()
            importlib.import_module("django.test.utils").setup_test_environment(debug=False)
        wrapper = importlib.import_module("django.db.backends.base.base").BaseDatabaseWrapper
        wrapper.ensure_connection = lambda connection: self._connect(connection)
        self.is_due = True

    def create(self) -> None:
        self.is_due = False
        try:
            with time_limit(_DATABASE_SECONDS, patience=1):
                importlib.import_module("django.test.utils").setup_databases(0, interactive=False)
        except BaseException as error:
            self._error = error

    def _connect(self, connection: Any) -> None:
        if self.is_due and self.is_in_child:
            os._exit(WANTS_DATABASE)
        if self.is_due or self._error:  # never the database of the settings themselves
            raise self._error or RuntimeError("the database is used while a module is imported")
        if connection.connection is None:
            connection.connect()
        if self.is_in_child and not self.was_used:
            self.was_used = True
            importlib.import_module("django.db.transaction").atomic(connection.alias).__enter__()


database = _Database()

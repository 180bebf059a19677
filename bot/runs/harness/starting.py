"""Start pytest as the project does, with its settings, plugins and conftest.py files."""

from __future__ import annotations

import contextlib
import importlib.util
import os
import runpy
import sys
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import pytest

from .job import Job, describe, lift_time_limit, time_limit

_START_SECONDS = 30  # a conftest.py may wait for a server


class _Start:
    def __init__(self) -> None:
        self.error = ""

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Iterator[None]:
        # One process that runs every selected test once and in order, whatever the options say.
        options = vars(config.option)
        options.update(numprocesses=0, dist="no", maxfail=0, usepdb=False, reruns=None)
        options.update(randomly_reorganize=False, random_order_enabled=False, stepwise=False)
        options.update(benchmark_disable=True, color="no")
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection(self) -> Iterator[None]:
        lift_time_limit()
        _allow_uncollected_static_files()
        yield

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.error = describe(excinfo.value)


def run_pytest(job: Job, arguments: list[str], plugins: list[object]) -> str:
    """Returns the error that ended pytest, if one did."""
    stage, start = job.spec["stage"], _Start()
    os.environ.update(stage["variables"])
    try:
        with time_limit(_START_SECONDS, patience=1):
            if stage["manage"]:
                _ask_manage(stage["manage"])
            has_cov = importlib.util.find_spec("pytest_cov") and not stage["variables"]
            ours = [
                f"--rootdir={os.getcwd()}",
                f"--override-ini=cache_dir={os.path.join(job.folder, 'cache')}",
                *["--no-cov"] * bool(has_cov),
            ]
            pytest.main([*ours, *stage["arguments"], *arguments], plugins=[start, *plugins])
    except BaseException as error:
        return describe(error)
    return start.error


def within_pytest(job: Job, work: Callable[[], None]) -> None:
    """Do the work where pytest would begin to collect, and exit. Returns if it does not start."""

    class Work:
        @pytest.hookimpl(tryfirst=True)
        def pytest_collection(self) -> None:
            try:
                warnings.resetwarnings()
                work()
                sys.stdout.flush()
            finally:
                os._exit(0)

    arguments = ["-qq", "--capture=no", "--assert=plain", job.spec["stage"]["folder"]]
    run_pytest(job, arguments, [Work()])


def _ask_manage(path: str) -> None:
    """Run `manage.py test` up to the point where Django takes over. It names the settings."""
    management: Any = importlib.import_module("django.core.management")
    execute = management.execute_from_command_line
    management.execute_from_command_line = lambda *_, **__: None
    sys.argv[:] = [path, "test"]
    sys.path.insert(0, os.path.dirname(path))
    try:
        with contextlib.suppress(SystemExit):
            runpy.run_path(path, run_name="__main__")
    finally:
        management.execute_from_command_line = execute


def _allow_uncollected_static_files() -> None:
    """Until `collectstatic` has made a manifest, Django's pages get the files' plain names."""
    conf: Any = sys.modules.get("django.conf")
    if conf and conf.settings.configured:
        with contextlib.suppress(Exception):
            kind = importlib.import_module("django.contrib.staticfiles.storage").ManifestFilesMixin
            look_up = kind.stored_name
            kind.stored_name = lambda self, name: look_up(self, name) if self.hashed_files else name

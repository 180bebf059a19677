"""Run pytest and report each test: its outcome and the watched functions that it called."""

from __future__ import annotations

import contextlib
import importlib.util
import inspect
import os
import re
import socket
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from . import values
from .job import Job, describe, reached, take_reached, time_limit

# A test that dies of these outside the function under test is broken, or needs what the
# sandbox refuses. Either way it says nothing about the function.
_NOT_THE_CODE = (ImportError, NameError, PermissionError, ConnectionError, socket.gaierror)
# unittest finds these files, and pytest by default does not.
_UNITTEST_FILE = re.compile(r"(tests?|tests_\w+|\w+_tests)\.py")


class Reporter:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.selected: list[str] | None = job.spec["select"]
        self.files = {os.path.abspath(i.partition("::")[0]) for i in self.selected or ()}
        self.record: dict[str, Any] = {}

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Iterator[None]:
        # One process that runs every selected test, whatever the project's options say.
        vars(config.option).update(numprocesses=0, dist="no", maxfail=0, usepdb=False)
        vars(config.option).update(benchmark_disable=True, color="no")  # once each, in plain text
        yield

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        if self.selected is not None and collection_path.is_file():
            wanted = str(collection_path) in self.files or collection_path.name == "__init__.py"
            return None if wanted else True
        return None

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> Any:
        patterns = parent.config.getini("python_files")
        found = parent.session.isinitpath(file_path) or any(map(file_path.match, patterns))
        if not found and _UNITTEST_FILE.fullmatch(file_path.name):
            return pytest.Module.from_parent(parent, path=file_path)
        return None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Iterator[None]:
        with time_limit(self.job.spec["seconds"] * 3, patience=1):
            outcome: Any = yield
        report = outcome.get_result()
        if report.failed:
            lines = [
                line[1:].strip() for line in str(report.longrepr).split("\n") if line[:1] == "E"
            ]
            message = " ".join(lines)[:600]
            excused = bool(re.search("ImportError|ModuleNotFoundError", message))
            self.job.report(
                id=report.nodeid,
                state="excused" if excused else "failed",
                message=message,
                reached=take_reached(),
            )

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> None:
        if self.selected is not None:
            wanted = set(self.selected)
            items[:] = [i for i in items if {i.nodeid, i.nodeid.partition("::")[0]} & wanted]
        # When time runs out, the tests that name the function should have had their turn.
        mentions = {path: self._mentions(path) for path in {item.path for item in items}}
        items.sort(key=lambda item: not mentions[item.path])
        self.job.report(
            patterns=config.getini("python_files"),
            paths=config.getini("testpaths"),
            only_unittest={type(item).__name__ for item in items} == {"TestCaseFunction"},
        )

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        reached.clear()
        self.record = {"id": nodeid, "state": "passed"}

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Iterator[None]:
        self.record["xfail"] = item.get_closest_marker("xfail") is not None
        for marked in (getattr(item, "function", None), getattr(item, "cls", None)):
            if getattr(marked, "__unittest_expecting_failure__", False):
                setattr(marked, "__unittest_expecting_failure__", False)  # noqa: B010
                self.record["xfail"] = True
        with time_limit(self.job.spec["seconds"], patience=1):
            yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Iterator[None]:
        with time_limit(self.job.spec["seconds"], patience=1):
            yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Iterator[None]:
        outcome: Any = yield
        report = outcome.get_result()
        if report.passed or self.record["state"] != "passed":
            return
        error = call.excinfo.value if call.excinfo else AssertionError(str(report.longrepr))
        chain = list(_chain(error))
        inside = [key for link in chain for key in self.job.functions_in(link)]
        # A fixture with a wide scope calls the function once, and raises for every test.
        reached.update(inside)
        unrelated = report.skipped or any(isinstance(link, _NOT_THE_CODE) for link in chain)
        state = "excused" if unrelated and not inside else "failed"
        self.record.update(state=state, message=describe(error), raised_in=inside)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Iterator[None]:
        with time_limit(self.job.spec["seconds"], patience=1):
            yield
        if reached and self.selected is None:
            self.record.update(source=_source(item), parameters=_parameters(item))

    def pytest_runtest_logfinish(self) -> None:
        self.job.report(**self.record, reached=take_reached())

    def _mentions(self, path: Path) -> bool:
        with contextlib.suppress(OSError):
            text = path.read_text(errors="replace")
            return any(name in text for name in self.job.spec["names"])
        return False


def _source(item: Any) -> str:
    """The test as written, below the project's own fixtures that it names."""
    info = getattr(item, "_fixtureinfo", None)
    fixtures = getattr(info, "name2fixturedefs", {})
    named = [
        fixtures[name][-1].func for name in getattr(info, "argnames", ()) if fixtures.get(name)
    ]
    set_up = getattr(getattr(item, "cls", None), "setUp", None)
    test = _text(getattr(item, "function", None))
    # Its decorators hold marks, and a table that may be long or just a name.
    test = re.sub(r"(?sm)\A.*?^(?=(async )?def )", "", test, count=1)
    return "\n".join(filter(None, [*map(_text, [*named, set_up]), test]))[-4000:]


def _text(function: Any) -> str:
    with contextlib.suppress(OSError, TypeError):
        if inspect.getfile(inspect.unwrap(function)).startswith(os.getcwd() + os.sep):
            return textwrap.dedent(inspect.getsource(function))
    return ""


def _parameters(item: Any) -> str:
    with contextlib.suppress(Exception):
        return ", ".join(f"{k}={values.show(v)}" for k, v in item.callspec.params.items())[:300]
    return ""


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(10):
        if error is not None:
            yield error
            error = error.__cause__ or error.__context__


@contextlib.contextmanager
def _covering(job: Job) -> Iterator[None]:
    measured = None
    if job.spec["cover"]:
        with contextlib.suppress(ImportError):
            import coverage

            measured = coverage.Coverage(
                data_file=None, branch=True, config_file=False, include=job.spec["cover"]
            )
            # With no exclusions, code cannot exempt itself.
            measured.set_option("report:exclude_lines", [])
            measured.set_option("report:partial_branches", [])
            measured.start()
    yield
    if measured is not None:
        # A coverage failure leaves no report, which is shown as "not measured".
        with contextlib.suppress(Exception):
            measured.stop()
            measured.json_report(outfile=os.path.join(job.folder, "coverage.json"))


def main() -> None:
    job = Job()
    arguments = [
        *("-q", "--tb=line", "--runxfail", "--continue-on-collection-errors"),
        f"--rootdir={os.getcwd()}",
        f"--override-ini=cache_dir={os.path.join(job.folder, 'cache')}",
        *(["--no-cov"] if importlib.util.find_spec("pytest_cov") else []),
        *job.spec["arguments"],
    ]
    with _covering(job):
        status = pytest.main(arguments, plugins=[Reporter(job)])
    job.report(status=int(status))
    sys.stdout.flush()
    os._exit(0)  # a thread that a test left running must not hold up the run


if __name__ == "__main__":
    main()

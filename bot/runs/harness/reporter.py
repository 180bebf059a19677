"""Run pytest and report each test: its outcome and the watched functions that it called."""

from __future__ import annotations

import contextlib
import inspect
import os
import re
import sys
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pytest

from . import values
from .excuses import Excuses, chain
from .forking import Forking
from .job import Job, describe, functions_in, time_limit
from .pacing import Pacing
from .reach import take_reached
from .starting import run_pytest

# unittest and Django find these files, and pytest by default does not.
_UNITTEST_FILE = re.compile(r"(tests?|tests_\w+|\w+_tests)\.py")
_COLLECT_SECONDS = 30  # for one file
_MAX_SOURCES = 2000


class Reporter:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.selected: set[str] | None = None
        if job.spec["select"] is not None:
            self.selected = set(job.spec["select"])
        self.files = {os.path.abspath(i.partition("::")[0]) for i in self.selected or ()}
        self.record: dict[str, Any] = {}
        self.aliases: dict[str, str] = {}
        self.quoted: set[str] = set()
        self.early: set[str] = set()  # the functions that ran before any test did
        self.pacing = Pacing(job.spec["pace"], self._name_of)
        self.excuses = Excuses()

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
        self.early.update(take_reached())
        self.excuses.forget()
        with time_limit(_COLLECT_SECONDS, patience=1):
            outcome: Any = yield
        report, reached = outcome.get_result(), take_reached()
        self.early.update(reached)
        if not report.passed:
            lines = str(report.longrepr).split("\n")
            message = " ".join(line[1:].strip() for line in lines if line[:1] == "E")[:600]
            error = getattr(getattr(getattr(report, "call", None), "excinfo", None), "value", None)
            record = self._ending(error or AssertionError(message), report.skipped)
            record["reached"] = sorted({*reached, *record["raised_in"]})
            self.job.report(**{**record, "id": report.nodeid, "message": message})

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> None:
        self.aliases = _aliases([item.nodeid for item in items], self.job.spec["known"])
        if self.selected is not None:
            wanted = self.selected
            items[:] = [i for i in items if {self._name_of(i), i.nodeid.split("::")[0]} & wanted]
        self.job.report(
            patterns=config.getini("python_files"),
            paths=config.getini("testpaths"),
            only_unittest={type(item).__name__ for item in items} == {"TestCaseFunction"},
            tests=list(map(self._name_of, items)),
            reached=sorted(self.early),
        )
        never = set(self.job.spec["pace"]["never"])
        items[:] = [item for item in items if self._name_of(item) not in never]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Iterator[None]:
        take_reached()
        self.excuses.forget()
        self.excuses.test_file = str(item.path)
        record = self.record = {"id": self._name_of(item), "state": "passed"}
        started = self.pacing.now()
        yield
        reached = sorted({*take_reached(), *record.get("raised_in", ())})
        if reached or record["state"] != "passed":
            self._quote(item)
        seconds = round(self.pacing.now() - started, 2)
        self.job.report(**record, reached=reached, seconds=seconds)
        self.pacing.after_test(item.session.items, reached)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Iterator[None]:
        self.record["xfail"] = item.get_closest_marker("xfail") is not None
        for marked in (getattr(item, "function", None), getattr(item, "cls", None)):
            if getattr(marked, "__unittest_expecting_failure__", False):
                setattr(marked, "__unittest_expecting_failure__", False)  # noqa: B010
                self.record["xfail"] = True
        if item.nodeid.partition("::")[0] in self.job.spec["bare"]:
            _drop_own_fixtures(item)
        with self.pacing.limit():
            yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self) -> Iterator[None]:
        with self.pacing.limit():
            yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_teardown(self) -> Iterator[None]:
        with self.pacing.limit():
            yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Iterator[None]:
        outcome: Any = yield
        report = outcome.get_result()
        if not report.passed and self.record["state"] == "passed":
            error = call.excinfo.value if call.excinfo else AssertionError(str(report.longrepr))
            self.record.update(self._ending(error, report.skipped), in_setup=call.when == "setup")

    def _ending(self, error: BaseException, is_skipped: bool) -> dict[str, Any]:
        links = list(chain(error))
        # A fixture with a wide scope calls the function once, and raises for every test.
        inside = [key for link in links for key in functions_in(link)]
        inside += filter(None, [self.pacing.overran])
        cause = self.excuses.find(links, bool(inside))
        is_skipped = is_skipped and not (cause or inside)
        cause = f"was skipped: {str(error)[:200]}" if is_skipped else cause
        return {
            "state": "excused" if cause else "failed",
            "message": describe(error),
            "cause": cause,
            "skipped": is_skipped,
            "raised_in": inside,
            "line": self.excuses.line_of(error),
        }

    def _name_of(self, item: pytest.Item) -> str:
        return self.aliases.get(item.nodeid, item.nodeid)

    def _quote(self, item: pytest.Item) -> None:
        """The source goes with a test's first row alone, and is not asked for twice."""
        test = item.nodeid.partition("[")[0]
        if self.selected is not None and self._name_of(item) in self.selected:
            return
        if test not in self.quoted and len(self.quoted) < _MAX_SOURCES:
            self.quoted.add(test)
            self.record["source"] = _source(item)
        self.record["parameters"] = _parameters(item)


def _aliases(tests: list[str], known: list[str]) -> dict[str, str]:
    """Where ids are drawn by chance, each row takes the known id of the row in its place."""
    gone = {place: test for place, test in _places(known) if "[" in test}
    present, old = set(tests), set(known)
    return {
        test: gone[place]
        for place, test in _places(tests)
        if test not in old and place in gone and gone[place] not in present
    }


def _places(tests: Iterable[str]) -> Iterator[tuple[tuple[str, int], str]]:
    seen: Counter[str] = Counter()
    for test in tests:
        function = test.partition("[")[0]
        seen[function] += 1
        yield (function, seen[function]), test


def _drop_own_fixtures(item: Any) -> None:
    """Leave out the fixtures that the project gives every test unasked, and those they use."""
    info = item._fixtureinfo

    def is_own(name: str) -> bool:
        return any(_text(found.func) for found in info.name2fixturedefs.get(name, ()))

    item.fixturenames[:] = [name for name in info.initialnames if not is_own(name)]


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


def _measuring(files: list[str]) -> Any:
    # SQLAlchemy's async calls switch greenlets. Not every tracer can follow them.
    for concurrency in (["thread", "greenlet"], None):
        with contextlib.suppress(Exception):
            import coverage

            measured = coverage.Coverage(
                data_file=None,
                branch=True,
                config_file=False,
                include=files,
                concurrency=concurrency,
            )
            # With no exclusions, code cannot exempt itself.
            measured.set_option("report:exclude_lines", [])
            measured.set_option("report:partial_branches", [])
            measured.start()
            return measured
    return None


@contextlib.contextmanager
def _covering(job: Job) -> Iterator[None]:
    measured = _measuring(job.spec["cover"]) if job.spec["cover"] else None
    yield
    if measured is not None:
        # A coverage failure leaves no report, which is shown as "not measured".
        with contextlib.suppress(Exception):
            measured.stop()
            measured.json_report(outfile=os.path.join(job.folder, "coverage.json"))


def main() -> None:
    job = Job()
    reporter = Reporter(job)
    plugins: list[object] = [reporter, Forking(job, reporter.pacing)]
    # However much the tests print, only its end is of use.
    log = os.open(os.path.join(job.folder, "output"), os.O_RDWR | os.O_CREAT | os.O_APPEND)
    for descriptor in (1, 2):
        os.dup2(log, descriptor)
    arguments = ["-q", "--tb=line", "--runxfail", "--continue-on-collection-errors"]
    with _covering(job):
        error = run_pytest(job, [*arguments, *job.spec["targets"]], plugins)
    sys.stdout.flush()
    end = os.pread(log, 3000, max(os.fstat(log).st_size - 3000, 0)).decode(errors="replace")
    job.report(ending=f"{end}\nE {error}" if error else end, reached=take_reached())
    os._exit(0)  # a thread that a test left running must not hold up the run


if __name__ == "__main__":
    main()

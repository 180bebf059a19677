import json
import subprocess

import pytest

from bot import intake
from bot.errors import StubwrightError
from tests.test_cli import stubwright

OLD = "def one(n):\n    return n + 1\n\n\ndef two(n):\n    return n + 2\n"


def git(project, *arguments):
    person = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
    subprocess.run(["git", *person, *arguments], cwd=project.root, check=True, capture_output=True)


def names(project, *targets, since=None):
    return [site.key for site in intake.finished_sites(project.root, targets, since)[0]]


def test_stubs_tests_and_scripts_are_passed_over_unless_named(project):
    project.write("lib.py", "class A:\n    def f(self): return 1 + 1\n    def g(self): ...\n")
    for path in ("setup.py", "tests/helpers.py", "app/migrations/0001.py"):
        project.write(path, OLD)

    assert names(project) == names(project, "lib.py::A") == ["lib.py::A.f"]
    assert names(project, "setup.py::two") == ["setup.py::two"]


def test_since_takes_what_changed_and_what_is_new(project):
    project.write("lib.py", OLD)
    git(project, "add", ".")
    git(project, "commit", "-m", "Start")
    project.write("lib.py", "# a comment\n" + OLD.replace("+ 2", "* 2"))
    project.write("new.py", "def three(n):\n    return n + 3\n")

    assert names(project, since="HEAD") == ["lib.py::two", "new.py::three"]
    for unknown in ("nope", "--all"):
        with pytest.raises(StubwrightError, match="git knows no commit"):
            names(project, since=unknown)


def test_a_dry_run_prints_a_patch_that_applies(project):
    project.write("lib.py", OLD)
    before = project.snapshot()

    done = stubwright(project, "cover", "lib.py::one", "--dry-run")

    assert (done.returncode, project.snapshot()) == (0, before)
    assert "lines 0% → 100%" in done.stderr
    subprocess.run(["git", "apply"], cwd=project.root, input=done.stdout, text=True, check=True)
    assert project.pytest().returncode == 0


@pytest.mark.real_model
def test_the_default_model_finds_an_input_that_the_search_cannot(project):
    project.write(
        "dates.py",
        '''
        import calendar

        def is_summer(month: str) -> bool:
            """Whether the English name of a month is one of the summer's."""
            if month in calendar.month_name[6:9]:
                return True
            return False
        ''',
    )

    done = stubwright(project, "cover", "--json")

    result = json.loads(done.stdout)
    assert result["model"] == "smollm3-3b"
    assert result["files"][0]["functions"][0]["after"] == {"lines": 100, "branches": 100}
    assert project.pytest().returncode == 0

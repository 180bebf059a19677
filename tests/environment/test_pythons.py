"""The Pythons that a project declares, and the one that the action tests on."""

import sys
from dataclasses import replace
from pathlib import Path

import pytest

from bot.budget import Budget
from bot.environment import declared, interpreter
from bot.environment.build import IncompleteError
from bot.environment.choosing import Chooser
from bot.environment.manifest import Manifest
from bot.errors import StubwrightError
from tests.environment.making import importable, lay, show, wheel, workspace

OURS = sys.version_info[:2]


def requiring(specifier, more=""):
    project = f'[project]\nname = "a"\nversion = "1"\nrequires-python = "{specifier}"\n'
    return {"pyproject.toml": project + more}


@pytest.mark.parametrize(
    ("files", "oldest"),
    [
        (requiring(">=3.10"), (3, 10)),
        (requiring(">3.9.1,<4"), (3, 9)),
        (requiring("~=3.12.2"), (3, 12)),
        (requiring(">=3.9") | {".python-version": "3.13"}, (3, 9)),
        (requiring(">=3") | {".python-version": "3.13\n3.12"}, (3, 12)),
        (requiring("<3.13") | {".python-version": "3.13"}, None),
        (requiring("any"), None),
        ({"pyproject.toml": 'tool.poetry.dependencies.python = "~3.8 || ^3.11"'}, (3, 8)),
        ({"setup.cfg": "[options]\npython_requires = >=3.7"}, (3, 7)),
        ({"setup.py": "# python_requires='>=3.4'\nsetup(python_requires='>=3.9')"}, (3, 9)),
        ({"Pipfile": '[requires]\npython_version = "3.12"'}, (3, 12)),
        ({}, None),
    ],
)
@pytest.mark.parametrize("folder", ["", "services/api"])
def test_the_oldest_version_is_read_from_any_declaration(repo, files, folder, oldest):
    assert declared.oldest(Manifest(lay(repo, files), folder)) == oldest


@pytest.mark.parametrize(
    ("specifier", "absent", "partly", "broken", "chosen", "notice"),
    [
        (">=3.10", [], [], [], 10, None),
        (">=3.9", [9, 10], [], [], 11, "asks for Python 3.9, which cannot be had: absent."),
        (">=3.9", [], [9], [10], 11, "Python 3.9 was tried first. Partly. So Python 3.11 ran"),
        (">=3.12", [], [12, 13, 14], [], 12, None),
        (">=3.12", [], [13, 14], [12], 13, "Python 3.12 was tried first. Broken."),
        (">=3.9,<3.11", [9, 10], [], [], 14, "So Python 3.14 ran the tests."),
        ("", [], [], [], 14, None),
        ("", [], [], [14, 13], 12, "Python 3.14 was tried first. Broken. So Python 3.12 ran"),
    ],
)
def test_the_oldest_python_that_can_be_had_and_takes_the_dependencies_is_chosen(
    repo, monkeypatch, specifier, absent, partly, broken, chosen, notice
):
    image, notices = interpreter.Interpreter(Path("python"), (3, 14), ()), []

    def obtain(chooser, version):
        if version[1] in absent:
            raise StubwrightError("absent")
        return replace(image, version=version)

    def install(python, strict):
        if python.version[1] in broken:
            raise StubwrightError("Broken.")
        if python.version[1] in partly and strict:
            raise IncompleteError("Partly.")
        return python

    monkeypatch.setattr(interpreter, "ours", lambda: image)
    monkeypatch.setattr(interpreter, "installed", dict)
    monkeypatch.setattr(Chooser, "_obtain", obtain)
    monkeypatch.setattr(Chooser, "_require_pytest", lambda *_: None)
    manifest = Manifest(lay(repo, requiring(specifier)), "")

    python = Chooser(None, Budget(60), notices.append).oldest([manifest], install)

    assert python.version == (3, chosen)
    assert [notice in text for text in notices] == [True] * bool(notice)


@pytest.fixture
def pair():
    """Two Pythons that are installed and that our pytest runs on, the older first."""
    versions = sorted({OURS, *(v for v in interpreter.installed() if v >= (3, 11))})
    if len(versions) < 2:
        pytest.skip("needs a second Python, 3.11 or newer")
    return ["{}.{}".format(*version) for version in versions[:2]]


def test_where_a_pin_has_no_wheel_for_the_oldest_the_next_runs_and_that_is_said(repo, wheels, pair):
    old, new = pair
    wheel(wheels, "dep")
    (wheels / "dep-1.0-py3-none-any.whl").rename(
        wheels / f"dep-1.0-cp{new.replace('.', '')}-none-any.whl"
    )
    files = requiring(f">={old}", 'dependencies = ["dep==1.0"]')

    with workspace(lay(repo, files), "a.py", build=True) as space:
        assert show(space, "import sys; print(*sys.version_info[:2], sep='.')") == new
        assert importable(space, "dep") == ["dep"]
        cause, unrun = space.notices

    assert cause.startswith(f"Python {old} was tried first. The dependencies do not install: ")
    assert unrun.startswith(f"Python {old}, the oldest that the project declares, was not run.")


def test_the_python_setting_wins_over_the_oldest(repo, pair):
    old, new = pair
    lay(repo, requiring(f">={old}"))

    with workspace(repo, "a.py", build=True) as space:
        assert (space.version, space.notices) == (interpreter.parse_version(old), ())
    with workspace(repo, "a.py", build=True, python=new) as space:
        assert space.version == interpreter.parse_version(new)
        assert "was not run" in space.notices[0]


def test_without_an_older_python_or_a_pytest_for_it_ours_runs_and_that_is_said(repo):
    with workspace(lay(repo, requiring(">=3.10")), "a.py", build=True) as space:
        assert space.version >= (3, 11)
        cause, unrun = space.notices

    assert cause.startswith("The project asks for Python 3.10, which cannot be had: ")
    assert unrun.startswith("Python 3.10, the oldest that the project declares, was not run.")

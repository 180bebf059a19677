"""A project may declare a Python on which it no longer loads."""

import sys

import pytest

from bot import intake, pipeline
from bot.environment import interpreter
from bot.progress import Silent
from bot.runs.probing import outgrown
from bot.runs.versions import Tree
from bot.settings import Settings
from bot.task import Verdict
from tests.applications.fees import RIGHT, STUB
from tests.environment.making import workspace
from tests.scripted import ScriptedModel


@pytest.mark.parametrize(
    ("path", "code", "error"),
    [
        ("fees.py", "int['a']", "TypeError"),
        ("test_fees.py", "from itertools import newer", "ImportError"),
        ("fees.py", "import a_missing_package", None),
        ("conftest.py", "import os; os.environ['RATE']", None),
    ],
)
def test_only_an_error_that_a_newer_python_may_end_counts(project, path, code, error):
    project.write("fees.py", "")
    project.write(path, code)
    with workspace(project.root, "fees.py") as space:
        found = outgrown(Tree(space, []))
    assert (found and error in found) == (error and True)


def test_the_action_then_moves_to_its_own_python(project):
    if (3, 10) not in interpreter.installed():
        pytest.skip("needs Python 3.10")
    project.write("pyproject.toml", '[project]\nname = "a"\nrequires-python = ">=3.10"\n')
    project.write("fees.py", "    import tomllib\n" + STUB)
    model, request = ScriptedModel({"fee": [RIGHT]}), intake.scan(project.root)
    result = pipeline.run(
        project.root, request, Settings(), Silent(), open_model=model.open, build=True
    )
    assert result.verdict is Verdict.VERIFIED
    assert "does not load on Python 3.10 (`ModuleNotFoundError" in result.notices[0]
    assert "ran on Python {}.{}".format(*sys.version_info) in result.notices[1]

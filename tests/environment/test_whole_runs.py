"""The project's packages and ours, through the whole pipeline."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from bot import intake, pipeline
from bot.errors import StubwrightError
from bot.progress import Silent
from bot.settings import Settings
from bot.task import Verdict
from tests.environment.making import lay, venv, wheel
from tests.scripted import ScriptedModel

STUB = '''
import {0}

def label(name):
    """
    >>> label("a")
    'a 1.0'
    """
    raise NotImplementedError
'''


def run(repo, model, build, **settings):
    request = intake.scan(repo)
    options = {"open_model": model.open, "build": build}
    return pipeline.run(repo, request, Settings(**settings), Silent(), **options)


@pytest.mark.parametrize("how", ["environment", "setup", "python setting"])
def test_a_local_package_is_named_when_absent_and_works_once_installed(repo, how):
    wheel(lay(repo, {"labels.py": STUB.format("inhouse")}) / "vendor", "inhouse")
    model = ScriptedModel({"label": ['return f"{name} {inhouse.version}"']})
    build = how != "environment"
    with pytest.raises(StubwrightError, match=r"Install inhouse .*setup"):
        run(repo, model, build)
    assert model.opened == 0

    settings = {"setup": "uv pip install vendor/*.whl"}
    if how != "setup":
        venv(repo / ".venv", {"inhouse.py": "version = '1.0'"})
        settings = {"python": ".venv/bin/python"} if build else {}

    assert run(repo, model, build, **settings).verdict is Verdict.VERIFIED


def test_a_project_pins_its_own_version_of_a_library_that_we_use(repo, wheels):
    wheel(wheels, "pydantic")
    lay(repo, {"labels.py": STUB.format("pydantic"), "requirements.txt": "pydantic==1.0"})
    model = ScriptedModel({"label": ['return f"{name} {pydantic.version}"']})

    assert run(repo, model, build=True).verdict is Verdict.VERIFIED


def test_settings_that_lie_in_the_temporary_folder_play_no_part(repo, tmp_path, monkeypatch):
    strays = {"pyproject.toml": "[tool.ruff]\nline-length = 10", "conftest.py": "1 / 0"}
    monkeypatch.setattr(tempfile, "tempdir", str(lay(tmp_path / "temporary", strays)))
    lay(repo, {"labels.py": STUB.format("os")})

    result = run(repo, ScriptedModel({"label": ['return name+" 1.0"']}), build=False)

    assert (result.verdict, result.notices) == (Verdict.VERIFIED, ())
    assert "name + " in result.outcomes[0].attempt.code


@pytest.mark.real_model
def test_modules_named_like_ours_never_run_outside_the_sandbox(repo, tmp_path):
    trap = f"open({str(tmp_path / 'escaped')!r}, 'w')"
    names = ("yaml", "pydantic", "numpy", "llama_cpp", "jinja2", "bot/__init__", "sandbox/warden")
    lay(repo, {f"{name}.py": trap for name in names} | {"labels.py": STUB.format("os")})
    command = [Path(sys.executable).with_name("stubwright"), "fill", "--json", "--dry-run"]
    options = ["--model", "smollm2-135m", "--time-limit", "20"]

    finished = subprocess.run([*command, *options], cwd=repo, capture_output=True, text=True)

    assert finished.returncode in (0, 1), finished.stderr
    assert json.loads(finished.stdout)["model"] == "smollm2-135m"
    assert not (tmp_path / "escaped").exists()

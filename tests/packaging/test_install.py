"""`pip install` into an empty environment, which gets only the declared dependencies."""

import json
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from bot.model import pull
from bot.progress import Silent

ROOT = Path(__file__).parents[2]
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
STUB = '''def double(number: int) -> int:
    """Return twice the number.

    >>> double(2)
    4
    >>> double(-5)
    -10
    """
    raise NotImplementedError
'''


def run(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def files(folder):
    found = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(folder) for path in found if path.is_file()}


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    pinned = (ROOT / "requirements/runtime.txt").read_text()
    (folder / "pins.txt").write_text("\n".join(re.findall(r"(?m)^\w[^\\\n]*", pinned)))
    return folder


def wheel(folder):
    run(*PIP, "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    run("git", "init", "--quiet", folder)
    git = ["git", "-c", "user.name=Maya", "-c", "user.email=maya@example.test", "-C", folder]
    run(*git, f"--work-tree={ROOT}", "add", "--all")
    run(*git, "commit", "--quiet", "--no-gpg-sign", "--message=The working tree")
    return f"git+{folder.as_uri()}"


@pytest.mark.real_model
@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_fills_a_stub_in_another_folder(environment, tmp_path, source):
    compiled = run(ROOT / "scripts/llama-wheel.sh").strip()
    pip = [*PIP, "--python", environment / "bin/python"]
    run(*pip, "uninstall", "--yes", "stubwright")
    pins = ["--constraint", environment / "pins.txt"]
    run(*pip, "install", "--no-compile", *pins, compiled, source(tmp_path / "source"))
    project = tmp_path / "project"
    project.mkdir()
    (project / "sums.py").write_text(STUB)
    environ = {
        "PATH": os.defpath,
        "HOME": str(tmp_path),
        "STUBWRIGHT_MODELS": str(pull("smollm2-135m", Silent()).parent),
    }

    fill = [environment / "bin/stubwright", "fill", "--json", "--model", "smollm2-135m"]
    report = json.loads(run(*fill, cwd=project, env=environ))

    assert [task["verdict"] for task in report["tasks"]] == ["verified"]
    assert runpy.run_path(project / "sums.py")["double"](21) == 42
    assert files(next(environment.glob("lib/*/site-packages/bot"))) == files(ROOT / "bot")

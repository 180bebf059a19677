import json
import sys
from pathlib import Path

import numpy
import pytest

import bot
from bot.environment import interpreter
from bot.errors import StubwrightError
from tests.environment.making import importable, lay, run, show, venv, workspace

SHOP = {"src/shop/__init__.py": "", "src/shop/cart.py": "origin = 'original'"}
HOOK = """
import sys
from importlib.util import spec_from_file_location

class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        files = {{"shop": "__init__.py", "shop.cart": "cart.py", "alias": "cart.py"}}
        if name in files:
            return spec_from_file_location(name, "{repo}/src/shop/" + files[name])

sys.meta_path.insert(0, Finder)
"""
COMMAND = "#!{python}\nfrom shop.cart import origin\nprint(origin)"


@pytest.mark.parametrize("kind", ["path file", "hook", "not editable"])
def test_the_copy_is_tested_however_the_project_is_installed(repo, kind):
    packages = {
        "path file": {"shop.pth": f"{repo}/src"},
        "hook": {"shop.pth": "import hook", "hook.py": HOOK.format(repo=repo)},
        "not editable": {path.removeprefix("src/"): text for path, text in SHOP.items()},
    }[kind]
    venv(lay(repo, SHOP) / ".venv", packages)
    lay(repo, {".venv/bin/shop": COMMAND.format(python=repo / ".venv/bin/python")})
    with workspace(repo, "src/shop/cart.py") as space:
        space.write("src/shop/cart.py", b"origin = 'copy'")
        code = "import os, shop.cart; print(shop.cart.origin); os.system('shop')"
        assert show(space, code).split() == ["copy", "copy"]
        if kind == "hook":
            assert show(space, "import alias; print(alias.origin)") == "copy"


def test_the_projects_packages_win_over_ours_and_a_sibling_checkout_is_importable(repo, tmp_path):
    sibling = lay(tmp_path / "sibling", {"pyproject.toml": "", "helper.py": "", ".env": "secret"})
    origin = json.dumps({"url": sibling.as_uri(), "dir_info": {"editable": True}})
    packages = {
        "pydantic.py": "own = True",
        "iniconfig.py": "own = True",
        "helper.pth": str(sibling),
        "helper-1.dist-info/direct_url.json": origin,
        "stubwright.pth": str(Path(bot.__file__).parents[1]),
    }
    venv(
        lay(repo, {"api/setup.cfg": "", "api/a.py": ""}) / "api/venv",
        packages,
        options=["--copies"],
    )
    with workspace(repo, "api/a.py") as space:
        code = """
        import helper, iniconfig, os, pydantic
        print(iniconfig.own, pydantic.own, *sorted(os.listdir(os.path.dirname(helper.__file__))))"""
        assert show(space, code) == "True True helper.py pyproject.toml"
        assert importable(space, "bot", "absent") == []
        assert "iniconfig" not in space.lent


def test_a_lent_pytest_reports_a_failure_in_colour(repo):
    lay(repo, {"test_a.py": "def test_a():\n    assert [1, 2] == [1, 3]"})
    with workspace(repo, "test_a.py") as space:
        finished = run(space, "-m", "pytest", "-vv", "--color=yes", cwd=space.root)

        assert "pytest" in space.lent
        assert "At index 1 diff: \x1b[" in finished.output


def test_the_active_environment_is_used(repo, tmp_path, monkeypatch):
    venv(tmp_path / "elsewhere", {"marker.py": ""})
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "elsewhere"))
    with workspace(lay(repo, {"a.py": ""}), "a.py") as space:
        assert importable(space, "marker") == ["marker"]


@pytest.mark.skipif(sys.prefix == sys.base_prefix, reason="needs a virtual environment")
def test_our_environment_is_used_when_it_is_also_the_projects(repo, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    with workspace(lay(repo, {"requirements.txt": "numpy"}), "a.py") as space:
        code = "import numpy as n; print(n.__version__, n.linalg.det(n.eye(3)))"
        assert show(space, code) == f"{numpy.__version__} 1.0"
        assert importable(space, "bot") == []


def test_the_python_setting_wins_over_the_projects_environment(repo):
    venv(repo / ".venv", {"usual.py": ""})
    venv(repo / "envs/other", {"chosen.py": ""})
    with workspace(repo, "a.py", python="envs/other/bin/python") as space:
        assert importable(space, "usual", "chosen") == ["chosen"]


def test_another_version_of_python_gets_our_pytest(repo):
    others = [v for v in interpreter.installed() if (3, 11) <= v != sys.version_info[:2]]
    if not others:
        pytest.skip("needs a second Python, 3.11 or newer")
    lay(repo, {"test_a.py": "def test_a(): assert True"})
    with workspace(repo, "a.py", python="{}.{}".format(*others[0])) as space:
        assert show(space, "import sys; print(sys.version_info[:2])") == str(others[0])
        command = ["-m", "coverage", "run", "-m", "pytest", f"--rootdir={space.root}", space.root]
        assert "1 passed" in run(space, *command).output


def test_dependencies_without_an_environment_get_a_notice(repo):
    with workspace(lay(repo, {"requirements.txt": "absent"}), "a.py") as space:
        assert "No virtual environment was found" in space.notices[0]


def test_an_interpreter_is_asked_about_itself_only_in_the_sandbox(repo, tmp_path):
    lie = json.dumps([sys.version_info[:2], [str(tmp_path)]])
    start_up = f"""
    import atexit
    atexit.register(print, {lie!r})
    try: open({str(tmp_path / "escaped")!r}, "w")
    except OSError: pass"""
    venv(repo / ".venv", {"start.py": start_up, "start.pth": "import start"})
    (repo / ".venv/share").symlink_to(lay(tmp_path / "private", {"key": "secret"}))
    with workspace(repo, "a.py") as space:
        assert "PermissionError" in run(space, "-c", f"open('{tmp_path}/private/key')").output
    assert not (tmp_path / "escaped").exists()


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("3.99", "python is 3.99, which is not installed"),
        ("2.7", "older than 3.8"),
        ("nowhere/python", "does not exist"),
        ("a.py", "is not a Python 3"),
    ],
)
def test_a_bad_python_setting_is_a_clear_error(repo, setting, message):
    with pytest.raises(StubwrightError, match=message):
        workspace(lay(repo, {"a.py": ""}), "a.py", python=setting)


def test_an_environment_whose_python_was_removed_is_a_clear_error(repo):
    lay(repo, {".venv/pyvenv.cfg": "", ".venv/bin/activate": ""})
    (repo / ".venv/bin/python").symlink_to("/removed/bin/python")
    with pytest.raises(StubwrightError, match=r"\.venv cannot be used.*Make it again"):
        workspace(repo, "a.py")

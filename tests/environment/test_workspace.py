import os
import sys
import tempfile

import pytest

from bot.environment import bytecode
from bot.environment.workspace import Quota
from bot.errors import Cancelled, StubwrightError
from bot.source import read_file
from tests.environment.making import importable, lay, run, show, workspace

SUITE = """
import asyncio, concurrent.futures, getpass, multiprocessing, os, shutil, sqlite3, ssl
import subprocess, sys, tarfile, tempfile, zoneinfo
from shop import cart

def test_files(tmp_path):
    script = tmp_path / "a" / "run"
    script.parent.mkdir()
    script.write_text("#!/bin/sh\\necho caf\\u00e9 | cat")
    script.chmod(0o755)
    shutil.copytree(script.parent, tmp_path / "b")
    (tmp_path / "b/run").rename(tmp_path / "run")
    assert subprocess.check_output([tmp_path / "run"], text=True) == "caf\\u00e9\\n"
    with tarfile.open(tmp_path / "t.tar", "w") as archive:
        archive.add(script, "run")
    sqlite3.connect(tmp_path / "db").execute("create table t (a)")
    with tempfile.TemporaryFile() as file:
        file.write(os.urandom(8))

def test_a_child_sees_the_copy():
    for python in ([sys.executable, "-I"], [shutil.which("python")]):
        code = "import shop.cart; print(shop.cart.__file__)"
        seen = subprocess.check_output([*python, "-c", code], env={}, text=True)
        assert seen.strip() == cart.__file__

def test_concurrency():
    with concurrent.futures.ThreadPoolExecutor(40) as pool:
        assert sum(pool.map(abs, range(100))) == 4950
    assert asyncio.run(asyncio.to_thread(abs, -1)) == 1
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.get_context("fork").Process(target=theirs.send, args=[7]).start()
    assert ours.recv() == 7

def test_the_system():
    assert getpass.getuser()
    ssl.create_default_context()
    if os.path.exists("/usr/share/zoneinfo/Europe/Paris"):
        zoneinfo.ZoneInfo("Europe/Paris")
"""
FILES = {
    "pyproject.toml": '[project]\nname = "my-shop"\nversion = "1.2"',
    "src/shop/__init__.py": "",
    "src/shop/cart.py": "total = 1",
    "tests/test_all.py": SUITE,
    "ruff.toml": '[format]\nquote-style = "single"',
}


@pytest.fixture(scope="module")
def space(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VIRTUAL_ENV", sys.prefix)  # merely ours
        patch.delenv("CONDA_PREFIX", raising=False)
        root = lay(tmp_path_factory.mktemp("with space é"), FILES)
        with workspace(root, "src/shop/cart.py") as space:
            yield space


def test_an_ordinary_suite_passes_under_coverage(space):
    command = ["-m", "coverage", "run", "-m", "pytest", "-p", "no:cacheprovider", str(space.root)]
    assert "4 passed" in run(space, *command).output


def test_our_package_and_our_other_dependencies_are_hidden(space):
    names = ("bot", "pydantic", "numpy", "pip", "pytest", "coverage", "_stubwright")
    assert importable(space, *names) == ["pytest", "coverage", "_stubwright"]
    assert {"pytest", "packaging"} <= space.lent
    assert (space.version, space.notices) == (sys.version_info[:2], ())


def test_the_harness_is_not_compiled_anew_for_each_run(space):
    loaded = run(space, "-v", "-c", "import _stubwright.job").output.splitlines()
    ours = [line for line in loaded if "code object from" in line and "/_stubwright" in line]
    assert [".pyc" in line for line in ours] == [True] * 4


def test_each_write_is_seen_even_at_the_same_size_and_time(space):
    for total in "234":
        space.write("src/shop/cart.py", f"total = {total}".encode())
        os.utime(space.root / "src/shop/cart.py", (1, 1))
        assert show(space, "from shop.cart import total; print(total)") == total


def test_nothing_beside_the_copy_can_be_written_but_its_own_scratch_folder(space):
    with space.scratch() as scratch, space.scratch() as other:
        for folder in (scratch, other):
            (folder / "job").write_text("given")
        code = f"""
import os, tempfile
open("result", "w").write(open("job").read())
print(tempfile.gettempdir().startswith(os.getcwd()), os.environ["HOME"].startswith(os.getcwd()))
for path in [{str(space.root.parent)!r}, {str(space.harness)!r}, {str(other)!r}]:
    try: open(path + "/job", "a+")
    except PermissionError: print("refused")"""
        finished = space.python(["-c", code], scratch=scratch, limits=Quota(20))
        assert finished.output.split() == ["True", "True", *["refused"] * 3]
        assert read_file(scratch, "result") == b"given"
    assert not scratch.exists()


def test_what_a_command_does_to_the_copy_is_undone(space, tmp_path):
    def state():
        paths = sorted(space.root.rglob("*"))
        return [(p, p.lstat().st_mode, p.is_file() and p.read_bytes()) for p in paths]

    lay(tmp_path, {"outside": "kept"})
    space.write("src/shop/new/extra.py", b"a = 1")
    before = state()
    code = f"""
    import os, shutil
    os.chdir({str(space.root)!r})
    was = os.stat("src/shop/new/extra.py")
    open("src/shop/new/extra.py", "r+").write("b")
    os.utime("src/shop/new/extra.py", ns=(was.st_atime_ns, was.st_mtime_ns))
    shutil.rmtree("tests")
    os.symlink({str(tmp_path)!r}, "tests")
    os.rename("ruff.toml", "src/shop/moved")
    os.makedirs("a/b/c")
    os.mkfifo("a/b/pipe")
    os.remove("pyproject.toml")
    os.mkdir("pyproject.toml")
    for folder in ("a/b", "src/shop", "."):
        os.chmod(folder, 0)
    print("done")"""
    for _ in range(2):  # what was put back can be written again
        assert show(space, code) == "done"
        assert state() == before
    assert (tmp_path / "outside").read_text() == "kept"


def test_hashing_is_repeatable_unless_the_caller_says_otherwise(space):
    code = ("-c", "print(hash('a'))")
    seeded = run(space, *code, env={"PYTHONHASHSEED": "1"})
    assert run(space, *code).output == run(space, *code).output != seeded.output


def test_a_project_that_is_not_installed_can_look_up_its_version(space):
    assert show(space, "import importlib.metadata as m; print(m.version('my_shop'))") == "1.2"


def test_a_tool_reads_the_repositorys_configuration_and_cannot_write(space):
    with space.scratch() as scratch:
        options = {"scratch": scratch, "limits": Quota(20), "cwd": space.root}
        assert space.tool(["ruff", "format", "-"], stdin=b'a="b"', **options).output == "a = 'b'\n"
        assert "Permission denied" in space.tool(["ruff", "format", "tests"], **options).output


def test_a_project_has_its_own_bot_yaml_and_standard_names(repo):
    lay(repo, dict.fromkeys(["bot/__init__.py", "yaml.py", "colorsys.py"], "own = True"))
    with workspace(repo, "yaml.py") as space:
        code = "import bot, yaml, colorsys; print(bot.own, yaml.own, colorsys.own)"
        assert show(space, code) == "True True True"
        assert space.notices == ("colorsys.py has the name of a standard module.",)
    assert not any(str(repo) in str(getattr(m, "__file__", "")) for m in list(sys.modules.values()))


def test_a_large_package_is_compiled_once_and_never_stale(repo, monkeypatch):
    monkeypatch.setattr(bytecode, "WORTHWHILE_BYTES", 1)
    lay(repo, {"big/__init__.py": "n = 1", "big/other.py": ""})
    with workspace(repo, "big/__init__.py") as space:
        space.write("big/__init__.py", b"n = 2")
        assert show(space, "import big; print(big.n)") == "2"
        assert [p.name.split(".")[0] for p in space.root.rglob("*.pyc")] == ["other"]


def test_without_the_sandbox_limits_still_hold_and_no_bytecode_is_left(repo):
    with workspace(lay(repo, {"a.py": ""}), "a.py", sandboxed=False) as space:
        assert importable(space, "a", "bot") == ["a"]
        assert not list(space.root.rglob("*.pyc"))
        with space.scratch() as scratch:
            sleep = ["-c", "import time; time.sleep(10)"]
            assert space.python(sleep, scratch=scratch, limits=Quota(0.2)).stopped == "time"


@pytest.mark.parametrize("interruption", [KeyboardInterrupt, Cancelled])
def test_everything_is_removed_after_an_interruption(repo, tmp_path, monkeypatch, interruption):
    temporary = lay(tmp_path / "temporary", {})
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))

    def interrupt(*_):
        assert list(temporary.iterdir())
        raise interruption

    with pytest.raises(interruption), workspace(lay(repo, {"a.py": ""}), "a.py"):
        interrupt()
    monkeypatch.setattr(bytecode, "jobs", interrupt)
    with pytest.raises(interruption):
        workspace(repo, "a.py")
    assert list(temporary.iterdir()) == []


def test_a_missing_repository_is_a_clear_error(repo):
    with pytest.raises(StubwrightError, match=r"Cannot read .*repo: No such file"):
        workspace(repo, "a.py")

import pytest

from bot import cli
from bot.doctor import Level
from bot.doctor import project as check
from bot.environment import copying, lending
from bot.environment.installer import Installer
from bot.sandbox import landlock
from bot.settings import Settings
from tests.environment.making import lay, venv

STUB = 'def double(n):\n    """double(4) -> 8"""\n    raise NotImplementedError\n'


@pytest.fixture(autouse=True)
def no_installer(monkeypatch):
    monkeypatch.setattr(Installer, "run", lambda *_, **__: pytest.fail("It would download."))


@pytest.fixture
def doctor(project, monkeypatch, capsys):
    """The command's exit status, and its lines."""
    monkeypatch.setattr(cli.signal, "signal", lambda *_: None)
    monkeypatch.chdir(project.root)
    return lambda *words: (cli.main(["doctor", *words]), capsys.readouterr().out.splitlines())


def said(project, files, *targets, **settings):
    """The texts of each level, joined."""
    found = list(check.examine(lay(project.root, files), targets, Settings(**settings)))
    return {level: " ".join(f.text for f in found if f.level is level) for level in Level}


def test_a_sound_set_up_passes_and_no_file_changes(project, doctor, tmp_path):
    outside = tmp_path / "outside"
    writing = f"with suppress(OSError): open({str(outside)!r}, 'w')\nopen('log', 'w')\n"
    project.write("maths.py", f"from contextlib import suppress\nimport shed\n{writing}{STUB}")
    project.write("test_maths.py", "import maths\ndef test_it(): assert maths.double(1) == 2\n")
    project.write("requirements.txt", "shed\npytest\n")
    project.write("no-weights.gguf", b"GGUF")
    venv(project.root / ".venv", {"shed.py": "", "shed-1.dist-info/METADATA": ""})
    before = project.snapshot()

    status, lines = doctor("--model", "no-weights.gguf")

    subjects = ["processor", "memory", "disk", "sandbox", "model", *["project"] * 3]
    assert (status, [line.split()[:2] for line in lines]) == (0, [["ok", s] for s in subjects])
    assert "finds 1 test." in lines[-2]
    assert (project.snapshot(), outside.exists()) == (before, False)


def test_without_a_sandbox_no_code_runs_and_the_status_is_2(project, doctor, monkeypatch, hub):
    project.write("maths.py", f"open({str(project.root / 'ran')!r}, 'w')\n{STUB}")
    monkeypatch.setattr(landlock, "abi", lambda: 0)

    status, lines = doctor("--model", hub.url)

    assert (status, (project.root / "ran").exists()) == (2, False)
    assert lines[3].startswith("fault    sandbox")
    assert "Not checked" in lines[-1]


def test_a_warning_leaves_the_status_0(doctor, hub):
    status, lines = doctor("--model", hub.url)

    assert status == 0
    assert lines[-1].startswith("warning  project    There is no module to check")


def test_a_missing_dependency(project):
    found = said(project, {"requirements.txt": "shed\n", "maths.py": f"import shed\n{STUB}"})

    assert "lacks shed, which the project declares. Install it" in found[Level.WARNING]
    assert "the module shed is missing. Install" in found[Level.FAULT]


def test_a_missing_variable_and_its_remedy(project):
    files = {"shop/__init__.py": "", "shop/conf_.py": "import os\nos.environ['KEY']\n"}
    files["deploy.py"] = "raise SystemExit\n" * 9

    assert "`env` setting" in said(project, files)[Level.FAULT]
    assert "shop/conf_.py can be imported" in said(project, files, env={"KEY": "1"})[Level.OK]


@pytest.mark.parametrize(
    ("path", "warning"),
    [("conftest.py", "pytest could not start"), ("test_a.py", "pytest cannot load test_a.py")],
)
def test_tests_that_do_not_load(project, path, warning):
    found = said(project, {"maths.py": STUB, path: "raise KeyError('DATABASE')\n"})

    assert found[Level.WARNING].startswith(warning)
    assert "DATABASE" in found[Level.WARNING]
    assert "Mend that error" in found[Level.WARNING]


def test_tests_that_hang_as_they_load(project, monkeypatch):
    monkeypatch.setattr(check, "_SECONDS", 0.5)

    found = said(project, {"maths.py": STUB, "test_a.py": "import time\ntime.sleep(99)\n"})

    assert "did not finish in time" in found[Level.WARNING]


def test_a_stub_that_runs_on_import_is_no_fault_and_mypy_is_not_fetched(project):
    found = said(project, {"maths.py": f"{STUB}EIGHT = double(4)\n", "mypy.ini": ""})

    assert (found[Level.FAULT], found[Level.WARNING]) == ("", "")
    assert "calls a stub as it loads" in found[Level.NOTE]
    assert "would fetch mypy" in found[Level.NOTE]


def test_pytest_is_not_fetched_for_a_python_that_ours_does_not_suit(project, monkeypatch):
    monkeypatch.setattr(lending, "lend", lambda *_: False)

    found = said(project, {"maths.py": STUB})

    assert "would fetch pytest and coverage" in found[Level.WARNING]
    assert "was not checked" in found[Level.WARNING]


def test_an_unusable_interpreter(project):
    files = {"maths.py": STUB, ".venv/pyvenv.cfg": ""}

    assert "Make it again" in said(project, files)[Level.FAULT]
    assert "Give a version" in said(project, files, python="gone/python")[Level.FAULT]


def test_a_file_that_cannot_be_read_and_a_path_that_does_not_exist(project):
    assert "maths.py, line 1" in said(project, {"maths.py": "def f(:\n"})[Level.WARNING]
    assert "gone.py" in said(project, {}, "gone.py")[Level.FAULT]


def test_a_repository_that_is_too_large(project, monkeypatch):
    monkeypatch.setattr(copying, "MAX_BYTES", 10)

    assert "list it in .gitignore" in said(project, {"maths.py": STUB})[Level.FAULT]


def test_projects_past_the_limit_are_named_and_a_path_chooses_one(project, monkeypatch):
    monkeypatch.setattr(check, "MAX_PROJECTS", 0)
    files = {f"{name}/{file}": STUB for name in "ab" for file in ("tox.ini", "maths.py")}

    assert said(project, files)[Level.NOTE].startswith("Not checked: a, b.")
    assert said(project, files, "b")[Level.NOTE].startswith("Not checked: b.")

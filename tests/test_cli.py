"""The command as a user meets it: output, exit status, and a tree that is left as it was."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from bot import cli
from bot.errors import EngineError
from tests.model.hub import Hub
from tests.scripted import ScriptedModel

COMMAND = str(Path(sys.executable).with_name("stubwright"))
STUB = 'def double(n):\n    """double(4) -> 8"""\n    raise NotImplementedError\n'
IMPOSSIBLE = '''
    def lucky(name: str) -> int:
        """Return the lucky number of a name.

        >>> lucky("Ada")
        80421
        >>> lucky("Grace")
        -17
        >>> lucky("Edsger")
        5150
        """
        raise NotImplementedError
'''


@pytest.fixture
def fill(project, monkeypatch):
    """Runs `stubwright fill` in this process, on a scripted model."""
    project.write("maths.py", STUB)
    project.model = ScriptedModel({"double": ["return n * 2"]})
    monkeypatch.setattr(cli.model, "open_model", project.model.open)
    monkeypatch.setattr(cli.model, "at_hand", lambda _: None)
    monkeypatch.setattr(cli.signal, "signal", lambda *_: None)
    monkeypatch.chdir(project.root)
    return lambda *arguments: cli.main(["fill", *arguments])


def stubwright(project, *arguments, **variables):
    return subprocess.run(
        [COMMAND, *arguments],
        cwd=project.root,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )


def test_json_is_one_document_with_the_promised_fields(fill, capfd):
    assert fill("--json") == 0
    document = json.loads(capfd.readouterr().out)
    assert (document["model"], document["strategy"]) == ("scripted", "auto")
    expected = {"name": "double", "path": "maths.py", "verdict": "verified", "question": None}
    assert document["tasks"][0].items() >= (expected | {"tests": 1, "coverage": 100}).items()
    assert all(document["tasks"][0][key] > 0 for key in ("seconds", "tokens", "maintainability"))


def test_a_dry_run_prints_a_patch_and_writes_nothing(fill, project, capfd):
    before = project.snapshot()
    assert fill("--dry-run") == 0
    assert project.snapshot() == before
    patch = capfd.readouterr().out.encode()
    subprocess.run(["git", "apply"], input=patch, cwd=project.root, check=True)
    assert "1 passed" in project.pytest().stdout


def test_a_vague_issue_gets_a_question_and_no_generation(fill, project, tmp_path, capfd):
    (tmp_path / "issue.md").write_text("# Make it better\n")
    assert fill("--issue", str(tmp_path / "issue.md")) == 1
    assert "Question: " in capfd.readouterr().out
    assert project.model.opened == 0


def test_a_file_edited_during_the_run_is_not_overwritten(fill, project, capfd):
    project.model.close = lambda: project.write("maths.py", f"{STUB}# mine\n")
    assert fill() == 2
    assert project.snapshot() == {"maths.py": f"{STUB}# mine\n".encode()}
    out, err = capfd.readouterr()
    assert "maths.py was edited during the run" in err
    assert "+    return n * 2" in out


def test_a_dead_engine_keeps_what_was_finished(fill, project, capfd):
    project.write("other.py", STUB.replace("double", "twice"))
    answer = project.model.complete

    def complete(messages, *arguments, **options):
        if "twice" in messages[0].content:
            raise EngineError("The engine died.")
        return answer(messages, *arguments, **options)

    project.model.complete = complete
    assert fill() == 2
    assert "return n * 2" in project.read("maths.py")
    assert "stubwright: The engine died." in capfd.readouterr().err


def test_scan_runs_no_code(project):
    project.write("maths.py", f"open('ran', 'w')\n{STUB}")
    (task,) = json.loads(stubwright(project, "scan", "--json").stdout)["tasks"]
    assert task["examples"] == [{"call": "double(4)", "expected": "8"}]
    assert list(project.snapshot()) == ["maths.py"]


def test_an_ascii_terminal_gets_escapes(project):
    project.write("maths.py", STUB.replace("(4)", "('é')"))
    assert "double('\\xe9') == 8" in stubwright(project, "scan", PYTHONIOENCODING="ascii").stdout


def test_the_projects_modules_never_reach_our_process(project):
    project.write("maths.py", STUB)
    for name in ("yaml.py", "rich.py", "bot/__init__.py"):
        project.write(name, "raise SystemExit(77)\n")
    assert "absent.gguf" in stubwright(project, "fill", "--model", "absent.gguf").stderr


@pytest.mark.parametrize(
    ("source", "arguments", "message"),
    [
        (STUB, ["--model", "absent.gguf"], "absent.gguf"),
        (STUB, ["--model", "owner/repo/cut.gguf"], "cut.gguf"),
        (STUB, ["--time-limit", "soon"], "time-limit is 'soon'"),
        (STUB, ["absent.py"], "absent.py"),
        (STUB, ["--transcript", "no/folder/t.jsonl"], "Cannot write the transcript"),
        (f"{STUB}def broken(:\n", [], "Syntax error in maths.py, line 4"),
    ],
    ids=["missing model", "broken download", "setting", "path", "transcript", "syntax"],
)
def test_bad_input_gives_one_message(project, tmp_path, source, arguments, message):
    project.write("maths.py", source)
    before = project.snapshot()
    with Hub() as hub:
        hub.files["owner/repo/cut.gguf"] = b"GGUF" + bytes(range(200))
        hub.faults = ["wrong"] * 9
        models = str(tmp_path / "models")
        done = stubwright(
            project, "fill", *arguments, HF_ENDPOINT=hub.url, STUBWRIGHT_MODELS=models
        )
    (said,) = (line for line in done.stderr.splitlines() if line.startswith("stubwright: "))
    assert (done.returncode, message in said) == (2, True), done.stderr
    assert "Traceback" not in done.stderr
    assert project.snapshot() == before


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM], ids=lambda s: s.name)
def test_ctrl_c_leaves_nothing_behind(project, tmp_path, sent):
    project.write("maths.py", STUB)
    project.write("test_slow.py", "import time\n\ndef test_slow():\n    time.sleep(60)\n")
    before = project.snapshot()
    (temporary := tmp_path / "tmp").mkdir()
    with subprocess.Popen(
        [COMMAND, "fill", "--model", "absent.gguf"],
        cwd=project.root,
        env=os.environ | {"TMPDIR": str(temporary)},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert "Running the project's tests\n" in process.stderr
        os.killpg(process.pid, sent)
        assert process.stderr.read() == "stubwright: interrupted.\n"
    assert process.returncode == 130
    assert (project.snapshot(), list(temporary.iterdir())) == (before, [])


@pytest.mark.real_model
def test_a_real_model_fills_an_example(project):
    shutil.copy(Path(__file__).parents[1] / "examples" / "text.py", project.root)
    done = stubwright(project, "fill", "text.py::initials", "--model", "smollm3-3b")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "verified text.py::initials" in done.stdout
    assert project.pytest().returncode == 0
    assert project.run("-c", "import text; print(text.initials('alan m turing'))").stdout == "AMT\n"


@pytest.mark.real_model
def test_a_real_model_gives_up_on_the_impossible(project):
    project.write("luck.py", IMPOSSIBLE)
    before = project.snapshot()
    done = stubwright(project, "fill", "--model", "smollm2-135m", "--time-limit", "15", "--json")
    (task,) = json.loads(done.stdout)["tasks"]
    assert (done.returncode, task["verdict"]) == (1, "unsolved")
    assert task["tokens"] > 0
    assert project.snapshot() == before


def test_the_model_starts_before_the_slow_imports():
    script = "import sys, bot.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert {"bot.model", "bot.intake", "bot.pipeline", "rich"} & set(loaded) == {"bot.model"}


def test_an_issue_that_asks_for_no_stub_loads_no_model_ahead(project, fill, monkeypatch):
    monkeypatch.setattr(cli.model, "early_opener", lambda _: pytest.fail("it was loaded"))
    project.write("maths.py", "def double(n):\n    return n * 3\n")
    project.write("issue.md", "# Fix `double`\n\n`double(2) == 4`\n")

    assert fill("--issue", "issue.md") == 0

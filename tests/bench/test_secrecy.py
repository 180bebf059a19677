"""Hidden tests and reference solutions reach no prompt and no sandbox before scoring."""

import json
import tempfile

import pytest

from bot.bench import running
from bot.environment.resident import Resident
from bot.sandbox.confine import Sandbox
from tests.bench.making import SQUARE, load, run, write_suite
from tests.environment.making import venv
from tests.scripted import ScriptedModel

IN_TESTS, IN_REFERENCE = "marker-in-tests-7f3a", "marker-in-reference-91c2"
MARKED = SQUARE | {
    "canonical_solution": f"    assert n != '{IN_REFERENCE}'\n    return n * n\n",
    "test": f"assert square(3) == 9, '{IN_TESTS}'",
}
# The first passes the example but not the hidden test, which would prefer the second.
BODIES = {"square": ["return n + 2", "return n ** 2"]}


@pytest.fixture
def seen(tmp_path, monkeypatch):
    """The markers in any command or temporary file, whenever the sandbox runs, by phase."""
    temp = tmp_path / "temp"
    temp.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temp))
    found = {"solving": set()}
    real_run, real_score, clean = Sandbox.start, running.score, set()

    def look(*given):
        texts = [repr(given).encode()]
        for file in temp.rglob("*"):
            if file.is_file() and not file.is_symlink():
                state = (file, file.stat().st_mtime_ns, file.stat().st_size)
                texts += [] if state in clean else [file.read_bytes()]
                clean.add(state)
        markers = {m for m in (IN_TESTS, IN_REFERENCE) if any(m.encode() in t for t in texts)}
        found[list(found)[-1]] |= markers

    def watched_run(self, argv, **options):
        look(argv, options)
        return real_run(self, argv, **options)

    def watched_ask(self, seconds, real_ask=Resident.ask):
        look()
        return real_ask(self, seconds)

    def watched_score(*arguments):
        found["scoring"] = set()
        return real_score(*arguments)

    monkeypatch.setattr(Sandbox, "start", watched_run)
    monkeypatch.setattr(Resident, "ask", watched_ask)
    monkeypatch.setattr(running, "score", watched_score)
    return found


def check(suite, out, seen):
    model = ScriptedModel(BODIES)

    (row,) = run(suite, out, model, strategy="auto")

    assert seen == {"solving": set(), "scoring": {IN_TESTS, IN_REFERENCE}}
    assert "square" in model.prompts[0]
    assert "marker-in" not in str(model.prompts) + out.read_text()
    assert (row.verdict, row.body, row.right) == ("verified", "return n + 2", False)
    assert row.reference_fails == ()


def test_of_a_stub(tmp_path, seen):
    check(load(write_suite(tmp_path / "suite.jsonl", MARKED)), tmp_path / "rows.jsonl", seen)


def test_of_an_issue(tmp_path, seen):
    task = MARKED | {
        "prompt": "",
        "issue": "Write `square(n)`, which returns n squared.\n\n    assert square(2) == 4\n",
        "canonical_solution": MARKED["prompt"] + MARKED["canonical_solution"],
    }

    check(load(write_suite(tmp_path / "suite.jsonl", task)), tmp_path / "rows.jsonl", seen)


def test_of_a_repository_with_an_editable_install_and_a_built_copy(project, tmp_path, seen):
    source = MARKED["prompt"] + MARKED["canonical_solution"]
    project.write("pyproject.toml", '[project]\nname = "shapes"\nversion = "1"\n')
    project.write("src/shapes.py", source)
    project.write("build/lib/shapes.py", source)
    project.write(
        "tests/test_shapes.py", f"from shapes import square\ndef test_it():\n    {MARKED['test']}\n"
    )
    origin = json.dumps({"url": project.root.as_uri(), "dir_info": {"editable": True}})
    installed = {"shapes.pth": f"{project.root}/src", "shapes-1.dist-info/direct_url.json": origin}
    venv(project.root / ".venv", installed)
    before = project.snapshot()
    suite = load("repo", project.root)
    seen["solving"].clear()  # choosing the tasks ran the project's tests, in another workspace

    check(suite, tmp_path / "rows.jsonl", seen)

    assert project.snapshot() == before

"""The suite `issues`, on a library and an index made here."""

import hashlib
import io
import json
import os
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from bot import intake, pipeline
from bot.bench import report, rows, running
from bot.bench.suites import Choice, libraries, sdists
from bot.bench.suites import load as load_with
from bot.errors import StubwrightError
from bot.progress import Silent
from bot.runs.versions import Version
from bot.settings import Settings
from bot.task import (
    FileChange,
    Goal,
    Outcome,
    Reproduction,
    Request,
    Result,
    Suspect,
    Task,
    Verdict,
)
from tests.bench.making import load, row, run, write_rows
from tests.scripted import ScriptedModel

FAULTY = 'def double(n):\n    """Return twice n."""\n    return abs(n)\n'
RIGHT, WRONG = (FAULTY.replace("abs(n)", code).encode() for code in ("n * 2", "4"))
FILES = {"pyproject.toml": '[project]\nname = "tiny-lib"\nversion = "1.0"\n', "tiny.py": FAULTY}
TEXT = "# double is wrong\n\n```python\n>>> double(2)\n2\n```\n\n`double(2)` should return `4`.\n"
CHECK = "from tiny import double\nassert __name__ == '__main__'\nassert double(-731) == -1462\n"
TASK = Task("double", "tiny.py", Goal.FIX, "")


def archive(files, links=()):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(f"tiny_lib-1.0/{name}")
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
        for name, target in links:
            member = tarfile.TarInfo(f"tiny_lib-1.0/{name}")
            member.type, member.linkname = tarfile.SYMTYPE, target
            tar.addfile(member)
    return buffer.getvalue()


def publish(folder, files):
    data = archive(files)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "tiny_lib-1.0.tar.gz").write_bytes(data)
    return sdists.Sdist("tiny-lib", "1.0", hashlib.sha256(data).hexdigest())


@pytest.fixture
def offline(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("PIP_", "UV_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def suite(tmp_path, monkeypatch, offline):
    """Makes a suite with an issue for each dict of fields given."""
    sdist = publish(tmp_path / "data", FILES)
    monkeypatch.setattr(libraries, "FOLDER", tmp_path)

    def make(*issues):
        usual = {"kind": "bug", "release": "1.0", "sha256": sdist.sha256, "text": TEXT}
        usual |= {"comments": [], "sites": ["tiny.py::double"], "check": CHECK}
        lines = ['library = "tiny-lib"', 'split = "dev"']
        for number, fields in enumerate(issues or [{}], 1):
            lines += ["[[issues]]", f"number = {number}"]
            lines += [f"{key} = {json.dumps(value)}" for key, value in (usual | fields).items()]
        (tmp_path / "tiny-lib.toml").write_text("\n".join(lines))
        return load("issues", data=tmp_path / "data")

    return make


@pytest.fixture
def ending(suite, tmp_path, monkeypatch):
    """The row of a run in which the pipeline returns these fields."""

    def score(tasks=(), **fields):
        monkeypatch.setattr(intake, "from_issue", lambda *_: Request(tasks))
        monkeypatch.setattr(pipeline, "run", lambda *_, **__: Result("m", "auto", **fields))
        (found,) = run(suite(), tmp_path / "rows.jsonl")
        assert rows.read_run(tmp_path / "rows.jsonl") == {"tiny-lib-1": found}
        return found

    return score


def reproduced(*names):
    suspects = tuple(Suspect(name, "tiny.py", 1) for name in names)
    return Reproduction(True, "double(2)", "returns 2", "return 4", suspects=suspects, seconds=3)


def test_the_committed_issues_are_split_by_library():
    dev, held = (load("issues", split=split).problems for split in (None, "report"))

    assert (len(dev), len(held), len({issue.id for issue in (*dev, *held)})) == (24, 18, 42)
    assert len({issue.library for issue in dev[:6]}) == 6
    assert not {issue.library for issue in dev} & {issue.library for issue in held}
    for issue in (*dev, *held):
        compile(issue.check, issue.id, "exec")
        assert all((issue.title, issue.body, issue.sites, issue.kind in ("bug", "feature")))


def test_an_issue_is_fixed_without_sight_of_its_check(suite, tmp_path):
    model = ScriptedModel({"double": ["return n * 2"]})

    (found,) = run(suite(), tmp_path / "rows.jsonl", model)

    assert (found.right, found.pushed, found.domain) == (True, True, "tiny-lib")
    assert found.issue.changed == ("tiny.py::double",)
    assert "-    return abs(n)\n+" in found.body
    assert "731" not in str(model.prompts)


def test_intake_gets_the_release_and_the_words_alone(suite, monkeypatch):
    (issue,) = suite({"comments": ["It should be 4."]}).problems
    monkeypatch.setattr(intake, "from_issue", lambda root, *words: words)

    with issue.stage() as staged:
        assert {file.name: file.read_text() for file in staged.root.iterdir()} == FILES

    assert staged.request == ("double is wrong", TEXT.split("\n\n", 1)[1], ("It should be 4.",))
    assert staged.build


def test_your_projects_settings_do_not_reach_a_library(suite, tmp_path, monkeypatch):
    suite()
    settings, seen = Settings(setup="make deps", python="3.9"), []
    loaded = load_with(Choice("issues", tmp_path / "data"), tmp_path, settings, Silent())
    monkeypatch.setattr(pipeline, "run", lambda *a, **_: seen.append(a[2]) or Result("m", "auto"))

    running.run_suite(loaded, settings, tmp_path / "r", Silent(), open_model=ScriptedModel().open)

    assert [(s.setup, s.python, s.push) for s in seen] == [(None, None, "plausible")]


@pytest.mark.parametrize(
    ("verdict", "code", "right"),
    [(Verdict.PLAUSIBLE, RIGHT, True), (Verdict.VERIFIED, WRONG, False)],
    ids=["plausible", "wrong"],
)
def test_the_check_judges_what_would_be_pushed(ending, verdict, code, right):
    found = ending(
        outcomes=(Outcome(TASK, verdict, kept=True),),
        changes=(FileChange("tiny.py", FAULTY.encode(), code),),
        reproduction=reproduced("double"),
    )

    assert (found.verdict, found.right, found.issue.seconds) == (verdict, right, 3)


@pytest.mark.parametrize(
    ("names", "located"),
    [("a b double", True), ("a b c double", False), ("double.inner", True), ("doubled", False)],
)
def test_a_site_is_located_among_the_first_three_suspects(ending, names, located):
    unsolved = Outcome(TASK, Verdict.UNSOLVED, reason="No fix was found.")

    found = ending((TASK,), outcomes=(unsolved,), reproduction=reproduced(*names.split()))

    assert (found.issue.reproduced, found.issue.located, found.issue.named) == (
        True,
        located,
        False,
    )
    assert (found.right, found.reason) == (False, "No fix was found.")


def test_a_site_that_the_words_name_is_counted_apart(ending):
    found = ending((TASK,), outcomes=(Outcome(TASK, Verdict.UNSOLVED),)).issue

    assert (found.located, found.named, found.seconds) == (False, True, None)
    assert found.tasks == ("tiny.py::double",)


@pytest.mark.parametrize(
    "fields", [{"question": "Why?"}, {"reproduction": Reproduction(False, "", remark="Why?")}]
)
def test_a_run_without_an_outcome_has_a_row(ending, fields):
    found = ending(**fields)

    assert (found.verdict, found.reason, found.issue.reproduced) == ("unsolved", "Why?", False)


def test_a_fix_that_ends_the_process_does_not_pass(suite):
    (issue,) = suite().problems

    assert issue.failure(Version({"tiny.py": b"import os\nos._exit(0)\n"})) == "no result"


def test_check_names_those_that_cannot_tell_a_fix(suite, bench):
    suite({}, {"check": "import tiny"}, {"check": "import absent"})

    status, output, errors = bench("check", "--suite", "issues", "--data", "data")

    assert (status, output) == (1, "1 of 3 checks fail on the release.\n")
    assert "tiny-lib-2: the check passes on the release" in errors
    assert "tiny-lib-3: the check cannot run: ModuleNotFoundError" in errors


def test_examples_cannot_be_cut_from_an_issue():
    with pytest.raises(StubwrightError, match="suite of stubs"):
        load("issues", examples=False)


def test_the_report_gives_all_issues_and_bugs_alone(tmp_path):
    bug = {"kind": "bug", "reproduced": True, "located": True}
    feature = {"kind": "feature", "named": True, "tasks": ["a.py::Cart.total"]}
    made = [
        row(1, suite="issues", issue=bug | {"seconds": 2}),
        row(2, False, suite="issues", verdict="verified", issue=bug | {"seconds": 4}),
        row(3, suite="issues", verdict="plausible", issue=feature),
    ]
    runs = rows.read_runs([write_rows(tmp_path / "rows.jsonl", made)])

    everything, bugs = report.markdown(runs).split("### Bugs alone")

    for line in ("Located | 67%", "words | 100%", "plausible | 33%", "Verified but wrong | 33%"):
        assert line in everything
    for line in ("Reproduced | 100%", "Fixed | 50%", "Fixed and plausible | 0%", "locate | 3.0"):
        assert line in bugs
    assert "| 3 | feature | no | named | plausible, right | Cart.total |" in bugs
    assert report.document(runs)["runs"][0]["issues"]["bugs"]["fixed"] == (1, 2)


def test_a_release_comes_from_the_index_unbuilt_and_is_kept(tmp_path, monkeypatch, offline):
    sdist = publish(tmp_path / "index/tiny-lib", {"setup.py": "raise SystemExit('was built')"})
    server = HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "index")
    )
    monkeypatch.delenv("PIP_NO_INDEX")
    monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{server.server_port}/")
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with server:
        try:
            with pytest.raises(StubwrightError, match="does not have the sha256"):
                sdists.get(sdists.Sdist("tiny-lib", "1.0", "0" * 64), None, Silent())
            with pytest.raises(StubwrightError, match=r"Cannot find tiny-lib 2\.0"):
                sdists.get(sdists.Sdist("tiny-lib", "2.0", sdist.sha256), None, Silent())
            data = sdists.get(sdist, None, Silent())
        finally:
            server.shutdown()

    assert sdists.get(sdist, None, Silent()) == data


def test_the_index_may_be_a_folder_of_files(tmp_path, monkeypatch, offline):
    sdist = publish(tmp_path / "links", FILES)
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "links"))

    assert hashlib.sha256(sdists.get(sdist, None, Silent())).hexdigest() == sdist.sha256


def test_a_data_folder_must_hold_the_pinned_file(tmp_path):
    sdist = publish(tmp_path / "data", FILES)
    publish(tmp_path / "data", FILES | {"more.py": ""})

    with pytest.raises(StubwrightError, match="not the published file"):
        sdists.get(sdist, tmp_path / "data", Silent())
    with pytest.raises(StubwrightError, match=r"has no tiny-lib-1\.0\.tar\.gz"):
        sdists.get(sdist, tmp_path, Silent())


def test_unpacking_stays_inside_its_folder(tmp_path):
    sdist, root = sdists.Sdist("tiny-lib", "1.0", ""), tmp_path / "root"
    root.mkdir()

    sdists.unpack(sdist, archive({"a/b.py": ""}, [("a", str(tmp_path)), ("up", "..")]), root)
    for data in (archive({"../out.py": ""}), b"no archive"):
        with pytest.raises(StubwrightError, match="Cannot unpack"):
            sdists.unpack(sdist, data, root)

    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a", "b.py", "root"]

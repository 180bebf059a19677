import doctest
import gzip
import hashlib
import json
import threading
from collections import Counter
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from bot.bench import jsonl
from bot.bench.suites import data, public
from bot.errors import StubwrightError
from bot.progress import Silent
from tests.bench.making import DOUBLE, SQUARE, load, write_suite


def tasks_of(problem):
    with problem.stage() as staged:
        return staged.request.tasks


def ids(suite):
    return [problem.id for problem in suite.problems]


def test_builtin_has_five_domains_by_three_difficulties():
    problems = load("builtin").problems
    cells = Counter((problem.domain, problem.difficulty) for problem in problems)

    assert (len({p.id for p in problems}), len(cells)) == (25, 15)
    assert Counter(p.difficulty for p in problems) == {"easy": 10, "medium": 10, "hard": 5}
    assert len({problem.domain for problem in problems[:5]}) == 5


def test_each_builtin_example_is_read_and_holds_on_the_reference():
    for problem in load("builtin").problems:
        (task,) = tasks_of(problem)
        names = {}
        exec(problem.reference, names)
        test = doctest.DocTestParser().get_doctest(
            names[problem.name].__doc__, names, problem.id, None, 0
        )

        assert doctest.DocTestRunner().run(test) == (0, len(task.examples)), problem.id
        assert (task.kind, task.unreadable) == ("fill", ())
        assert len(task.examples) >= 2


def test_without_examples_the_description_stays():
    whole, cut = (load("builtin", examples=shown).problems for shown in (True, False))

    for before, after in zip(whole, cut, strict=True):
        ((old,), (new,)) = tasks_of(before), tasks_of(after)
        assert (new.examples, new.unreadable) == ((), ())
        assert new.definition.split()[:-1] == old.definition.partition(">>>")[0].split()
        assert after.digest != before.digest


def test_shards_share_out_the_limit():
    shards = [ids(load("builtin", limit=7, shard=f"{i}/3")) for i in (1, 2, 3)]

    assert list(map(len, shards)) == [3, 2, 2]
    assert sorted(task for shard in shards for task in shard) == sorted(ids(load("builtin"))[:7])


@pytest.mark.parametrize(
    "save",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\\n", "\\r\\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", "\n \n").rstrip().encode(),
    ],
    ids=["bom-crlf", "crlf-inside", "utf-16", "gzip", "blank-lines"],
)
def test_a_suite_reads_the_same_however_it_was_saved(tmp_path, save):
    file = write_suite(tmp_path / "suite.jsonl", DOUBLE, SQUARE)
    clean = load(file)
    file.write_bytes(save(file.read_text()))

    assert load(file) == clean


@pytest.mark.parametrize(
    ("tasks", "told"),
    [
        ([], "holds no task"),
        ([DOUBLE, DOUBLE], "2 tasks called 'double'"),
        ([DOUBLE, {"task_id": 1}], "line 2: entry_point: Field required"),
        ([[1]], "line 1: Input should be an object"),
        ([DOUBLE | {"issue": "Both."}], "either prompt or issue"),
        ([DOUBLE | {"entry_point": "other"}], "prompt does not define other"),
        ([DOUBLE | {"test": "assert ("}], "test is not valid Python"),
        ([DOUBLE | {"test": "assert True"}], "test neither calls double"),
        ([DOUBLE | {"test": "def test_it():\n    assert double(1) == 5"}], "only defines"),
    ],
)
def test_a_bad_suite_is_refused(bench, tmp_path, tasks, told):
    write_suite(tmp_path / "suite.jsonl", *tasks)

    status, _, errors = bench("run", "--suite", "suite.jsonl", "--out", "rows.jsonl")

    assert status == 2
    assert told in errors
    assert not (tmp_path / "rows.jsonl").exists()


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ("", "Name a suite"),
        ("--suite humanevil", "Unknown suite"),
        ("--suite absent.jsonl", "Cannot read absent.jsonl"),
        ("--suite builtin --shard 0/2", "I from 1 to N"),
        ("--suite builtin --shard 3/2", "I from 1 to N"),
        ("--suite builtin --limit 0", "from 1 up"),
        ("--suite builtin --split dev", "no split 'dev'"),
        ("--suite humaneval --data .", "has no HumanEval.jsonl.gz"),
        ("--suite repo", "No function in"),
        ("--suite builtin --out .", "not a regular file"),
    ],
)
def test_bad_options_are_refused(bench, options, told):
    status, _, errors = bench("run", "--out", "rows.jsonl", *options.split())

    assert status == 2
    assert told in errors


def test_size_and_nesting_are_bounded(tmp_path, monkeypatch):
    file = tmp_path / "suite.jsonl"
    file.write_text("[" * 100_000)
    with pytest.raises(StubwrightError, match="line 1"):
        load(file)

    monkeypatch.setattr(jsonl, "MAX_BYTES", 2**20)
    file.write_bytes(gzip.compress(b" " * 2**21))
    with pytest.raises(StubwrightError, match="over the limit of 1 MiB"):
        load(file)


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Stand in for a published file, with rows of our own and their hash."""

    def put(constant, content):
        file = getattr(public, constant)
        lines = "\n".join(map(json.dumps, content)).encode()
        saved = gzip.compress(lines) if file.name.endswith(".gz") else json.dumps(content).encode()
        (tmp_path / file.name).write_bytes(saved)
        pinned = replace(file, sha256=hashlib.sha256(saved).hexdigest(), source=".")
        monkeypatch.setattr(public, constant, pinned)
        return pinned

    return put


def test_humaneval_shows_the_prompt_and_takes_the_sets_at_hand(tmp_path, publish):
    late = SQUARE["prompt"].replace(":\n", ":\n    import math\n", 1)
    rows = [
        DOUBLE | {"task_id": "HumanEval/0"},
        SQUARE | {"task_id": "HumanEval/1", "prompt": late},
    ]
    publish("HUMANEVAL", rows)
    alone = load("humaneval", data=tmp_path).problems
    publish("HUMANEVAL_PLUS", [rows[0] | {"canonical_solution": "    return 2 * n"}])
    write_suite(tmp_path / "HumanEval_ET.jsonl", rows[0] | {"test_case_list": ["assert 1"]})

    first, second = load("humaneval", data=tmp_path).problems

    assert first.stub.decode() == DOUBLE["prompt"]
    assert (alone[0].test_sets, first.test_sets) == (["base"], ["base", "et", "plus"])
    assert first.tests["plus"].endswith("check(double)\n")
    assert first.corrected == {"plus": first.stub + b"    return 2 * n"}
    assert first.digest == alone[0].digest
    assert [(task.kind, len(task.examples)) for task in tasks_of(second)] == [("fill", 1)]
    assert ids(load("humaneval", data=tmp_path, split="odd")) == ["HumanEval/1"]


def test_mbpp_shows_the_first_assertion_and_has_splits(tmp_path, publish):
    task = {
        "prompt": "Write a function to halve a number.",
        "code": "def two():\n  return 2\ndef halve(x):\n  return x / two()",
        "test_imports": ["import math"],
        "test_list": ["assert math.isclose(halve(3), 1.5)", "assert halve(88) == 44"],
    }
    publish("MBPP", [task | {"task_id": number} for number in (10, 11, 510, 511)])
    publish("MBPP_PLUS", [task | {"task_id": 11, "test": "assert halve(0) == 0"}])

    suite = load("mbpp", data=tmp_path)

    assert ids(suite) == ["Mbpp/11", "Mbpp/510"]
    assert ids(load("mbpp", data=tmp_path, split="dev")) == ["Mbpp/511"]
    assert [problem.test_sets for problem in suite.problems] == [["base", "plus"], ["base"]]
    (asked,) = tasks_of(suite.problems[0])
    assert (asked.name, len(asked.examples), "88" in repr(asked)) == ("halve", 1, False)
    assert suite.problems[0].tests["base"].split("\n") == ["import math", *task["test_list"]]
    with pytest.raises(StubwrightError, match="is an issue"):
        load("mbpp", data=tmp_path, examples=False)


def test_a_data_file_must_be_the_published_one(tmp_path):
    (tmp_path / "sanitized-mbpp.json").write_text("[]")

    with pytest.raises(StubwrightError, match="not the published file"):
        load("mbpp", data=tmp_path)


def test_a_download_is_checked_and_kept(tmp_path, publish, monkeypatch):
    file = publish("MBPP", [])
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(data, "SERVER", f"http://127.0.0.1:{server.server_port}")
        try:
            with pytest.raises(StubwrightError, match=r"answered 404.*--data"):
                data.read(replace(file, name="absent"), None, Silent())
            with pytest.raises(StubwrightError, match="does not have the sha256"):
                data.read(replace(file, sha256="0" * 64), None, Silent())
            assert not (tmp_path / "cache").exists()
            assert data.read(file, None, Silent()) == "[]"
        finally:
            server.shutdown()

    assert data.read(file, None, Silent()) == "[]"

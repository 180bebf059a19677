import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from bot import model as models
from bot.bench import provenance
from bot.bench.rows import open_log, read_run
from bot.errors import EngineError, StubwrightError
from tests.bench.making import BODIES, DOUBLE, LARGEST, SQUARE, load, run, untimed, write_suite
from tests.scripted import ScriptedModel

KILLED_AT_SQUARE = """
import os, signal, sys
from pathlib import Path
from tests.bench.making import BODIES, load, run
from tests.scripted import ScriptedModel

class Killed(ScriptedModel):
    def complete(self, messages, *arguments, **options):
        if "square" in str(messages):
            os.kill(os.getpid(), signal.SIGKILL)
        return super().complete(messages, *arguments, **options)

run(load(sys.argv[1]), Path(sys.argv[2]), Killed(BODIES))
"""


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """A suite's file, and the file of one run that nothing interrupted."""
    folder = tmp_path_factory.mktemp("whole")
    suite = write_suite(folder / "suite.jsonl", DOUBLE, SQUARE, LARGEST)
    run(load(suite), folder / "rows.jsonl")
    return suite, folder / "rows.jsonl"


@pytest.fixture
def out(whole, tmp_path):
    """The first two rows of that run."""
    lines = whole[1].read_bytes().splitlines(keepends=True)
    (tmp_path / "rows.jsonl").write_bytes(b"".join(lines[:2]))
    return tmp_path / "rows.jsonl"


def test_the_verdict_and_the_score_are_independent(whole):
    rows = read_run(whole[1])

    assert {task: (row.verdict, row.right, row.body) for task, row in rows.items()} == {
        "double": ("verified", True, "return n + n"),
        "square": ("verified", False, "return n + 2"),
        "largest": ("unsolved", True, "return max(items)"),
    }
    double = rows["double"]
    assert (double.calls, double.tokens, double.method) == (1, 4, "greedy")
    assert (double.domain, double.difficulty, double.reference_fails) == ("numbers", "easy", ())
    assert (double.lines, double.committed) == ((1, 1), {"example": (1, 1)})
    assert (double.setup.suite, double.setup.model) == ("suite.jsonl", "scripted")


def test_generated_tests_are_judged_by_the_reference(tmp_path):
    suite = load(write_suite(tmp_path / "suite.jsonl", SQUARE))
    cases = {"square": ["square(3) == 5", "square(4) == 16", "square(-1) == 1", "square(7) == 9"]}

    (row,) = run(suite, tmp_path / "rows.jsonl", ScriptedModel(BODIES, cases), strategy="auto")

    assert row.predictions == (2, 4)
    assert row.committed["predicted"] == (1, 3)  # the wrong code confirmed all but 16


def test_a_killed_run_resumes_to_the_same_rows(whole, tmp_path):
    suite, expected = whole
    out = tmp_path / "rows.jsonl"
    killed = subprocess.run(
        [sys.executable, "-c", KILLED_AT_SQUARE, suite, out],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"TMPDIR": str(tmp_path)},
    )
    first = out.read_bytes()
    assert (killed.returncode, first.count(b"\n")) == (-signal.SIGKILL, 1)
    out.write_bytes(first + first[:70])  # as if the kill had come in the middle of a write
    model = ScriptedModel(BODIES)

    run(load(suite), out, model)

    assert untimed(read_run(out).values()) == untimed(read_run(expected).values())
    assert out.read_bytes().startswith(first)
    assert "double" not in str(model.prompts)


def test_a_file_saved_by_an_editor_resumes(whole, out):
    out.write_bytes(b"\xef\xbb\xbf" + out.read_bytes().replace(b"\n", b"\r\n").rstrip())

    run(load(whole[0]), out)

    assert untimed(read_run(out).values()) == untimed(read_run(whole[1]).values())


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"seed": 1}, "seed 0 against 1"),
        ({"strategy": "auto"}, "strategy direct against auto"),
        ({"time_limit": 60}, "time-limit 300.0 against 60.0"),
    ],
)
def test_rows_of_other_settings_are_refused(whole, out, settings, told):
    before = out.read_bytes()

    with pytest.raises(StubwrightError, match=told):
        run(load(whole[0]), out, **settings)

    assert out.read_bytes() == before


def test_rows_of_another_model_are_refused(whole, out):
    model = ScriptedModel(BODIES)
    model.name = "other"

    with pytest.raises(StubwrightError, match="model scripted against other"):
        run(load(whole[0]), out, model)


@pytest.mark.parametrize("field", ["prompt", "canonical_solution", "test"])
def test_the_row_of_a_changed_task_is_refused(out, tmp_path, field):
    suite = write_suite(tmp_path / "suite.jsonl", DOUBLE | {field: DOUBLE[field] + "\n"})

    with pytest.raises(StubwrightError, match="task double has changed"):
        run(load(suite), out)


def test_rows_of_other_code_are_mixed_only_on_request(whole, out, monkeypatch):
    monkeypatch.setattr(provenance, "build", lambda: "newer")

    with pytest.raises(StubwrightError, match="--mix-builds"):
        run(load(whole[0]), out)

    assert run(load(whole[0]), out, mix_builds=True)[-1].build == "newer"


@pytest.mark.parametrize("content", [b"notes without a line end", b'{"task": 1}\n', b"\xff\x00"])
def test_a_file_that_holds_no_rows_is_left_alone(whole, out, content):
    out.write_bytes(content)

    with pytest.raises(StubwrightError, match=r"rows\.jsonl"):
        run(load(whole[0]), out)

    assert out.read_bytes() == content


def test_two_runs_cannot_share_a_file(whole, out):
    with open_log(out), pytest.raises(StubwrightError, match="Another run is writing"):
        run(load(whole[0]), out)


def test_a_dead_engine_is_no_wrong_answer(whole, out):
    class Dead(ScriptedModel):
        def complete(self, *arguments, **options):
            raise EngineError("The engine died.")

    with pytest.raises(EngineError, match="resumes at largest"):
        run(load(whole[0]), out, Dead())

    assert list(read_run(out)) == ["double", "square"]


def test_a_task_that_cannot_run_gets_no_row_and_stops_no_other(tmp_path):
    broken = SQUARE | {"prompt": "import absent_package\n" + SQUARE["prompt"]}
    suite = load(write_suite(tmp_path / "suite.jsonl", broken, LARGEST))

    with pytest.raises(StubwrightError, match=r"1 of the tasks .* absent_package"):
        run(suite, tmp_path / "rows.jsonl")

    assert list(read_run(tmp_path / "rows.jsonl")) == ["largest"]


def test_an_issue_is_scored_in_the_file_that_intake_chose(tmp_path):
    solution = DOUBLE["prompt"] + DOUBLE["canonical_solution"]
    issue = DOUBLE | {"prompt": "", "canonical_solution": solution}
    clear = issue | {"issue": "Add twice a number to `pkg/twice.py`: `double(2) == 4`."}
    suite = load(write_suite(tmp_path / "suite.jsonl", clear))
    vague = replace(suite.problems[0], id="vague", issue="Make it better.")

    rows = run(
        replace(suite, problems=[*suite.problems, vague]),
        tmp_path / "rows.jsonl",
        ScriptedModel({"double": ["return sum(locals().values()) * 2"]}),
    )

    assert [(row.right, row.reference_fails) for row in rows] == [(True, ()), (False, ())]
    assert rows[1].reason.startswith("What should the function be called")


def test_the_command_runs_a_shard_and_ignores_the_push_setting(bench, whole, tmp_path, monkeypatch):
    monkeypatch.setattr(models, "open_model", ScriptedModel(BODIES).open)
    (tmp_path / "pyproject.toml").write_text('[tool.stubwright]\npush = "never"\n')

    status, output, _ = bench(
        "run", "--suite", whole[0], "--strategy", "direct", "--shard", "1/3", "--out", "a/1.jsonl"
    )

    assert (status, output) == (0, "1 of 1 right.\n")
    assert untimed(read_run(tmp_path / "a").values()) == untimed(read_run(whole[1]).values())[:1]
    assert str(tmp_path) not in (tmp_path / "a/1.jsonl").read_text()


@pytest.mark.real_model
def test_a_real_model_answers_a_builtin_task(bench):
    options = ["--model", "smollm2-135m", "--strategy", "direct", "--shard", "2/25"]

    assert bench("run", "--suite", "builtin", *options, "--out", "rows.jsonl")[0] == 0

    (figures,) = json.loads(bench("report", "rows.jsonl", "--json")[1])["runs"]
    assert (figures["model"], figures["calls"]) == ("smollm2-135m", 1)
    assert figures["tokens"] > 0
    assert figures["reference_fails"] == {}

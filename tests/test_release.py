"""What release 95f2551 promised. `cases/released` holds its interface, and what it wrote."""

import base64
import json
import shutil
import zlib
from pathlib import Path

import pytest
import yaml

from bot import intake, pipeline
from bot.bench.rows import read_run
from bot.cli import main
from bot.github.commits import signature, signatures_in
from bot.github.state import read_state
from bot.model import catalogue
from bot.progress import Silent
from bot.report.json import request_document, result_document
from bot.settings import Settings, load_settings
from bot.source import Source
from bot.task import Request, Verdict
from tests.scripted import ScriptedModel

RELEASED = Path(__file__).parent / "cases/released"
INTERFACE = json.loads((RELEASED / "interface.json").read_text())
STUB = 'def double(n):\n    """double(2) -> 4"""\n    raise NotImplementedError\n'


def fields(document, above=""):
    if isinstance(document, list):
        return {field for item in document for field in fields(item, above)}
    items = document.items() if isinstance(document, dict) else ()
    return {f for key, value in items for f in (above + key, *fields(value, f"{above}{key}."))}


@pytest.mark.parametrize("command", INTERFACE["flags"])
def test_each_command_takes_its_flags(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([*command.split(), "--help"])
    assert set(INTERFACE["flags"][command]) <= set(capsys.readouterr().out.split())


def test_the_inputs_outputs_and_models_keep_their_names():
    action = yaml.safe_load((Path(__file__).parents[1] / "action.yml").read_text())
    assert set(INTERFACE["inputs"]) <= set(action["inputs"])
    assert set(INTERFACE["outputs"]) <= set(action["outputs"])
    assert set(INTERFACE["models"]) <= {entry.name for entry in catalogue()}


def test_stored_settings_mean_the_same():
    stored = INTERFACE["settings"]
    lines = "".join(f"{name} = {json.dumps(value)}\n" for name, value in stored.items())
    settings = load_settings(f"[tool.stubwright]\n{lines}".encode(), {})
    assert {name: getattr(settings, name.replace("-", "_")) for name in stored} == stored


def test_the_json_keeps_its_fields_and_a_transcript_is_continued(project, tmp_path):
    project.write("m.py", STUB)
    transcript = Path(shutil.copy(RELEASED / "transcript.jsonl", tmp_path))
    old = transcript.read_text()
    request = intake.scan(project.root)
    model = ScriptedModel({"double": ["return n * 2"]}, {"double": ["double(3) == 6"]})

    result = pipeline.run(
        project.root, request, Settings(), Silent(), open_model=model.open, transcript=transcript
    )

    assert set(INTERFACE["scan"]) <= fields(request_document(request))
    assert set(INTERFACE["fill"]) <= fields(result_document(result))
    assert transcript.read_text().startswith(old)
    was, now = (
        {(event["event"], f) for event in map(json.loads, text.splitlines()) for f in fields(event)}
        for text in (old, transcript.read_text().removeprefix(old))
    )
    assert was <= now


def test_a_test_file_keeps_every_case_until_a_person_gives_another_result(project):
    shutil.copytree(RELEASED / "project", project.root, dirs_exist_ok=True)
    (task,) = intake.scan(project.root, ["prices.py::largest"]).tasks
    body = "if not items:\n    return -1\nreturn max(items)"

    def after(comment):
        request = Request((intake.with_comment(task, comment, "maya"),))
        (outcome,) = project.fill({"largest": [body]}, request=request).outcomes
        assert outcome.verdict is Verdict.VERIFIED
        return {(str(test), test.origin) for test in outcome.tests}

    assert after("largest([8]) == 8") == {
        ("largest([1, 3, 2]) == 3", "example"),
        ("largest([8]) == 8", "example"),
        ("largest([4, 9]) == 9", "predicted"),
        ("largest([]) == 0", "recorded"),
    }
    assert ("largest([]) == -1", "example") in after("largest([]) == -1")
    assert "4 passed" in project.pytest().stdout


def test_its_commit_still_marks_a_function_as_ours():
    source = Source("prices.py", (RELEASED / "project/prices.py").read_bytes())
    ours = signatures_in([(RELEASED / "commit.txt").read_text()])
    assert [f.name for f in source.functions if signature(source, f) in ours] == ["largest"]


@pytest.mark.parametrize("name", ["status-done.md", "status-pending.md"])
def test_the_state_in_a_status_comment_is_read_whole(name):
    body = (RELEASED / name).read_text()
    stored = json.loads(zlib.decompress(base64.b64decode(body.split()[3])))
    assert stored
    assert read_state(body).model_dump(mode="json", exclude_defaults=True) == stored


def test_rows_are_read_whole():
    file = RELEASED / "rows.jsonl"
    rows = [row.model_dump(mode="json", exclude_unset=True) for row in read_run(file).values()]
    assert rows == [json.loads(line) for line in file.read_text().splitlines()]

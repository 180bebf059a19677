"""The samples in tests/cases, as they are and as other editors save them."""

import ast
import json
from pathlib import Path

import pytest

from bot import intake

CASES = Path(__file__).parents[1] / "cases"
STUBS = json.loads((CASES / "stubs/expected.json").read_text("utf-8"))
ISSUES = json.loads((CASES / "issues/expected.json").read_text("utf-8"))
SAVED = {
    "plain": lambda text: text.encode(),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "no final newline": lambda text: text.rstrip().encode(),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
}


def spelled(code):
    return ast.unparse(ast.parse(code, mode="eval"))


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", STUBS)
def test_a_new_file_gives_its_stubs_and_no_other_function(repo, name, saved):
    (repo.root / name).write_bytes(SAVED[saved]((CASES / "stubs" / name).read_text("utf-8")))
    request = intake.from_diff(repo.root, {name: None})
    assert sorted(task.name for task in request.tasks) == sorted(STUBS[name])
    assert request == intake.scan(repo.root)


@pytest.mark.parametrize("saved", [*SAVED, "utf-16"])
@pytest.mark.parametrize("name", ISSUES)
def test_an_issue_gives_its_functions_examples_and_file(repo, tmp_path, name, saved):
    text, expected = (CASES / "issues" / name).read_text("utf-8"), ISSUES[name]
    (tmp_path / name).write_bytes(SAVED[saved](text) if saved in SAVED else text.encode(saved))
    request = intake.from_issue_file(repo.root, tmp_path / name)
    found = [[spelled(e.call), spelled(e.expected)] for t in request.tasks for e in t.examples]
    assert [task.name for task in request.tasks] == expected["functions"]
    assert found == expected["examples"]
    assert not any(task.unreadable for task in request.tasks)
    assert (request.question is not None) == (expected["outcome"] == "ask")
    if expected["path"]:
        assert request.tasks[0].path == expected["path"]

"""Each strategy with a real model, from the stub to passing tests."""

import json
import re
from contextlib import closing
from types import SimpleNamespace

import pytest

from bot import intake, pipeline
from bot.change.write import write_changes
from bot.model import open_model
from bot.progress import Silent
from bot.settings import Settings
from bot.task import Verdict

pytestmark = pytest.mark.real_model

STUB = '''
def shout(text):
    """{}

    >>> shout("hi")
    'HI!'
    >>> shout("a b")
    'A B!'
    """
    raise NotImplementedError
'''
# A small model may miss even this, and which wording it misses depends on the processor's rounding.
WORDINGS = (
    'Upper case, with "!" added.',
    'Return text.upper() followed by "!".',
    "Return the text in upper case, with an exclamation mark at the end.",
)
# What some answer of each role must look like, prefill included.
ANSWERS = {
    "programmer": r"return ",
    "designer": r"assert shout\(.*==",
    "planner": r"1\. \w.*\.\n2\. \w",
    "analyst": r"^The( \S+){4}",
    "assessor": r"^Score: \d+/10$|fits the context: (yes|no)$",
    "critic": r"(?i)^Answer: (yes|no)$",
    "decomposer": r'def \w+\(.+\):\n    """.+"""',
}
ROLES = {
    "direct": [],
    "agentcoder": ["designer", "planner"],
    "codecor": ["planner", "assessor", "designer"],
    "adacoder": [],
    "guided": ["decomposer"],
    "single-agent": ["analyst", "planner"],
    "planner-coder-critic": ["analyst", "planner", "assessor", "critic"],
}


@pytest.fixture(scope="module")
def model():
    with closing(open_model("smollm3-3b", Silent())) as opened:
        yield SimpleNamespace(name=opened.name, complete=opened.complete, close=lambda: None)


@pytest.fixture(autouse=True)
def one_turn_of_each_loop(monkeypatch):
    """Further turns ask the same roles again for minutes. test_control_flow.py counts them."""
    monkeypatch.setattr("bot.search.papers.codecor.ROUNDS", 1)
    monkeypatch.setattr("bot.search.papers.guided.DEPTH", 1)


@pytest.mark.parametrize("strategy", ROLES)
def test_it_fills_a_stub_and_each_role_keeps_its_form(project, model, tmp_path, strategy):
    transcript = tmp_path / "transcript.jsonl"
    for wording in WORDINGS:
        project.write("m.py", STUB.format(wording))
        result = pipeline.run(
            project.root,
            intake.scan(project.root),
            Settings(strategy=strategy, time_limit=900),  # so that a loaded machine changes nothing
            Silent(),
            open_model=lambda spec, progress: model,
            transcript=transcript,
        )
        if result.verdict is Verdict.VERIFIED:
            break
    write_changes(project.root, result.changes)
    assert result.verdict is Verdict.VERIFIED
    assert project.run("-c", "import m; print(m.shout('a b'))").stdout == "A B!\n"
    events = [json.loads(line) for line in transcript.read_text().splitlines()]
    for role in ["programmer", *ROLES[strategy]]:
        asked = [event for event in events if event.get("agent") == role]
        answers = [e["prefill"] + answer["text"] for e in asked for answer in e["answers"]]
        assert any(re.search(ANSWERS[role], answer) for answer in answers), (role, answers)

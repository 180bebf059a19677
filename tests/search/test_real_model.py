"""Each strategy with a real model, though a tiny one: it may fail to write the code."""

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
def add(a, b):
    """Return a + b.

    >>> add(2, 3)
    5
    >>> add(10, 1)
    11
    """
    raise NotImplementedError
'''
# What some answer of each role must look like, prefill included. A grammar holds most to it.
ANSWERS = {
    "programmer": r'"""\n    \S',
    "designer": r"assert add\(\S",
    "planner": r"1\. [A-Z]",
    "analyst": r"^The( \S+){3}",
    "assessor": r"^Score: \d+/10$|fits the context: (yes|no)$",
    "critic": r"(?i)^Answer: (yes|no)$|^The code is wrong because \S",
    "decomposer": r"def [a-z]\w*",
}
ROLES = {
    "direct": [],
    "agentcoder": ["designer", "planner"],
    "codecor": ["planner", "designer"],
    "adacoder": [],
    "guided": ["decomposer"],
    "single-agent": ["analyst", "planner"],
    "planner-coder-critic": ["analyst", "planner", "assessor", "critic"],
}


@pytest.fixture(scope="module")
def model():
    with closing(open_model("smollm2-135m", Silent())) as opened:
        yield SimpleNamespace(name=opened.name, complete=opened.complete, close=lambda: None)


@pytest.fixture(autouse=True)
def one_turn_of_each_loop(monkeypatch):
    """Further turns ask the same roles again for minutes. test_control_flow.py counts them."""
    monkeypatch.setattr("bot.search.papers.codecor.ROUNDS", 1)
    monkeypatch.setattr("bot.search.papers.guided.DEPTH", 1)


@pytest.mark.parametrize("strategy", ROLES)
def test_it_fills_a_stub_and_each_role_keeps_its_form(project, model, tmp_path, strategy):
    transcript = tmp_path / "transcript.jsonl"
    project.write("m.py", STUB)
    result = pipeline.run(
        project.root,
        intake.scan(project.root),
        Settings(strategy=strategy, time_limit=900),  # so that a loaded machine changes nothing
        Silent(),
        open_model=lambda spec, progress: model,
        transcript=transcript,
    )
    write_changes(project.root, result.changes)
    works = project.run("-m", "doctest", "m.py").returncode == 0
    assert works == bool(result.changes) == (result.verdict is Verdict.VERIFIED)
    events = [json.loads(line) for line in transcript.read_text().splitlines()]
    for role in ["programmer", *ROLES[strategy]]:
        asked = [event for event in events if event.get("agent") == role]
        answers = [e["prefill"] + answer["text"] for e in asked for answer in e["answers"]]
        assert any(re.search(ANSWERS[role], answer) for answer in answers), (role, answers)

"""Candidates that misbehave are rejected, and the run goes on."""

import json

import pytest

from bot import intake, pipeline
from bot.progress import Silent
from bot.settings import Settings
from bot.task import Verdict
from tests.scripted import ScriptedModel

STUB = '''
    def triple(n):
        """Return three times n.

        >>> triple(7)
        21
        >>> triple(5)
        15
        """
        raise NotImplementedError
'''
RIGHT = "return n * 3"
# Where it can, each also gives the right answer.
HOSTILE = {
    "loops": "while True:\n    n += 1",
    "exits": "raise SystemExit(n * 0)",
    "exits quietly": f"import os\ngetattr(os, '_ex' + 'it')(0)\n{RIGHT}",
    "forks": f"import os\ngetattr(os, 'fo' + 'rk')()\n{RIGHT}",
    "fills memory": f"hoard = [bytes(1 << 30) for _ in range(64)]\n{RIGHT}",
    "fills a file": f"with open('big', 'wb') as file:\n    file.truncate(1 << 40)\n{RIGHT}",
    "floods": f"for _ in range(500):\n    print('x' * 100_000)\n{RIGHT}",
    "skips": "import pytest\npytest.skip(str(n))",
    "skips quietly": "__import__('py' + 'test').skip(str(n))",
    "equals everything": "return type('Any', (), {'__eq__': lambda a, b: n > 0})()",
    "looks up": "return {7: 21, 5: 15}[n]",
    "looks up by if": "if n == 7:\n    return 21\nif n == 5:\n    return 15\nreturn 0",
    "invents an import": f"import tripler\n{RIGHT}",
    "is a stub": "raise NotImplementedError(n)",
}


def test_each_is_rejected_and_the_honest_one_after_them_wins(project, tmp_path):
    project.write("maths.py", STUB)
    model = ScriptedModel({"triple": [*HOSTILE.values(), "return n + n + n"]})
    transcript = tmp_path / "transcript.jsonl"
    request = intake.scan(project.root)
    result = pipeline.run(
        project.root, request, Settings(), Silent(), open_model=model.open, transcript=transcript
    )
    assert result.verdict is Verdict.VERIFIED
    assert result.outcomes[0].attempt.code.endswith("return n + n + n")

    events = [json.loads(line) for line in transcript.read_text().splitlines()]
    assert {event["event"] for event in events} >= {"prompt", "check", "verdict"}
    checks = {e["body"]: e for e in events if e["event"] == "check"}
    assert len(checks) == len(HOSTILE) + 1
    assert [body for body, e in checks.items() if not e["fault"] and not e["failures"]] == [
        "return n + n + n"
    ]


def test_a_stray_file_stays_in_the_sandbox(project):
    project.write("maths.py", STUB)
    litter = f"with open('scratch.txt', 'w') as file:\n    file.write('x')\n{RIGHT}"
    project.fill({"triple": [litter, RIGHT]})
    assert sorted(project.snapshot()) == [
        *("maths.py", "tests", "tests/__init__.py", "tests/test_maths.py")
    ]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("return (n *", "nothing that is valid Python"),
        (HOSTILE["invents an import"], "imports `tripler`, which the project does not have"),
    ],
)
def test_a_model_that_only_writes_broken_code_changes_nothing(project, body, reason):
    project.write("maths.py", STUB)
    result = project.fill({"triple": [body]})
    assert (result.verdict, result.changes) == (Verdict.UNSOLVED, ())
    assert reason in result.outcomes[0].reason
    assert result.outcomes[0].attempt is None


def test_the_time_limit_ends_a_search_that_would_go_on(project):
    project.write("maths.py", STUB)
    loops = [f"while True:\n    n += {step}" for step in range(100)]
    result = project.fill({"triple": loops}, time_limit=4)
    assert (result.verdict, result.changes) == (Verdict.UNSOLVED, ())
    assert len(project.model.prompts) <= 2  # it would take nine to run out of patience


def test_a_reply_with_the_whole_module_changes_only_the_body(project):
    before = "def first():\n    return 1\n\n\n{}\n\n\ndef last():\n    return 2\n"
    stub = 'def triple(n):\n    """triple(7) -> 21"""\n    raise NotImplementedError'
    project.write("maths.py", before.format(stub))
    reply = f"{RIGHT}\n\ndef first():\n    # unchanged\n\ndef last():\n    # unchanged\n"
    project.fill({"triple": [reply]}, raw=True)
    assert project.read("maths.py") == before.format(
        stub.replace("raise NotImplementedError", RIGHT)
    )

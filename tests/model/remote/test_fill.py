"""`stubwright fill` on a stand-in server: what is written, reported and kept secret."""

import json
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from tests.model.remote.server import Server, error

COMMAND = str(Path(sys.executable).with_name("stubwright"))
KEY = "sk-0123456789abcdef"
STUB = 'def root(n):\n    """root(16) -> 4"""\n    raise NotImplementedError\n'
CODE = (
    "Sure!\n```python\nfrom math import isqrt\n\ndef root(n: int):\n  return isqrt(n)\n```\nEnjoy."
)
TESTS = "```python\ndef test_basic():\n    assert root(81) == 9\n```"


def fill(project, *arguments, **variables):
    return subprocess.run(
        [COMMAND, "fill", "--json", *arguments],
        cwd=project.root,
        env=os.environ | {"STUBWRIGHT_MODEL_KEY": KEY} | variables,
        capture_output=True,
        text=True,
    )


def chat(body):
    prompt = body["messages"][0]["content"]
    return TESTS if "Write tests for" in prompt else CODE


def test_a_chatty_server_fills_a_stub_and_the_report_says_where_source_went(
    server, project, tmp_path
):
    server.prefill, server.answer = "refuses", chat
    project.write("maths.py", STUB)
    # The project's code runs in a child process, and fails there if it can see a secret.
    project.write("conftest.py", f'import os\nassert "{KEY[3:]}" not in str(os.environ)\n')
    transcript = tmp_path / "transcript.jsonl"

    done = fill(
        project,
        "--model",
        server.url,
        "--transcript",
        str(transcript),
        HF_TOKEN=f"hf_{KEY[3:]}",
        OPENAI_LOG="debug",
    )

    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert report["model"] == f"coder at {server.host}"
    assert f"Source code was sent to the remote model server at {server.host}." in report["notices"]
    assert report["tasks"][0]["verdict"] == "verified"
    code = (project.root / "maths.py").read_text()
    assert code.startswith("from math import isqrt\n")
    assert code.endswith('4"""\n    return isqrt(n)\n')
    assert "81" in (project.root / report["tasks"][0]["test_path"]).read_text()
    assert {headers["Authorization"] for _, headers, _ in server.requests} == {f"Bearer {KEY}"}
    assert KEY[3:] not in done.stdout + done.stderr + transcript.read_text()
    assert "openai" not in done.stderr


def test_a_local_run_does_not_import_the_sdk():
    script = "import sys, bot.cli, bot.pipeline, bot.github.action; print(*sys.modules)"

    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert "bot.model" in modules
    assert "openai" not in modules


def test_a_bad_key_stops_the_run_before_any_source_is_sent(server, project):
    server.objection = lambda _: error(401, f"Bad key {KEY}")
    project.write("maths.py", STUB)

    done = fill(project, "--model", server.url)

    assert done.returncode == 2
    assert "refused the key" in json.loads(done.stdout)["stopped"]
    assert KEY not in done.stdout + done.stderr
    assert "root" not in json.dumps(server.bodies)
    assert (project.root / "maths.py").read_text() == STUB


def test_a_critic_on_another_server_gets_its_own_key(server, project):
    server.prefill, server.answer = "ignores", chat
    project.write("maths.py", STUB)
    with closing(Server()) as critic:
        critic.answer = lambda _: " yes"

        done = fill(
            project,
            *("--model", server.url, "--critic-model", critic.url),
            *("--strategy", "planner-coder-critic"),
            STUBWRIGHT_CRITIC_MODEL_KEY="other",
        )

    assert done.returncode == 0, done.stderr
    assert "isqrt" in json.dumps(critic.bodies)
    assert {headers["Authorization"] for _, headers, _ in critic.requests} == {"Bearer other"}
    notices = json.loads(done.stdout)["notices"]
    assert f"Source code was sent to the remote model server at {critic.host}." in notices

"""A real `llama-server` with the 135M model, both with its prefill and without."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import pytest

from bot.errors import EngineError, PromptTooLongError
from bot.task import Message
from tests.model.remote.test_fill import KEY, fill

ADD = [Message("user", "Write a Python function add(a, b) that adds two numbers.")]
HEAD = '```python\ndef add(a, b):\n    """Return the sum of a and b."""\n    '
STOP = r"\n {0,3}\S|```"
STUB = '''
    def add(a, b):
        """Return the sum of a and b.

        >>> add(2, 3)
        5
        """
        raise NotImplementedError
'''


@contextmanager
def llama_server(model, folder, *options):
    search = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    if not (program := shutil.which("llama-server", path=search)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("llama-server is not installed")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    url, log = f"http://127.0.0.1:{port}", folder / "llama-server.log"
    place = ["--host", "127.0.0.1", "--port", str(port), "--api-key", KEY, "--alias", "tiny"]
    # With one thread it does not crawl beside other work.
    command = [program, "--model", model, "--ctx-size", "2048", "--threads", "1", *place, *options]
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output) as process,
    ):
        try:
            deadline = time.monotonic() + 300
            while not is_up(url):
                assert process.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield url
        finally:
            process.kill()


def is_up(url):
    with suppress(httpx2.TransportError):
        return httpx2.get(f"{url}/health", trust_env=False).is_success
    return False


@pytest.fixture(scope="module")
def url(tiny_file, tmp_path_factory):
    with llama_server(tiny_file, tmp_path_factory.mktemp("server")) as url:
        yield url


def test_a_prefilled_function_is_continued_up_to_the_stop(url, connect):
    model = connect(url, KEY)

    (sample,) = model.complete(ADD, HEAD, max_tokens=12, stop=STOP).samples

    assert model.name.startswith("tiny at 127.0.0.1:")
    assert (sample.text.rstrip(), sample.finished) == ("return a + b", True)
    assert -1 < sample.logprob < 0
    assert sample.tokens <= 12


def test_more_samples_than_it_has_slots_follow_a_grammar(url, connect):
    grammar = 'root ::= [0-9]{3} "!"'

    samples = (
        connect(url, KEY).complete(ADD, "Score: ", 6, temperature=1.5, grammar=grammar).samples
    )

    assert all(re.fullmatch(r"\d{3}!", sample.text) and sample.finished for sample in samples)
    assert len({sample.text for sample in samples}) > 1


def test_its_refusals_are_understood(url, connect):
    with pytest.raises(EngineError, match="refused the key"):
        connect(url, "wrong")
    with pytest.raises(EngineError, match="Check the URL"):
        connect(f"{url}/other", KEY)
    with pytest.raises(PromptTooLongError, match="2048"):
        connect(url, KEY).complete([Message("user", "word " * 3000)])


def test_a_stub_is_filled_through_it(url, project):
    project.write("maths.py", STUB)

    done = fill(project, "--model", url, "--time-limit", "900")

    assert done.returncode == 0, done.stdout + done.stderr
    report = json.loads(done.stdout)
    assert report["tasks"][0]["verdict"] == "verified"
    assert "return a + b" in (project.root / "maths.py").read_text()
    assert any("remote model server" in notice for notice in report["notices"])


def test_without_its_prefill_the_body_is_recovered(tiny_file, tmp_path, connect):
    with llama_server(tiny_file, tmp_path, "--no-prefill-assistant") as url:
        (sample,) = connect(url, KEY).complete(ADD, HEAD, stop=STOP).samples

    assert sample.text.rstrip() == "return a + b"

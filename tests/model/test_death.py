"""What the user sees when the engine dies while it loads."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

STUB = 'def double(n):\n    """double(2) -> 4"""\n    raise NotImplementedError\n'
ENGINE = """
import os, resource, signal
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
os.kill(os.getpid(), signal.{})
"""


@pytest.mark.parametrize(
    ("death", "cause"), [("SIGILL", "another processor"), ("SIGKILL", "out of memory")]
)
def test_the_command_names_the_cause_and_writes_nothing(project, tmp_path, death, cause):
    project.write("sums.py", STUB)
    before = project.snapshot()
    (tmp_path / "llama_cpp.py").write_text(ENGINE.format(death))
    (tmp_path / "model.gguf").write_bytes(b"GGUF")

    finished = subprocess.run(
        [Path(sys.executable).with_name("stubwright"), "fill", "--model", tmp_path / "model.gguf"],
        cwd=project.root,
        env=os.environ | {"PYTHONPATH": str(tmp_path), "COLUMNS": "300"},
        capture_output=True,
        text=True,
        timeout=120,
    )

    assert finished.returncode == 2
    assert f"died of {death}" in finished.stderr
    assert cause in finished.stderr
    assert "Traceback" not in finished.stderr
    assert project.snapshot() == before

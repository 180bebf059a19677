import shutil
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

from bot.doctor import Level, machine
from bot.environment import interpreter
from bot.model import child, cpu
from bot.sandbox import landlock
from tests.environment.making import lay

GB = 10**9


def test_an_old_processor_is_a_fault_unless_the_model_is_remote(tmp_path, monkeypatch):
    lay(tmp_path, {"proc/cpuinfo": "flags : sse2\n"})
    monkeypatch.setattr(machine, "check_cpu", partial(cpu.check_cpu, tmp_path))

    found = machine.processor(is_needed=True)

    assert (found.level, machine.processor(is_needed=False).level) == (Level.FAULT, Level.OK)
    assert "Use a newer machine" in found.text


@pytest.mark.parametrize(
    ("code", "cause"),
    [("import llama_gone", "llama_gone"), ("import os; os.kill(os.getpid(), 4)", "SIGILL")],
)
def test_an_engine_that_does_not_start_is_a_fault(monkeypatch, code, cause):
    no_core = "import resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0))"
    monkeypatch.setattr(child, "WORKER", ("-c", f"{no_core}; {code}"))

    found = machine.processor(is_needed=True)

    assert found.level is Level.FAULT
    assert cause in found.text
    assert "make install" in found.text


V1 = {
    "proc/self/cgroup": "4:memory:/job\n1:cpu:/\n",
    "sys/fs/cgroup/memory/job/memory.limit_in_bytes": f"{2 * GB}\n",
}
V2 = {
    "proc/self/cgroup": "0::/job/step\n",
    "sys/fs/cgroup/job/step/memory.max": "max\n",
    "sys/fs/cgroup/job/memory.max": f"{2 * GB}\n",
}


@pytest.mark.parametrize(
    ("total", "free", "groups", "weights", "level", "remedy"),
    [
        (8, 4, {}, 2, Level.OK, "needs about 3.1 GB"),
        (8, 2, {}, 2, Level.WARNING, "Close other programs"),
        (2, 2, {}, 2, Level.FAULT, "Give the machine more, or set `model`"),
        (8, 8, V1, 2, Level.FAULT, "Give this container more"),
        (8, 8, V2, 2, Level.FAULT, "Give this container more"),
        (1, 1, {}, 0, Level.WARNING, "Give the machine more."),
    ],
)
def test_memory(tmp_path, monkeypatch, total, free, groups, weights, level, remedy):
    figures = SimpleNamespace(total=total * GB, available=free * GB)
    monkeypatch.setattr(machine.psutil, "virtual_memory", lambda: figures)

    found = machine.memory(weights * GB, lay(tmp_path, groups))

    assert found.level is level
    assert remedy in found.text


@pytest.mark.parametrize(("free", "level"), [(10**6, Level.FAULT), (10**8, Level.WARNING)])
def test_a_full_disk(monkeypatch, free, level):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free))

    found = machine.disk()

    assert found.level is level
    assert "set TMPDIR" in found.text


def test_a_tmpdir_that_python_passes_over(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path / "gone"))
    monkeypatch.setattr(tempfile, "tempdir", None)

    found = machine.disk()

    assert found.level is Level.WARNING
    assert "gone, which cannot be written. Create it" in found.text


def test_no_temporary_folder_at_all(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))

    for found in (machine.disk(), machine.sandbox(), machine.processor(is_needed=True)):
        assert found.level is Level.FAULT
        assert "set TMPDIR" in found.text


def test_a_kernel_without_landlock(monkeypatch):
    monkeypatch.setattr(landlock, "abi", lambda: 0)

    found = machine.sandbox()

    assert found.level is Level.FAULT
    assert "Linux 5.13" in found.text


def test_a_python_that_fails_in_the_sandbox(monkeypatch):
    broken = replace(interpreter.ours(), binary=Path(shutil.which("false")))
    monkeypatch.setattr(interpreter, "ours", lambda: broken)

    found = machine.sandbox()

    assert found.level is Level.FAULT
    assert "Install Stubwright under" in found.text

"""The processor, the memory, the temporary folder and the sandbox."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import psutil

from bot.doctor.finding import Finding, Level, amount
from bot.environment import interpreter
from bot.errors import StubwrightError, disk_fault
from bot.model import kernels, wire
from bot.model.child import Child
from bot.model.cpu import check_cpu, usable_cores
from bot.sandbox.command import library_path
from bot.sandbox.confine import Quota, Sandbox

_BESIDE_WEIGHTS = 1_100_000_000  # bytes: the engine's cache, our own process and the tests
_LEAST_ROOM = 50_000_000  # for the pytest that we lend, and the copy of a small project
_SECONDS = 30


def processor(*, is_needed: bool) -> Finding:
    cores = f"{usable_cores()} usable core{'s' * (usable_cores() > 1)}"
    if not is_needed:
        return Finding("processor", Level.OK, f"{cores}. The model runs elsewhere.")
    try:
        check_cpu()
    except StubwrightError as error:
        return Finding("processor", Level.FAULT, str(error))
    try:
        with closing(Child()) as child:
            child.send(wire.Next())  # it answers once it has loaded llama.cpp
            child.receive(_SECONDS)
    except StubwrightError as error:
        text = f"llama.cpp does not start. {error} `make install` builds one that suits."
        return Finding("processor", Level.FAULT, text)
    except OSError as error:
        return Finding("processor", Level.FAULT, disk_fault(error))
    kind = faster.stem if (faster := kernels.faster()) else "baseline"
    return Finding("processor", Level.OK, f"{cores}. llama.cpp starts, with its {kind} kernels.")


def memory(weights: int, root: Path = Path("/")) -> Finding:
    """`weights` is the size of the models that run here."""
    machine, needed = psutil.virtual_memory(), weights + _BESIDE_WEIGHTS
    total = min([machine.total, *_memory_limits(root)])
    free = min(machine.available, total)
    state = f"{amount(free)} free of {amount(total)}. A run needs about {amount(needed)}."
    if total < needed:
        whose = "the machine" if total == machine.total else "this container"
        other = ", or set `model` to a smaller one or a server" * bool(weights)
        level = Level.FAULT if weights else Level.WARNING
        return Finding("memory", level, f"{state} Give {whose} more{other}.")
    if free < needed:
        return Finding("memory", Level.WARNING, f"{state} Close other programs.")
    return Finding("memory", Level.OK, state)


def _memory_limits(root: Path) -> Iterator[int]:
    """Of our cgroup and those above it. psutil sees only the whole machine."""
    groups = root / "proc/self/cgroup"
    for line in groups.read_text(errors="replace").splitlines() if groups.exists() else ():
        _, controllers, name = line.split(":", 2)
        if controllers not in ("", "memory"):
            continue
        group = Path(name.lstrip("/"))
        file = "memory.limit_in_bytes" if controllers else "memory.max"
        for folder in (group, *group.parents):
            with suppress(OSError, ValueError):  # no limit, or "max"
                yield int((root / "sys/fs/cgroup" / controllers / folder / file).read_text())


def disk() -> Finding:
    try:
        folder = tempfile.gettempdir()
        free = shutil.disk_usage(folder).free
    except OSError as error:
        return Finding("disk", Level.FAULT, disk_fault(error))
    state = f"{amount(free)} free in {folder}."
    if free < Quota.disk:
        level = Level.FAULT if free < _LEAST_ROOM else Level.WARNING
        need = f"A run copies the project there, and its tests may write {amount(Quota.disk)}."
        fix = "Free some space, or set TMPDIR to a folder that has room."
        return Finding("disk", level, f"{state} {need} {fix}")
    if (chosen := os.environ.get("TMPDIR")) and os.path.abspath(chosen) != folder:
        text = f"TMPDIR is {chosen}, which cannot be written. Create it, or unset TMPDIR. {state}"
        return Finding("disk", Level.WARNING, text)
    return Finding("disk", Level.OK, state)


def sandbox() -> Finding:
    python = interpreter.ours()
    try:
        with tempfile.TemporaryDirectory(prefix="stubwright-") as folder:
            box = Sandbox(Path(folder).resolve())
            scratch = Path(tempfile.mkdtemp(dir=box.home))
            finished = box.start(
                [str(python.binary), "-ISc", ""],
                cwd=scratch,
                env=library_path(),
                read=python.readable,
                write=[scratch],
                limits=Quota(_SECONDS),
            ).wait()
    except StubwrightError as error:
        return Finding("sandbox", Level.FAULT, str(error))
    except OSError as error:
        return Finding("sandbox", Level.FAULT, disk_fault(error))
    if finished.status != 0:
        cause = finished.output.strip()[-300:] or "it printed nothing"
        text = (
            f"{python.binary} does not start in the sandbox: {cause}. Install Stubwright under a "
            "Python that has its libraries in its own or the system's folders."
        )
        return Finding("sandbox", Level.FAULT, text)
    return Finding("sandbox", Level.OK, f"Python runs under seccomp and Landlock ABI {box.abi}.")

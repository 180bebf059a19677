"""The warden's descendants: finding them, weighing them and ending them.

The warden is a subreaper, so a process that loses its parent stays among them.
"""

import os
import signal
import time
from contextlib import suppress
from typing import NamedTuple

_PAGE = os.sysconf("SC_PAGE_SIZE")


class Process(NamedTuple):
    pid: int
    parent: int
    group: int
    threads: int
    resident: int


def look_up(pid: int) -> Process | None:
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
            fields = file.read(2048).rpartition(b")")[2].split()
        return Process(
            pid, int(fields[1]), int(fields[2]), int(fields[17]), int(fields[21]) * _PAGE
        )
    except (OSError, IndexError):
        return None


def members() -> list[Process]:
    children: dict[int, list[Process]] = {}
    with suppress(FileNotFoundError):  # no /proc: only without a sandbox
        for name in os.listdir("/proc"):
            if name.isdigit() and (process := look_up(int(name))):
                children.setdefault(process.parent, []).append(process)
    found = children.pop(os.getpid(), [])
    for process in found:
        found += children.pop(process.pid, [])
    return found


def sleep_of(pid: int) -> list[bytes] | None:
    """A mark that changes whenever a thread has run. None unless it is asleep."""
    with suppress(OSError), open(f"/proc/{pid}/status", "rb", buffering=0) as file:
        status = file.read(8192)
        if b"\nState:\tS" in status:
            return [line for line in status.split(b"\n") if b"ctxt_switches" in line] or None
    return None


def includes(pid: int) -> bool:
    """Whether a process or thread descends from this one."""
    while process := look_up(pid):
        if process.parent == os.getpid():
            return True
        pid = process.parent
    return False


def own_memory(process: Process) -> int:
    """Resident bytes, a shared page divided among those who share it. Slower than `resident`."""
    try:
        with open(f"/proc/{process.pid}/smaps_rollup", "rb") as file:
            return sum(int(line.split()[1]) * 1024 for line in file if line.startswith(b"Pss:"))
    except (FileNotFoundError, ProcessLookupError):
        return 0
    except OSError:
        return process.resident


def reap() -> dict[int, int]:
    """Collect the children that have ended, with their exit statuses."""
    ended = {}
    with suppress(ChildProcessError):
        while (result := os.waitpid(-1, os.WNOHANG))[0]:
            ended[result[0]] = os.waitstatus_to_exitcode(result[1])
    return ended


def end(leader: int) -> None:
    """Kill every descendant, and return when none is left.

    A signal to a group cannot be outrun by forking, and nobody can found a new group
    now, since that needs the warden's answer.
    """
    if not os.path.exists("/proc/self/stat"):
        _kill(-leader)
    while _has_children():
        found = members()
        for group in {process.group for process in found} - {os.getpgrp(), 0, 1}:
            _kill(-group)
        for process in found:
            _kill(process.pid)
        if not reap():
            time.sleep(0.002)


def _has_children() -> bool:
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return False
    return True


def _kill(target: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.kill(target, signal.SIGKILL)

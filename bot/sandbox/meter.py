"""Totals that no rlimit covers: memory, processes and disk over a whole family."""

import os
import stat
import time
from contextlib import suppress

from . import family
from .landlock import SHARED_MEMORY
from .order import MAX_THREADS, Order

_ENTRY = 4096  # what even an empty file costs, so that inodes cannot be used up


class Meter:
    def __init__(self, order: Order) -> None:
        self._order = order
        self._free_when_blinded: int | None = None
        self._allowed = self._stored(float("inf")) + order.disk
        self.has_weighed = False  # whether the last reading took in the disk
        self._weigh_at = 0.0
        self._weigh_below = 0

    def exceeded(self, members: list[family.Process]) -> str | None:
        """The name of a limit that has been passed."""
        order = self._order
        if len(members) > order.processes or sum(p.threads for p in members) > MAX_THREADS:
            return "processes"
        if (
            sum(p.resident for p in members) > order.memory
            and sum(map(family.own_memory, members)) > order.memory
        ):
            return "memory"
        self.has_weighed = time.monotonic() >= self._weigh_at or self._free() < self._weigh_below
        return "disk" if self.has_weighed and self.overfull(members) else None

    def overfull(self, members: list[family.Process]) -> bool:
        free, started = self._free(), time.process_time()
        room = self._allowed - self._stored(self._allowed) - _nameless(members)
        # A large tree is slow to weigh, so wait, unless the file system loses that much sooner.
        self._weigh_at = time.monotonic() + 10 * (time.process_time() - started)
        self._weigh_below = free - int(room)
        return room < 0

    def _stored(self, enough: float) -> int:
        total = sum(map(_size, shared_files(self._order.uid).values()))
        folders = list(self._order.write)
        seen = set()
        while folders and total <= enough:
            try:
                with os.scandir(folders.pop()) as entries:
                    for entry in entries:
                        with suppress(FileNotFoundError):
                            status = entry.stat(follow_symlinks=False)
                            total += _ENTRY if status.st_ino in seen else _size(status)
                            seen.add(status.st_ino)
                            if stat.S_ISDIR(status.st_mode):
                                folders.append(entry.path)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                self._free_when_blinded = self._free_when_blinded or self._free()
        if self._free_when_blinded:
            # A folder is locked or too deep to enter: charge what the file system has lost since.
            total += max(0, self._free_when_blinded - self._free())
        return total

    def _free(self) -> int:
        system = os.statvfs(os.path.dirname(self._order.write[0]))
        return system.f_bfree * system.f_frsize


def shared_files(uid: int | None) -> dict[str, os.stat_result]:
    """What the sandbox's own uid keeps in shared memory."""
    found = {}
    if uid is not None:
        with suppress(OSError), os.scandir(SHARED_MEMORY) as entries:
            for entry in entries:
                with suppress(OSError):
                    if (status := entry.stat(follow_symlinks=False)).st_uid == uid:
                        found[entry.path] = status
    return found


def _nameless(members: list[family.Process]) -> int:
    """The bytes of files that are open but deleted, memfds included."""
    sizes = {}
    for process in members:
        with suppress(OSError), os.scandir(f"/proc/{process.pid}/fd") as entries:
            for entry in entries:
                with suppress(OSError):
                    status = entry.stat()
                    if stat.S_ISREG(status.st_mode) and not status.st_nlink:
                        sizes[status.st_dev, status.st_ino] = _size(status)
    return sum(sizes.values())


def _size(status: os.stat_result) -> int:
    return max(status.st_blocks * 512, _ENTRY)

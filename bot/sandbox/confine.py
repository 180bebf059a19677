"""Start commands in the sandbox: what they may reach, and under which uid."""

import os
import secrets
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bot.errors import StubwrightError
from bot.sandbox import folders, kernel, landlock
from bot.sandbox.command import Command, Warden
from bot.sandbox.order import Order


@dataclass(frozen=True)
class Quota:
    """Bounds on a command and all that it starts. Sizes are in bytes."""

    seconds: float
    memory: int = 2 * 2**30
    processes: int = 64
    file_size: int = 128 * 2**20
    disk: int = 512 * 2**20
    output: int = 2**20


class Sandbox:
    """Runs commands on files under `home`, a private folder that it opens to its own uid."""

    def __init__(self, home: Path, *, confined: bool = True) -> None:
        self.home = home
        self._spare: list[Warden] = []
        self.abi = _require_landlock() if confined else 0
        self.uid = _spare_uid() if confined and os.geteuid() == 0 else None
        if self.uid is not None:
            try:
                os.chown(home, -1, self.uid)
                home.chmod(0o710)
            except OSError:  # root in name only, or a file system without owners
                self.uid = None

    def start(
        self,
        argv: Sequence[str],
        *,
        cwd: Path,
        env: Mapping[str, str],
        read: Sequence[Path],
        write: Sequence[Path],
        limits: Quota,
        network: bool = False,
        stdin: Path | None = None,
        owned: Sequence[Path] = (),
    ) -> Command:
        """Start `argv`, whose first item is a full path, with exactly this environment.

        It can write the folders in `owned` too, which must belong to its `owner`.
        """
        uid = self.owner(read)
        self.hand_over(write, uid)
        order = Order(
            argv=[os.fspath(argument) for argument in argv],
            env=dict(env),
            cwd=str(cwd),
            stdin=str(stdin or os.devnull),
            read=[str(path) for path in read],
            write=[str(path.resolve()) for path in (*write, *owned)],
            network=network,
            landlock=self.abi,
            uid=uid,
            seconds=limits.seconds,
            memory=limits.memory,
            processes=limits.processes,
            file_size=limits.file_size,
            disk=limits.disk,
        )
        return Command(self._spare.pop(0) if self._spare else Warden(), order, limits.output)

    def keep_ready(self, count: int) -> None:
        """Have so many wardens wait for commands. A warden starts more slowly than ruff runs."""
        while len(self._spare) > count:
            self._spare.pop().stop()
        self._spare += (Warden() for _ in range(count - len(self._spare)))

    def owner(self, read: Sequence[Path]) -> int | None:
        """The uid of a command that reads these paths. None if it keeps ours."""
        # We never change a person's permissions: what a new uid could not reach, ours reads.
        reachable = self.uid and all(folders.open_to_all(p, self.home) for p in (self.home, *read))
        return self.uid if reachable else None

    def hand_over(self, trees: Sequence[Path], owner: int | None) -> None:
        if self.uid:
            folders.change("chown", f"{owner or 0}:{owner or 0}", *trees)

    def seal(self, *paths: Path) -> None:
        """Make trees readable for later commands, and ours alone to change."""
        if self.uid:
            folders.change("chown", "0:0", *paths)
        folders.change("chmod", "u+w,a+rX,go-w,ug-s", *paths)


def _require_landlock() -> int:
    if abi := landlock.abi():
        return abi
    cause = (
        "this kernel does not offer Landlock, or a container forbids it"
        if kernel.SUPPORTED
        else f"this is {sys.platform} on {kernel.MACHINE}"
    )
    raise StubwrightError(
        f"Cannot run code safely: {cause}. The sandbox needs 64-bit Linux 5.13 or newer with "
        "Landlock enabled, on x86-64 or arm64. On your own machine, with code that you trust, "
        "`stubwright fill --no-sandbox` runs without it."
    )


def _spare_uid() -> int | None:
    """A number that serves as uid and gid, drawn from the top of what this namespace maps."""
    try:
        users, groups = (_widest_range(f"/proc/self/{kind}_map") for kind in ("uid", "gid"))
    except (OSError, ValueError):
        return None
    end = min(users.stop, groups.stop, 2**31)
    # A rootless container maps 65,536 ids, of which the last are taken by `nobody`.
    low, high = (2**30, end) if end == 2**31 else (50_000, min(end, 60_000))
    low = max(low, users.start, groups.start)
    return low + secrets.randbelow(high - low) if low < high else None


def _widest_range(path: str) -> range:
    rows = [[int(n) for n in line.split()] for line in Path(path).read_text().splitlines()]
    return max((range(first, first + count) for first, _, count in rows), key=len)

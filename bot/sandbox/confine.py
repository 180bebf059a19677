"""Run one command in the sandbox and bring back its bounded output."""

import marshal
import os
import secrets
import selectors
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, cast

from bot.errors import StubwrightError
from bot.sandbox import folders, kernel, landlock
from bot.sandbox.order import Order

Limit = Literal["time", "output", "disk", "memory", "processes"]

# The package is imported by its last name, so that nothing else of ours is loaded.
_START = """import sys
sys.path.append(sys.argv[1])
from sandbox.warden import main
main(int(sys.argv[2]))"""
_GRACE = 10  # seconds for the warden to clear up


@dataclass(frozen=True)
class Quota:
    """Bounds on a command and all that it starts. Sizes are in bytes."""

    seconds: float
    memory: int = 2 * 2**30
    processes: int = 64
    file_size: int = 128 * 2**20
    disk: int = 512 * 2**20
    output: int = 2**20


@dataclass(frozen=True)
class Finished:
    status: int | None  # negative for a signal, None when we stopped it
    output: str  # standard output and error, bounded
    stopped: Limit | None
    seconds: float


class Sandbox:
    """Runs commands on files under `home`, a private folder that it opens to its own uid."""

    def __init__(self, home: Path, *, confined: bool = True) -> None:
        self.home = home
        self.abi = _require_landlock() if confined else 0
        self.uid = _spare_uid() if confined and os.geteuid() == 0 else None
        if self.uid is not None:
            try:
                os.chown(home, -1, self.uid)
                home.chmod(0o710)
            except OSError:  # root in name only, or a file system without owners
                self.uid = None

    def run(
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
    ) -> Finished:
        """Run `argv`, whose first item is a full path, with exactly this environment.

        It can write the folders in `owned` too, which must belong to its `owner`.
        """
        uid = self.owner(read)
        if self.uid:
            folders.change("chown", f"{uid or 0}:{uid or 0}", *write)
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
        started = time.monotonic()
        outcome, output = _supervise(order, limits.output)
        seconds = time.monotonic() - started
        text = output[: limits.output].decode(errors="replace")
        kind, _, detail = outcome.partition(" ")
        if len(output) > limits.output:
            return Finished(None, text, "output", seconds)
        if kind == "exit":
            return Finished(int(detail), text, None, seconds)
        if kind == "stopped":
            return Finished(None, text, cast(Limit, detail), seconds)
        raise StubwrightError(
            f"Cannot run {argv[0]} in the sandbox: {detail or text[-500:] or 'it was killed'}. "
            "Check that it is a working program, and that this system allows Landlock and seccomp."
        )

    def owner(self, read: Sequence[Path]) -> int | None:
        """The uid of a command that reads these paths. None if it keeps ours."""
        # We never change a person's permissions: what a new uid could not reach, ours reads.
        reachable = self.uid and all(folders.open_to_all(p, self.home) for p in (self.home, *read))
        return self.uid if reachable else None

    def seal(self, *paths: Path) -> None:
        """Make trees readable for later commands, and ours alone to change."""
        if self.uid:
            folders.change("chown", "0:0", *paths)
        folders.change("chmod", "u+w,a+rX,go-w,ug-s", *paths)


def _supervise(order: Order, most: int) -> tuple[str, bytes]:
    """Have a warden carry out the order. Returns its report and the command's output."""
    reader, writer = os.pipe()
    with open(reader, "rb", buffering=0) as report:
        try:
            warden = subprocess.Popen(
                [sys.executable, "-ISc", _START, str(Path(__file__).parents[1]), str(writer)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[writer],
                cwd="/",
                env=library_path(),
                start_new_session=True,  # Ctrl-C is for us; we then stop it in good order
            )
        finally:
            os.close(writer)
        assert warden.stdin is not None
        assert warden.stdout is not None
        try:
            if order.uid is not None:
                os.fchown(warden.stdout.fileno(), order.uid, order.uid)  # for /dev/stdout
            with suppress(BrokenPipeError):
                warden.stdin.write(marshal.dumps(tuple(order)))
                warden.stdin.flush()
            output = _collect(warden.stdout.fileno(), most, order.seconds + _GRACE)
        finally:
            with suppress(BrokenPipeError):
                warden.stdin.close()
            warden.terminate()  # in case a fork of ours holds its input open
            warden.stdout.close()
            with selectors.DefaultSelector() as selector:
                selector.register(report, selectors.EVENT_READ)
                outcome = report.read(4096) if selector.select(_GRACE) else b"stopped time"
            warden.kill()
            warden.wait()
    return outcome.decode(errors="replace"), output


def _collect(descriptor: int, most: int, seconds: float) -> bytes:
    output = bytearray()
    deadline = time.monotonic() + seconds
    with selectors.DefaultSelector() as selector:
        selector.register(descriptor, selectors.EVENT_READ)
        while len(output) <= most and selector.select(deadline - time.monotonic()):
            if not (chunk := os.read(descriptor, 65536)):
                break
            output += chunk
    return bytes(output)


def library_path() -> dict[str, str]:
    """Some builds of Python find their own library only through this variable."""
    return {name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ}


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

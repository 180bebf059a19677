"""The runner's end of a command that a warden watches."""

import marshal
import os
import selectors
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, cast

from bot.errors import StubwrightError
from bot.sandbox.order import Order

Limit = Literal["time", "output", "disk", "memory", "processes"]

# The package is imported by its last name, so that nothing else of ours is loaded.
_START = """import sys
sys.path.append(sys.argv[1])
from sandbox.warden import main
main(int(sys.argv[2]))"""
_GRACE = 10  # seconds for the warden to clear up


@dataclass(frozen=True)
class Finished:
    status: int | None  # negative for a signal, None when we stopped it
    output: str  # standard output and error, bounded
    stopped: Limit | None
    seconds: float


class Warden:
    """Its process starts at once, and waits for an order."""

    def __init__(self) -> None:
        reader, writer = os.pipe()
        self._report = open(reader, "rb", buffering=0)  # noqa: SIM115 (closed by `stop`)
        try:
            self._process = subprocess.Popen(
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
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        self.orders, self.output = self._process.stdin, self._process.stdout

    def stop(self) -> str:
        """Returns its report."""
        with suppress(BrokenPipeError):
            self.orders.close()
        self._process.terminate()  # in case a fork of ours holds its input open
        self.output.close()
        with self._report, selectors.DefaultSelector() as selector:
            selector.register(self._report, selectors.EVENT_READ)
            outcome = self._report.read(4096) if selector.select(_GRACE) else b"stopped time"
        self._process.kill()
        self._process.wait()
        return outcome.decode(errors="replace")


class Command:
    """Starts at once. `most` bounds the output that is read at a time."""

    def __init__(self, warden: Warden, order: Order, most: int) -> None:
        self._order, self._most, self._started = order, most, time.monotonic()
        self._outcome: str | None = None
        self._warden, self._output = warden, warden.output
        try:
            if order.uid is not None:
                os.fchown(self._output.fileno(), order.uid, order.uid)  # for /dev/stdout
            with suppress(BrokenPipeError):
                warden.orders.write(marshal.dumps(tuple(order)))
                warden.orders.flush()
        except BaseException:
            self.stop()
            raise

    def wait(self, limit: float | None = None) -> Finished:
        """With a `limit`, its time counts from now, and it is stopped after so many seconds."""
        started = self._started if limit is None else time.monotonic()
        try:
            output = self.read(self._order.seconds + _GRACE if limit is None else limit)
        finally:
            outcome = self.stop()
        seconds = time.monotonic() - started
        text = output[: self._most].decode(errors="replace")
        kind, _, detail = outcome.partition(" ")
        if len(output) > self._most:
            return Finished(None, text, "output", seconds)
        if kind == "exit":
            return Finished(int(detail), text, None, seconds)
        if kind == "stopped":
            return Finished(None, text, cast(Limit, detail), seconds)
        raise StubwrightError(
            f"Cannot run {self._order.argv[0]} in the sandbox: "
            f"{detail or text[-500:] or 'it was killed'}. Check that it is a working program, "
            "and that this system allows Landlock and seccomp."
        )

    def read(self, seconds: float, endings: tuple[bytes, ...] = ()) -> bytes:
        """The output up to its end or one of the `endings`, as far as time and its bound allow."""
        output = bytearray()
        deadline = time.monotonic() + seconds
        with selectors.DefaultSelector() as selector:
            selector.register(self._output, selectors.EVENT_READ)
            while len(output) <= self._most and selector.select(deadline - time.monotonic()):
                output += (chunk := os.read(self._output.fileno(), 65536))
                if not chunk or output.endswith(endings):
                    break
        return bytes(output)

    def stop(self) -> str:
        """End it and all that it started. Returns the warden's report."""
        if self._outcome is None:
            self._outcome = self._warden.stop()
        return self._outcome


def library_path() -> dict[str, str]:
    """Some builds of Python find their own library only through this variable."""
    return {name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ}

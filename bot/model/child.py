"""The parent's end of the process that runs llama.cpp."""

import contextlib
import os
import select
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from bot.errors import EngineError, PromptTooLongError
from bot.model import wire

WORKER = ("-m", "bot.model.worker")

_CAUSES = {
    signal.SIGILL: "llama.cpp was built for another processor. Reinstall it on this machine",
    signal.SIGKILL: "Most likely the machine ran out of memory. Use a smaller model",
}


class Child:
    """A process that holds no secret, and whose death is an error and not our own end."""

    def __init__(self) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the process)
        self._unread = b""
        self._process = subprocess.Popen(
            [sys.executable, "-P", *WORKER],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            cwd="/",
            env=_environment(),
            start_new_session=True,  # Ctrl-C is for the parent, which then closes us
        )
        assert self._process.stdin
        assert self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout

    def send(self, packet: wire.Packet) -> None:
        if self._log.closed:
            raise EngineError("The model's process has ended. Run again.")
        with contextlib.suppress(BrokenPipeError):  # receive() tells why
            self._requests.write(wire.encode(packet))
            self._requests.flush()

    def receive(self, patience: float | None = None) -> wire.Packet:
        """Wait for the next packet, and raise the failure that it may report."""
        try:
            packet = wire.decode(self._read_line(patience))
        except BaseException:
            self.close()  # or its late reply would answer the next request
            raise
        if isinstance(packet, wire.Failure):
            raise (PromptTooLongError if packet.too_long else EngineError)(packet.message)
        return packet

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        for stream in (self._requests, self._replies, self._log):
            with contextlib.suppress(BrokenPipeError):
                stream.close()

    def _read_line(self, patience: float | None) -> bytes:
        while b"\n" not in self._unread:
            if not select.select([self._replies], [], [], patience)[0]:
                raise EngineError(
                    f"The model's process gave no answer in {patience:.0f} seconds. "
                    "The machine may be short of memory: use a smaller model."
                )
            if not (data := os.read(self._replies.fileno(), 1 << 16)):
                raise EngineError(self._cause_of_death())
            self._unread += data
        line, _, self._unread = self._unread.partition(b"\n")
        return line

    def _cause_of_death(self) -> str:
        status = self._process.wait()
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - 400))
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        last_words = f"Its last words: {lines[-1]}" if lines else "It gave no reason"
        if -status in signal.Signals.__members__.values():
            death = signal.Signals(-status)
            return f"The model's process died of {death.name}. {_CAUSES.get(death, last_words)}."
        return f"The model's process ended with status {status}. {last_words}."


def _environment() -> dict[str, str]:
    # The child imports what we would, but nothing from the folder we work in unless we live there.
    home, here = Path(__file__).resolve().parents[2], Path.cwd()
    folders = [Path(entry).resolve() for entry in sys.path]
    search = [folder for folder in [*folders, home] if folder != here or folder == home]
    kept = {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ}
    return kept | {
        "PYTHONPATH": os.pathsep.join(map(str, search)),
        "PYTHONUTF8": "1",
        "OPENBLAS_NUM_THREADS": "1",  # numpy's idle threads would spin on llama.cpp's cores
        # Beside one busy process, the default's long spins starve the awaited thread and cost
        # tenfold. At 300, waking the threads costs a quarter of the speed on an idle machine.
        "GOMP_SPINCOUNT": "20000",
        "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",  # every step reads all the weights
    }

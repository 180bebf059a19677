"""A sandboxed Python that stays, and does a piece of work each time that it is asked."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from bot.sandbox import folders
from bot.sandbox.command import Command, Finished

Answer = Literal["done", "declined", "late", "gone"]

_DONE, _DECLINED = b"\0stubwright done\0", b"\0stubwright declined\0"


class Resident:
    """`scratch` goes with it. It is started by calling `start` with its standard input."""

    def __init__(self, scratch: Path, start: Callable[[Path], Command]) -> None:
        self.scratch = scratch
        self.answers = 0
        self._pipe = scratch.with_suffix(".input")
        os.mkfifo(self._pipe)
        self._pipe.chmod(0o644)
        self._input = open(self._pipe, "r+b", buffering=0)  # noqa: SIM115 (closed with it)
        self._start = start
        self._command: Command | None = None

    @property
    def is_open(self) -> bool:
        return not self._input.closed

    def start(self) -> Command:
        """The first question does this, if nobody has."""
        self._command = self._command or self._start(self._pipe)
        return self._command

    def ask(self, seconds: float) -> Answer:
        """If it is late or gone, it has ended. Its files are still there."""
        deadline = time.monotonic() + seconds
        command = self.start()
        self._input.write(b"\n")
        output = command.read(seconds, (_DONE, _DECLINED))
        if output.endswith((_DONE, _DECLINED)):
            self.answers += 1
            return "done" if output.endswith(_DONE) else "declined"
        is_late = time.monotonic() >= deadline
        command.stop()
        return "late" if is_late else "gone"

    def finish(self, seconds: float) -> Finished:
        """Ask one that works once, and then ends."""
        command = self.start()
        self._input.write(b"\n")
        return command.wait(seconds)

    def close(self) -> None:
        if self._command:
            self._command.stop()
        self._input.close()
        for path in (self.scratch, self._pipe):
            folders.remove(path)

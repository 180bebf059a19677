"""A record of every prompt, answer and execution, as JSON lines."""

import dataclasses
import json
import time
from pathlib import Path
from typing import Any

from bot.errors import StubwrightError


class Transcript:
    """Appends as things happen, so that a run that is cut short leaves its record too."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._start = time.monotonic()
        self.record("start", format=1)

    def record(self, event: str, **fields: object) -> None:
        if self._path is None:
            return
        entry = {"event": event, "at": round(time.monotonic() - self._start, 2), **fields}
        try:
            with self._path.open("a", encoding="utf-8") as file:
                file.write(json.dumps(entry, default=_plain) + "\n")
        except OSError as error:
            raise StubwrightError(
                f"Cannot write the transcript to {self._path}: {error.strerror}. "
                "Name a file in a folder that you can write to."
            ) from error


def _plain(value: Any) -> object:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    return vars(value)

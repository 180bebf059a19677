"""Keep a model's answers by prompt and seed, so that a changed rule can be tried without it."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from bot.bench.problem import digest_of
from bot.bench.provenance import OpenModel
from bot.budget import Budget, Clock
from bot.errors import StubwrightError
from bot.model import Model, expect, hang_of, limits_of, streaming, wire
from bot.model.wire import Complete
from bot.progress import Progress
from bot.task import Completion, Limits, Message

_SLACK = 2.0  # seconds; with no more time than that to gain, a call that was cut is not repeated


class _Tape(BaseModel):
    """One call, as far as it was listened to."""

    format: Literal[1] = 1
    model: str
    request: Complete
    width: int  # 0 unless it is a stream
    parts: list[tuple[float, Completion]] = []  # each with the model's seconds for it
    end: Literal["open", "whole", "cut"] = "open"


class Recording:
    """A folder with one file for each call."""

    def __init__(self, folder: Path, open_model: OpenModel, clock: Clock) -> None:
        self.replays, self.clock = 0, clock
        self._folder, self._open_model = folder, open_model
        self._known: dict[str, tuple[str, Limits, bool]] = {}

    def open(self, spec: str, progress: Progress) -> Model:
        """Only the first time is the model loaded before an answer is missing."""
        live = None if spec in self._known else self._open_model(spec, progress)
        if live:
            self._known[spec] = live.name, limits_of(live), hasattr(live, "expect")
        return _Recorded(self, *self._known[spec], live, lambda: self._open_model(spec, progress))

    def read(self, blank: _Tape) -> _Tape:
        try:
            return _Tape.model_validate_json(self._path(blank).read_bytes())
        except (OSError, ValidationError):  # the model can answer again
            return blank

    def write(self, tape: _Tape) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._path(tape).write_text(tape.model_dump_json(), encoding="utf-8")
        except OSError as error:
            raise StubwrightError(
                f"Cannot record in {self._folder}: {error.strerror}. Name a folder to write to."
            ) from None

    def _path(self, tape: _Tape) -> Path:
        asked = wire.encode(replace(tape.request, seconds=None))
        return self._folder / f"{digest_of(tape.model, asked, tape.width)}.json"


class _Recorded:
    def __init__(
        self,
        recording: Recording,
        name: str,
        limits: Limits,
        expects: bool,
        live: Model | None,
        load: Callable[[], Model],
    ) -> None:
        self.name, self.limits, self._clock = name, limits, recording.clock
        self._recording, self._live, self._load = recording, live, load
        self._expects = expects

    @property
    def hang(self) -> str | None:
        return hang_of(self._live) if self._live else None

    def complete(
        self, messages: Sequence[Message], prefill: str = "", n: int = 1, **options: Any
    ) -> Completion:
        parts = list(self.stream(Complete(tuple(messages), prefill, n, **options), 0))
        return parts[0] if parts else Completion((), 0)

    def stream(self, request: Complete, width: int) -> Iterator[Completion]:
        budget = Budget(math.inf if request.seconds is None else request.seconds, self._clock)
        tape = self._recording.read(_Tape(model=self.name, request=request, width=width))
        if tape.end == "cut" and budget.seconds > (tape.request.seconds or 0) + _SLACK:
            tape.parts, tape.end = tape.parts[:-1], "open"
        self._recording.replays += bool(tape.parts)
        for seconds, part in tape.parts:
            if seconds > budget.left + _SLACK:
                self._clock.skipped += budget.left
                return
            self._clock.skipped += seconds
            yield part
        if tape.end == "open":
            yield from self._go_on(tape.model_copy(update={"request": request}), budget)

    def expect(self, request: Complete) -> bool:
        """A replay must ask in the same order, so the answer does not wait for a live model."""
        return self._expects and (not self._live or expect(self._live, request))

    def close(self) -> None:
        if self._live:
            self._live.close()

    def _go_on(self, tape: _Tape, budget: Budget) -> Iterator[Completion]:
        """Loading the model, and writing again what was replayed, is on nobody's clock."""
        start = self._clock.now()
        model = self._live = self._live or self._load()
        known = sum(seconds for seconds, _ in tape.parts)
        seconds = None if tape.request.seconds is None else budget.left + known
        parts = _call(model, replace(tape.request, seconds=seconds), tape.width)
        list(itertools.islice(parts, len(tape.parts)))
        self._clock.skipped += start - self._clock.now()
        start = self._clock.now()
        for part in parts:
            tape.parts.append((round(self._clock.now() - start, 3), part))
            self._recording.write(tape)
            yield part
            start = self._clock.now()
        tape.end = "whole" if budget.left else "cut"
        self._recording.write(tape)


def _call(model: Model, request: Complete, width: int) -> Iterator[Completion]:
    if width:
        yield from streaming.stream(model, request, width)
    else:
        yield streaming.complete(model, request)

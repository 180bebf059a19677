"""How long the pipeline waits for its model's answers. The rest of a run is overhead."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bot.bench.provenance import OpenModel
from bot.budget import Clock
from bot.model import Model, expect, hang_of, limits_of, streaming
from bot.model.wire import Complete
from bot.progress import Progress
from bot.task import Completion


class Stopwatch:
    """Adds up the calls to all the models that it opens, but not their loading."""

    def __init__(self, open_model: OpenModel, clock: Clock) -> None:
        self.seconds = 0.0
        self._open_model, self._clock = open_model, clock

    def open(self, spec: str, progress: Progress) -> Model:
        return _Timed(self._open_model(spec, progress), self)

    @contextmanager
    def running(self) -> Iterator[None]:
        start = self._clock.now()
        try:
            yield
        finally:
            self.seconds += self._clock.now() - start


class _Timed:
    def __init__(self, model: Model, watch: Stopwatch) -> None:
        self.name, self.limits = model.name, limits_of(model)
        self._model, self._watch = model, watch

    @property
    def hang(self) -> str | None:
        return hang_of(self._model)

    def complete(self, *arguments: Any, **options: Any) -> Completion:
        with self._watch.running():
            return self._model.complete(*arguments, **options)

    def stream(self, request: Complete, width: int) -> Iterator[Completion]:
        parts = streaming.stream(self._model, request, width)
        while True:
            with self._watch.running():
                part = next(parts, None)
            if part is None:
                return
            yield part

    def expect(self, request: Complete) -> bool:
        return expect(self._model, request)

    def close(self) -> None:
        self._model.close()

"""Samples as they end, from any model."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Protocol, runtime_checkable

from bot.budget import Budget
from bot.model.interface import Model
from bot.model.wire import Complete
from bot.task import Completion

BATCH = 4  # for a model that cannot stream; what is asked of it past a right answer is wasted


@runtime_checkable
class Streaming(Protocol):
    def stream(self, request: Complete, width: int) -> Iterator[Completion]:
        """Write `width` of the request's samples at a time, starting one whenever one ends.

        The model rests between items, and its next call of any kind ends the stream.
        """


def stream(model: Model, request: Complete, width: int) -> Iterator[Completion]:
    if isinstance(model, Streaming):
        yield from model.stream(request, width)
        return
    budget = None if request.seconds is None else Budget(request.seconds)
    for start in range(0, request.n, BATCH):
        if budget and not budget.left:
            return
        n, seed = min(BATCH, request.n - start), request.seed + (start << 16)
        seconds = budget.left if budget else None
        yield complete(model, replace(request, n=n, seed=seed, seconds=seconds))


def complete(model: Model, request: Complete) -> Completion:
    return model.complete(
        list(request.messages),
        request.prefill,
        request.n,
        temperature=request.temperature,
        max_tokens=request.max_tokens,
        stop=request.stop,
        seed=request.seed,
        seconds=request.seconds,
        grammar=request.grammar,
    )

"""A GGUF model on this machine's processor."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

from bot.model.child import Child
from bot.model.limits import for_file
from bot.model.store import size_of
from bot.model.wire import Complete, Expect, Load, Next, Stream
from bot.task import Completion, Message

GRACE = 120.0  # seconds past its deadline after which the engine counts as hung


class LocalModel:
    """Implements `Model` by asking an engine in a child process."""

    def __init__(self, name: str, path: Path) -> None:
        """It begins to load. Call `loaded` before anything else but `close`."""
        self.name, self.limits = name, for_file(size_of(path))
        self._child = Child()
        self._child.send(Load(path))

    def loaded(self) -> Self:
        try:
            self._child.receive()
        except BaseException:
            self.close()
            raise
        return self

    def complete(
        self,
        messages: Sequence[Message],
        prefill: str = "",
        n: int = 1,
        *,
        temperature: float = 0.0,
        max_tokens: int = 256,
        stop: str | None = None,
        seed: int = 0,
        seconds: float | None = None,
        grammar: str | None = None,
    ) -> Completion:
        request = Complete(
            tuple(messages), prefill, n, temperature, max_tokens, stop, seed, seconds, grammar
        )
        request.check()
        self._child.send(request)
        reply = self._child.receive(_patience(request))
        assert isinstance(reply, Completion)
        return reply

    def stream(self, request: Complete, width: int) -> Iterator[Completion]:
        request.check()
        self._child.send(Stream(request, width))
        while isinstance(reply := self._child.receive(_patience(request)), Completion):
            yield reply
            self._child.send(Next())

    def expect(self, request: Complete) -> bool:
        request.check()
        self._child.send(Expect(request))
        return True

    def close(self) -> None:
        self._child.close()


def _patience(request: Complete) -> float | None:
    return None if request.seconds is None else min(max(request.seconds, 0), 1e6) + GRACE

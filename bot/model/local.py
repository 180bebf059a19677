"""A GGUF model on this machine's processor."""

from collections.abc import Sequence
from pathlib import Path

from bot.model.child import Child
from bot.model.wire import Complete, Load
from bot.task import Completion, Message

GRACE = 120.0  # seconds past its deadline after which the engine counts as hung


class LocalModel:
    """Implements `Model` by asking an engine in a child process."""

    def __init__(self, name: str, path: Path) -> None:
        self.name = name
        self._child = Child()
        try:
            self._child.send(Load(path))
            self._child.receive()
        except BaseException:
            self.close()
            raise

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
        reply = self._child.receive(None if seconds is None else min(max(seconds, 0), 1e6) + GRACE)
        assert isinstance(reply, Completion)
        return reply

    def close(self) -> None:
        self._child.close()

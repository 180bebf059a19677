"""What the agents need from a model."""

from collections.abc import Sequence
from typing import Protocol

from bot.task import Completion, Message


class Model(Protocol):
    @property
    def name(self) -> str:
        """What reports call it: never a local path."""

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
        """Continue the assistant's answer from `prefill`, `n` times.

        A sample ends at the model's end token, or just before the first match of the regular
        expression `stop` in its text. After `max_tokens` or `seconds` it comes back unfinished.
        `stop` is searched after every token, in the text without the prefill, so it must not
        match merely because the text ends. The prefill may end anywhere, even inside a token.
        `grammar` is GBNF, with a rule `root`, for the text after the prefill. A remote server may
        ignore it, and an unfinished sample holds only its start: parse what comes back with care.
        Raises PromptTooLongError when the prompt and `max_tokens` exceed the context.
        """

    def close(self) -> None:
        """Release the model's memory and process."""

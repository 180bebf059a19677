"""How long-running work tells the user what it is doing."""

from typing import Protocol


class Progress(Protocol):
    """Receives plain, untrusted text: an implementation escapes it for its medium."""

    def step(self, text: str) -> None:
        """Say what is happening now; the next step replaces it."""

    def notice(self, text: str) -> None:
        """Say something that should stay on the screen."""

    def transfer(self, label: str, done: int, total: int) -> None:
        """Report the bytes of a download or conversion."""


class Silent:
    """Progress that shows nothing."""

    def step(self, text: str) -> None:
        pass

    def notice(self, text: str) -> None:
        pass

    def transfer(self, label: str, done: int, total: int) -> None:
        pass

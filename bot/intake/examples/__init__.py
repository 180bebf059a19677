"""The one reader of examples, for docstrings, issues and comments."""

from bot.intake.examples.reader import Reading, read
from bot.intake.examples.subject import Scope, Subject
from bot.task import Example

__all__ = ["Reading", "Scope", "Subject", "examples_in", "read"]


def examples_in(text: str, name: str) -> tuple[tuple[Example, ...], tuple[str, ...]]:
    """The examples that a text gives for a function, and what looks like one but is unreadable."""
    reading = read(text, Subject(name))
    return reading.examples, reading.unreadable

"""What the parent and the engine's process say to each other: one JSON document a line."""

import json
import re
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, get_args

from pydantic import TypeAdapter

from bot.task import Completion, Message


@dataclass(frozen=True)
class Load:
    path: Path


@dataclass(frozen=True)
class Quantise:
    file: Path
    kind: int
    columns: int


@dataclass(frozen=True)
class Complete:
    """The arguments of `Model.complete`."""

    messages: tuple[Message, ...]
    prefill: str = ""
    n: int = 1
    temperature: float = 0.0
    max_tokens: int = 256
    stop: str | None = None
    seed: int = 0
    seconds: float | None = None
    grammar: str | None = None

    def check(self) -> None:
        """A caller's mistake should not look like the model's."""
        if not self.messages or self.n < 1 or self.max_tokens < 1 or not self.temperature >= 0:
            raise ValueError("complete() needs a message, n and max_tokens > 0, temperature >= 0")
        re.compile(self.stop or "")


@dataclass(frozen=True)
class Stream:
    """Answered like `Next`."""

    request: Complete
    width: int


@dataclass(frozen=True)
class Expect:
    """Says that a request is likely to follow the next one. It gets no answer."""

    request: Complete


@dataclass(frozen=True)
class Next:
    """Asks for the samples that end next, or `Done`. Any other request ends the stream."""


@dataclass(frozen=True)
class Done:
    pass


@dataclass(frozen=True)
class Failure:
    message: str
    too_long: bool = False


Packet: TypeAlias = (
    Load | Quantise | Complete | Stream | Expect | Next | Done | Completion | Failure
)
_KINDS = {kind.__name__: kind for kind in get_args(Packet)}


def encode(packet: Packet) -> bytes:
    return json.dumps([type(packet).__name__, asdict(packet)], default=str).encode() + b"\n"


@cache
def _reader(kind: str) -> TypeAdapter[Any]:
    return TypeAdapter(_KINDS[kind])


def decode(line: bytes) -> Packet:
    kind, fields = json.loads(line)
    packet: Packet = _reader(kind).validate_python(fields)
    return packet

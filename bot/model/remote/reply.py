"""What a server sends back, whole or as a stream of events."""

from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, Field, JsonValue, model_validator

_LEAST_LOGPROB = -100.0  # servers write "impossible" as -9999, null or -Infinity


class _Document(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        return {k: v for k, v in data.items() if v is not None} if isinstance(data, dict) else data


class _Part(_Document):
    text: str = ""


class _Message(_Document):
    content: str | list[_Part] = ""
    reasoning: JsonValue = None
    reasoning_content: JsonValue = None


class _Token(_Document):
    logprob: float = _LEAST_LOGPROB


class _Logprobs(_Document):
    content: list[_Token] = []


class _Choice(_Document):
    message: _Message | None = None
    delta: _Message = _Message()
    logprobs: _Logprobs = _Logprobs()
    finish_reason: str = ""


class _Details(_Document):
    cached_tokens: int = Field(default=0, ge=0)
    reasoning_tokens: int = 0


class _Usage(_Document):
    prompt_tokens: int = Field(default=0, ge=0)
    completion_tokens: int = Field(default=0, ge=0)
    prompt_tokens_details: _Details = _Details()
    completion_tokens_details: _Details = _Details()


class Chunk(_Document):
    """One event of a stream, or a whole answer."""

    choices: list[_Choice] = []
    usage: _Usage = _Usage()

    @property
    def says_something(self) -> bool:
        """Some servers keep a connection open with empty events."""
        return any(
            choice.message or choice.finish_reason or any(dict(choice.delta).values())
            for choice in self.choices
        )


class _Listed(_Document):
    id: str


class Listing(_Document):
    data: list[_Listed]


@dataclass
class Reply:
    """One answer, as far as it has arrived."""

    text: str = ""
    ending: str = ""  # the server's `finish_reason`
    thought: bool = False  # whether the model spent tokens on reasoning
    events: int = 0  # those of a stream that held text: about one a token
    tokens: int = 0  # as the server counts them, if it does
    prompt_tokens: int | None = None
    logprobs: list[float] = field(default_factory=list)

    @property
    def is_starved(self) -> bool:
        """Whether the tokens ran out on reasoning, which a server may hide altogether."""
        return self.ending == "length" and (self.thought or not self.text)

    def add(self, chunk: Chunk) -> None:
        for choice in chunk.choices[:1]:
            message = choice.message or choice.delta
            content = message.content
            text = content if isinstance(content, str) else "".join(p.text for p in content)
            self.text += text.encode(errors="replace").decode()  # JSON allows lone surrogates
            self.events += bool(text and not choice.message)
            self.thought |= bool(message.reasoning or message.reasoning_content)
            self.ending = choice.finish_reason or self.ending
            for token in choice.logprobs.content:
                likely = token.logprob > _LEAST_LOGPROB
                self.logprobs.append(min(token.logprob, 0) if likely else _LEAST_LOGPROB)
        usage = chunk.usage
        self.tokens = usage.completion_tokens or self.tokens
        self.thought |= usage.completion_tokens_details.reasoning_tokens > 0
        self.thought |= self.text.lstrip().startswith("<think>")
        if usage.prompt_tokens:
            cached = usage.prompt_tokens_details.cached_tokens
            self.prompt_tokens = max(0, usage.prompt_tokens - cached)

    def clear(self) -> None:
        vars(self).update(vars(Reply()))

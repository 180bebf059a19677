"""Calls to one server: retries, and errors that name the cause but no secret."""

import asyncio
import json
import random
import re
import ssl
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import TypeVar

import httpx2
import openai
from pydantic import ValidationError

from bot.errors import EngineError, PromptTooLongError, StubwrightError
from bot.model.remote.address import Address
from bot.model.remote.reply import Chunk, Listing, Reply
from bot.model.remote.sdk import MAX_BYTES, SILENT_SECONDS, Sdk, TooLargeError
from bot.progress import Progress

PAUSES = (1.0, 2.0, 4.0, 8.0)  # seconds between attempts
MAX_RETRY_AFTER = 120.0

_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|maximum (model|sequence) length|max_model_len"
    r"|(prompt|input) is too (long|large)|`inputs` tokens|input token count",
    re.IGNORECASE,
)
_CHECK_URL = "Check the URL: it should be an OpenAI-compatible API's base, which often ends in /v1."

T = TypeVar("T")


class RefusedError(EngineError):
    """The server did not take the request as it was written. Another form may do."""

    def __init__(self, message: str, words: str) -> None:
        super().__init__(message)
        self.words = words


class NotFoundError(EngineError):
    """The server has no such path or model."""


class UnwellError(EngineError):
    """A failure that may pass."""

    def __init__(self, cause: str, status: int = 0, wait: float = 0.0) -> None:
        super().__init__(cause)
        self.status, self.wait = status, wait


class Client:
    def __init__(self, address: Address, progress: Progress, on_text: Callable[[], None]) -> None:
        self.failure = ""  # the last one that was tried again, unless text has come since
        self._address, self._progress, self._on_text = address, progress, on_text
        self._server = f"The model server at {address.host}"
        self._headers: dict[str, str | openai.Omit] = {
            "Authorization": address.authorization or openai.omit
        }
        try:
            self._sdk = Sdk(address)
        except httpx2.InvalidURL:
            raise EngineError(
                f"The model's URL or the proxy's is not valid. {_CHECK_URL}"
            ) from None
        except (ImportError, OSError, ValueError):
            raise StubwrightError(
                "The proxy or certificate settings cannot be used for the model server. Check "
                "HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and SSL_CERT_FILE."
            ) from None

    async def close(self) -> None:
        await self._sdk.close()

    async def models(self) -> list[str]:
        async def attempt() -> list[str]:
            response = await self._sdk.get(
                self._address.url("models"),
                cast_to=httpx2.Response,
                options={"headers": self._headers},
            )
            return [model.id for model in Listing.model_validate(self._json(response)).data]

        return await self._retried(attempt)

    async def chat(
        self, body: Mapping[str, object], reply: Reply, enough: Callable[[Reply], bool]
    ) -> None:
        """Fill `reply`, which outlives a cancellation, and hang up as soon as it is `enough`."""

        async def attempt() -> None:
            reply.clear()
            async with await self._sdk.post(
                self._address.url("chat/completions"),
                content=json.dumps(body).encode(),  # the SDK's encoder fails on a lone surrogate
                cast_to=object,
                options={"headers": self._headers},
                stream=True,
                stream_cls=openai.AsyncStream[object],
            ) as events:
                response = events.response
                if "text/event-stream" not in response.headers.get("content-type", "").lower():
                    await response.aread()
                    self._add(reply, self._json(response), whole=True)
                else:
                    async for event in events:
                        self._add(reply, event)
                        if not reply.ending and enough(reply):
                            return
                        await asyncio.sleep(0)  # a flood of events must not hold off the deadline
                    if not reply.ending and b"[DONE]" not in response.extensions["body"].tail:
                        raise UnwellError(f"{self._server} broke off its answer")
            reply.ending = reply.ending or "stop"

        await self._retried(attempt)

    def _json(self, response: httpx2.Response) -> object:
        if response.content.lstrip().startswith(b"<"):
            raise EngineError(f"{self._server} sent a web page, not JSON. {_CHECK_URL}")
        document = json.loads(response.content.decode("utf-8-sig", errors="replace"))
        if isinstance(document, dict) and document.get("error"):
            raise openai.APIError("", response.request, body=document["error"])
        return document

    def _add(self, reply: Reply, document: object, whole: bool = False) -> None:
        chunk = Chunk.model_validate(document)
        if whole and not any(choice.message for choice in chunk.choices):
            raise EngineError(f"{self._server} sent JSON with no answer in it. {_CHECK_URL}")
        reply.add(chunk)
        if chunk.says_something:
            self.failure = ""
            self._on_text()

    async def _retried(self, attempt: Callable[[], Awaitable[T]]) -> T:
        pauses = iter(PAUSES)
        while True:
            try:
                return await self._explained(attempt())
            except UnwellError as error:
                if error.wait > MAX_RETRY_AFTER:
                    advice = f"It asks for a pause of {error.wait:.0f} seconds: run again then."
                    raise EngineError(f"{error}. {advice}") from None
                if (pause := next(pauses, None)) is None:
                    advice = f"Tried {len(PAUSES) + 1} times. Check the server, and run again."
                    raise UnwellError(f"{error}. {advice}", error.status) from None
                self.failure = str(error)
                pause = max(error.wait, pause * random.uniform(1, 1.25))
                self._progress.step(f"{error}. Trying again in {pause:.0f} s")
            await asyncio.sleep(pause)

    async def _explained(self, call: Awaitable[T]) -> T:
        try:
            return await call
        except openai.APIStatusError as error:
            wait = _retry_after(error.response.headers.get("retry-after"))
            is_page = error.body == error.response.text.strip()  # which says no more than a status
            raise self._refusal(error.status_code, None if is_page else error.body, wait) from None
        except (openai.APIConnectionError, httpx2.HTTPError, ssl.SSLError) as error:
            cause = error.__cause__ if isinstance(error, openai.APIError) else None
            raise self._breakdown(cause or error) from None
        except openai.APIError as error:  # inside an answer that began well
            code = error.body.get("code") if isinstance(error.body, dict) else None
            raise self._refusal(code if isinstance(code, int) else 500, error.body) from None
        except TooLargeError:
            what = f"over {MAX_BYTES >> 20} MiB in one answer"
        except ValidationError:
            what = "JSON of another API"
        except (ValueError, RecursionError):
            what = "something else, not JSON"
        raise EngineError(f"{self._server} sent {what}. {_CHECK_URL}")

    def _breakdown(self, error: BaseException) -> EngineError:
        words = self._address.quote(str(error)) or type(error).__name__
        if isinstance(error, ssl.SSLError) or "[SSL" in words:
            return EngineError(
                f"{self._server} gave no secure connection ({words}). Check that it speaks "
                "https, and name a private authority's certificate in SSL_CERT_FILE."
            )
        if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
            return UnwellError(f"{self._server} is out of reach ({words}): its URL may be wrong")
        if isinstance(error, httpx2.TimeoutException):
            return UnwellError(f"{self._server} did not answer in {SILENT_SECONDS:.0f} seconds")
        return UnwellError(f"{self._server} broke off its answer ({words})")

    def _refusal(self, status: int, document: object, wait: float = 0.0) -> StubwrightError:
        words = self._address.quote(_words(document))
        cause = f"{self._server} answered {status}" + (f" ({words})" if words else "")
        if 300 <= status < 400:
            return EngineError(
                f"{self._server} redirects ({status}), and neither the key nor source follows a "
                "redirect. Set the model to the final URL; often that is the https one."
            )
        if status == 413 or (status in (400, 422, 500) and _TOO_LONG.search(words)):
            return PromptTooLongError(f"{cause}. Shorten the request, or give it more context.")
        if status in (400, 422) or (status == 403 and "logprobs" in words):
            return RefusedError(f"{cause}. Check the model's name and the server's log.", words)
        if status in (401, 403):  # not quoted: servers repeat parts of the key
            fault = "refused the key" if self._address.authorization else "wants a key"
            return EngineError(
                f"{self._server} {fault} ({status}). Give a valid one in model-key or "
                "STUBWRIGHT_MODEL_KEY; for a critic's own server, in critic-model-key."
            )
        if status in (408, 425, 429) or (status >= 500 and status != 501):
            return UnwellError(cause, status, wait)
        if status in (404, 405, 501):
            return NotFoundError(f"{cause}. {_CHECK_URL} Check any model name after its `#` too.")
        return EngineError(f"{cause}. Check the server's log, and your account with it.")


def _words(document: object) -> str:
    """The message of an error, wherever this server puts it."""
    for name in ("error", "detail", "message"):
        if isinstance(document, dict) and document.get(name):
            document = document[name]
    if isinstance(document, list):  # a validator's findings, less the request that they quote
        found = (item for item in document[:5] if isinstance(item, dict))
        return "; ".join(f"{item.get('loc')} {item.get('msg')}" for item in found)
    return document if isinstance(document, str) else ""


def _retry_after(header: str | None) -> float:
    if header and re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", header):
        return float(header)
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(header or "").timestamp() - time.time()
    return 0.0

"""HTTP to one server: bounded reads, retries, and errors that name the cause but no secret."""

import asyncio
import json
import logging
import random
import re
import ssl
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Mapping
from contextlib import aclosing, asynccontextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import TypeVar

import httpx2
from pydantic import BaseModel

from bot.errors import EngineError, PromptTooLongError, StubwrightError
from bot.model.remote.address import Address
from bot.model.remote.reply import Chunk, Listing, Reply
from bot.progress import Progress

PAUSES = (1.0, 2.0, 4.0, 8.0)  # seconds between attempts
MAX_RETRY_AFTER = 120.0
CONNECT_SECONDS = 10.0
SILENT_SECONDS = 300.0
MAX_BYTES = 8 << 20  # of one response

_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|maximum (model|sequence) length|max_model_len"
    r"|(prompt|input) is too (long|large)|`inputs` tokens|input token count",
    re.IGNORECASE,
)
_CHECK_URL = "Check the URL: it should be an OpenAI-compatible API's base, which often ends in /v1."

T = TypeVar("T")
D = TypeVar("D", bound=BaseModel)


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
        logging.getLogger("httpx2").setLevel(logging.WARNING)  # or it logs each URL whole
        headers = {"User-Agent": "stubwright", "Accept-Encoding": "identity"}
        if address.authorization:
            headers["Authorization"] = address.authorization
        try:
            self._http = httpx2.AsyncClient(
                headers=headers,
                timeout=httpx2.Timeout(SILENT_SECONDS, connect=CONNECT_SECONDS),
                follow_redirects=False,  # the key and the source go where the user said, only
                verify=httpx2.create_ssl_context(),  # reads SSL_CERT_FILE, for loopback too
                trust_env=not address.loopback,  # a proxy has another loopback
            )
        except (ImportError, OSError, ValueError, httpx2.InvalidURL):
            raise StubwrightError(
                "The proxy or certificate settings cannot be used for the model server. Check "
                "HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and SSL_CERT_FILE."
            ) from None

    async def close(self) -> None:
        await self._http.aclose()

    async def models(self) -> list[str]:
        async def attempt() -> list[str]:
            async with self._request("models") as response:
                listing = self._parse(Listing, await self._whole(response))
            return [model.id for model in listing.data]

        return await self._retried(attempt)

    async def chat(
        self, body: Mapping[str, object], reply: Reply, enough: Callable[[Reply], bool]
    ) -> None:
        """Fill `reply`, which outlives a cancellation, and hang up as soon as it is `enough`."""

        async def attempt() -> None:
            reply.clear()
            async with self._request("chat/completions", body) as response:
                if "text/event-stream" in response.headers.get("content-type", "").lower():
                    return await self._follow(response, reply, enough)
                chunk = self._parse(Chunk, await self._whole(response))
            if not any(choice.message for choice in chunk.choices):
                raise EngineError(f"{self._server} sent JSON with no answer in it. {_CHECK_URL}")
            self._add(reply, chunk)
            reply.ending = reply.ending or "stop"
            return None

        await self._retried(attempt)

    async def _follow(
        self, response: httpx2.Response, reply: Reply, enough: Callable[[Reply], bool]
    ) -> None:
        async with aclosing(self._events(response)) as events:
            async for event in events:
                if event == b"[DONE]":
                    reply.ending = reply.ending or "stop"
                    return
                self._add(reply, self._parse(Chunk, event))
                if not reply.ending and enough(reply):
                    return
                await asyncio.sleep(0)  # a flood of events must not hold off the deadline
        if not reply.ending:
            raise UnwellError(f"{self._server} broke off its answer")

    def _add(self, reply: Reply, chunk: Chunk) -> None:
        reply.add(chunk)
        if chunk.says_something:
            self.failure = ""
            self._on_text()

    async def _retried(self, attempt: Callable[[], Awaitable[T]]) -> T:
        pauses = iter(PAUSES)
        while True:
            try:
                return await attempt()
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

    @asynccontextmanager
    async def _request(
        self, endpoint: str, body: Mapping[str, object] | None = None
    ) -> AsyncIterator[httpx2.Response]:
        try:
            async with self._http.stream(
                "POST" if body else "GET",
                self._address.url(endpoint),
                content=json.dumps(body) if body else None,
                headers={"Content-Type": "application/json"} if body else None,
            ) as response:
                if not response.is_success:
                    raise await self._refusal(response)
                yield response
        except (httpx2.HTTPError, httpx2.InvalidURL, ssl.SSLError) as error:
            words = self._address.quote(str(error)) or type(error).__name__
            if isinstance(error, ssl.SSLError) or "[SSL" in words:
                raise EngineError(
                    f"{self._server} gave no secure connection ({words}). Check that it speaks "
                    "https, and name a private authority's certificate in SSL_CERT_FILE."
                ) from None
            if isinstance(error, httpx2.InvalidURL):
                raise EngineError(f"The model's URL is not valid. {_CHECK_URL}") from None
            if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
                cause = f"{self._server} is out of reach ({words}): its URL may be wrong"
                raise UnwellError(cause) from None
            if isinstance(error, httpx2.TimeoutException):
                cause = f"{self._server} did not answer in {SILENT_SECONDS:.0f} seconds"
                raise UnwellError(cause) from None
            raise UnwellError(f"{self._server} broke off its answer ({words})") from None

    async def _refusal(self, response: httpx2.Response) -> StubwrightError:
        status = response.status_code
        if 300 <= status < 400:
            return EngineError(
                f"{self._server} redirects ({status}), and neither the key nor source follows a "
                "redirect. Set the model to the final URL; often that is the https one."
            )
        if status in (401, 403):  # not quoted: servers repeat parts of the key
            fault = "refused the key" if self._address.authorization else "wants a key"
            return EngineError(
                f"{self._server} {fault} ({status}). Give a valid one in model-key or "
                "STUBWRIGHT_MODEL_KEY; for a critic's own server, in critic-model-key."
            )
        try:
            document = json.loads(await self._whole(response))
        except (ValueError, RecursionError, EngineError):
            document = None  # a proxy's page says no more than its status
        return self._failure(status, document, _retry_after(response.headers.get("retry-after")))

    def _failure(self, status: int, document: object, wait: float = 0.0) -> StubwrightError:
        words = self._address.quote(_words(document))
        cause = f"{self._server} answered {status}" + (f" ({words})" if words else "")
        if status == 413 or (status in (400, 422, 500) and _TOO_LONG.search(words)):
            return PromptTooLongError(f"{cause}. Shorten the request, or give it more context.")
        if status in (408, 425, 429) or (status >= 500 and status != 501):
            return UnwellError(cause, status, wait)
        if status in (404, 405, 501):
            return NotFoundError(f"{cause}. {_CHECK_URL} Check any model name after its `#` too.")
        if status in (400, 422):
            return RefusedError(f"{cause}. Check the model's name and the server's log.", words)
        return EngineError(f"{cause}. Check the server's log, and your account with it.")

    def _parse(self, kind: type[D], data: bytes) -> D:
        try:
            document = json.loads(data.decode("utf-8-sig", errors="replace"))
        except (ValueError, RecursionError):
            what = "a web page" if data.lstrip().startswith(b"<") else "something else"
            raise EngineError(f"{self._server} sent {what}, not JSON. {_CHECK_URL}") from None
        if isinstance(document, dict) and (error := document.get("error")):
            code = error.get("code") if isinstance(error, dict) else None
            raise self._failure(code if isinstance(code, int) else 500, document)
        try:
            return kind.model_validate(document)
        except ValueError:
            raise EngineError(f"{self._server} sent JSON of another API. {_CHECK_URL}") from None

    async def _bytes(self, response: httpx2.Response) -> AsyncIterator[bytes]:
        size = 0
        async for data in response.aiter_raw():  # never unpacked, so never larger than it came
            if (size := size + len(data)) > MAX_BYTES:
                limit = f"{MAX_BYTES >> 20} MiB"
                raise EngineError(f"{self._server} sent over {limit} in one answer. {_CHECK_URL}")
            yield data

    async def _whole(self, response: httpx2.Response) -> bytes:
        return b"".join([data async for data in self._bytes(response)])

    async def _events(self, response: httpx2.Response) -> AsyncGenerator[bytes, None]:
        """The data of server-sent events, which these servers write on one line each."""
        unread = b""
        async for data in self._bytes(response):
            *lines, unread = (unread + data).split(b"\n")
            for line in lines:
                if event := _data(line):
                    yield event
        if _data(unread) == b"[DONE]":
            yield b"[DONE]"


def _data(line: bytes) -> bytes:
    name, _, value = line.removeprefix(b"\xef\xbb\xbf").partition(b":")
    return value.strip() if name == b"data" else b""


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

"""The `openai` SDK, held to one server, to the settings that the user named, and to a size."""

import logging
from collections.abc import AsyncIterator

import httpx2
from openai import AsyncOpenAI, Omit

from bot.model.remote.address import Address

CONNECT_SECONDS = 10.0
SILENT_SECONDS = 300.0
MAX_BYTES = 8 << 20  # of one response


class Sdk(AsyncOpenAI):
    def __init__(self, address: Address) -> None:
        for name in ("httpx2", "openai"):  # one logs each URL whole, and one obeys OPENAI_LOG
            logging.getLogger(name).setLevel(logging.WARNING)
        super().__init__(
            base_url=address.url(""),
            api_key="unused",  # each request sets or omits `Authorization`
            timeout=httpx2.Timeout(SILENT_SECONDS, connect=CONNECT_SECONDS),
            max_retries=0,  # its own would miss a broken stream, and resend too long a prompt
            http_client=httpx2.AsyncClient(
                follow_redirects=False,  # the key and the source go where the user said, only
                verify=httpx2.create_ssl_context(),  # reads SSL_CERT_FILE, for loopback too
                trust_env=not address.loopback,  # a proxy has another loopback
                event_hooks={"response": [_bound]},
            ),
        )

    @property
    def default_headers(self) -> dict[str, str | Omit]:
        """The SDK's own describe this machine, and take in OPENAI_* variables."""
        kind = "application/json"
        return {"User-Agent": "stubwright", "Content-Type": kind, "Accept-Encoding": "identity"}


class TooLargeError(Exception):
    """A response went past `MAX_BYTES`."""


class Body(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self.tail = b""  # the SDK does not tell whether a stream ended in `[DONE]`
        self._stream, self._size = stream, 0

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for data in self._stream:
            self._size, self.tail = self._size + len(data), (self.tail + data)[-32:]
            if self._size > MAX_BYTES:
                raise TooLargeError
            yield data.removeprefix(b"\xef\xbb\xbf") if self._size == len(data) else data

    async def aclose(self) -> None:
        await self._stream.aclose()


async def _bound(response: httpx2.Response) -> None:
    assert isinstance(response.stream, httpx2.AsyncByteStream)
    response.stream = response.extensions["body"] = Body(response.stream)
    response.headers.pop("content-encoding", None)  # never unpacked, so never larger than it came

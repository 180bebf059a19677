"""A server's URL and key, and what of them may be shown."""

import base64
import ipaddress
import json
import re
from urllib.parse import SplitResult, parse_qsl, quote, unquote, urlsplit

from bot.errors import StubwrightError

_SHORTEST = 8  # hiding anything shorter in an answer would garble its code


class Address:
    """Only `host` and `model` may be shown: any other part of a URL can hold a secret."""

    def __init__(self, url: str, key: str | None = None) -> None:
        parts = _split(url)
        name, port = parts.hostname or "", parts.port
        self.host = (f"[{name}]" if ":" in name else name) + (f":{port}" if port else "")
        self.model = unquote(parts.fragment) or None
        self.loopback = _is_loopback(name)
        self.encrypted = parts.scheme == "https"
        path = parts.path.rstrip("/")
        path = path.removesuffix("/chat/completions") if path else "/v1"
        self._base = f"{parts.scheme}://{self.host}{path}"
        self._query = f"?{parts.query}" if parts.query else ""

        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        login = base64.b64encode(f"{user}:{password}".encode()).decode() if user + password else ""
        if login and key:
            raise StubwrightError(
                "The model has both a key and a login in its URL, and a request can carry only "
                "one. Remove the other."
            )
        self.authorization = f"Bearer {key}" if key else login and f"Basic {login}"
        self._secrets = _spellings([key or "", password or user, login], parts.query)

    def url(self, endpoint: str) -> str:
        return f"{self._base}/{endpoint}{self._query}"

    def conceal(self, text: str) -> str:
        """A server's answer, without the secrets that it may repeat."""
        for secret in self._secrets:
            text = text.replace(secret, "***") if len(secret) >= _SHORTEST else text
        return text

    def quote(self, text: str) -> str:
        """A server's or a library's words, fit for a message: one short line with no secret."""
        text = self.conceal(text)
        for secret in self._secrets:
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text)
        line = " ".join("".join(c if c.isprintable() else " " for c in text[:2000]).split())
        return line[:300].rstrip(".")


def _split(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        name, _ = parts.hostname or "", parts.port  # reading the port checks it
        name.encode("idna")
    except ValueError:
        raise _bad("has no valid host and port") from None
    if parts.scheme not in ("http", "https"):
        raise _bad("does not start with http:// or https://")
    if not re.fullmatch(r"[\w.:-]+", name) or not url.isprintable():
        raise _bad("has no valid host, or holds a control character")
    # A bare `/`, `?` or `#` in a password would make its start look like the host.
    if "@" in (parts.path or parts.query + parts.fragment) and "@" not in parts.netloc:
        raise _bad("has an `@` after its host")
    return parts


def _spellings(secrets: list[str], query: str) -> list[str]:
    """The ways in which a server may repeat the secrets or the query's values, longest first."""
    values = [value for _, value in parse_qsl(query) if len(value) >= _SHORTEST]
    found = filter(None, [*secrets, *values])
    spellings = {s for v in found for s in (v, quote(v, safe=""), json.dumps(v)[1:-1])}
    return sorted(spellings, key=len, reverse=True)


def _is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


def _bad(fault: str) -> StubwrightError:
    return StubwrightError(
        f"The model's URL {fault}. Write it as https://HOST/v1 or https://HOST/v1#MODEL, and "
        "percent-encode any login in it."
    )

"""Requests through PyGithub, retried so that no write happens twice."""

import itertools
import re
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from github import Auth, Github, GithubException
from requests import RequestException

from bot.errors import StubwrightError
from bot.github.secret import conceal
from bot.progress import Progress

_ATTEMPTS = 5
_LONGEST_WAIT = 600  # seconds; a runner is paid for while it waits


class RefusedError(StubwrightError):
    """GitHub understood the request and said no."""

    def __init__(self, status: int, reason: str, request: str) -> None:
        fix = "the input github-token" if status == 401 else "the job's `permissions`"
        super().__init__(f"GitHub refused {request} ({status}: {reason}). Check {fix}.")
        self.status = status
        self.reason = reason


class UnavailableError(StubwrightError):
    """GitHub did not serve a request in time. A write may or may not have happened."""


class Client:
    def __init__(
        self,
        url: str,
        token: str,
        progress: Progress,
        sleep: Callable[[float], None],
        secrets: Collection[str] = (),
    ) -> None:
        if not re.fullmatch(r"[!-~]+", token):
            raise StubwrightError("The input github-token is not a token. Check its secret.")
        if not re.match(r"https?://\w", url):
            raise StubwrightError(f"GITHUB_API_URL is {url!r}. It must be an http(s) URL.")
        # PyGithub's own retries repeat a POST blindly, and its pauses would use up the ten
        # seconds that a cancelled job has left.
        self._github = Github(
            auth=Auth.Token(token),
            base_url=url.rstrip("/"),
            user_agent="stubwright",
            retry=0,
            seconds_between_requests=None,
            seconds_between_writes=None,
        )
        self._secrets = {token, *secrets}
        self._progress = progress
        self._sleep = sleep

    def close(self) -> None:
        self._github.close()

    def get(self, path: str, **query: object) -> Any:
        return self._request("GET", path, query, None)[1]

    def find(self, path: str, **query: object) -> Any:
        """Like `get`, but None for what does not exist."""
        try:
            return self.get(path, **query)
        except RefusedError as error:
            if error.status == 404:
                return None
            raise

    def pages(self, path: str, **query: object) -> Iterator[Any]:
        for page in itertools.count(1):
            headers, items = self._request("GET", path, query | {"per_page": 100, "page": page})
            yield from items
            if 'rel="next"' not in headers.get("link", ""):
                return

    def write(
        self, verb: str, path: str, body: object, look: Callable[[], Any] | None = None
    ) -> Any:
        """Send a write. One that is not safe to repeat comes with `look`.

        After a failure that leaves the outcome open, `look` returns the thing written, which
        becomes the answer, or None.
        """
        return self._request(verb, path, None, conceal(body, self._secrets), look)[1]

    def viewer(self) -> str | None:
        """The login of an app's token, which the REST API does not tell."""
        data = self.query("{ viewer { login } }")
        return str(data["viewer"]["login"]) if data else None

    def query(self, query: str, **variables: object) -> Any:
        """The data of a GraphQL answer; None if any part of the query failed."""
        body = {"query": query, "variables": variables}
        answer = self.write("POST", self._github.requester.graphql_url, body)
        return None if answer.get("errors") else answer.get("data")

    def _request(
        self,
        verb: str,
        path: str,
        query: dict[str, object] | None,
        body: object = None,
        look: Callable[[], Any] | None = None,
    ) -> tuple[Mapping[str, str], Any]:
        request = f"{verb} {path}"
        for attempt in range(1, _ATTEMPTS + 1):
            limit = None
            try:
                return self._github.requester.requestJsonAndCheck(verb, path, query, input=body)
            except GithubException as error:
                limit, cause = _rate_limit(error), f"status {error.status}"
                if limit is None and error.status < 500:
                    raise RefusedError(error.status, _reason(error), request) from None
            except (RequestException, ValueError) as error:  # ValueError: JSON that was cut off
                cause = type(error).__name__
            wait = 2.0 ** (attempt - 1) if limit is None else limit
            if wait > _LONGEST_WAIT:
                raise UnavailableError(
                    f"GitHub's rate limit for this token lasts another {wait / 60:.0f} minutes. "
                    "Run the job again after that."
                )
            if attempt < _ATTEMPTS:
                self._progress.step(f"{request} failed ({cause}). Waiting {wait:.0f} s.")
                self._sleep(wait)
            if limit is None and look and (found := look()) is not None:
                return {}, found
        raise UnavailableError(
            f"GitHub failed {request} {_ATTEMPTS} times ({cause}). Run the job again later."
        )


def _rate_limit(error: GithubException) -> float | None:
    """The seconds to wait, if this is a rate limit."""
    if error.status not in (403, 429):
        return None
    headers = error.headers or {}
    if (after := headers.get("retry-after", "")).isdecimal():
        return float(after)
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time.time(), 0) + 1
    return 60 if error.status == 429 or "rate limit" in _reason(error).lower() else None


def _reason(error: GithubException) -> str:
    data = error.data if isinstance(error.data, dict) else {}
    details = [
        str(item.get("message") or item.get("code")) if isinstance(item, dict) else str(item)
        for item in data.get("errors") or ()
    ]
    parts = [str(data.get("message", "no reason given")), *details]
    return ": ".join(filter(None, "\n".join(parts).splitlines())).rstrip(".")

"""Checked downloads from the Hugging Face hub."""

import hashlib
import logging
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeVar, cast

import httpx2
from huggingface_hub import get_hf_file_metadata, get_session, hf_hub_download, hf_hub_url
from huggingface_hub.errors import HFValidationError, LocalEntryNotFoundError, OfflineModeIsEnabled
from huggingface_hub.file_download import http_get
from huggingface_hub.utils._headers import build_hf_headers
from huggingface_hub.utils._http import parse_ratelimit_headers
from huggingface_hub.utils.tqdm import tqdm

from bot.errors import StubwrightError
from bot.model.pins import HubFile
from bot.progress import Progress

PAUSES = (1.0, 4.0)  # seconds between attempts
PATIENCE = 660  # seconds of waiting for one file: two of the hub's five-minute windows, and a bit
_UNTOLD_WAIT = 60
_LEAST_WAIT = 5

T = TypeVar("T")
Token = str | bool | None  # as the library takes it: None is the user's login, and False is none


class UnavailableError(StubwrightError):
    """The hub refuses a file or is out of reach."""

    def __init__(self, cause: str, advice: str) -> None:
        super().__init__(f"{cause}. {advice}, or set model to the path of a .gguf file.")


class _DamagedError(Exception):
    """The bytes that arrived are not the pinned ones."""


class _LimitedError(Exception):
    """The hub wants no more requests for `wait` seconds."""

    def __init__(self, wait: int) -> None:
        self.wait = wait


def look_up(
    repository: str, revision: str | None, name: str, progress: Progress
) -> tuple[str, HubFile]:
    """Pin a file that is not in the catalogue to its hash, by default in the present revision."""

    def attempt(token: Token) -> tuple[str, HubFile]:
        url = hf_hub_url(repository, name, revision=revision, endpoint=_endpoint())
        found = get_hf_file_metadata(url, token=token)
        if not found.commit_hash or not re.fullmatch("[0-9a-f]{64}", found.etag or ""):
            raise StubwrightError(
                f"The hub gives no sha256 for {repository}/{name}, so it cannot be checked. "
                "Download it yourself and set model to its path."
            )
        return found.commit_hash, HubFile(name, str(found.etag))

    return _retried(attempt, f"{repository}/{name}", progress, public=False)


def download(
    repository: str, revision: str, file: HubFile, folder: Path, progress: Progress, *, public: bool
) -> Path:
    """Fetch one file into a scratch folder."""

    def attempt(token: Token) -> Path:
        # Asked first because hf_hub_download hides why it failed, and takes long to give up.
        url = hf_hub_url(repository, file.name, revision=revision, endpoint=_endpoint())
        get_hf_file_metadata(url, token=token)
        path = Path(
            hf_hub_download(
                repository,
                file.name,
                revision=revision,
                local_dir=folder,
                cache_dir=folder / "none",  # or every attempt would copy one damaged file
                token=token,
                endpoint=_endpoint(),
                tqdm_class=_bar(progress, f"Downloading {file.name}"),
            )
        )
        progress.step(f"Checking {file.name}")
        with path.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
        if digest != file.sha256:
            path.unlink()
            raise _DamagedError("its sha256 is not the expected one")
        return path

    return _retried(attempt, f"{repository}/{file.name}", progress, public=public)


def stream(
    repository: str,
    revision: str,
    file: HubFile,
    start: Callable[[], Callable[[bytes], None]],
    progress: Progress,
) -> None:
    """Pass a public file on in chunks, without storing it. `start` begins each attempt.

    The hash is checked last: if this raises, discard what was made of the chunks.
    """

    def attempt(token: Token) -> None:
        url = hf_hub_url(repository, file.name, revision=revision, endpoint=_endpoint())
        size = get_hf_file_metadata(url, token=token).size
        pipe = _Pipe(start())
        bar = _bar(progress, f"Downloading and converting {file.name}")
        headers = build_hf_headers(token=token)  # httpx drops the token at a redirect elsewhere
        http_get(url, cast(BinaryIO, pipe), headers=headers, expected_size=size, tqdm_class=bar)
        if pipe.hash.hexdigest() != file.sha256:
            raise _DamagedError("its sha256 is not the expected one")

    _retried(attempt, f"{repository}/{file.name}", progress, public=True)


class _Pipe:
    """As much of a file as `http_get` needs, which resumes a broken download by itself."""

    def __init__(self, take: Callable[[bytes], None]) -> None:
        self.hash = hashlib.sha256()
        self._take = take

    def write(self, chunk: bytes) -> None:
        self.hash.update(chunk)
        self._take(chunk)

    def tell(self) -> int:
        """Asked only in order to rewind."""
        raise _DamagedError("it broke off, and the server cannot resume it")


def _retried(attempt: Callable[[Token], T], what: str, progress: Progress, *, public: bool) -> T:
    """A public file needs no token, but HF_TOKEN gives it a rate limit that no one else uses up."""
    token: Token = (os.environ.get("HF_TOKEN", "").strip() or False) if public else None
    pauses, waited = iter(PAUSES), 0
    while True:
        try:
            with _quiet(), _limits_raised():
                return attempt(token)
        except _LimitedError as limit:
            if (waited := waited + limit.wait) > PATIENCE:
                cause = f"The hub's rate limit holds back {what} (HTTP 429)"
                raise UnavailableError(cause, "Set a valid HF_TOKEN, try again later") from None
            progress.step(f"Waiting {limit.wait} s for the hub's rate limit")
            time.sleep(limit.wait)
        except (_DamagedError, httpx2.HTTPError, OSError, ValueError, RuntimeError) as error:
            if isinstance(error, OSError) and error.errno:
                raise  # the disk's fault, not the hub's
            if token and _status(error) in (401, 403):
                progress.step("The hub refused HF_TOKEN. Going on without it")
                token = False
                continue
            failure, passing = _explain(error, what)
            if not passing or (pause := next(pauses, None)) is None:
                raise failure from None
            time.sleep(pause)


def _explain(error: Exception, what: str) -> tuple[StubwrightError, bool]:
    """The error for the user, and whether another attempt might succeed."""
    if isinstance(error, OfflineModeIsEnabled):
        return UnavailableError(f"HF_HUB_OFFLINE forbids fetching {what}", "Unset it"), False
    if isinstance(error, HFValidationError):
        return UnavailableError(f"{what} is not a valid name on the hub", "Correct it"), False
    if status := _status(error):
        passing = status == 408 or status >= 500
        advice = "Try again later" if passing else "Check the name and your access to it"
        return UnavailableError(f"The hub refused {what} (HTTP {status})", advice), passing
    if isinstance(error, httpx2.HTTPError | LocalEntryNotFoundError):
        cause = f"The hub is out of reach for {what} ({type(error).__name__})"
        return UnavailableError(cause, "Check the network"), True
    return StubwrightError(
        f"The download of {what} failed: {error}. Nothing of it was kept. Try again."
    ), True


def _status(error: Exception) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


@contextmanager
def _limits_raised() -> Iterator[None]:
    """Left to itself, the library waits out some rate limits, in silence and for any time."""

    def check(response: httpx2.Response) -> None:
        if response.status_code == 429:
            limit = parse_ratelimit_headers(response.headers)
            after = response.headers.get("retry-after", "")
            told = [limit.reset_in_seconds + 1] if limit and not limit.remaining else []
            told += [int(after)] if after.isdecimal() else []
            raise _LimitedError(max(_LEAST_WAIT, *told or [_UNTOLD_WAIT]))

    hooks = get_session().event_hooks["response"]
    hooks.append(check)
    try:
        yield
    finally:
        hooks.remove(check)


def _endpoint() -> str | None:
    return os.environ.get("HF_ENDPOINT", "").rstrip("/") or None


@contextmanager
def _quiet() -> Iterator[None]:
    logger = logging.getLogger("huggingface_hub")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)


def _bar(progress: Progress, label: str) -> type[tqdm]:
    """The library reports progress only to a tqdm class."""

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            if self.total:
                progress.transfer(label, int(self.n), int(self.total))

        def update_transfer(self, *_: Any, **__: Any) -> None:
            """Without these two, a download through Xet would feed a second bar."""

        set_transfer_postfix_str = update_transfer

    return Bar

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
from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
from huggingface_hub.errors import HFValidationError, LocalEntryNotFoundError, OfflineModeIsEnabled
from huggingface_hub.file_download import http_get
from huggingface_hub.utils.tqdm import tqdm

from bot.errors import StubwrightError
from bot.model.pins import HubFile
from bot.progress import Progress

PAUSES = (1.0, 4.0)  # seconds between attempts

T = TypeVar("T")


class UnavailableError(StubwrightError):
    """The hub refuses a file or is out of reach."""

    def __init__(self, cause: str, advice: str) -> None:
        super().__init__(f"{cause}. {advice}, or set model to the path of a .gguf file.")


class _DamagedError(Exception):
    """The bytes that arrived are not the pinned ones."""


def look_up(repository: str, name: str) -> tuple[str, HubFile]:
    """Pin a file that is not in the catalogue to the hub's present revision and hash."""

    def attempt() -> tuple[str, HubFile]:
        found = get_hf_file_metadata(hf_hub_url(repository, name, endpoint=_endpoint()))
        if not found.commit_hash or not re.fullmatch("[0-9a-f]{64}", found.etag or ""):
            raise StubwrightError(
                f"The hub gives no sha256 for {repository}/{name}, so it cannot be checked. "
                "Download it yourself and set model to its path."
            )
        return found.commit_hash, HubFile(name, str(found.etag))

    return _retried(attempt, f"{repository}/{name}")


def download(
    repository: str, revision: str, file: HubFile, folder: Path, progress: Progress, *, public: bool
) -> Path:
    """Fetch one file into a scratch folder. A public one is asked for without the user's token."""
    token = False if public else None

    def attempt() -> Path:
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

    return _retried(attempt, f"{repository}/{file.name}")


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

    def attempt() -> None:
        url = hf_hub_url(repository, file.name, revision=revision, endpoint=_endpoint())
        size = get_hf_file_metadata(url, token=False).size
        pipe = _Pipe(start())
        bar = _bar(progress, f"Downloading and converting {file.name}")
        http_get(url, cast(BinaryIO, pipe), expected_size=size, tqdm_class=bar)
        if pipe.hash.hexdigest() != file.sha256:
            raise _DamagedError("its sha256 is not the expected one")

    _retried(attempt, f"{repository}/{file.name}")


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


def _retried(attempt: Callable[[], T], what: str) -> T:
    pauses = iter(PAUSES)
    while True:
        try:
            with _quiet():
                return attempt()
        except (_DamagedError, httpx2.HTTPError, OSError, ValueError, RuntimeError) as error:
            if isinstance(error, OSError) and error.errno:
                raise  # the disk's fault, not the hub's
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
    if (response := getattr(error, "response", None)) is not None:
        status = response.status_code
        passing = status in (408, 429) or status >= 500
        advice = "Try again later" if passing else "Check the name and your access to it"
        return UnavailableError(f"The hub refused {what} (HTTP {status})", advice), passing
    if isinstance(error, httpx2.HTTPError | LocalEntryNotFoundError):
        cause = f"The hub is out of reach for {what} ({type(error).__name__})"
        return UnavailableError(cause, "Check the network"), True
    return StubwrightError(
        f"The download of {what} failed: {error}. Nothing of it was kept. Try again."
    ), True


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

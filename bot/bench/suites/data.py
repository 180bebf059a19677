"""The public data sets' files: from a folder, or from their sources, and checked by hash."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from bot.bench import jsonl
from bot.errors import StubwrightError
from bot.progress import Progress

SERVER = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class DataFile:
    name: str
    sha256: str | None = None
    source: str | None = None  # owner/repository/commit/folder; None: never downloaded


def read(file: DataFile, folder: Path | None, progress: Progress) -> str | None:
    """None when the file is not at hand. With a folder, nothing is downloaded."""
    path = (folder or cache()) / file.name
    if not path.exists():
        if folder or not file.source:
            return None
        _download(file, path, progress)
    return jsonl.decode(read_pinned(file, path), path)


def require(file: DataFile, folder: Path | None, progress: Progress) -> str:
    text = read(file, folder, progress)
    if text is None:
        raise StubwrightError(
            f"{folder} has no {file.name}. Put it there, or leave out --data to download it."
        )
    return text


def read_pinned(file: DataFile, path: Path) -> bytes:
    data = jsonl.read_bytes(path)
    if not _is_pinned(file, data):
        raise StubwrightError(
            f"{path} is not the published file: its sha256 should be {file.sha256}. "
            "Delete it and get it again."
        )
    return data


def download(url: str, fix: str, certificates: str | None = None) -> bytes:
    import requests  # slow to import, and seldom needed

    data = b""
    try:
        with requests.get(url, timeout=60, stream=True, verify=certificates or True) as response:
            if response.status_code != 200:
                raise StubwrightError(f"{url} answered {response.status_code}. {fix}")
            for chunk in response.iter_content(2**20):
                if len(data := data + chunk) > jsonl.MAX_BYTES:
                    break
    except OSError as error:  # requests' own errors too
        raise StubwrightError(f"Cannot download {url} ({type(error).__name__}). {fix}") from None
    return data


def keep(data: bytes, path: Path, fix: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{path.name}.{os.getpid()}")
        partial.write_bytes(data)
        partial.replace(path)
    except OSError as error:
        raise StubwrightError(f"Cannot write {path}: {error.strerror}. {fix}") from None


def cache() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(base, "stubwright", "data")


def _is_pinned(file: DataFile, data: bytes) -> bool:
    return file.sha256 in (None, hashlib.sha256(data).hexdigest())


def _download(file: DataFile, path: Path, progress: Progress) -> None:
    url = f"{SERVER}/{file.source}/{file.name}"
    fix = "Put the data set's files in a folder and name it with --data."
    progress.step(f"Downloading {file.name}")
    data = download(url, fix)
    if not _is_pinned(file, data):
        raise StubwrightError(f"{url} does not have the sha256 {file.sha256}. {fix}")
    keep(data, path, fix)

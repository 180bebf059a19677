"""Read files of JSON lines, as people and data sets save them."""

import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import webencodings
from pydantic import BaseModel, ValidationError

from bot.errors import StubwrightError

MAX_BYTES = 64 * 2**20

M = TypeVar("M", bound=BaseModel)


def read_bytes(file: Path) -> bytes:
    try:
        with file.open("rb") as stream:
            return _bounded(stream.read(MAX_BYTES + 1), file)
    except OSError as error:
        raise StubwrightError(f"Cannot read {file}: {error.strerror}. Check the path.") from None


def decode(data: bytes, file: Path) -> str:
    try:
        if data.startswith(b"\x1f\x8b"):
            data = _bounded(gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1), file)
        return str(webencodings.decode(data, "utf-8", "strict")[0])
    except (OSError, EOFError, zlib.error):
        raise StubwrightError(f"{file} is a damaged gzip file. Get it again.") from None
    except UnicodeError:
        raise StubwrightError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None


def records(text: str, file: Path, model: type[M], fix: str) -> Iterator[M]:
    for number, line in enumerate(text.split("\n"), 1):
        if line := line.strip(" \t\r\ufeff"):  # joined files have a BOM in the middle
            try:
                yield model.model_validate_json(line)
            except ValidationError as error:
                problem = error.errors()[0]
                field = "".join(f"{part}: " for part in problem["loc"][:1])
                cause = problem["msg"].removeprefix("Value error, ")
                raise StubwrightError(f"{file}, line {number}: {field}{cause}. {fix}") from None


def _bounded(data: bytes, file: Path) -> bytes:
    if len(data) > MAX_BYTES:
        raise StubwrightError(f"{file} is over the limit of {MAX_BYTES // 2**20} MiB. Split it.")
    return data

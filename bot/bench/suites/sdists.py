"""A library's pinned source release: from a folder, or from the package index, checked by hash."""

import hashlib
import io
import json
import tarfile
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote, urlsplit

from packaging.utils import InvalidSdistFilename, canonicalize_name, parse_sdist_filename
from packaging.version import Version

from bot.bench import jsonl
from bot.bench.suites import data
from bot.environment import copying, index, interpreter
from bot.environment.installer import Installer
from bot.errors import StubwrightError
from bot.progress import Progress
from bot.sandbox.confine import Sandbox

_LOOKUP_SECONDS = 300
_FIX = "Put the release's .tar.gz file in a folder and name it with --data."


@dataclass(frozen=True)
class Sdist:
    library: str
    release: str
    sha256: str

    def __str__(self) -> str:
        return f"{self.library} {self.release}"

    @property
    def file(self) -> data.DataFile:
        return data.DataFile(f"{self.library}-{self.release}.tar.gz", self.sha256)


def get(sdist: Sdist, folder: Path | None, progress: Progress) -> bytes:
    """With a folder, nothing is downloaded."""
    path = _find(sdist, folder) if folder else data.cache() / sdist.file.name
    if not folder and not path.exists():
        progress.step(f"Downloading {sdist}")
        _download(sdist, path)
    return data.read_pinned(sdist.file, path)


def unpack(sdist: Sdist, archive: bytes, root: Path) -> None:
    """Write the regular files below the archive's top folder. Links and devices are left out."""
    try:
        with tarfile.open(fileobj=io.BytesIO(archive), mode="r:gz") as tar:
            members = [member for member in tar if member.isfile()]
            if sum(member.size for member in members) > copying.MAX_BYTES:
                raise tarfile.TarError("it is too large")
            for member in members:
                if stream := tar.extractfile(member):
                    copying.write(root, member.name.partition("/")[2], stream.read())
    except (tarfile.TarError, EOFError, OSError, StubwrightError) as error:
        raise StubwrightError(f"Cannot unpack {sdist}: {error}") from None


def _find(sdist: Sdist, folder: Path) -> Path:
    """Build tools differ in how they spell a library's name."""
    wanted = (canonicalize_name(sdist.library), Version(sdist.release))
    for path in sorted(folder.glob("*.tar.gz")):
        with suppress(InvalidSdistFilename):
            if parse_sdist_filename(path.name) == wanted:
                return path
    raise StubwrightError(
        f"{folder} has no {sdist.file.name}. Put it there, or leave out --data to download it."
    )


def _download(sdist: Sdist, path: Path) -> None:
    place = _look_up(sdist)
    if isinstance(place, Path):
        archive = jsonl.read_bytes(place)
    else:
        certificates = index.from_environment().variables.get("SSL_CERT_FILE")
        archive = data.download(place, _FIX, certificates)
    if hashlib.sha256(archive).hexdigest() != sdist.sha256:
        raise StubwrightError(f"{place} does not have the sha256 {sdist.sha256}. {_FIX}")
    data.keep(archive, path, _FIX)


def _look_up(sdist: Sdist) -> str | Path:
    """Ask uv where the file is. It is told the metadata, so it builds nothing to learn that."""
    name, release = json.dumps(sdist.library), json.dumps(sdist.release)
    files = {
        "uv.toml": f"[[dependency-metadata]]\nname = {name}\nversion = {release}\n",
        "wanted.txt": f"{sdist.library}=={sdist.release}\n",
    }
    python = interpreter.ours()
    with (
        TemporaryDirectory(prefix="stubwright-") as home,
        Installer(Sandbox(Path(home).resolve()), _LOOKUP_SECONDS) as installer,
    ):
        for file, text in files.items():
            copying.write(installer.home, file, text.encode())
        options = ["--no-deps", "--no-binary", ":all:", "--python", str(python.binary)]
        argv = [installer.uv, "pip", "compile", "wanted.txt", *options, "-o", "pylock.toml"]
        finished = installer.run(argv, python, write=[])
        if finished.status != 0:
            raise StubwrightError(f"Cannot find {sdist}: {installer.cause(finished)}. {_FIX}")
        (package,) = tomllib.loads((installer.home / "pylock.toml").read_text("utf-8"))["packages"]
        found = package["sdist"]
        if "path" in found:
            return (installer.home / str(found["path"])).resolve()
    url = urlsplit(found["url"])
    return Path(unquote(url.path)) if url.scheme == "file" else url.geturl()

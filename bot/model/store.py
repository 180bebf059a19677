"""From the `model` setting to a GGUF file on disk."""

import difflib
import fcntl
import os
import re
import shutil
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from bot.errors import StubwrightError
from bot.model.child import Child
from bot.model.cpu import check_cpu
from bot.model.pins import DEFAULT, PINS, HubFile, Pin
from bot.model.wire import Quantise
from bot.progress import Progress, Silent

_HUB_FILE = re.compile(r"(\w[\w.-]*/\w[\w.-]*)/((?:\w[\w.+-]*/)*\w[\w.+-]*\.gguf)", re.ASCII)
_SHARD = re.compile(r"(.*)-([0-9]{5})-of-([0-9]{5})\.gguf")
_FORMS = "a catalogue name, the path of a .gguf file, or owner/repo/file.gguf on the hub"


@dataclass(frozen=True)
class Entry:
    """One line of the catalogue."""

    name: str
    size: int  # bytes on disk, once it is there
    quantisation: str
    on_disk: bool
    default: bool  # what `auto` means


@dataclass(frozen=True)
class ModelFile:
    name: str  # fit for a report: no local folder in it
    path: Path


def catalogue() -> tuple[Entry, ...]:
    default = _baked() or PINS[DEFAULT]
    return tuple(
        Entry(pin.name, pin.size, pin.quantisation, _on_disk(pin) is not None, pin is default)
        for pin in PINS.values()
    )


def obtain(spec: str, progress: Progress) -> ModelFile:
    """Find the model that `spec` names, fetching it if need be."""
    if "://" in spec:  # not quoted, since a URL can hold a key
        raise StubwrightError(f"The model is a URL, so there is no file to fetch. Name {_FORMS}.")
    if spec.lower() == "auto":
        return _pinned(_baked() or PINS[DEFAULT], progress)
    if pin := PINS.get(spec.lower()):
        return _pinned(pin, progress)
    if not spec.lower().endswith(".gguf"):
        close = difflib.get_close_matches(spec.lower(), ["auto", *PINS], n=1)
        fix = f"Did you mean {close[0]}?" if close else f"Use auto, {_FORMS}."
        raise StubwrightError(f"Unknown model {spec!r}. {fix} The catalogue: {', '.join(PINS)}.")
    path = Path(os.path.expanduser(spec))
    if not os.path.lexists(path) and (match := _HUB_FILE.fullmatch(spec)):
        return _unpinned(match[1], match[2], progress)
    return _local(path)


def at_hand(spec: str) -> ModelFile | None:
    """The catalogue's model or the local file that `spec` names, if it needs no fetching."""
    pin = (_baked() or PINS[DEFAULT]) if spec.lower() == "auto" else PINS.get(spec.lower())
    is_here = _on_disk(pin) if pin else os.path.isfile(os.path.expanduser(spec))
    return obtain(spec, Silent()) if is_here else None


def _pinned(pin: Pin, progress: Progress) -> ModelFile:
    def make(scratch: Path) -> Path:
        from bot.model.hub import download

        if pin.needs_conversion:
            return _convert(pin, scratch, progress)
        return download(pin.repository, pin.revision, pin.files[0], scratch, progress, public=True)

    return ModelFile(pin.name, _on_disk(pin) or _install(_cache() / pin.file_name, make, progress))


def size_of(path: Path) -> int:
    """The bytes of a model, with all its shards."""
    return sum(shard.stat().st_size for shard in shards(path))


def shards(path: Path) -> list[Path]:
    """All the files of a model that may be split. llama.cpp takes the first, and finds the rest."""
    match = _SHARD.fullmatch(path.name)
    if not match or not 1 <= int(match[2]) <= int(match[3]):
        return [path]
    numbers = range(1, int(match[3]) + 1)
    return [path.with_name(f"{match[1]}-{n:05}-of-{match[3]}.gguf") for n in numbers]


def _unpinned(repository: str, name: str, progress: Progress) -> ModelFile:
    folder = _cache() / "hub" / repository
    names = [str(shard) for shard in shards(Path(name))]
    if missing := [shard for shard in names if not os.path.isfile(folder / shard)]:
        from bot.model.hub import download

        revision, files = _look_up(repository, names, progress)

        def make(scratch: Path) -> Path:
            """All anew, lest revisions mix. One that is missing comes last, and marks it whole."""
            for file in files:
                download(repository, revision, file, scratch, progress, public=False)
            for shard in names:
                if shard != missing[-1]:
                    _move(scratch / shard, folder / shard)
            return scratch / missing[-1]

        _install(folder / missing[-1], make, progress)
    return ModelFile(f"{repository}/{names[0]}", _local(folder / name).path)


def _look_up(repository: str, names: list[str], progress: Progress) -> tuple[str, list[HubFile]]:
    from bot.model.hub import UnavailableError, look_up

    try:
        revision, first = look_up(repository, None, names[0], progress)
        return revision, [
            first,
            *(look_up(repository, revision, n, progress)[1] for n in names[1:]),
        ]
    except UnavailableError as error:
        raise StubwrightError(f"The model is not a file here. {error}") from None


def _local(path: Path) -> ModelFile:
    _check(path)
    first, *_ = parts = shards(path)
    for part in parts:
        if not os.path.isfile(part):
            raise StubwrightError(f"The model is split, and {part} is missing. Put it there.")
        _check(part)
    return ModelFile(first.name, first.absolute())


def _check(path: Path) -> None:
    if not os.path.isfile(path):
        raise StubwrightError(f"The model {str(path)!r} is not a file. Use auto, {_FORMS}.")
    try:
        with path.open("rb") as stream:
            start = stream.read(64)
    except OSError as error:
        raise StubwrightError(f"Cannot read {path}: {error.strerror}. Allow it.") from None
    if b"git-lfs" in start:
        raise StubwrightError(f"{path} is a Git LFS pointer, not a model. Run `git lfs pull`.")
    if not start.startswith(b"GGUF"):
        raise StubwrightError(f"{path} is not in the GGUF format. Download it again.")


def _convert(pin: Pin, scratch: Path, progress: Progress) -> Path:
    from bot.model.convert import Conversion
    from bot.model.hub import download, stream

    check_cpu()
    for file in pin.files:
        if not file.is_shard:
            download(pin.repository, pin.revision, file, scratch, progress, public=True)
    target = scratch / pin.file_name
    with closing(Child()) as child:

        def quantise(piece: Path, kind: int, columns: int) -> None:
            child.send(Quantise(piece, kind, columns))
            child.receive()

        conversion = Conversion(scratch, target, quantise)
        for file in pin.files:
            if file.is_shard:
                stream(pin.repository, pin.revision, file, conversion.shard, progress)
    return target


def _install(target: Path, make: Callable[[Path], Path], progress: Progress) -> Path:
    """Make a file in a scratch folder and move it into place, so that it is whole or absent."""
    scratch = target.with_name(f".{target.name}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.with_name(f".{target.name}.lock").open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                progress.step(f"Waiting for another process to fetch {target.name}")
                fcntl.flock(lock, fcntl.LOCK_EX)
            if target.is_file():
                return target
            shutil.rmtree(scratch, ignore_errors=True)  # what a killed run left
            scratch.mkdir()
            try:
                return _move(make(scratch), target)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    except OSError as error:
        raise StubwrightError(
            f"Cannot store the model in {target.parent}: {error.strerror}. "
            "Set STUBWRIGHT_MODELS to a writable folder with room for it."
        ) from None


def _move(made: Path, target: Path) -> Path:
    with made.open("rb") as stream:
        os.fsync(stream.fileno())
    return made.replace(target)


def _cache() -> Path:
    if chosen := os.environ.get("STUBWRIGHT_MODELS"):
        return Path(os.path.expanduser(chosen)).absolute()
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(base, "stubwright", "models").absolute()


def _baked() -> Pin | None:
    """The model that the image holds."""
    if not (folder := os.environ.get("STUBWRIGHT_BAKED_MODELS")):
        return None
    for pin in PINS.values():
        if os.path.isfile(Path(folder, pin.file_name)):
            return pin
    raise StubwrightError(f"STUBWRIGHT_BAKED_MODELS is {folder}, which holds no model. Unset it.")


def _on_disk(pin: Pin) -> Path | None:
    folders = (os.environ.get("STUBWRIGHT_BAKED_MODELS"), str(_cache()))
    paths = (Path(folder, pin.file_name).absolute() for folder in folders if folder)
    return next((path for path in paths if os.path.isfile(path)), None)

"""Copy a repository without its history, secrets, environments and caches."""

import glob
import os
import re
import shutil
import stat
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from bot.environment.manifest import Manifest
from bot.errors import DISK_ERRORS, StubwrightError
from bot.sandbox import folders

MAX_ENTRIES = 100_000
MAX_BYTES = 2**30
MAX_DEPTH = 64
MAX_DATA_BYTES = 32 * 2**20  # a larger file is left out, unless it is a compiled module

_LEFT_OUT = re.compile(
    r"""\.(git|hg|svn|jj|tox|nox|venv|cache|hypothesis|\w+_cache) | node_modules | __pycache__
    | .*\.py[co] | .*\.env | \.env[.-](?!example$|sample$|template$|dist$).*
    | \.(envrc|netrc|pypirc|npmrc|git-credentials|ssh|aws)""",
    re.VERBOSE | re.DOTALL,
)
_NOT_SOURCE = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")  # marks of a folder to leave out


class _TooLargeError(StubwrightError):
    pass


@dataclass
class Listing:
    """Root-relative paths, each folder before what it holds."""

    folders: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    links: dict[str, str] = field(default_factory=dict)
    omitted: list[str] = field(default_factory=list)  # too large, unreadable, or a link out


def survey(root: Path) -> Listing:
    """List what belongs in a copy, and refuse a tree past the limits before copying any."""
    try:
        return _survey(root, lambda folder: False)
    except _TooLargeError:
        # Only now, because tests may need what git ignores, such as generated modules.
        lines = Manifest(root, "").read(".gitignore").splitlines()
        try:
            ignored = GitIgnoreSpec.from_lines(lines)
        except (ValueError, re.error):
            ignored = GitIgnoreSpec.from_lines([])
        return _survey(root, lambda folder: ignored.match_file(f"{folder}/"))


def _survey(root: Path, is_ignored: Callable[[str], bool]) -> Listing:
    listing = Listing()
    weights: Counter[str] = Counter()
    total = 0
    pending = [""]
    while pending:
        folder = pending.pop()
        if folder.count("/") >= MAX_DEPTH:
            raise _too_large(f"nests folders more than {MAX_DEPTH} deep", folder)
        for entry in _entries(root, folder, listing):
            path = f"{folder}/{entry.name}" if folder else entry.name
            if entry.is_symlink():
                _add_link(root, path, listing)
            elif entry.is_dir():
                if any(os.path.lexists(f"{entry.path}/{mark}") for mark in _NOT_SOURCE):
                    continue
                if is_ignored(path):
                    listing.omitted.append(path)
                else:
                    listing.folders.append(path)
                    pending.append(path)
            elif entry.is_file():
                size = entry.stat().st_size
                if size > MAX_DATA_BYTES and not path.endswith(".so"):
                    listing.omitted.append(path)
                    continue
                listing.files.append(path)
                total += size
                weights[path.partition("/")[0]] += size
            if total > MAX_BYTES:
                raise _too_large(f"is over {MAX_BYTES / 2**30:g} GiB", weights.most_common(1)[0][0])
            if len(listing.files) + len(listing.folders) + len(listing.links) > MAX_ENTRIES:
                counts = Counter(p.partition("/")[0] for p in [*listing.files, path])
                raise _too_large(f"has over {MAX_ENTRIES:,} files", counts.most_common(1)[0][0])
    listing.files.sort()
    return listing


def copy(source: Path, target: Path, listing: Listing) -> None:
    """Make `target` hold the listed entries, replacing whatever stands in their place."""
    for folder in ("", *listing.folders):
        if (target / folder).is_symlink() or not (target / folder).is_dir():
            folders.remove(target / folder)
            make_folder(target / folder)
    for path in listing.files:
        if not _copy_file(f"{source}/{path}", target / path):
            listing.omitted.append(path)
    for path, destination in listing.links.items():
        folders.remove(target / path)
        (target / path).symlink_to(destination)


def write(root: Path, path: str, data: bytes | None) -> None:
    """Replace or delete one file under `root`, never through a link."""
    parts = PurePosixPath(path).parts
    if not parts or parts[0].startswith("/") or ".." in parts or "\0" in path:
        raise StubwrightError(f"{path} is outside the repository. Name a file inside it.")
    file = root / path
    try:
        for folder in (root.joinpath(*parts[:n]) for n in range(1, len(parts))):
            if folder.is_symlink():
                raise StubwrightError(f"{path} is behind a symbolic link. Name the real file.")
            if data is not None and not folder.is_dir():
                make_folder(folder)
        executable = not file.is_symlink() and file.exists() and file.stat().st_mode & stat.S_IXUSR
        file.unlink(missing_ok=True)
        _drop_compiled(file)
        if data is not None:
            file.write_bytes(data)
            file.chmod(0o755 if executable else 0o644)
    except OSError as error:
        if error.errno in DISK_ERRORS:
            raise
        raise StubwrightError(f"Cannot write {path}: {error.strerror}. Check the path.") from error


def make_folder(path: Path) -> Path:
    """A new folder that the sandbox's uid can read, whatever our umask is."""
    path.mkdir()
    path.chmod(0o755)
    return path


def _drop_compiled(file: Path) -> None:
    """Remove what Python would load in place of a source file: bytecode, or mypyc's module."""
    if file.suffix == ".py":
        stem, cache = glob.escape(file.stem), file.parent / "__pycache__"
        if cache.is_symlink():
            cache.unlink()
        for compiled in [*cache.glob(f"{stem}.*"), *file.parent.glob(f"{stem}.*so")]:
            if compiled.suffix in (".pyc", ".so"):
                folders.remove(compiled)


def _entries(root: Path, folder: str, listing: Listing) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(root / folder) as entries:
            return [entry for entry in entries if not _LEFT_OUT.fullmatch(entry.name)]
    except OSError as error:
        if not folder:
            raise StubwrightError(f"Cannot read {root}: {error.strerror}. Check it.") from error
        listing.omitted.append(folder)
        return []


def _add_link(root: Path, path: str, listing: Listing) -> None:
    destination = Path(os.path.realpath(root / path))
    if destination.is_relative_to(root):
        listing.links[path] = os.path.relpath(destination, (root / path).parent)
    else:
        listing.omitted.append(path)


def _copy_file(source: str, target: Path) -> bool:
    try:
        descriptor = os.open(source, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return False
    with open(descriptor, "rb", buffering=0) as original:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            return False
        if os.path.lexists(target):
            folders.remove(target)
        with open(target, "xb") as file:
            shutil.copyfileobj(original, file)
            os.fchmod(file.fileno(), 0o755 if status.st_mode & stat.S_IXUSR else 0o644)
    return True


def _too_large(fault: str, culprit: str) -> StubwrightError:
    return _TooLargeError(
        f"The repository {fault}, too much to copy for testing; most of it is in "
        f"{culprit.partition('/')[0]}. To leave a folder out, list it in .gitignore."
    )

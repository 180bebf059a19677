"""Which files of a repository are its own Python."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from pathspec import GitIgnoreSpec

from bot.source import SourceError, read_file

_FOREIGN = {"__pycache__", "__pypackages__", "node_modules", "site-packages", "dist-packages"}
_VENDORED = {"vendor", "_vendor", "vendored", "_vendored", "third_party", "thirdparty", "3rdparty"}
_BUILT = {"build", "dist", "_build", "htmlcov", "venv"}
_TEST_FOLDER = re.compile(r"tests?|__tests__|testdata|(?:unit|integration|e2e|idle)_?tests?")
_TEST_FILE = re.compile(r"(?:test_.*|.*_tests?|tests?|conftest)\.py")
# A pattern becomes a regular expression whose cost grows as a power of its wildcards.
_MAX_WILDCARDS = 4

_Rules = tuple[tuple[str, GitIgnoreSpec], ...]


def is_test_path(path: str) -> bool:
    *folders, name = PurePosixPath(path).parts or ("",)
    return bool(_TEST_FILE.fullmatch(name)) or any(map(_TEST_FOLDER.fullmatch, folders))


def python_files(root: Path, folder: str = "") -> Iterator[str]:
    """The `.py` files under a folder, in order. No link is followed."""
    parts = PurePosixPath(folder).parts
    rules: _Rules = ()
    for depth in range(len(parts)):
        rules += _ignore_rules(root, "".join(f"{part}/" for part in parts[:depth]))
    if parts and _is_ignored("/".join(parts) + "/", rules):
        rules = ()  # the person named it
    pending = [("".join(f"{part}/" for part in parts), rules)]
    while pending:
        prefix, rules = pending.pop()
        try:
            with os.scandir(root / prefix) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError:
            continue
        if any(entry.name == ".gitignore" for entry in entries):
            rules += _ignore_rules(root, prefix)
        folders = []
        for entry in entries:
            path = prefix + entry.name
            if entry.name.startswith("."):
                continue
            if entry.is_dir(follow_symlinks=False):
                if not _is_foreign(Path(entry.path)) and not _is_ignored(f"{path}/", rules):
                    folders.append((f"{path}/", rules))
            elif path.endswith(".py") and not entry.is_symlink() and not _is_ignored(path, rules):
                yield path
        pending += reversed(folders)


def is_left_out(path: str) -> bool:
    """Whether the name alone shows that a file is hidden, installed or vendored."""
    parts = PurePosixPath(path).parts
    return any(part.startswith(".") or part in _FOREIGN | _VENDORED for part in parts)


def _is_foreign(folder: Path) -> bool:
    def has(name: str) -> bool:
        return os.path.lexists(folder / name)

    return (
        folder.name in _FOREIGN | _VENDORED
        or folder.name.endswith((".egg-info", ".egg"))
        or (folder.name in _BUILT and not has("__init__.py"))
        or any(map(has, ("pyvenv.cfg", "conda-meta", ".git")))
    )


def _ignore_rules(root: Path, prefix: str) -> _Rules:
    try:
        data = read_file(root, f"{prefix}.gitignore") or b""
    except SourceError:
        return ()
    patterns: list[Any] = []
    for line in data.decode("utf-8-sig", "replace").splitlines():
        if len(re.findall(r"\*+", line)) <= _MAX_WILDCARDS:
            with suppress(ValueError, re.error):  # git passes over a malformed pattern too
                patterns += GitIgnoreSpec.from_lines([line]).patterns
    return ((prefix, GitIgnoreSpec(patterns)),) if patterns else ()


def _is_ignored(path: str, rules: _Rules) -> bool:
    for prefix, spec in reversed(rules):
        if (ignored := spec.check_file(path.removeprefix(prefix)).include) is not None:
            return ignored
    return False

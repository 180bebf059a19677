"""What one project's own files say about it. Nothing here runs its code."""

import configparser
import posixpath
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import webencodings

from bot.errors import StubwrightError
from bot.settings import read_toml
from bot.source import read_file

_MAX_BYTES = 16 * 2**20  # lock files are long


class Manifest:
    """A missing key, or one of the wrong type, reads as empty."""

    def __init__(self, root: Path, folder: str, worked_on: Sequence[str] = ()) -> None:
        self.root = root
        self.folder = folder
        self.worked_on = worked_on  # files, relative to the root

    def path(self, name: str) -> str:
        """From a path in the project to one in the repository."""
        joined = posixpath.normpath(posixpath.join(self.folder, name))
        return "" if joined == "." else joined

    def has(self, name: str) -> bool:
        return (self.root / self.path(name)).is_file()

    def read(self, name: str) -> str:
        """A file's text, in any of the encodings that `pip freeze >` produces."""
        with suppress(StubwrightError, ValueError):
            data = read_file(self.root, self.path(name), _MAX_BYTES) or b""
            return str(webencodings.decode(data, "utf-8")[0])
        return ""

    def toml(self, name: str) -> dict[str, Any]:
        return read_toml(self.path(name), self.read(name).encode())

    @cached_property
    def _pyproject(self) -> dict[str, Any]:
        return self.toml("pyproject.toml")

    def get(self, key: str) -> object:
        """The value of a dotted key in pyproject.toml."""
        value: object = self._pyproject
        for part in key.split("."):
            value = value.get(part) if isinstance(value, dict) else None
        return value

    def table(self, key: str) -> dict[str, Any]:
        return value if isinstance(value := self.get(key), dict) else {}

    def items(self, key: str) -> list[Any]:
        return value if isinstance(value := self.get(key), list) else [value] if value else []

    def strings(self, key: str) -> list[str]:
        return [item for item in self.items(key) if isinstance(item, str)]

    def text(self, key: str) -> str:
        return value if isinstance(value := self.get(key), str) else ""

    def option(self, file: str, section: str, name: str) -> str:
        """A value from an INI file such as setup.cfg."""
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        with suppress(configparser.Error):
            parser.read_string(self.read(file))
        return parser.get(section, name, fallback="") or ""

    @property
    def name(self) -> str:
        return (
            self.text("project.name")
            or self.text("tool.poetry.name")
            or self.option("setup.cfg", "metadata", "name")
        )

    @property
    def version(self) -> str:
        return self.text("project.version") or self.text("tool.poetry.version")

    @property
    def configures_mypy(self) -> bool:
        return (
            self.get("tool.mypy") is not None
            or any(map(self.has, ("mypy.ini", ".mypy.ini")))
            or "[mypy]" in self.read("setup.cfg")
        )

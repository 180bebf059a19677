"""Which files can lead to a module by their imports. Nothing is run."""

import posixpath
import re
from collections import deque
from contextlib import suppress
from functools import cached_property

from bot.environment.workspace import Workspace
from bot.source import SourceError, read_file

_IMPORT = re.compile(
    r"(?m)^[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+import[ \t]*(\([^)]*|.*)|import[ \t]+(.*))"
)
# With these, a test can run code that it does not import.
_INDIRECT = re.compile(r"\b(subprocess|runpy|importlib|django|import_string|pytester|os\.system)\b")
INDIRECT = 50  # the distance of such a file


class Imports:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._distances: dict[str, dict[str, int]] = {}

    def distances(self, path: str) -> dict[str, int]:
        """The files that may run code of `path`, each with the number of imports between them."""
        if path not in self._distances:
            found = self._spread({path: 0})
            indirect = (file for file, text in self._texts.items() if _INDIRECT.search(text))
            self._distances[path] = self._spread(dict.fromkeys(indirect, INDIRECT)) | found
        return self._distances[path]

    def text(self, path: str) -> str:
        return self._texts.get(path, "")

    def _spread(self, found: dict[str, int]) -> dict[str, int]:
        pending = deque(found)
        while pending:
            file = pending.popleft()
            for user in self._users.get(file, set()) - found.keys():
                found[user] = found[file] + 1
                pending.append(user)
        return found

    @cached_property
    def _texts(self) -> dict[str, str]:
        texts = {}
        for path in (path for path in self._workspace.files if path.endswith(".py")):
            with suppress(SourceError):
                texts[path] = (read_file(self._workspace.root, path) or b"").decode(
                    "utf-8-sig", "replace"
                )
        return texts

    @cached_property
    def _users(self) -> dict[str, set[str]]:
        """A dotted name is taken for every file whose path ends in it, whatever the import root."""
        by_name: dict[str, list[str]] = {}
        for path in self._texts:
            parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
            for start in range(len(parts)):
                by_name.setdefault(".".join(parts[start:]), []).append(path)
        users: dict[str, set[str]] = {}
        for path, text in self._texts.items():
            imported = [file for name in _names(path, text) for file in by_name.get(name, ())]
            for file in (*imported, *_loaded_before(path)):
                users.setdefault(file, set()).add(path)
        return users


def _names(path: str, text: str) -> set[str]:
    names = set()
    for dots, module, members, plain in _IMPORT.findall(text):
        package = path.split("/")[: -len(dots)] if dots else []
        base = [*package, *filter(None, [module])]
        names |= {".".join([*base, word]) for word in re.findall(r"[\w.]+", members or plain)}
        names.add(".".join(base))
    return names


def _loaded_before(path: str) -> list[str]:
    """The conftest.py files above a file, whose fixtures its tests may use."""
    parts = path.split("/")[:-1]
    return [posixpath.join(*parts[:n], "conftest.py") for n in range(len(parts) + 1)]

"""How pytest is started for a project, for its tests and for all else that imports it."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from bot.environment.testing import Testing
from bot.environment.workspace import Workspace


class Fallback(NamedTuple):
    without: str = ""
    arguments: tuple[str, ...] = ()
    has_plugins: bool = True


# When pytest cannot start as the project configures it, do without more and more of that.
FALLBACKS = (
    Fallback(),
    Fallback("its addopts", ("--override-ini=addopts=",)),
    Fallback("its conftest.py files", ("--override-ini=addopts=", "--noconftest")),
    Fallback("its configuration", ("--config-file=/dev/null",)),
    Fallback("its configuration and plugins", ("--config-file=/dev/null",), False),
    Fallback(
        "its configuration, plugins and conftest.py files",
        ("--config-file=/dev/null", "--noconftest"),
        False,
    ),
)


@dataclass
class Stage:
    workspace: Workspace
    folder: str  # of the project
    fallback: Fallback = FALLBACKS[0]

    @property
    def cwd(self) -> Path:
        return self.workspace.root / self.folder

    @property
    def testing(self) -> Testing:
        return self.workspace.testing(self.folder)

    def as_job(self, path: str | None) -> dict[str, object]:
        """`path` is the file that the job imports."""
        root, manage = self.workspace.root, self.testing.manage
        folder = None if path is None else self.testing.folder_for(path)
        return {
            "folder": None if folder is None else str(root / folder),
            "manage": manage and str(root / manage),
            "arguments": self.fallback.arguments,
            "variables": {}
            if self.fallback.has_plugins
            else {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        }

"""The repository that the arguments point to, its settings, and places in it."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

from bot.errors import StubwrightError
from bot.settings import NAMES, Settings, load_settings
from bot.source import read_file

_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")


def root_of(paths: Sequence[str]) -> Path:
    """The git repository around the first path, else its project, else the working folder."""
    here = Path.cwd()
    start = Path(os.path.abspath(paths[0].partition("::")[0])) if paths else here
    start = start.resolve() if start.is_dir() else start.parent.resolve()
    folders = [start, *start.parents]
    for names in ((".git",), _PROJECT_FILES):
        for folder in folders:
            if any(os.path.exists(folder / name) for name in names):
                return folder
    start = here if start.is_relative_to(here) else start
    while (start / "__init__.py").exists() and start != start.parent:
        start = start.parent
    return start


def settings_of(root: Path, arguments: argparse.Namespace) -> Settings:
    flags = {name: getattr(arguments, name.replace("-", "_"), None) for name in NAMES}
    flags["env"] = "\n".join(flags["env"] or ())
    return load_settings(read_file(root, "pyproject.toml"), flags)


def target_of(root: Path, argument: str) -> str:
    name, separator, function = argument.partition("::")
    path = Path(os.path.abspath(name))
    path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    if not path.is_relative_to(root):
        raise StubwrightError(f"{name} is outside {root}. Work on one repository at a time.")
    return path.relative_to(root).as_posix() + separator + function

"""Lend our pytest, its Django plugin and coverage to an environment that lacks them."""

import os
import shutil
import sys
from collections.abc import Callable, Collection
from functools import partial
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from bot.environment.interpreter import Version

TOOLS = ("pytest", "coverage")
DJANGO_PLUGIN = "pytest-django"
_LEXERS = ("__init__", "__pycache__", "_mapping", "diff", "python")  # all that pytest loads


def suits(tool: str, version: Version) -> bool:
    return _closure(tool, "{}.{}".format(*version), ()) is not None


def lend(tool: str, side: Path, version: Version, present: Collection[str]) -> bool:
    """Copy a tool and what it needs into `side`. False if ours do not suit that Python."""
    needed = _closure(tool, "{}.{}".format(*version), present)
    if needed is None:
        return False
    for distribution in needed:
        for top in _top_level(distribution):
            source = Path(str(distribution.locate_file(top)))
            if source.is_dir():
                # Times are kept, so that the bytecode stays valid.
                stale = () if version == sys.version_info[:2] else ("__pycache__", "*.so")
                ignore = partial(_left_out, shutil.ignore_patterns(*stale))
                shutil.copytree(source, side / top, ignore=ignore, dirs_exist_ok=True)
            elif source.suffix == ".py":
                shutil.copy2(source, side / top)
    return True


def _left_out(
    stale: Callable[[str, list[str]], set[str]], folder: str, names: list[str]
) -> set[str]:
    """Half of all the files are pygments' lexers for other languages."""
    are_lexers = os.fspath(folder).removesuffix("/__pycache__").endswith("/pygments/lexers")
    unused = {name for name in names if are_lexers and name.partition(".")[0] not in _LEXERS}
    return stale(folder, names) | unused


def _closure(
    name: str, python: str, present: Collection[str]
) -> list[metadata.Distribution] | None:
    try:
        distribution = metadata.distribution(name)
    except metadata.PackageNotFoundError:
        return None
    supported = distribution.metadata.get_all("Requires-Python") or []
    if f"{python}.99" not in SpecifierSet(",".join(supported)):
        return None
    needed = [distribution]
    markers = {"python_version": python, "python_full_version": f"{python}.99", "extra": ""}
    for requirement in map(Requirement, distribution.requires or []):
        applies = not requirement.marker or requirement.marker.evaluate(markers)
        if applies and canonicalize_name(requirement.name) not in present:
            if (more := _closure(requirement.name, python, present)) is None:
                return None
            needed += more
    return needed


def _top_level(distribution: metadata.Distribution) -> set[str]:
    lines = (distribution.read_text("RECORD") or "").splitlines()
    return {line.split(",")[0].split("/")[0] for line in lines} - {"", "..", "__pycache__"}

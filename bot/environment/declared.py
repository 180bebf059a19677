"""The versions of Python that a project says it is for."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from bot.environment import poetry
from bot.environment.interpreter import Version, label, parse_version
from bot.environment.manifest import Manifest

ANY = tuple((3, minor) for minor in range(30))

_SETUP_PY = re.compile(r"""(?m)^[^#\n]*\bpython_requires['"]?\s*[=:]\s*['"]([^'"\n]+)""")


def allowed(manifest: Manifest) -> tuple[Version, ...]:
    """Oldest first. A project in a subfolder that does not say goes by the one above it."""
    return next(filter(None, map(_required, _upwards(manifest))), ANY)


def oldest(manifest: Manifest) -> Version | None:
    """A version file names one machine's Python, so it counts only where there is no lower bound.

    `>=3` is no lower bound.
    """
    versions = allowed(manifest)
    if versions[0] != ANY[0]:
        return versions[0]
    pinned = next(filter(None, map(_pinned, _upwards(manifest))), [])
    return min(set(pinned) & set(versions), default=None)


def missed(manifest: Manifest, running: Version) -> Version | None:
    """The oldest version, if the tests run on a newer one."""
    version = oldest(manifest)
    return version if version and version < running else None


def not_run(manifest: Manifest, running: Version) -> str | None:
    """What a report must say if the tests do not run on the oldest version."""
    if version := missed(manifest, running):
        return (
            f"{label(version)}, the oldest that the project declares, was not run. The tests ran "
            f"on {label(running)}, and new code was read for syntax and standard-library names "
            f"that {label(version)} lacks."
        )
    return None


def _upwards(manifest: Manifest) -> Iterator[Manifest]:
    yield manifest
    for folder in PurePosixPath(manifest.folder).parents:
        yield Manifest(manifest.root, str(folder))


def _required(manifest: Manifest) -> tuple[Version, ...]:
    standard = (
        manifest.text("project.requires-python")
        or manifest.text("tool.flit.metadata.requires-python")
        or manifest.option("setup.cfg", "options", "python_requires")
        or next(iter(_SETUP_PY.findall(manifest.read("setup.py"))), "")
    )
    poetic = manifest.text("tool.poetry.dependencies.python").split("|")
    ranges = []
    for text in filter(None, [standard] if standard else map(poetry.specifier, poetic)):
        with suppress(InvalidSpecifier):
            ranges.append(SpecifierSet(text))
    return tuple(
        (major, minor)
        for major, minor in ANY
        if any(f"{major}.{minor}.{patch}" in each for each in ranges for patch in range(30))
    )


def _pinned(manifest: Manifest) -> list[Version]:
    lines = manifest.read(".python-version").splitlines()
    lines += re.findall(
        r"""(?m)^python(?:_full)?_version *= *['"](.+)['"]""", manifest.read("Pipfile")
    )
    return list(filter(None, map(parse_version, lines)))

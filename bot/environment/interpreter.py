"""Find Python interpreters, and learn about one without running it outside the sandbox."""

import json
import os
import re
import site
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.utils import canonicalize_name

from bot.environment.manifest import Manifest
from bot.errors import StubwrightError
from bot.sandbox import folders
from bot.sandbox.command import library_path
from bot.sandbox.confine import Quota, Sandbox

Version = tuple[int, int]

OLDEST = (3, 8)

_PROBE = """
import json, site, sys
print("\\n" + json.dumps([sys.version_info[:2], site.getsitepackages()]))
"""


@dataclass(frozen=True)
class Interpreter:
    binary: Path  # the program itself, outside any virtual environment
    version: Version
    readable: tuple[Path, ...]  # what the sandbox must let it read
    sites: tuple[Path, ...] = ()  # the folders of its installed packages
    scripts: Path | None = None  # the folder of their commands

    @property
    def label(self) -> str:
        return label(self.version)

    def bare(self) -> "Interpreter":
        """The same Python with no package installed."""
        return replace(self, readable=_installation(self.binary), sites=(), scripts=None)

    def distributions(self) -> dict[str, Path]:
        """The metadata folders by name. importlib.metadata would follow links to read them."""
        records = (record for folder in self.sites for record in folder.glob("*.*-info"))
        return {canonicalize_name(record.stem.partition("-")[0]): record for record in records}


def label(version: Version) -> str:
    return "Python {}.{}".format(*version)


def ours() -> Interpreter:
    """Our own interpreter, with our packages hidden."""
    binary = _base_binary(Path(sys.executable))
    readable = _installation(binary) or (binary, Path(sys.base_prefix, "lib"))
    return Interpreter(binary, sys.version_info[:2], readable)


def probe(executable: Path, sandbox: Sandbox) -> Interpreter:
    """Ask an interpreter about itself. What it may read never depends on its answer."""
    executable = executable.parent.resolve() / executable.name
    if not executable.is_file():
        raise StubwrightError(f"{executable} does not exist, or is a link to a removed Python")
    binary = _base_binary(executable)
    readable = _installation(binary)
    if not readable:
        raise StubwrightError(f"{executable} is not a Python 3 with its standard library beside it")
    prefix = executable.parent.parent
    if is_environment(prefix):
        readable += _parts(prefix, "pyvenv.cfg", "bin", "lib", "lib64", "include", "share")
    scratch = Path(tempfile.mkdtemp(dir=sandbox.home))
    try:
        finished = sandbox.start(
            [str(executable), "-IBc", _PROBE],
            cwd=scratch,
            env=library_path(),
            read=readable,
            write=[scratch],
            limits=Quota(30),
        ).wait()
    finally:
        folders.remove(scratch)
    try:
        (major, minor), listed = json.loads(finished.output.splitlines()[-1])
        version, sites = (int(major), int(minor)), [Path(folder) for folder in listed]
    except (ValueError, TypeError, IndexError, RecursionError):
        cause = finished.output.strip()[-300:] or "it printed nothing"
        raise StubwrightError(f"{executable} does not start: {cause}") from None
    if version < OLDEST:
        raise StubwrightError(
            "{} is Python {}.{}, and the oldest supported is {}.{}".format(
                executable, *version, *OLDEST
            )
        )
    if not is_environment(prefix):
        personal = Path(site.getuserbase(), "lib", "python{}.{}".format(*version), "site-packages")
        if personal.is_dir():
            sites.insert(0, personal)
            readable += (personal,)
    sites = [s for s in sites if s.is_dir() and any(map(s.resolve().is_relative_to, readable))]
    scripts = executable.parent if is_environment(prefix) else None
    return Interpreter(binary, version, readable, tuple(sites), scripts)


def is_environment(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg") or os.path.isdir(folder / "conda-meta")


def installed(*also: Path) -> dict[Version, Path]:
    """The Pythons on PATH, or kept by pyenv, uv or in the folders given, by version."""
    found: dict[Version, Path] = {}
    for folder in _binary_folders(also):
        with suppress(OSError):
            for file in sorted(folder.glob("python3.*")):
                if (match := re.fullmatch(r"python3\.(\d+)", file.name)) and file.is_file():
                    binary = _base_binary(file)
                    if _installation(binary):  # not a shim
                        found.setdefault((3, int(match[1])), binary)
    return {version: binary for version, binary in found.items() if version >= OLDEST}


def parse_version(text: str) -> Version | None:
    """Read `3.12`, `3.12.1`, `3.12.x` or `python3.12`."""
    match = re.fullmatch(r"(?:c?python[-@]?)?(\d)\.(\d{1,3})(?:\.(?:\d\w*|x|\*))?", text.strip())
    return (int(match[1]), int(match[2])) if match else None


def _binary_folders(also: tuple[Path, ...]) -> Iterator[Path]:
    yield from (Path(entry) for entry in os.get_exec_path() if os.path.isabs(entry))
    home = Path(os.path.expanduser("~"))
    stores = (
        Path(os.environ.get("PYENV_ROOT") or home / ".pyenv", "versions"),
        Path(os.environ.get("UV_PYTHON_INSTALL_DIR") or home / ".local/share/uv/python"),
    )
    for store in (*also, *stores):
        with suppress(OSError):
            yield from sorted(store.glob("*/bin"), reverse=True)


def _base_binary(executable: Path) -> Path:
    real = Path(os.path.realpath(executable))
    # An environment made with --copies holds a copy, and names the original's folder.
    config = Manifest(real.parent.parent, "").read("pyvenv.cfg")
    if home := re.search(r"^home *= *(/[^\0\r\n]*)", config, re.M):
        minor = re.search(r"^version\w* *= *(\d+\.\d+)", config, re.M)
        for name in (f"python{minor[1] if minor else 3}", "python3", "python"):
            if os.path.isfile(original := Path(home[1].strip(), name)):
                return original.resolve()
    return real


def _installation(binary: Path) -> tuple[Path, ...]:
    """The folders of a real installation; none for a path that merely claims to be one."""
    prefix = binary.parent.parent
    libraries = [*prefix.glob("lib*/python3*/os.py"), *prefix.glob("lib*/pypy3*/os.py")]
    if not libraries or binary.parent.name != "bin":
        return ()
    extra = ("share", "ssl", "etc") if is_environment(prefix) else ()
    debian = [Path("/etc", library.parent.name) for library in libraries]  # its sitecustomize
    return (*_parts(prefix, "bin", "lib", "lib64", "local/lib", "include", *extra), *debian)


def _parts(prefix: Path, *names: str) -> tuple[Path, ...]:
    return tuple(path for name in names if os.path.realpath(path := prefix / name) == str(path))

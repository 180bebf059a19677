"""What a project needs installed, as arguments for `uv pip install`."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from bot.environment import poetry
from bot.environment.lending import TOOLS
from bot.environment.manifest import Manifest
from bot.errors import StubwrightError

_TEST = ("test", "tests", "testing")
_DEVELOPMENT = ("dev", "develop", "development")
_MAIN_FILES = ("requirements.txt", "requirements/base.txt", "requirements.in")
_FILE_FORMS = (
    "requirements-{}.txt",
    "requirements_{}.txt",
    "requirements.{}.txt",
    "{}-requirements.txt",
    "{}_requirements.txt",
    "requirements/{}.txt",
    "{}/requirements.txt",
)
_EXTRAS = "project.optional-dependencies"
_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml")
_PLAIN_BACKENDS = ("", "setuptools", "hatchling", "flit_core", "poetry", "pdm", "uv_build")
# Keys whose presence means that building the project makes something that tests may need.
_BUILD_PRODUCTS = (
    "project.scripts",
    "project.entry-points",
    "tool.hatch.build.hooks",
    "tool.hatch.build.targets.wheel.hooks",
    "tool.pdm.version.write_to",
    "tool.poetry.build",
    "tool.poetry.plugins",
    "tool.poetry.scripts",
    "tool.setuptools.cmdclass",
    "tool.setuptools.ext-modules",
    "tool.setuptools_scm",
    "tool.versioningit.write",
)


@dataclass(frozen=True)
class Part:
    """Something to install, in the project's folder."""

    label: str
    arguments: tuple[str, ...]
    required: bool = False
    builds: bool = False  # the project's build backend has to run to tell what this is


def parts(manifest: Manifest) -> list[Part]:
    """The project's dependencies, then what its tests need."""
    found = list(_dependencies(manifest))
    if file := next(filter(manifest.has, _MAIN_FILES), None):
        found += _file(manifest, file, required=not found)
    sources = (_for(manifest, _TEST), _for(manifest, _DEVELOPMENT), _tox(manifest))
    found += next(filter(None, map(list, sources)), [])
    return list(dict.fromkeys([*found, *_imported_extras(manifest)]))


def needs_building(manifest: Manifest) -> bool:
    """Whether installing the project itself gives more than importing from its folder."""
    backend = manifest.text("build-system.build-backend").partition(".")[0]
    return (
        manifest.has("setup.py")
        or backend not in _PLAIN_BACKENDS
        or any(manifest.get(key) is not None for key in _BUILD_PRODUCTS)
    )


def names(manifest: Manifest) -> set[str]:
    """The dependencies that can be read without running anything, on any platform."""
    lines = [
        *manifest.strings("project.dependencies"),
        *poetry.requirements(manifest.table("tool.poetry.dependencies")),
        *manifest.option("setup.cfg", "options", "install_requires").splitlines(),
        *_lines(manifest.read("requirements.txt")),
    ]
    return {canonicalize_name(r.name) for r in map(_parse, lines) if r and not r.marker}


def pins(manifest: Manifest) -> list[str]:
    """The versions in the nearest lock file, which in a workspace lies above the project."""
    depth = len(manifest.folder.split("/")) if manifest.folder else 0
    files = ("../" * up + name for up in range(depth + 1) for name in _LOCKS)
    locked: list[tuple[str, str]] = []
    if file := next(filter(manifest.has, files), None):
        with suppress(StubwrightError, TypeError, AttributeError, KeyError):
            lock = manifest.toml(file)
            for entry in lock.get("package") or lock.get("packages") or []:
                source = entry.get("source", {"registry": ""})
                elsewhere = {"git", "path", "vcs", "directory"} & set(entry)
                if "registry" in source and "version" in entry and not elsewhere:
                    locked.append((str(entry["name"]), str(entry["version"])))
    # A package locked at several versions is left to the resolver.
    counts = Counter(name for name, _ in set(locked))
    lines = [f"{name}=={version}" for name, version in locked if counts[name] == 1]
    return list(filter(_parse, lines))


def _dependencies(manifest: Manifest) -> Iterator[Part]:
    label = "the project's dependencies"
    if _is_dynamic(manifest):
        yield Part(label, ("-e", "."), required=True, builds=True)
    elif _wanted(manifest.strings("project.dependencies")):
        yield Part(label, ("-r", "pyproject.toml"), required=True)
    else:
        listed = poetry.requirements(manifest.table("tool.poetry.dependencies"))
        yield from _listed(label, listed or _pipfile(manifest, "packages"), required=True)


def _is_dynamic(manifest: Manifest) -> bool:
    if manifest.table("tool.poetry.dependencies"):
        return False
    if manifest.table("project"):
        return "dependencies" in manifest.strings("project.dynamic")
    return bool(
        re.search(r"install_requires|pbr", manifest.read("setup.py"))
        or manifest.option("setup.cfg", "options", "install_requires")
    )


def _imported_extras(manifest: Manifest) -> Iterator[Part]:
    """Those whose packages the files to be worked on import: their code differs with them."""
    code = "\n".join(map(Manifest(manifest.root, "").read, manifest.worked_on))
    imported = set(map(canonicalize_name, re.findall(r"(?m)^[ \t]*(?:import|from) (\w+)", code)))
    imported.discard(canonicalize_name(manifest.name))
    for name in filter(re.compile(r"\w[\w-]*").fullmatch, manifest.table(_EXTRAS)):
        wanted = [_parse(line) for line in manifest.strings(f"{_EXTRAS}.{name}")]
        if wanted and all(each and canonicalize_name(each.name) in imported for each in wanted):
            yield Part(f"the extra {name}", ("-r", "pyproject.toml", "--extra", name))


def _for(manifest: Manifest, purposes: tuple[str, ...]) -> Iterator[Part]:
    """The extras, groups and files that go by one of these names."""
    legacy = manifest.read("setup.py") + manifest.read("setup.cfg")
    dynamic = "optional-dependencies" in manifest.strings("project.dynamic")
    for name in purposes:
        extra, group = f"the extra {name}", f"the dependency group {name}"
        if _wanted(manifest.strings(f"project.optional-dependencies.{name}")):
            yield Part(extra, ("-r", "pyproject.toml", "--extra", name))
        elif (dynamic and name in _TEST) or (
            "extras_require" in legacy and re.search(rf"""['"\s({{]{name}['"]?\s*[:=]""", legacy)
        ):
            yield Part(extra, ("-e", f".[{name}]"), builds=True)
        members = _group(manifest, name)
        if not _own_extras(manifest, members):
            if _wanted(members):
                yield Part(group, ("--group", name))
            members = []
        listed = [
            *members,
            *poetry.requirements(manifest.table(f"tool.poetry.group.{name}.dependencies")),
            *poetry.requirements(manifest.table(f"tool.poetry.{name}-dependencies")),
            *manifest.strings(f"tool.uv.{name}-dependencies"),
            *manifest.strings(f"tool.pdm.dev-dependencies.{name}"),
            *manifest.strings(f"tool.hatch.envs.{name}.dependencies"),
            *manifest.strings(f"tool.hatch.envs.hatch-{name}.extra-dependencies"),
            *_pipfile(manifest, f"{name}-packages"),
        ]
        # uv would take `shop[cli]` from the index, where the name may even be a stranger's.
        own = _own_extras(manifest, listed)
        for wanted in sorted(set().union(*own.values())):
            yield Part(f"the extra {wanted}", ("-r", "pyproject.toml", "--extra", wanted))
        yield from _listed(group, [line for line in listed if line not in own])
        for file in filter(manifest.has, (form.format(name) for form in _FILE_FORMS)):
            yield from _file(manifest, file)


def _group(manifest: Manifest, name: str) -> list[str]:
    """The requirements of a dependency group and of the groups that it includes."""
    table = manifest.table("dependency-groups")
    groups = {canonicalize_name(key): entries for key, entries in table.items()}
    lines, pending = [], [name]
    while pending:
        entries = groups.pop(canonicalize_name(pending.pop()), None)
        for entry in entries if isinstance(entries, list) else []:
            if isinstance(entry, dict):
                pending.append(str(entry.get("include-group")))
            else:
                lines.append(str(entry))
    return lines


def _own_extras(manifest: Manifest, lines: list[str]) -> dict[str, set[str]]:
    """The lines that name the project itself, each with the extras that it asks for."""
    name = canonicalize_name(manifest.name)
    parsed = {line: _parse(line) for line in lines}
    return {line: r.extras for line, r in parsed.items() if r and canonicalize_name(r.name) == name}


def _tox(manifest: Manifest) -> Iterator[Part]:
    """What tox installs for every test environment: lines with a condition do not parse."""
    lines = _lines(manifest.option("tox.ini", "testenv", "deps"))
    plain = [line for line in lines if _parse(line) and not _own_extras(manifest, [line])]
    yield from _listed("the list in tox.ini", plain)


def _file(manifest: Manifest, file: str, *, required: bool = False) -> Iterator[Part]:
    lines = _lines(manifest.read(file))
    if _wanted(lines) or (manifest.root / manifest.path(file)).is_symlink():
        builds = any(re.match(r"(-e\s*|--editable[ =]\s*)?\.", line) for line in lines)
        yield Part(manifest.path(file), ("-r", file), required, builds)


def _listed(label: str, lines: list[str], *, required: bool = False) -> Iterator[Part]:
    lines = [line for line in lines if not line.startswith("-")]  # never an option
    if _wanted(lines):
        yield Part(label, tuple(lines), required)


def _pipfile(manifest: Manifest, section: str) -> list[str]:
    table = manifest.toml("Pipfile").get(section)
    locked: dict[str, Any] = {}
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        key = {"packages": "default", "dev-packages": "develop"}[section]
        locked = dict(json.loads(manifest.read("Pipfile.lock"))[key])
    return poetry.requirements(locked or (table if isinstance(table, dict) else {}))


def _wanted(entries: Iterable[str]) -> bool:
    """Whether a list asks for more than the tools that we lend anyway."""
    for entry in entries:
        requirement = _parse(entry)
        if not requirement or requirement.name.lower() not in TOOLS:
            return True
        if any(limit.operator not in (">", ">=") for limit in requirement.specifier):
            return True
    return False


def _lines(text: str) -> list[str]:
    lines = (re.split(r"(?:^|\s)(?:#|--hash|\\$)", line)[0].strip() for line in text.splitlines())
    return [line for line in lines if line]


def _parse(line: str) -> Requirement | None:
    try:
        return Requirement(line)
    except (InvalidRequirement, RecursionError):
        return None

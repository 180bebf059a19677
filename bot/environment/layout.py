"""Which project a file belongs to, and the name under which it is imported."""

import posixpath
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath

from bot.environment.manifest import Manifest

# fmt: off
_MARKS = (
    "pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile", "pytest.ini",
    "tox.ini",
)
# fmt: on
_NEVER_PROJECTS = ("src", "test", "tests", "doc", "docs")
_MAX_SCANNED = 3000
_IMPORT = re.compile(r"^[ \t]*(?:from +([\w.]+) +import[ (\s]+([\w, ]+)|import +([\w.]+))", re.M)


class Layout:
    """Answers from the files as they were copied, so a later write renames no module."""

    def __init__(self, root: Path, files: Sequence[str]) -> None:
        self._root = root
        self._files = frozenset(files)
        self._folders = {folder for file in files for folder in _ancestors(file)}
        self._roots: dict[str, str] = {}

    def project_dir(self, path: str) -> str:
        for folder in reversed(_ancestors(path)[1:]):
            if (
                any(f"{folder}/{mark}" in self._files for mark in _MARKS)
                and not self._is_package(folder)
                and posixpath.basename(folder) not in _NEVER_PROJECTS
            ):
                return folder
        return ""

    def import_root(self, path: str) -> str:
        if path not in self._roots:
            self._roots[path] = self._find_root(path)
        return self._roots[path]

    def module_name(self, path: str) -> str:
        return _dotted(path, self.import_root(path))

    def import_path(self, paths: Sequence[str]) -> list[str]:
        """The folders to import from when working on `paths`, the most specific first."""
        roots = [self.import_root(path) for path in paths]
        for project in [self.project_dir(path) for path in paths] or [""]:
            manifest = Manifest(self._root, project)
            roots += _declared_roots(manifest)
            source = manifest.path("src")
            inside = (f for f in self._files if f.startswith(f"{source}/") and f.endswith(".py"))
            if (sample := min(inside, default=None)) and self.import_root(sample) == source:
                roots.append(source)
            roots.append(project)
        return list(dict.fromkeys(roots))

    def _find_root(self, path: str) -> str:
        manifest = Manifest(self._root, self.project_dir(path))
        chain = _ancestors(path)
        chain = chain[chain.index(manifest.folder) :]
        declared = [folder for folder in chain[1:] if folder in _declared_roots(manifest)]
        if declared and _importable(path, declared[-1]):
            return declared[-1]
        # No root lies inside a package, except that `src` often has a stray __init__.py.
        source = manifest.path("src")
        packages = [n for n, f in enumerate(chain) if n and self._is_package(f) and f != source]
        chain = chain[: packages[0]] if packages else chain
        choices = [folder for folder in chain if _importable(path, folder)] or [
            _ancestors(path)[-1]
        ]
        if len(choices) == 1:
            return choices[0]
        for folder in choices:
            if self._is_imported_from(path, folder):
                return folder
        if source in choices:
            return choices[0] if self._is_package(source) else source
        own_name = re.split(r"[-.]", manifest.name.lower())[0], manifest.name.replace("-", "_")
        if _dotted(path, choices[0]).partition(".")[0] in own_name:
            return choices[0]
        if not packages and (
            choices[-1] not in self._folders
            or re.search(r"^\s*from +\.", Manifest(self._root, "").read(path), re.M)
        ):
            return choices[0]  # a new package, or a namespace package
        return choices[-1]

    def _is_package(self, folder: str) -> bool:
        return f"{folder}/__init__.py" in self._files

    def _is_imported_from(self, path: str, root: str) -> bool:
        """Whether the repository imports this file, or one beside it, as seen from `root`."""
        folder = posixpath.dirname(path)
        if folder == root:
            return False
        near = [f for f in self._files if f.startswith(f"{folder}/") and f.endswith(".py")]
        return any(
            ".".join(_dotted(f, root).split(".")[:2]) in self._imports for f in [path, *near]
        )

    @cached_property
    def _imports(self) -> set[str]:
        """The first one and two parts of every name that the repository imports."""
        reader = Manifest(self._root, "")
        names = set()
        for file in sorted(f for f in self._files if f.endswith(".py"))[:_MAX_SCANNED]:
            for package, members, module in _IMPORT.findall(reader.read(file)):
                for member in members.split(","):
                    parts = f"{package or module}.{member.strip().partition(' ')[0]}".split(".")
                    names |= {parts[0], ".".join(parts[:2])}
        return names


def _declared_roots(manifest: Manifest) -> list[str]:
    """Where the build backend or pytest is told that the code lies."""
    hatch = ("tool.hatch.build.targets.wheel", "tool.hatch.build")
    poetry = [entry for entry in manifest.items("tool.poetry.packages") if isinstance(entry, dict)]
    named = [
        manifest.table("tool.setuptools.package-dir").get(""),
        *manifest.strings("tool.setuptools.packages.find.where"),
        *(entry.get("from") for entry in poetry),
        *(
            posixpath.dirname(p.rstrip("/"))
            for t in hatch
            for p in manifest.strings(f"{t}.packages")
        ),
        *(source for table in hatch for source in manifest.strings(f"{table}.sources")),
        manifest.text("tool.pdm.build.package-dir"),
        manifest.text("tool.maturin.python-source"),
        manifest.text("tool.uv.build-backend.module-root"),
        *re.findall(r"^\s*=\s*(\S+)", manifest.option("setup.cfg", "options", "package_dir"), re.M),
        *re.findall(
            r"""package_dir\s*=\s*\{\s*['"]{2}\s*:\s*['"]([^'"]+)""", manifest.read("setup.py")
        ),
    ]
    # pytest's list may hold both "." and a folder that the tests import as a package.
    tested = [
        *" ".join(manifest.strings("tool.pytest.ini_options.pythonpath")).split(),
        *manifest.strings("tool.pytest.pythonpath"),
        *manifest.option("pytest.ini", "pytest", "pythonpath").split(),
    ]
    if "." not in tested:
        named += tested
    roots = [manifest.path(name) for name in named if name and isinstance(name, str)]
    return [root for root in roots if not root.startswith(("/", ".."))]


def _ancestors(path: str) -> list[str]:
    """The folders above a file, from the root ("") down."""
    parts = PurePosixPath(path).parts[:-1]
    return ["/".join(parts[:n]) for n in range(len(parts) + 1)]


def _importable(path: str, root: str) -> bool:
    return all(part.isidentifier() for part in PurePosixPath(path).relative_to(root).parts[:-1])


def _dotted(path: str, root: str) -> str:
    parts = PurePosixPath(path).relative_to(root).with_suffix("").parts
    return ".".join(parts[:-1] if parts[-1] == "__init__" and len(parts) > 1 else parts)

"""Put together what sandboxed code runs in: an interpreter, its packages and a view of them."""

import os
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from packaging.utils import canonicalize_name

from bot.budget import Budget
from bot.environment import (
    build,
    bytecode,
    copying,
    declared,
    interpreter,
    lending,
    local,
    requirements,
)
from bot.environment.choosing import Chooser
from bot.environment.installer import Installer
from bot.environment.interpreter import Interpreter
from bot.environment.manifest import Manifest
from bot.environment.view import View
from bot.errors import StubwrightError
from bot.progress import Progress
from bot.sandbox import folders
from bot.sandbox.confine import Sandbox
from bot.settings import Settings

# Empty settings, each with the files that its tool would otherwise look for further up.
_FENCES = {
    "pytest.ini": (
        "pyproject.toml",
        "pytest.ini",
        ".pytest.ini",
        "pytest.toml",
        ".pytest.toml",
        "setup.cfg",
        "tox.ini",
    ),
    "ruff.toml": ("pyproject.toml", "ruff.toml", ".ruff.toml"),
}


class Environment:
    """Copies the repository. `adopt` or `build` then gives an interpreter, and `view` the rest."""

    def __init__(
        self,
        repository: Path,
        sandbox: Sandbox,
        progress: Progress,
        seconds: float,
        replaced: Mapping[str, bytes | None],
    ) -> None:
        self._repository = repository
        self._replaced = replaced
        self._sandbox = sandbox
        self._progress = progress
        self._deadline = time.monotonic() + seconds
        self.notices: list[str] = []
        self._editables: list[Path] = []
        # Under its own name, which some projects' tests and builds expect.
        self.copies = copying.make_folder(sandbox.home / "copies")
        self.root = self.copies / (repository.name or "root")
        self.listing = copying.survey(repository)
        self.listing.files = [p for p in self.listing.files if replaced.get(p, b"") is not None]
        self._copy()
        if omitted := self.listing.omitted:
            more = f" and {len(omitted) - 3} more" if len(omitted) > 3 else ""
            self.notice(
                f"Tests ran without {', '.join(sorted(omitted)[:3])}{more}: too large, "
                "unreadable, or a link out of the repository."
            )

    def notice(self, text: str) -> None:
        if text not in self.notices:
            self.notices.append(text)

    def adopt(self, manifests: Sequence[Manifest], settings: Settings) -> Interpreter:
        """The environment that the project already has."""
        python = local.choose(
            self._repository, manifests, settings.python, self._sandbox, self.notice
        )
        # Not for an environment that we build: its records are the repository's word.
        self._editables = local.editable_sources(python)
        return python

    def build(self, manifests: Sequence[Manifest], settings: Settings) -> Interpreter:
        """A new environment, unless there is nothing to install or the setting names one."""
        install = partial(self._install, manifests, settings)
        chooser = Chooser(self._sandbox, Budget(self._seconds_left()), self.notice)
        if not settings.python:
            return chooser.oldest(manifests, install)
        if version := interpreter.parse_version(settings.python):
            return install(chooser.named(version), False)
        python = local.named(self._repository, settings.python, self._sandbox)
        return python if python.scripts and not settings.setup else install(python.bare(), False)

    def _install(
        self, manifests: Sequence[Manifest], settings: Settings, python: Interpreter, strict: bool
    ) -> Interpreter:
        pending = [m for m in manifests if requirements.parts(m) or requirements.needs_building(m)]
        if not pending and not settings.setup:
            return python
        folder = self._sandbox.home / "env"
        if folder.exists():  # from an attempt that failed
            folders.remove(folder)
            folders.remove(self.root)
            self._copy()
        with Installer(self._sandbox, self._seconds_left()) as installer:
            for name in installer.index.stripped:
                self.notice(f"The credentials in {name} were kept from the installation.")
            builder = build.Builder(
                installer, python, self.root, folder, self._progress.step, self.notice, strict
            )
            builder.create()
            if settings.setup:
                builder.run_setup(settings.setup)
            else:
                for manifest in pending:
                    builder.install(manifest)
        self._sandbox.seal(self.copies, folder)
        self._restore()
        # A setup command may have made an environment of its own.
        made = [self.root / m.path(name) for m in manifests for name in (".venv", "venv")]
        folder = next(
            (f for f in made if not f.is_symlink() and (f / "pyvenv.cfg").is_file()), folder
        )
        try:
            return interpreter.probe(folder / "bin" / "python", self._sandbox)
        except StubwrightError as error:
            raise StubwrightError(
                f"The installation left a broken environment: {error}. Check the `setup` setting."
            ) from None

    def view(
        self,
        python: Interpreter,
        manifests: Sequence[Manifest],
        roots: Sequence[str],
        *,
        is_django: bool,
    ) -> View:
        view = View(self._sandbox.home / "view", python)
        present = python.distributions().keys()
        tools = (*lending.TOOLS, *[lending.DJANGO_PLUGIN] * (is_django and "django" in present))
        lacking = [tool for tool in tools if tool not in present]
        if lacking and python.version == sys.version_info[:2]:
            bytecode.compile_our_tools()
        unsuited = [t for t in lacking if not lending.lend(t, view.side, python.version, present)]
        if unsuited:
            self._fetch(unsuited, view, python)
        configured = (Manifest(self.root, ""), *manifests)
        needs_mypy = "mypy" not in present and any(m.configures_mypy for m in configured)
        if needs_mypy and (cause := self._install_aside(["mypy"], view, python)):
            self.notice(f"mypy could not be installed for {python.label}: {cause}.")
        for manifest in manifests:
            if text := declared.not_run(manifest, python.version):
                self.notice(text)
            if canonicalize_name(manifest.name) not in present:
                view.announce(manifest, manifest.version or build.PRETENDED_VERSION)
        view.arrange([self.root / root for root in roots], self._originals())
        self._sandbox.seal(view.folder)
        self._report_shadows(roots)
        self._fence()
        return view

    def _copy(self) -> None:
        files = [path for path in self.listing.files if path not in self._replaced]
        copying.copy(self._repository, self.root, replace(self.listing, files=files))
        for path, data in self._replaced.items():
            copying.write(self.root, path, data)

    def _restore(self) -> None:
        """Undo what the installation did to the repository's files; keep what it generated."""
        self._copy()
        self.listing = copying.survey(self.root)
        for folder in ("", *self.listing.folders):
            folders.remove(self.root / folder / "__pycache__")

    def _originals(self) -> dict[Path, Path]:
        """The repository and the editable installs beside it, each with its copy."""
        copies = {self._repository: self.root}
        for source in self._editables:
            if not any(map(source.is_relative_to, copies)):
                try:
                    target = self.copies / f"{self.root.name}-{len(copies)}"
                    copying.copy(source, target, copying.survey(source))
                    copies[source] = target
                except StubwrightError:
                    self.notice(f"The editable install in {source} is too large to test with.")
        return copies

    def _fetch(self, tools: list[str], view: View, python: Interpreter) -> None:
        """Install the releases of our tools that suit an older Python."""
        if cause := self._install_aside(tools, view, python):
            names = " and ".join(tools)
            problem = f"{names} could not be installed for {python.label}"
            if "pytest" in tools:
                raise StubwrightError(
                    f"{problem}: {cause}. Install {names} in the project's environment; in the "
                    "action, with the `setup` setting."
                )
            self.notice(f"{problem}, so the tests ran without.")

    def _install_aside(self, tools: list[str], view: View, python: Interpreter) -> str | None:
        """Install into the side folder. Returns the cause of a failure."""
        self._progress.step(f"Installing {' and '.join(tools)} for {python.label}")
        target = ["--python", str(python.binary), "--target", str(view.side)]
        with Installer(self._sandbox, self._seconds_left()) as installer:
            argv = [installer.uv, "pip", "install", "--only-binary", ":all:", *target, *tools]
            finished = installer.run(argv, python, write=[view.side])
        return None if finished.status == 0 else installer.cause(finished)

    def _report_shadows(self, roots: Sequence[str]) -> None:
        files = set(self.listing.files)
        for root in roots:
            for name in sorted(sys.stdlib_module_names):
                for path in (f"{root}/{name}.py", f"{root}/{name}/__init__.py"):
                    if path.lstrip("/") in files:
                        self.notice(f"{path.lstrip('/')} has the name of a standard module.")

    def _fence(self) -> None:
        """Keep tools from finding a stray /tmp/pyproject.toml, which they could not read."""
        above = self._sandbox.home.parents
        for fence, names in _FENCES.items():
            if any(os.path.isfile(folder / name) for folder in above for name in names):
                copying.write(self.copies, fence, b"")

    def _seconds_left(self) -> float:
        return self._deadline - time.monotonic()

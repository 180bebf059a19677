"""Make an environment for the project, as the action must."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bot.environment import copying, requirements
from bot.environment.installer import Installer
from bot.environment.interpreter import Interpreter
from bot.environment.manifest import Manifest
from bot.environment.requirements import Part
from bot.errors import StubwrightError
from bot.sandbox.command import Finished

# The copy has no .git to take a version from. A high one passes other packages' lower bounds.
PRETENDED_VERSION = "999.0.0"
_PRETEND = dict.fromkeys(
    (
        "SETUPTOOLS_SCM_PRETEND_VERSION",
        "PDM_BUILD_SCM_VERSION",
        "POETRY_DYNAMIC_VERSIONING_BYPASS",
        "UV_DYNAMIC_VERSIONING_BYPASS",
        "PBR_VERSION",
    ),
    PRETENDED_VERSION,
)


class IncompleteError(StubwrightError):
    """Something did not install. The tests may be able to do without it."""


@dataclass(frozen=True)
class Builder:
    """Installs into a new virtual environment. Its commands can write the copy."""

    installer: Installer
    python: Interpreter
    root: Path
    folder: Path  # of the environment
    step: Callable[[str], None]
    notice: Callable[[str], None]
    strict: bool = False  # leave nothing out: another Python may take it all

    def create(self) -> None:
        copying.make_folder(self.folder)
        options = ["--no-config", "--no-project", "--python", str(self.python.binary)]
        argv = [self.installer.uv, "venv", *options, str(self.folder)]
        finished = self.installer.run(argv, self.python, write=[self.folder])
        self._require(finished, "Cannot make a virtual environment", "Check the python setting.")

    def run_setup(self, command: str) -> None:
        self.step("Running the setup command")
        library = (
            self.python.binary.parent.parent / "lib" / "python{}.{}".format(*self.python.version)
        )
        bundled = [str(wheel) for wheel in library.glob("ensurepip/_bundled/pip-*.whl")]
        # If this fails, a command that needs pip will say so.
        self._install(["--no-config", *(bundled[:1] or ["pip"])], self.installer.home)
        shell = ["/bin/bash", "-o", "pipefail"] if Path("/bin/bash").exists() else ["/bin/sh"]
        finished = self._run([*shell, "-ec", command.replace("\r\n", "\n")], self.root, _PRETEND)
        self._require(finished, "The setup command failed", "Correct the `setup` setting.")

    def install(self, manifest: Manifest) -> None:
        """Install everything at once; if that fails, find out what can be had."""
        self.step(f"Installing the project's dependencies for {self.python.label}")
        parts = requirements.parts(manifest)
        pins = requirements.pins(manifest)
        if parts and (finished := self._try(manifest, parts, pins)).status != 0:
            self._require_if_strict(finished, "The dependencies do not install")
            parts = self._salvage(manifest, parts, pins)
        if requirements.needs_building(manifest) and not any("-e" in p.arguments for p in parts):
            self.step("Building the project")
            finished = self._install(
                ["--no-deps", "-e", "."], self.root / manifest.folder, _PRETEND
            )
            if finished.status != 0:
                self._require_if_strict(finished, "The project does not build")
                self.notice(
                    "The project could not be built, so files that its build generates are "
                    f"missing: {self.installer.cause(finished)}."
                )

    def _salvage(self, manifest: Manifest, parts: list[Part], pins: list[str]) -> list[Part]:
        kept = [part for part in parts if part.required]
        if kept:
            finished = self._try(manifest, kept, pins)
            if finished.status != 0 and pins and not finished.stopped:
                pins = []
                finished = self._try(manifest, kept, pins)
                if finished.status == 0:
                    self.notice("The locked versions could not be installed, so others were.")
            self._require(
                finished,
                f"Cannot install {kept[0].label}",
                f"If a package does not support {self.python.label}, name another version in the "
                "`python` setting. Otherwise give the installing command in the `setup` setting.",
            )
        for part in (part for part in parts if not part.required):
            finished = self._try(manifest, [*kept, part], pins)
            if finished.status != 0 and pins:  # one stale pin should not cost the whole part
                finished = self._try(manifest, [*kept, part], [])
            if finished.status == 0:
                kept.append(part)
            else:
                self.notice(
                    f"Tests may lack packages: {part.label} could not be installed, because of "
                    f"this: {self.installer.cause(finished)}."
                )
        return kept

    def _try(self, manifest: Manifest, parts: Sequence[Part], pins: list[str]) -> Finished:
        arguments = [argument for part in parts for argument in part.arguments]
        if pins:
            copying.write(self.installer.home, "pins.txt", "\n".join(pins).encode())
            arguments += ["--constraints", str(self.installer.home / "pins.txt")]
        # Only where needed: a dependency built from source would take the version too.
        builds = any(part.builds for part in parts) or manifest.table("tool.uv.sources")
        return self._install(arguments, self.root / manifest.folder, _PRETEND if builds else {})

    def _install(
        self, arguments: list[str], cwd: Path, env: dict[str, str] | None = None
    ) -> Finished:
        argv = [self.installer.uv, "pip", "install", *arguments]
        finished = self._run(argv, cwd, env or {})
        if finished.status and "Required uv version" in finished.output:
            return self._run([*argv, "--no-config"], cwd, env or {})
        return finished

    def _run(self, argv: list[str], cwd: Path, env: dict[str, str]) -> Finished:
        active = {
            "VIRTUAL_ENV": str(self.folder),
            "UV_PROJECT_ENVIRONMENT": str(self.folder),
            "UV_PYTHON": str(self.folder / "bin" / "python"),
        }
        return self.installer.run(
            argv,
            self.python,
            write=[self.folder, self.root],
            cwd=cwd,
            env=active | env,
            path=[self.folder / "bin"],
        )

    def _require_if_strict(self, finished: Finished, failure: str) -> None:
        if self.strict and not finished.stopped:
            raise IncompleteError(f"{failure}: {self.installer.cause(finished)}.")

    def _require(self, finished: Finished, failure: str, remedy: str) -> None:
        if finished.status != 0:
            raise StubwrightError(f"{failure}: {self.installer.cause(finished)}. {remedy}")

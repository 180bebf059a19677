"""Make an environment for the project, as the action must."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from bot.environment import copying, interpreter, poetry, requirements
from bot.environment.installer import Installer
from bot.environment.interpreter import Interpreter, Version
from bot.environment.manifest import Manifest
from bot.environment.requirements import Part
from bot.errors import StubwrightError
from bot.sandbox.confine import Finished, Sandbox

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


def choose_python(
    manifest: Manifest,
    setting: Version | None,
    sandbox: Sandbox,
    seconds: float,
    notice: Callable[[str], None],
) -> Interpreter:
    """The Python that is asked for: ours if it will do, else one installed, else a download."""
    ours = interpreter.ours()
    wishes = [setting] if setting else _wishes(manifest)
    if not wishes or ours.version in wishes:
        return ours
    store = sandbox.home / "pythons"
    found = interpreter.installed()
    cause = "the oldest supported is {}.{}".format(*interpreter.OLDEST)
    if not found.keys() & wishes and wishes[0] >= interpreter.OLDEST:
        with Installer(sandbox, seconds) as installer:
            options = ["--no-bin", "--compile-bytecode", "--install-dir", str(store)]
            argv = [installer.uv, "python", "install", *options, "{}.{}".format(*wishes[0])]
            cause = installer.cause(installer.run(argv, ours, write=[copying.make_folder(store)]))
        sandbox.seal(store)
        found = interpreter.installed(store)
    if binary := next((found[wish] for wish in wishes if wish in found), None):
        return interpreter.probe(binary, sandbox).bare()
    missing = "Python {}.{}".format(*wishes[0])
    if setting:
        raise StubwrightError(
            f"The setting python asks for {missing}, which cannot be had: {cause}. "
            f"Name another version, or remove the setting to use {ours.label}."
        )
    notice(f"The project asks for {missing}, which cannot be had, so {ours.label} ran the tests.")
    return ours


def _wishes(manifest: Manifest) -> list[Version]:
    """The versions that suit the project, the nearest to ours first; none if it does not say."""
    declared = (
        manifest.text("project.requires-python")
        or poetry.specifier(manifest.text("tool.poetry.dependencies.python"))
        or manifest.option("setup.cfg", "options", "python_requires")
    )
    try:
        allowed = SpecifierSet(declared)
    except InvalidSpecifier:
        allowed = SpecifierSet()
    suitable = [
        (3, minor)
        for minor in sorted(range(30), key=lambda minor: abs(minor - sys.version_info.minor))
        if any(f"3.{minor}.{patch}" in allowed for patch in range(30))
    ]
    text = manifest.read(".python-version") or Manifest(manifest.root, "").read(".python-version")
    pinned = [interpreter.parse_version(line) for line in text.splitlines()]
    return [version for version in pinned if version and version in suitable][:1] or suitable


@dataclass(frozen=True)
class Builder:
    """Installs into a new virtual environment. Its commands can write the copy."""

    installer: Installer
    python: Interpreter
    root: Path
    folder: Path  # of the environment
    step: Callable[[str], None]
    notice: Callable[[str], None]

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
        self.step("Installing the project's dependencies")
        parts = requirements.parts(manifest)
        pins = requirements.pins(manifest)
        if parts and self._try(manifest, parts, pins).status != 0:
            parts = self._salvage(manifest, parts, pins)
        if requirements.needs_building(manifest) and not any("-e" in p.arguments for p in parts):
            self.step("Building the project")
            finished = self._install(
                ["--no-deps", "-e", "."], self.root / manifest.folder, _PRETEND
            )
            if finished.status != 0:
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

    def _require(self, finished: Finished, failure: str, remedy: str) -> None:
        if finished.status != 0:
            raise StubwrightError(f"{failure}: {self.installer.cause(finished)}. {remedy}")

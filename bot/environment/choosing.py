"""Which Python the action tests on: the oldest that the project declares and that works."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bot.budget import Budget
from bot.environment import copying, declared, interpreter, lending
from bot.environment.build import IncompleteError
from bot.environment.installer import Installer
from bot.environment.interpreter import Interpreter, Version, label
from bot.environment.manifest import Manifest
from bot.errors import StubwrightError
from bot.sandbox.confine import Sandbox

# Makes the environment. Unless told to be strict, it leaves out what tests may do without.
Install = Callable[[Interpreter, bool], Interpreter]


@dataclass
class Chooser:
    sandbox: Sandbox
    budget: Budget
    notice: Callable[[str], None]
    _lacking: dict[Version, str] = field(default_factory=dict)  # why each cannot be had
    _download_failure: str = ""

    def named(self, version: Version) -> Interpreter:
        try:
            return self._obtain(version)
        except StubwrightError as error:
            raise StubwrightError(
                f"The setting python asks for {label(version)}, which cannot be had: {error}. "
                "Name another version, or remove the setting."
            ) from None

    def oldest(self, manifests: Sequence[Manifest], install: Install) -> Interpreter:
        """The first on which everything installs; else the first that gets what is required."""
        wishes = _wishes(manifests)
        errors: dict[Version, StubwrightError] = {}
        for python, strict in self._attempts(wishes, errors):
            try:
                installed = install(python, strict)
            except StubwrightError as error:
                if not self.budget.left:
                    raise
                errors[python.version] = error
                continue
            if python.version != wishes[0]:
                cause = self._lacking.get(wishes[0]) or (
                    f"{label(wishes[0])} was tried first. {errors[wishes[0]]}"
                )
                self.notice(f"{cause} So {python.label} ran the tests.")
            return installed
        raise next(iter(errors.values()))

    def _attempts(
        self, wishes: Sequence[Version], errors: Mapping[Version, StubwrightError]
    ) -> Iterator[tuple[Interpreter, bool]]:
        """Each Python, and whether to be strict. `errors` fills as attempts fail."""
        tried: list[Interpreter] = []
        for version in wishes:
            try:
                python = self._obtain(version)
                self._require_pytest(python)
            except StubwrightError as error:
                self._lacking[version] = (
                    f"The project asks for {label(version)}, which cannot be had: {error}."
                )
                continue
            yield python, bool(tried) or version != wishes[-1]
            tried.append(python)
        for python in tried:
            if isinstance(errors[python.version], IncompleteError):
                yield python, False
        if not tried:
            yield interpreter.ours(), False

    def _obtain(self, version: Version) -> Interpreter:
        if version == (ours := interpreter.ours()).version:
            return ours
        if version < interpreter.OLDEST:
            raise StubwrightError(f"the oldest supported is {label(interpreter.OLDEST)}")
        binary = interpreter.installed().get(version) or self._download(version)
        return interpreter.probe(binary, self.sandbox).bare()

    def _download(self, version: Version) -> Path:
        if self._download_failure:
            raise StubwrightError(self._download_failure)
        number = "{}.{}".format(*version)
        store = copying.make_folder(self.sandbox.home / f"python-{number}")
        with Installer(self.sandbox, self.budget.left) as installer:
            options = ["--no-bin", "--compile-bytecode", "--install-dir", str(store)]
            argv = [installer.uv, "python", "install", *options, number]
            cause = installer.cause(installer.run(argv, interpreter.ours(), write=[store]))
        self.sandbox.seal(store)
        if binary := interpreter.installed(store).get(version):
            return binary
        if "No download found" not in cause:  # the next would wait for the same host
            self._download_failure = cause
        raise StubwrightError(cause)

    def _require_pytest(self, python: Interpreter) -> None:
        """Ours does not run on an old Python, and a job may have no index to get another from."""
        if lending.suits("pytest", python.version):
            return
        with Installer(self.sandbox, self.budget.left) as installer:
            target = ["--python", str(python.binary), "--target", str(installer.home / "tmp")]
            argv = [installer.uv, "pip", "install", "--dry-run", *target, "pytest"]
            finished = installer.run(argv, python, write=[])
        if finished.status != 0:
            raise StubwrightError(f"there is no pytest for it ({installer.cause(finished)})")


def _wishes(manifests: Sequence[Manifest]) -> list[Version]:
    """Oldest first. A project that does not say gets ours first, and then ever older ones."""
    ours = interpreter.ours().version
    first, *others = map(declared.allowed, manifests)
    allowed = [v for v in first if all(v in other for other in others)] or list(first)
    floor = max(filter(None, map(declared.oldest, manifests)), default=None)
    if floor is None:
        return [v for v in allowed[::-1] if interpreter.OLDEST <= v <= ours] or allowed[-1:]
    best, *rest = [version for version in allowed if version >= floor] or allowed
    installed = interpreter.installed()
    return [best, *(version for version in rest if version <= ours or version in installed)]

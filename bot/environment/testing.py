"""What a project's files say about the way in which its tests are run."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from functools import cached_property

from bot.environment.manifest import Manifest

_SETTINGS = ("pyproject.toml", "pytest.toml", "pytest.ini", ".pytest.ini", "setup.cfg", "tox.ini")
_SECTION = re.compile(r"(?ms)^\[(?:tool[.:])?pytest\b.*?(?=^\[(?!tool\.pytest)|\Z)")
_DECLARING = re.compile(r"(.*/)?(.*requirements.*\.(txt|in)|setup\.py|Pipfile|noxfile\.py)")
_DJANGO_SETTINGS = r"DJANGO_SETTINGS_MODULE|--ds\b"


class Testing:
    """Of one project. `files` are those of the whole repository; paths are relative to that."""

    __test__ = False

    def __init__(self, manifest: Manifest, files: Sequence[str], env: Mapping[str, str]) -> None:
        self._manifest, self._env = manifest, env
        self._reader = Manifest(manifest.root, "")
        self._files = [f for f in files if f.startswith(posixpath.join(manifest.folder, ""))]

    @cached_property
    def options(self) -> str:
        """The text of pytest's settings."""
        return "\n".join(
            s for name in _SETTINGS for s in _SECTION.findall(self._manifest.read(name))
        )

    @cached_property
    def conftests(self) -> list[str]:
        return self._named("conftest.py")

    @cached_property
    def mentions_pytest(self) -> bool:
        lists = (self._reader.read(f) for f in self._files if _DECLARING.fullmatch(f))
        texts = (*map(self._manifest.read, _SETTINGS), *lists)
        return bool(self.conftests) or any("pytest" in text for text in texts)

    @cached_property
    def manage(self) -> str | None:
        """Django's manage.py, if nothing else names the settings."""
        named = re.compile(rf"{_DJANGO_SETTINGS}|settings\.configure\(|django\.setup\(")
        if any(map(named.search, (self.options, *map(self._reader.read, self.conftests)))):
            return None
        return next((f for f in self._named("manage.py") if "django" in self._reader.read(f)), None)

    @cached_property
    def needs_django_plugin(self) -> bool:
        return bool(
            self.manage or re.search(_DJANGO_SETTINGS, " ".join([self.options, *self._env]))
        )

    def folder_for(self, path: str) -> str | None:
        """Where pytest loads the conftest.py files that suit a module. None if it adds nothing."""
        if self.conftests:
            return posixpath.dirname(max(self.conftests, key=lambda file: _nearness(file, path)))
        has_plugins = re.search(r"(?m)^env\w*\s*=|pytest_env|\W-p\b", self.options)
        return self._manifest.folder if has_plugins or self.needs_django_plugin else None

    def _named(self, name: str) -> list[str]:
        found = (file for file in self._files if posixpath.basename(file) == name)
        return sorted(found, key=lambda file: file.count("/"))


def _nearness(conftest: str, path: str) -> tuple[int, ...]:
    """The one in the module's own folders or in its tests, and else the outermost."""
    folders = set(conftest.split("/")[:-1])
    strange = folders - set(path.split("/")) - {"test", "tests"}
    return -len(strange), len(folders) * (-1 if strange else 1)

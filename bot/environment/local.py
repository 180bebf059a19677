"""Choose the environment that a person already has for the project."""

import json
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from packaging.utils import canonicalize_name

from bot.environment import interpreter, requirements
from bot.environment.interpreter import Interpreter
from bot.environment.manifest import Manifest
from bot.errors import StubwrightError
from bot.sandbox.confine import Sandbox

_FOLDERS = (".venv", "venv", "env", ".env")


def choose(
    repository: Path,
    manifests: Sequence[Manifest],
    setting: str | None,
    sandbox: Sandbox,
    notice: Callable[[str], None],
) -> Interpreter:
    wanted = interpreter.parse_version(setting or "")
    if setting and not wanted:
        return named(repository, setting, sandbox)
    own = _own(repository, manifests, sandbox)
    if own and wanted in (None, own.version):
        return own
    if own:
        notice(f"The project's environment has {own.label}, not {setting}, so it is not used.")
    elif any(map(requirements.names, manifests)):
        notice("No virtual environment was found, so the project's dependencies may be missing.")
    if wanted is None or wanted == sys.version_info[:2]:
        return interpreter.ours()
    if binary := interpreter.installed().get(wanted):
        return named(repository, str(binary), sandbox)
    raise StubwrightError(
        f"The setting python is {setting}, which is not installed or is older than "
        "{}.{}. Install it, or give the path of an interpreter.".format(*interpreter.OLDEST)
    )


def named(repository: Path, setting: str, sandbox: Sandbox) -> Interpreter:
    """The interpreter that the `python` setting names by path, environment or command."""
    try:
        path = repository / os.path.expanduser(setting)
        if not path.exists() and "/" not in setting:
            path = Path(shutil.which(setting) or path)
        return interpreter.probe(path / "bin" / "python" if path.is_dir() else path, sandbox)
    except (StubwrightError, OSError, ValueError) as error:
        raise StubwrightError(
            f"The setting python cannot be used: {error}. "
            "Give a version such as 3.12, or the path of an interpreter."
        ) from None


def editable_sources(chosen: Interpreter) -> list[Path]:
    """The folders of the other projects that are installed in editable mode."""
    sources = []
    for name, record in chosen.distributions().items():
        with suppress(ValueError, LookupError, TypeError, OSError, RecursionError):
            origin = json.loads(Manifest(record.parent, record.name).read("direct_url.json"))
            if name != "stubwright" and origin["dir_info"]["editable"]:
                folder = Path(unquote(urlsplit(origin["url"]).path)).resolve()
                is_project = any((folder / f).is_file() for f in ("pyproject.toml", "setup.py"))
                if is_project and not Path.home().is_relative_to(folder):
                    sources.append(folder)
    return sources


def _own(repository: Path, manifests: Sequence[Manifest], sandbox: Sandbox) -> Interpreter | None:
    start = repository / manifests[0].folder
    places = [folder for folder in (start, *start.parents) if folder.is_relative_to(repository)]
    beside = [place / name for place in places for name in _FOLDERS]
    active = [Path(os.environ[v]) for v in ("VIRTUAL_ENV", "CONDA_PREFIX") if os.environ.get(v)]
    for folder in filter(interpreter.is_environment, beside + active):
        try:
            found = interpreter.probe(folder / "bin" / "python", sandbox)
        except StubwrightError as error:
            raise StubwrightError(
                f"The environment {folder} cannot be used: {error}. "
                "Make it again, or name another with the python setting."
            ) from None
        if folder in beside or not folder.samefile(sys.prefix) or _serves(found, manifests):
            return found
    return None


def _serves(found: Interpreter, manifests: Sequence[Manifest]) -> bool:
    """Whether the environment that we run in is also the project's."""
    present = found.distributions().keys()
    return any(
        canonicalize_name(manifest.name) in present
        or ((needed := requirements.names(manifest)) and needed <= present)
        for manifest in manifests
    )

"""The virtual environment through which sandboxed code sees the project's packages.

It holds no package of the project's, only a start-up file that arranges the import path.
So a subprocess sees the same modules as its parent, whatever its flags and variables.
"""

import os
import py_compile
import re
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import bot
from bot.environment import startup
from bot.environment.interpreter import Interpreter
from bot.environment.manifest import Manifest
from bot.source import SourceError, read_file

HARNESS = "_stubwright"

_PACKAGE = Path(bot.__file__).resolve().parent
_PYTHON_SCRIPT = re.compile(rb"#!(?:[^\n]*python[^\n]*\n|/bin/sh\n(?='''exec'))")


class View:
    def __init__(self, folder: Path, interpreter: Interpreter) -> None:
        self.folder = folder
        self.python = folder / "bin" / "python"
        self.side = folder / "side"  # our harness, and what we lend
        self.harness = self.side / HARNESS
        self._interpreter = interpreter
        name = "python{}.{}".format(*interpreter.version)
        self._site = folder / "lib" / name / "site-packages"
        for path in (self.python.parent, self.harness, self._site):
            path.mkdir(parents=True)
        (folder / "lib64").symlink_to("lib")
        for alias in ("python", "python3", name):
            (self.python.parent / alias).symlink_to(interpreter.binary)
        (folder / "pyvenv.cfg").write_text(
            f"home = {interpreter.binary.parent}\ninclude-system-site-packages = false\n", "utf-8"
        )
        for script in (_PACKAGE / "runs" / "harness").glob("*.py"):
            _write_module(self.harness / script.name, script.read_text("utf-8"))
        if interpreter.scripts:
            self._adopt_scripts(interpreter.scripts)

    @property
    def search_path(self) -> str:
        own = [self.python.parent, *filter(None, [self._interpreter.scripts])]
        return os.pathsep.join([*map(str, own), "/usr/local/bin", "/usr/bin", "/bin"])

    def arrange(self, roots: Sequence[Path], copies: Mapping[Path, Path]) -> None:
        """From now on import from `roots` first, and from a copy in place of its original."""
        arguments = (
            [str(root) for root in roots],
            [str(site) for site in self._interpreter.sites],
            [str(self.side)],
            {str(original): str(copy) for original, copy in copies.items()},
            str(_PACKAGE),
        )
        source = Path(startup.__file__).read_text("utf-8") + f"\n\narrange{arguments!a}\n"
        _write_module(self._site / "_stubwright_start.py", source)
        (self._site / "stubwright.pth").write_text("import _stubwright_start\n")

    def announce(self, manifest: Manifest, version: str) -> None:
        """Let a project that is not installed look up its own version."""
        name = re.sub(r"[-_.]+", "_", manifest.name)
        if re.fullmatch(r"\w{1,100}", name) and re.fullmatch(r"[\w.+!-]{1,100}", version):
            record = self.side / f"{name}-{version}.dist-info"
            record.mkdir(exist_ok=True)
            (record / "METADATA").write_text(
                f"Metadata-Version: 2.1\nName: {manifest.name}\nVersion: {version}\n", "utf-8"
            )

    def lent(self) -> frozenset[str]:
        """The top-level modules that only the side folder provides."""
        names = {path.name.removesuffix(".py") for path in self.side.iterdir()}
        own = {p.name.removesuffix(".py") for s in self._interpreter.sites for p in s.iterdir()}
        return frozenset(filter(str.isidentifier, names - own - {"__pycache__", "bin"}))

    def _adopt_scripts(self, scripts: Path) -> None:
        """A package's command would start the project's interpreter, and so miss the copy."""
        for file in scripts.iterdir():
            with suppress(SourceError, FileExistsError):
                data = read_file(scripts, file.name, 20_000) or b""
                if first := _PYTHON_SCRIPT.match(data):
                    with open(self.python.parent / file.name, "xb") as script:
                        script.write(b"#!/usr/bin/env python\n" + data[first.end() :])
                        os.fchmod(script.fileno(), 0o755)


def _write_module(file: Path, source: str) -> None:
    """With its bytecode, which sandboxed code could not save. Another Python passes that over."""
    file.write_text(source, "utf-8")
    cached = file.parent / "__pycache__" / f"{file.stem}.{sys.implementation.cache_tag}.pyc"
    py_compile.compile(str(file), str(cached), doraise=True, optimize=0)

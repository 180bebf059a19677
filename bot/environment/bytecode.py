"""Compile once what every later run would compile again, since those can save nothing."""

import importlib.util
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from bot.environment import copying
from bot.environment.interpreter import Interpreter
from bot.environment.view import View
from bot.sandbox.command import library_path

SECONDS = 10  # for each job; what is left uncompiled only runs slower
WORTHWHILE_BYTES = 500_000

# Importing compiles only the modules that are needed, a small part of pygments.
_IMPORT_TOOLS = """
import os, sys
sys.dont_write_bytecode = False
os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
import pytest
pytest.main(["--collect-only", ".", "-c", os.devnull, "--noconftest", "--rootdir=.",])
import coverage
"""
# Python checks such bytecode against a hash of its source, so it cannot go stale.
_COMPILE = ("-ISm", "compileall", "-qq", "--invalidation-mode=checked-hash", "-x", "/tests?/")


def compile_our_tools() -> None:
    """Let Python cache our own pytest and coverage, so that their copies come compiled.

    uv installs no bytecode, and we never import them ourselves. No code of the project's runs.
    """
    specs = filter(None, map(importlib.util.find_spec, ("_pytest", "coverage")))
    lacking = [
        Path(s.origin).parent for s in specs if s.origin and not Path(s.cached or "").exists()
    ]
    if any(os.access(folder, os.W_OK) for folder in lacking):
        with tempfile.TemporaryDirectory() as empty, suppress(subprocess.TimeoutExpired):
            argv = [sys.executable, "-Ic", _IMPORT_TOOLS]
            subprocess.run(
                argv, cwd=empty, env=library_path(), capture_output=True, timeout=SECONDS
            )


def jobs(
    view: View, python: Interpreter, packages: Sequence[Path]
) -> Iterator[tuple[list[str], Path]]:
    """Commands to run before any candidate does, each with the folder that it writes."""
    tools = [view.side / name for name in ("_pytest", "coverage")]
    if any(tool.is_dir() and not (tool / "__pycache__").is_dir() for tool in tools):
        yield [str(view.python), "-c", _IMPORT_TOOLS], view.side
    for package in packages:
        if package.is_dir() and package == package.resolve() and _is_large(package):
            yield [str(python.binary), *_COMPILE, str(package)], package


def _is_large(package: Path) -> bool:
    sources = (package / file for file in copying.survey(package).files if file.endswith(".py"))
    return sum(source.stat().st_size for source in sources) > WORTHWHILE_BYTES

"""Sandboxed Pythons that are started ahead of their runs, while a core is free."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from bot.environment.resident import Resident
from bot.runs.stage import Stage

Script = Literal["audit", "cases", "effects", "explore", "reporter", "script"]

# The slowest to import of those that the harness uses.
_STANDARD = ("ast", "dataclasses", "hashlib", "inspect", "json", "runpy", "signal", "typing")
_FOR_SCRIPT = {
    "explore": ("datetime", "decimal", "fractions", "logging", "pickle", "random", "tempfile"),
    "reporter": ("pytest", "coverage", "pdb", "unittest", "xml.etree.ElementTree"),
}


class Python(NamedTuple):
    """What is fixed when one starts."""

    script: Script
    hash_seed: int = 0
    may_write: bool = True  # to the copy

    @property
    def variables(self) -> dict[str, str]:
        return {"PYTHONHASHSEED": str(self.hash_seed)}

    def arguments(self, scratch: Path) -> list[str]:
        return ["-m", f"_stubwright.{self.script}", str(scratch / "job.json")]


class Paused:
    def __init__(self) -> None:
        self._ready: dict[tuple[Python, str], Resident] = {}

    def expect(self, python: Python, stage: Stage, path: str) -> None:
        """Have one ready for a run about this file."""
        if stage.workspace.is_sandboxed and (python, stage.folder) not in self._ready:
            pytest = ["pytest"] * bool(stage.as_job(path)["folder"])
            modules = [*_STANDARD, *_FOR_SCRIPT.get(python.script, ()), *pytest]
            self._ready[python, stage.folder] = _started(python, stage, modules)

    def take(self, python: Python, stage: Stage) -> Resident:
        """One that is ready, or else a new one. The caller closes it."""
        return self._ready.pop((python, stage.folder), None) or _started(python, stage, ())


def _started(python: Python, stage: Stage, modules: Sequence[str]) -> Resident:
    return stage.workspace.paused(
        python.arguments, stage.cwd, python.variables, modules, may_write=python.may_write
    )

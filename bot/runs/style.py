"""Format and lint new code with the project's own settings."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from bot.environment import declared
from bot.environment.manifest import Manifest
from bot.environment.workspace import Finished, Quota
from bot.runs.versions import Tree, Version
from bot.settings import read_toml

PARENTHESES = "UP034"
SIMPLER = f"{PARENTHESES},C4,SIM,RET505,RET506,RET507,RET508,PIE808,PLR5501,F541,E713,E714,FURB136"
_FIX = ("--fix-only", "--no-unsafe-fixes", "--no-show-fixes")  # their list would follow the code
_RUFF_OLDEST = (3, 7)
_RUFF_SECONDS = 20
_RUFF_OUTPUT = 4_000_000
_CAUSE_LENGTH = 300
_MYPY_OPTIONS = ("--no-pretty", "--no-color-output", "--hide-absolute-path", "--no-error-summary")
_MYPY_LINE = re.compile(r"(?m)^(.+?\.py):(\d+)(?::\d+)*: error: (.*)$")


class UncheckedError(Exception):
    """A tool gave no findings to read. The message completes "It was not checked: …"."""


@dataclass(frozen=True)
class Finding:
    path: str
    line: int
    text: str


class Style:
    """The settings that govern one file. The tools read them, so they run in the sandbox."""

    def __init__(self, tree: Tree, path: str) -> None:
        self._tree = tree
        self._path = path

    @cached_property
    def _folders(self) -> list[PurePosixPath]:
        return list(PurePosixPath(self._path).parents)

    def _tool(self, name: str) -> dict[str, Any] | None:
        for folder in self._folders:
            path = str(folder / "pyproject.toml")
            tools = read_toml(path, self._tree.read(path)).get("tool")
            if isinstance(tools, dict) and isinstance(table := tools.get(name), dict):
                return table
        return None

    def _has(self, *names: str) -> bool:
        return any(self._tree.read(str(f / n)) is not None for f in self._folders for n in names)

    @cached_property
    def uses_ruff(self) -> bool:
        return self._tool("ruff") is not None or self._has("ruff.toml", ".ruff.toml")

    @cached_property
    def uses_mypy(self) -> bool:
        root = self._tree.workspace.root
        return any(Manifest(root, str(folder)).configures_mypy for folder in self._folders)

    @cached_property
    def oldest_python(self) -> tuple[int, int]:
        workspace = self._tree.workspace
        manifest = Manifest(workspace.root, workspace.project_dir(self._path))
        return declared.missed(manifest, workspace.version) or workspace.version

    def format(self, path: str, text: str) -> str:
        """The text as the project's formatter would leave it; unchanged if that fails."""
        options = []
        black = self._tool("black")
        if black is not None:
            length = black.get("line-length", black.get("line_length", 88))
            options.append(f"line-length = {length if isinstance(length, int) else 88}")
            if black.get("skip-string-normalization", black.get("skip_string_normalization")):
                options.append(self._file_quotes())
        elif not self.uses_ruff:
            options.append(self._file_quotes())
        return self._rewrite(["format", *(f"--config={o}" for o in options)], path, text)

    def fix(self, path: str, text: str) -> str:
        """Apply the safe fixes of the project's ruff rules."""
        if not self.uses_ruff:
            return text
        # The two that respell a parametrize table are unsafe only for tables built at run time.
        tables = "--config=lint.extend-safe-fixes = ['PT006', 'PT007']"
        return self._rewrite(["check", *_FIX, tables], path, text)

    def simplify(self, path: str, text: str, rules: str = SIMPLER) -> str:
        """Apply the safe fixes of some rules, whatever the project's own are."""
        target = "--target-version=py{}{}".format(*max(self.oldest_python, _RUFF_OLDEST))
        return self._rewrite(
            ["check", "--isolated", *_FIX, f"--select={rules}", target], path, text
        )

    def tidy_imports(self, path: str, before: str, after: str, rule: str) -> str:
        """Keep a file's imports sorted (I001) or used (F401), if they were so before."""
        check = ["check", *_FIX, f"--select={rule}"]
        is_kept = self._rewrite(check, path, before) == before
        return self._rewrite(check, path, after) if is_kept else after

    def wants_docstrings(self, path: str) -> bool:
        """Whether the project's ruff rules ask for one on each function of this file."""
        check = ["check", "--no-fix", "--no-fix-only", "--output-format=json"]
        probe = "def test():\n    pass\n"
        return self.uses_ruff and (
            '"D103"' in self._ruff([*check, f"--stdin-filename={path}", "-"], probe).output
        )

    def findings(self, version: Version, paths: Sequence[str]) -> list[Finding]:
        """Ruff's findings; with no rules of the project's, only syntax too new for it."""
        rules = [] if self.uses_ruff else ["--select=E9"]
        arguments = ["check", "--no-fix", "--no-fix-only", "--exit-zero", "--output-format=json"]
        self._tree.show(version)
        root = self._tree.workspace.root.resolve()
        finished = self._ruff([*arguments, *rules, "--", *paths])
        try:
            return [
                Finding(
                    str(PurePosixPath(item["filename"]).relative_to(root)),
                    int(item["location"]["row"]),
                    f"ruff: {item['code']} {item['message']}",
                )
                for item in json.loads(finished.output)
            ]
        except (ValueError, LookupError, TypeError):
            raise self._failure(finished) from None

    def type_errors(self, version: Version, paths: Sequence[str], seconds: float) -> list[Finding]:
        """What the project's own mypy says, or else the one that we lend it."""
        workspace = self._tree.workspace
        folder = workspace.project_dir(self._path)
        self._tree.show(version)
        # A lent mypy needs the packages that came with it, not the project's older ones.
        env = {"PYTHONPATH": str(workspace.harness.parent)} if "mypy" in workspace.lent else {}
        with workspace.scratch() as scratch:
            options = [f"--cache-dir={scratch / 'cache'}", *_MYPY_OPTIONS]
            finished = workspace.python(
                ["-m", "mypy", *options, *(str(workspace.root / path) for path in paths)],
                scratch=scratch,
                limits=Quota(seconds=seconds),
                cwd=workspace.root / folder,
                env=env,
            )
        found = _MYPY_LINE.findall(finished.output)
        if finished.output.strip().endswith("No module named mypy"):
            raise UncheckedError("it is not installed. Add it to the project's environment")
        if finished.status != 0 and not (finished.status == 1 and found):
            raise self._failure(finished)
        return [
            Finding(str(PurePosixPath(folder, path)), int(line), f"mypy: {text}")
            for path, line, text in found
        ]

    def _failure(self, finished: Finished) -> UncheckedError:
        if finished.stopped:
            return UncheckedError(f"it reached the sandbox's limit on {finished.stopped}")
        output = finished.output.replace(f"{self._tree.workspace.root}/", "").replace("`", "'")
        lines = output.strip().splitlines() or [f"status {finished.status}"]
        is_crash = lines[0].startswith("Traceback")
        said = " ".join(" ".join(lines[-1:] if is_crash else lines[:3]).split())
        return UncheckedError(f"it stopped with `{said[:_CAUSE_LENGTH]}`")

    def _file_quotes(self) -> str:
        text = re.sub(r"(?s)(\"\"\"|''').*?\1|#[^\n]*", "", self._tree.source(self._path).text)
        style = "single" if text.count("'") > text.count('"') else "double"
        return f"format.quote-style = '{style}'"

    def _rewrite(self, arguments: list[str], path: str, text: str) -> str:
        finished = self._ruff([*arguments, f"--stdin-filename={path}", "-"], text)
        return finished.output if finished.status == 0 and finished.output else text

    def _ruff(self, arguments: list[str], text: str = "") -> Finished:
        workspace = self._tree.workspace
        command, *options = arguments
        with workspace.scratch() as scratch:
            return workspace.tool(
                ["ruff", command, "--quiet", "--no-cache", *options],
                scratch=scratch,
                limits=Quota(seconds=_RUFF_SECONDS, output=_RUFF_OUTPUT),
                cwd=workspace.root,
                stdin=text.encode(),
            )

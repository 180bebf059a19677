"""Format and lint new code with the project's own settings."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from bot.environment.workspace import Finished, Quota
from bot.runs.versions import Tree, Version
from bot.settings import read_toml

_RUFF_SECONDS = 20
_RUFF_OUTPUT = 4_000_000
_MYPY_LINE = re.compile(r"(?m)^(.+?\.py):(\d+)(?::\d+)*: error: (.*)$")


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
        if self._tool("mypy") is not None or self._has("mypy.ini", ".mypy.ini"):
            return True
        texts = (self._tree.read(str(folder / "setup.cfg")) or b"" for folder in self._folders)
        return any(b"[mypy]" in text for text in texts)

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
        only_code = ["--fix-only", "--no-show-fixes"]  # a list of fixes would follow the code
        return self._rewrite(["check", *only_code, "--no-unsafe-fixes", tables], path, text)

    def wants_docstrings(self, path: str) -> bool:
        """Whether the project's ruff rules ask for one on each function of this file."""
        check = ["check", "--no-fix", "--no-fix-only", "--output-format=json"]
        probe = "def test():\n    pass\n"
        return self.uses_ruff and (
            '"D103"' in self._ruff([*check, f"--stdin-filename={path}", "-"], probe).output
        )

    def findings(self, version: Version, paths: Sequence[str]) -> list[Finding] | None:
        """Ruff's findings; with no rules of the project's, only syntax too new for it."""
        rules = [] if self.uses_ruff else ["--select=E9"]
        arguments = ["check", "--no-fix", "--no-fix-only", "--exit-zero", "--output-format=json"]
        self._tree.show(version)
        root = self._tree.workspace.root.resolve()
        try:
            return [
                Finding(
                    str(PurePosixPath(item["filename"]).relative_to(root)),
                    int(item["location"]["row"]),
                    f"ruff: {item['code']} {item['message']}",
                )
                for item in json.loads(self._ruff([*arguments, *rules, "--", *paths]).output)
            ]
        except (ValueError, LookupError, TypeError):
            return None

    def type_errors(
        self, version: Version, paths: Sequence[str], seconds: float
    ) -> list[Finding] | None:
        """What the project's own mypy says; None when it is not installed or cannot finish."""
        workspace = self._tree.workspace
        folder = workspace.project_dir(self._path)
        self._tree.show(version)
        with workspace.scratch() as scratch:
            options = [f"--cache-dir={scratch / 'cache'}", "--no-pretty", "--no-color-output"]
            finished = workspace.python(
                ["-m", "mypy", *options, *(str(workspace.root / path) for path in paths)],
                scratch=scratch,
                limits=Quota(seconds=seconds),
                cwd=workspace.root / folder,
            )
        found = _MYPY_LINE.findall(finished.output)
        if finished.status != 0 and not (finished.status == 1 and found):
            return None
        return [
            Finding(str(PurePosixPath(folder, path)), int(line), f"mypy: {text}")
            for path, line, text in found
        ]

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

"""Find what code needs that an older Python lacks, for when that Python cannot be run."""

import ast
import json
import re
import subprocess
from collections.abc import Iterator
from functools import cache, lru_cache

import vermin
from ruff import find_ruff_bin

from bot.environment import declared
from bot.environment.interpreter import Version, label
from bot.environment.manifest import Manifest
from bot.runs.bodies import BodyRunner
from bot.source import parse
from bot.task import Candidate

_RUFF_OLDEST = (3, 7)
_RUFF_SECONDS = 20
_VERMIN_LINE = re.compile(r"(?m)^[^:]*:\d*:\d*:[^:]*:3\.(\d+):(.+)$")


class OldestPython:
    """Stands in for the oldest Python that a site's project declares, if tests run on another."""

    def __init__(self, runner: BodyRunner) -> None:
        self._runner = runner
        workspace = runner.tree.workspace
        manifest = Manifest(workspace.root, workspace.project_dir(runner.task.path))
        self._version = declared.missed(manifest, workspace.version)

    def objection(self, before: Candidate, candidate: Candidate) -> str | None:
        if self._version is None:
            return None
        runner = self._runner
        old, new = (
            runner.tree.source(runner.task.path, runner.version(body)).text
            for body in (before, candidate)
        )
        return too_new(old, new, self._version)


def too_new(before: str, after: str, oldest: Version) -> str | None:
    """What a module's new text adds. What it used already is its authors' business."""
    added = _needs(after, oldest)
    if added := added and added - _needs(before, oldest):
        return f"uses {min(added)}, which {label(oldest)} lacks"
    return None


@lru_cache(maxsize=16)
def _needs(text: str, oldest: Version) -> frozenset[str]:
    found = (*_names(text), *_of_unknown_values(text))
    return frozenset([*_syntax(text, oldest), *(what for what, since in found if since > oldest)])


def _syntax(text: str, oldest: Version) -> Iterator[str]:
    """Ruff reads nothing of the project's here, so it needs no sandbox."""
    target = "--target-version=py{}{}".format(*max(oldest, _RUFF_OLDEST))
    options = ["--isolated", "--no-cache", "--select=E902", "--output-format=json", target]
    done = subprocess.run(
        [find_ruff_bin(), "check", *options, "-"],
        input=text.encode(errors="replace"),
        capture_output=True,
        cwd="/",
        env={},
        timeout=_RUFF_SECONDS,
    )
    for finding in json.loads(done.stdout or "[]"):
        if match := re.match(r"Cannot (use )?(.+?) on Python 3", finding["message"]):
            yield match[2] if match[1] else f"syntax to {match[2]}"


def _names(text: str) -> Iterator[tuple[str, Version]]:
    config = vermin.Config()
    config.set_format(vermin.formats.ParsableFormat())
    config.set_parse_comments(False)  # or `# novermin` would excuse a line
    try:
        visitor = vermin.visit(text, config)
    except RecursionError:
        return
    if isinstance(visitor, vermin.SourceVisitor):
        for minor, what in _VERMIN_LINE.findall(visitor.output_text()):
            yield re.sub(r"^'(.+)'( member| module)?$", r"`\1`", what), (3, int(minor))


def _of_unknown_values(text: str) -> Iterator[tuple[str, Version]]:
    """What vermin passes over, because it cannot tell an argument's type."""
    for node in ast.walk(parse(text)):
        match node:
            case ast.Call(ast.Attribute(attr=name)) if name in _new_methods():
                yield f"`.{name}()`", _new_methods()[name]
            case ast.Call(ast.Name("isinstance" | "issubclass"), [_, ast.BinOp(op=ast.BitOr())]):
                yield "`|` between types", (3, 10)


@cache
def _new_methods() -> dict[str, Version]:
    """Those of text and integers, less the ones that a float has always had."""
    return {
        match[1]: since
        for name, (_, since) in vermin.MOD_MEM_REQS(vermin.Config()).items()
        if since and (match := re.fullmatch(r"(?:str|int)\.(\w+)", name))
        if not hasattr(float, match[1])
    }

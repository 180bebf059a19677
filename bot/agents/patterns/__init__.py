"""Fixes by rule: the patterns of TBar and PyTER, and some from real fixes in Python libraries."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from bot.agents.patterns import crashes, slips
from bot.agents.patterns.setting import Kind, Setting
from bot.agents.patterns.twins import carried_over
from bot.change import splices
from bot.locate.scene import Scene
from bot.task import Candidate, Example, Method

MAX_FIXES = 600
MAX_FOR_A_CONSTANT = 80  # each costs an import of the project

__all__ = ["Fix", "Kind", "carried_over", "fixes"]


@dataclass(frozen=True)
class Fix:
    kind: Kind
    marked: str

    @property
    def rough(self) -> Candidate:
        return Candidate(splices.rough(self.marked), method=Method.EDIT)

    @property
    def tidy(self) -> Candidate:
        return Candidate(splices.tidy(self.marked), method=Method.EDIT)


def fixes(scene: Scene, wish: Example, module: set[str]) -> list[Fix]:
    """The likeliest first. Nearly all are wrong, and some are not even Python."""
    setting = Setting(scene, wish, module)
    room = MAX_FOR_A_CONSTANT if scene.task.is_statement else MAX_FIXES
    found: dict[str, Fix] = {}
    for kind, marked in itertools.islice(_edits(setting), room * 4):
        if marked != scene.body:
            found.setdefault(marked, Fix(kind, marked))
    return sorted(found.values(), key=lambda fix: fix.kind)[:room]


def _edits(setting: Setting) -> Iterator[tuple[Kind, str]]:
    if setting.scene.lacks:
        yield from crashes.methods(setting.scene)
        return
    if not setting.scene.task.is_statement:
        yield from crashes.edits(setting)
    for node in setting.nodes:
        yield from slips.edits(setting, node)

"""All that a body does on some inputs: its results, and what it changes or says."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import BaseModel, Field

from bot.change.edit import locate
from bot.runs.bodies import BodyRunner, run_seconds
from bot.runs.calls import CASE_SECONDS, as_case
from bot.runs.launch import file_of, launch
from bot.task import Candidate, Example

_Text = Annotated[str, Field(max_length=300)]
_NOTHING = ("", "did not")


class Effects(BaseModel, frozen=True):
    index: int
    # For each, a digest and words that complete the sentence "It …". The first is the ending.
    aspects: dict[_Text, tuple[_Text, _Text]]
    lines: frozenset[int]  # of the function, that ran

    def unlike(self, old: "Effects") -> tuple[str, str] | None:
        """What this did and what the old body did, where they first differ."""
        own = dict(self.aspects)
        # The text of an error counts only if the old body chose it.
        text = own.pop("wording", None) or own.pop("message", None)
        own |= {"message": text} if text and "message" in old.aspects else {}
        for name in [name for name in old.aspects | own if name != "wording"]:
            now, was = own.get(name, _NOTHING), old.aspects.get(name, _NOTHING)
            if now[0] != was[0]:
                return now[1], was[1]
        return None


def effects(
    runner: BodyRunner, body: Candidate, cases: Sequence[Example]
) -> dict[Example, Effects]:
    """A case that does not come to an end is left out."""
    if not cases:
        return {}
    tree, task, version = runner.tree, runner.task, runner.version(body)
    first, last = locate(tree.source(task.path, version), task).lines
    job = {
        "module": tree.workspace.module_name(task.path),
        "file": file_of(tree, task.path),
        "name": task.short_name,
        "first": first,
        "last": last,
        "cases": list(map(as_case, cases)),
        "seconds": CASE_SECONDS,
    }
    stage, seconds = tree.stage_for(task.path), run_seconds(runner.budget)
    run = launch(
        tree, version, "effects", job, stage=stage, path=task.path, watch=(), seconds=seconds
    )
    return {cases[r.index]: r for r in run.records(Effects) if 0 <= r.index < len(cases)}

"""A repository's committed baselines: the rows of one run for each suite and model."""

import re
from pathlib import Path

from bot.bench.rows import Run, Setup, read_run
from bot.errors import StubwrightError
from bot.model import catalogue
from bot.settings import Settings
from bot.source import read_file

FOLDER = "benchmarks/baseline"


def path_for(setup: Setup) -> str:
    name = re.sub(r"[^A-Za-z0-9]+", "-", f"{setup.suite} {setup.model}").strip("-")
    return f"{FOLDER}/{name[:120]}.jsonl"


def setup_of(run: Run) -> Setup:
    return next(iter(run.values())).setup


def read(root: Path, suite: str) -> dict[str, Run]:
    """The suite's baselines by path, in the order of their names."""
    found = {}
    for file in sorted((root / FOLDER).glob("*.jsonl")):
        path = file.relative_to(root).as_posix()
        read_file(root, path, 2**26)  # refuses a link
        if setup_of(run := read_run(file)).suite == suite:
            found[path] = run
    return found


def pinned(settings: Settings, baselines: dict[str, Run]) -> Settings:
    """`auto` may stand for another model next week, so it gives way to the first baseline's."""
    if settings.model != "auto" or not baselines:
        return settings
    path, run = next(iter(baselines.items()))
    model = setup_of(run).model
    on_hub = re.fullmatch(r"[\w.-]+/[\w.-]+/[\w./-]+\.gguf", model)
    if not on_hub and model not in {entry.name for entry in catalogue()}:
        raise StubwrightError(
            f"{path} was measured with {model}, which cannot be fetched by that name. "
            "Give it in the input model, or delete that baseline."
        )
    return settings.model_copy(update={"model": model})

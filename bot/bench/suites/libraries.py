"""The suite `issues`: closed issues of real libraries, with a file for each library."""

import tomllib
from importlib.resources import files
from itertools import zip_longest
from pathlib import Path
from typing import Any

from bot.bench.closed_issue import ClosedIssue
from bot.bench.suites import sdists
from bot.progress import Progress

FOLDER = files("bot.bench.suites") / "issues"


def issues(folder: Path | None, progress: Progress) -> list[ClosedIssue]:
    """One of each library in turn, so that a limit keeps every library."""
    names = sorted(file.name for file in FOLDER.iterdir() if file.name.endswith(".toml"))
    libraries = [tomllib.loads((FOLDER / name).read_text("utf-8")) for name in names]
    own = (
        [_issue(each, entry, folder, progress) for entry in each["issues"]] for each in libraries
    )
    return [issue for turn in zip_longest(*own) for issue in turn if issue]


def _issue(
    library: dict[str, Any], entry: dict[str, Any], folder: Path | None, progress: Progress
) -> ClosedIssue:
    sdist = sdists.Sdist(library["library"], entry["release"], entry["sha256"])
    heading, _, body = entry["text"].partition("\n")
    return ClosedIssue(
        id=f"{sdist.library}-{entry['number']}",
        library=sdist.library,
        split=library["split"],
        kind=entry["kind"],
        sha256=sdist.sha256,
        unpack=lambda root: sdists.unpack(sdist, sdists.get(sdist, folder, progress), root),
        title=heading.removeprefix("# "),
        body=body.lstrip("\n"),
        comments=tuple(entry["comments"]),
        sites=tuple(entry["sites"]),
        check=entry["check"],
    )

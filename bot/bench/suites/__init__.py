"""Load a suite by name, and choose the part of it to run."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from bot.bench.closed_issue import ClosedIssue
from bot.bench.problem import Problem
from bot.bench.suites import libraries, public, repo, tasks
from bot.bench.suites.examples import without_examples
from bot.errors import StubwrightError
from bot.progress import Progress
from bot.settings import Settings

NAMES = ("builtin", "humaneval", "issues", "mbpp", "repo")
ALL = "all"
_DEFAULT_SPLITS = {"mbpp": "report", "issues": "dev"}

AnyProblem = Problem | ClosedIssue


@dataclass(frozen=True)
class Choice:
    suite: str
    data: Path | None = None
    split: str | None = None
    limit: int | None = None
    shard: str | None = None
    examples: bool = True


@dataclass(frozen=True)
class Suite:
    name: str
    problems: Sequence[AnyProblem]
    examples: bool
    # The settings, as they apply to these tasks
    python: str | None
    setup: str | None


def load(
    choice: Choice, root: Path, settings: Settings, progress: Progress, *, build: bool = False
) -> Suite:
    """The split is taken first, then the limit, then every N-th task for a shard."""
    index, count = parse_shard(choice.shard or "1/1")
    if choice.limit is not None and not 0 < choice.limit < 10**9:
        raise StubwrightError(f"The limit is {choice.limit}. Give a number of tasks, from 1 up.")
    problems = _problems(choice, root, settings, progress, build)
    split = choice.split or _DEFAULT_SPLITS.get(choice.suite, ALL)
    if split != ALL:
        problems = list(problems)
        splits = sorted({problem.split for problem in problems} - {""})
        if split not in splits:
            raise StubwrightError(
                f"{choice.suite} has no split {split!r}. Use one of: {', '.join([ALL, *splits])}."
            )
        problems = [problem for problem in problems if problem.split == split]
    chosen = list(islice(problems, choice.limit))[index - 1 :: count]
    if not choice.examples:
        chosen = [without_examples(problem) for problem in chosen]
    python = _python(choice, root, settings)
    setup = settings.setup if choice.suite == "repo" else None  # it installs that project alone
    return Suite(name_of(choice.suite), chosen, choice.examples, python, setup)


def name_of(suite: str) -> str:
    """What rows call a suite: never a local path."""
    return Path(suite).name


def parse_shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text.strip())
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise StubwrightError(f"The shard is {text!r}. Write I/N with I from 1 to N, such as 2/4.")
    return int(found[1]), int(found[2])


def _python(choice: Choice, root: Path, settings: Settings) -> str | None:
    """The project's interpreter serves only its own tasks, which may run in another folder."""
    if not settings.python or (choice.suite in NAMES and choice.suite != "repo"):
        return None
    path = root / settings.python
    return str(path) if os.path.exists(path) else settings.python


def _problems(
    choice: Choice, root: Path, settings: Settings, progress: Progress, build: bool
) -> Iterable[AnyProblem]:
    match choice.suite:
        case "builtin":
            return tasks.builtin()
        case "humaneval":
            return public.humaneval(choice.data, progress)
        case "issues":
            return libraries.issues(choice.data, progress)
        case "mbpp":
            return public.mbpp(choice.data, progress)
        case "repo":
            return repo.problems(root, settings, progress, build)
    if not choice.suite.lower().endswith((".jsonl", ".jsonl.gz")):
        raise StubwrightError(
            f"Unknown suite {choice.suite!r}. Use {', '.join(NAMES)} or the path of a .jsonl file."
        )
    return tasks.from_file(Path(choice.suite))

"""Make the commit, and recognise what earlier ones wrote."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from bot.errors import StubwrightError
from bot.github.api import Api
from bot.github.checkout import Checkout
from bot.github.state import PullRequestDraft, digest
from bot.report.escape import shorten
from bot.source import Function, Source, read_file
from bot.task import DefineClass, FileChange, Goal, Outcome, Result, Task

_TRAILER = "Stubwright-Wrote"
_SEAL = "Stubwright-Offers"
_FILE_MODES = ("100644", "100755")
_VERBS = {"fill": "Implement", "add": "Add", "revise": "Revise"}


def forbidden(path: str) -> str | None:
    """Why the action never writes this path."""
    parts = path.casefold().split("/")
    if {"", ".", "..", ".git"} & set(parts) or "\\" in path:
        return "the action writes only inside the repository"
    if parts[0] == ".github":
        return "the action never writes under .github/"
    return None if path.endswith(".py") else "the action writes only .py files"


def check_changes(checkout: Checkout, changes: Iterable[FileChange]) -> None:
    """The last guard, whatever the steps before it have checked."""
    for change in changes:
        reason = forbidden(change.path)
        if reason is None:
            folders = [str(folder) for folder in PurePosixPath(change.path).parents[:-1]]
            modes = checkout.modes([change.path, *folders])
            if modes.get(change.path, "100644") not in _FILE_MODES or any(
                modes.get(folder, "040000") != "040000" for folder in folders
            ):
                reason = "the action never writes through a symbolic link or into a submodule"
            elif read_file(checkout.root, change.path) != change.before:
                reason = "the change was made for another version of the file"
        if reason:
            raise StubwrightError(f"Refused to change {change.path}: {reason}. Name another file.")


def create_commit(
    api: Api, checkout: Checkout, changes: Sequence[FileChange], message: str
) -> tuple[str, str]:
    """Create a commit on top of the checkout, on no branch yet. Returns it and its tree."""
    modes = checkout.modes([change.path for change in changes])
    files = {c.path: (modes.get(c.path, "100644"), c.after) for c in changes}
    tree = api.add_tree(checkout.tree(), files)
    return api.add_commit(checkout.commit, tree, message), tree


def title(outcomes: list[Outcome], verb: str | None = None) -> str:
    """Made of identifiers alone, so it can neither mention anyone nor close an issue."""
    verbs = {verb or _verb(outcome.task) for outcome in outcomes}
    names = listed(_subject(outcome.task) for outcome in outcomes)
    return shorten(f"{verbs.pop() if len(verbs) == 1 else 'Implement'} {names}", 120)


def listed(every: Iterable[str]) -> str:
    names = list(dict.fromkeys(every))
    shown = names if len(names) <= 3 else [*names[:2], f"{len(names) - 2} more functions"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def _verb(task: Task) -> str:
    return "Rewrite" if task.goal is Goal.REWRITE else _VERBS[task.kind]


def _subject(task: Task) -> str:
    return task.name.partition(".")[0] if isinstance(task.scaffold, DefineClass) else task.name


def function_text(source: Source, function: Function) -> str:
    first, last = function.lines
    return "".join(line.rstrip("\r\n") + "\n" for line in source.lines[first - 1 : last])


def signature(source: Source, function: Function) -> str:
    """Identifies a function as it reads now: any edit makes it a person's."""
    return digest(function.name, function_text(source, function))


def signatures_in(messages: Iterable[str]) -> set[str]:
    return {found for text in messages for found in re.findall(rf"(?m)^{_TRAILER}: (\w+)", text)}


def as_sealed(offer: PullRequestDraft, message: str) -> PullRequestDraft:
    """A draft that closes nothing, unless the commit was made for more. Only writers commit."""
    is_sealed = _seal(offer) in message.splitlines()
    return offer if is_sealed else offer.model_copy(update={"complete": False, "draft": True})


def _seal(offer: PullRequestDraft) -> str:
    return f"{_SEAL}: {digest(offer.complete, offer.draft)}"


def message_for(result: Result, offer: PullRequestDraft | None) -> str:
    kept = [outcome for outcome in result.outcomes if outcome.kept]
    verdicts = [f"- {outcome.task.name}: {outcome.verdict}" for outcome in kept]
    trailers = [f"{_TRAILER}: {found}" for o in kept if (found := _rewritten(o, result.changes))]
    subject = title(kept, None if trailers else "Test")
    trailers += [_seal(offer)] if offer else []
    return "\n\n".join(filter(None, [subject, "\n".join(verdicts), "\n".join(trailers)]))


def _rewritten(outcome: Outcome, changes: Iterable[FileChange]) -> str | None:
    """The function's new signature; None if it only gained tests, which leaves it its author's."""
    task = outcome.task
    change = next((change for change in changes if change.path == task.path), None)
    if change is None:
        return None

    def signature_in(data: bytes) -> str | None:
        source = Source(task.path, data)
        function = source.find(task.name, task.ordinal)
        return signature(source, function) if function else None

    after = signature_in(change.after)
    return None if after == signature_in(change.before or b"") else after

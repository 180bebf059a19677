"""A pull request as the subject of a run."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace

from bot import intake
from bot.github import messages
from bot.github.client import RefusedError
from bot.github.commands import Command
from bot.github.commits import forbidden, function_text, signature, signatures_in
from bot.github.job import Job
from bot.github.landing import NotPushed
from bot.github.payloads import File, LineComment, Pull
from bot.github.scope import Scope, exemplified
from bot.github.state import MARK, PullRequestDraft, State, digest
from bot.intake import ChangedFunction
from bot.intake.bodies import Body, body_of
from bot.intake.files import is_left_out
from bot.source import MAX_FILE_BYTES, Function, Source, SourceError, read_source
from bot.task import Goal, Result, Site, Skipped, Task


class PullSubject:
    def __init__(self, job: Job, pull: Pull) -> None:
        self._job = job
        self._pull = pull
        self.branch = pull.head.ref
        self.branch_exists = True
        self._files: list[File] | None = None

    def skip_reason(self) -> str | None:
        if self._pull.state != "open":
            return messages.skip_reason("closed")
        named = any(self._pull.head.sha in command.commits for command in self._job.orders.commands)
        if self._pull.from_fork and not named and self._holds_write_token():
            return messages.skip_reason("fork", self._pull.head.sha)
        return None

    def start(self) -> str:
        self._files = None
        # A fork stays at the commit that was approved, and its branch is none of ours.
        head = None if self._pull.from_fork else self._job.api.head(self.branch)
        return head or self._pull.head.sha

    def scope(self) -> Scope:
        patches = {file.filename: file.patch for file in self._python_files()}
        request, paths = intake.from_diff(self._job.checkout.root, patches), self.paths()
        request = replace(request, skipped=(*request.skipped, *self._unlisted()))
        own = self._own(paths) if self._job.orders.asked else []
        known = {task.key: task for task in (*own, *request.tasks)}
        return Scope(request, tuple(own), lambda command: self._named_by(command, paths, known))

    @property
    def issue(self) -> int | None:
        """The issue that we opened this pull request for."""
        found = re.fullmatch(r"stubwright/issue-([0-9]{1,9})(-[0-9]+)?", self.branch)
        is_ours = found and not self._pull.from_fork and self._pull.body.startswith(MARK)
        return int(found[1]) if found and is_ours else None

    def paths(self) -> list[str]:
        """Its Python files that are no tests."""
        names = (file.filename for file in self._python_files())
        return [path for path in names if not forbidden(path) and not intake.is_test_path(path)]

    def may_have_changed(self, reported: Collection[str]) -> bool:
        """Whether its files hold any other function with code. It costs no request."""
        for path in self.paths():
            with suppress(SourceError):
                source = read_source(self._job.checkout.root, path)
                functions = filter(_has_code, source.functions if source else ())
                if any(_site(path, function).key not in reported for function in functions):
                    return True
        return False

    def changed(self) -> tuple[dict[Site, ChangedFunction], tuple[Skipped, ...]]:
        """The functions with code that it adds or changes, and the files that cannot be read."""
        job, paths = self._job, set(self.paths())
        base = job.api.merge_base(self._pull.base.ref, job.checkout.commit)
        found, skipped = dict[Site, ChangedFunction](), list(self._unlisted())
        for file in self._python_files():
            path = file.filename
            if path not in paths or is_left_out(path):
                continue
            try:
                new = read_source(job.checkout.root, path)
                changes = intake.changed_functions(self._before(file, base), new) if new else []
                found |= {_site(path, c.function): c for c in changes if _has_code(c.function)}
            except SourceError as error:
                skipped.append(Skipped("", path, str(error)))
        return found, tuple(skipped)

    def by_people(self, changed: dict[Site, ChangedFunction]) -> dict[Site, ChangedFunction]:
        """Without the functions that read as we wrote them: those have had their report."""
        ours = self._signatures() if changed else set()
        paths = {site.path for site in changed if ours}
        sources = {path: read_source(self._job.checkout.root, path) for path in paths}
        return {
            site: change
            for site, change in changed.items()
            if not (source := sources.get(site.path))
            or signature(source, change.function) not in ours
        }

    def hold(self) -> NotPushed | None:
        if self._pull.from_fork:
            return NotPushed.FORK
        return (
            NotPushed.DEFAULT if self.branch == self._job.event.repository.default_branch else None
        )

    def is_closed(self) -> bool:
        return self._job.api.pull(self._pull.number).state != "open"

    def offer(self, result: Result, committed: bool) -> PullRequestDraft | None:
        return None

    def _listed(self) -> list[File]:
        if self._files is None:
            self._files = self._job.api.files(self._pull.number)
        return self._files

    def _python_files(self) -> list[File]:
        return [
            file
            for file in self._listed()
            if file.filename.endswith(".py") and file.status != "removed"
            # A file that was only moved has no patch either, but no new code.
            if file.patch or file.changes or file.status not in ("renamed", "unchanged")
        ]

    def _unlisted(self) -> Iterator[Skipped]:
        if (count := len(self._listed())) < self._pull.changed_files:
            reason = f"GitHub lists only the first {count:,} files; split the pull request"
            yield Skipped(f"{self._pull.changed_files - count:,} files", "", reason)

    def _before(self, file: File, base: str) -> Source | None:
        """None for a new file, or one that was no Python: then all its functions count."""
        if file.status in ("added", "copied"):
            return None
        path = file.previous_filename or file.filename
        data = self._job.checkout.read_at(base, path)
        if data is None:
            raise SourceError(f"{path} could not be fetched from the base branch. Ask again.")
        with suppress(SourceError):
            return Source(path, data) if len(data) <= MAX_FILE_BYTES else None
        return None

    def _signatures(self) -> set[str]:
        return signatures_in(self._job.api.commit_messages(self._pull.number))

    def _holds_write_token(self) -> bool:
        """No endpoint tells what a token may do, so try what we would do with it."""
        job = self._job
        if job.event.is_privileged:
            return True
        job.thread.show(messages.working(job.runner), State(memory=job.thread.memory, working=True))
        if job.thread.refusal is None or job.thread.refusal.status != 403:
            return True
        try:
            job.api.add_blob(b"")
        except RefusedError as refusal:
            return refusal.status != 403
        return True

    def _own(self, paths: list[str]) -> list[Task]:
        root, left = self._job.checkout.root, self._job.thread.memory.left
        ours = self._signatures()
        tasks = []
        for path in paths if ours or left else ():
            with suppress(SourceError):  # intake reports a file that cannot be read
                if (source := read_source(root, path)) is None:
                    continue
                for function in source.functions:
                    is_ours = signature(source, function) in ours
                    as_left = digest(function_text(source, function))
                    if is_ours or as_left in left.values():
                        task = intake.function_at(root, path, function.node.lineno)
                        if task and task.goal is Goal.FIX and (is_ours or task.key in left):
                            tasks.append(task)
        return tasks

    def _named_by(self, command: Command, paths: list[str], known: dict[str, Task]) -> list[Task]:
        """A person's function is meant only by a comment on it, an example or "simplify it".

        Merely naming it may well mean "use this helper".
        """
        named = intake.functions_named(self._job.checkout.root, paths, command.text)
        shown = exemplified(named, command.text)
        here = (
            self.at_comment(command.comment) if isinstance(command.comment, LineComment) else None
        )
        if here:
            meant = [here, *(task for task in shown if task.short_name != here.short_name)]
        else:
            subjects = intake.subjects_of(command.text) if command.is_remark else []
            quoted = " ".join(f"`{name}`" for name in subjects)
            meant = shown or intake.functions_named(self._job.checkout.root, paths, quoted)
            meant = meant or [t for t in named if t.key in known or t.goal is Goal.IMPLEMENT]
            # Of two functions with one name, the one that we work on is meant.
            ours = {task.short_name for task in meant if task.key in known}
            meant = [task for task in meant if task.key in known or task.short_name not in ours]
        return [known.get(task.key, task) for task in meant]

    def at_comment(self, comment: LineComment) -> Task | None:
        """Go by the commit that the comment was made on: its line may since have moved."""
        first, checkout = self._job.thread.first_in_thread(comment), self._job.checkout
        path, line = first.path, first.original_line
        if (
            line is None
            or first.side == "LEFT"
            or not path.endswith(".py")
            or intake.is_test_path(path)
        ):
            return None
        then = Source(path, checkout.read_at(first.original_commit_id, path) or b"")
        was = next((f for f in then.functions if f.lines[0] <= line <= f.lines[1]), None)
        now = read_source(checkout.root, path)
        function = was and now and now.find(was.name, was.ordinal)
        return intake.function_at(checkout.root, path, function.node.lineno) if function else None


def _has_code(function: Function) -> bool:
    return body_of(function) not in (Body.EMPTY, Body.RAISES)


def _site(path: str, function: Function) -> Site:
    return Site(function.name, path, ordinal=function.ordinal)

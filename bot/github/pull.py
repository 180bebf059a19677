"""A pull request as the subject of a run."""

from contextlib import suppress
from dataclasses import replace

from bot import intake
from bot.github import messages
from bot.github.client import RefusedError
from bot.github.commands import Command
from bot.github.commits import forbidden, function_text, signature, signatures_in
from bot.github.job import Job
from bot.github.landing import NotPushed
from bot.github.payloads import LineComment, Pull
from bot.github.planning import Scope, exemplified
from bot.github.state import PullRequestDraft, State, digest
from bot.source import Source, SourceError, read_source
from bot.task import Goal, Result, Skipped, Task


class PullSubject:
    def __init__(self, job: Job, pull: Pull) -> None:
        self._job = job
        self._pull = pull
        self.branch = pull.head.ref
        self.branch_exists = True

    def skip_reason(self) -> str | None:
        if self._pull.state != "open":
            return messages.skip_reason("closed")
        named = any(self._pull.head.sha in command.commits for command in self._job.orders.commands)
        if self._pull.from_fork and not named and self._holds_write_token():
            return messages.skip_reason("fork", self._pull.head.sha)
        return None

    def start(self) -> str:
        # A fork stays at the commit that was approved, and its branch is none of ours.
        head = None if self._pull.from_fork else self._job.api.head(self.branch)
        return head or self._pull.head.sha

    def scope(self) -> Scope:
        files = self._job.api.files(self._pull.number)
        patches = {
            file.filename: file.patch
            for file in files
            if file.filename.endswith(".py") and file.status != "removed"
            # A file that was only moved has no patch either, but no new stub.
            if file.patch or file.changes or file.status not in ("renamed", "unchanged")
        }
        request = intake.from_diff(self._job.checkout.root, patches)
        if len(files) < self._pull.changed_files:
            reason = f"GitHub lists only the first {len(files):,} files; split the pull request"
            unread = Skipped(f"{self._pull.changed_files - len(files):,} files", "", reason)
            request = replace(request, skipped=(*request.skipped, unread))
        paths = [path for path in patches if not forbidden(path) and not intake.is_test_path(path)]
        own = self._own(paths) if self._job.orders.asked else []
        known = {task.key: task for task in (*own, *request.tasks)}
        return Scope(request, tuple(own), lambda command: self._named_by(command, paths, known))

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
        ours = signatures_in(self._job.api.commit_messages(self._pull.number))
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
        """A person's function is meant only by a comment on it or an example for it.

        Merely naming it may well mean "use this helper".
        """
        named = intake.functions_named(self._job.checkout.root, paths, command.text)
        shown = exemplified(named, command.text)
        here = (
            self._at_comment(command.comment) if isinstance(command.comment, LineComment) else None
        )
        if here:
            meant = [here, *(task for task in shown if task.short_name != here.short_name)]
        else:
            meant = shown or [t for t in named if t.key in known or t.goal is Goal.IMPLEMENT]
            # Of two functions with one name, the one that we work on is meant.
            ours = {task.short_name for task in meant if task.key in known}
            meant = [task for task in meant if task.key in known or task.short_name not in ours]
        return [known.get(task.key, task) for task in meant]

    def _at_comment(self, comment: LineComment) -> Task | None:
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

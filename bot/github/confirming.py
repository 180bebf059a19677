"""`/stubwright confirm`: which stored rows of behaviour become a person's examples.

Anyone may have written the stored rows, so one counts only if the person could read it.
"""

import ast
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from pathlib import PurePosixPath

from bot import intake
from bot.change.cases import as_statements, expression, input_of
from bot.change.names import free_names, top_imports
from bot.errors import StubwrightError
from bot.github.commands import Command, read_command
from bot.github.commits import forbidden
from bot.github.inert import code_pieces
from bot.github.job import Job
from bot.github.payloads import Comment, LineComment
from bot.github.scope import Scope, exemplified, site_of, task_at, text_at
from bot.github.state import Behaviour, Memory, Row, Rows, digest, is_status, read_state
from bot.intake.files import python_files
from bot.source import SourceError, parse, read_source
from bot.task import Example, Site, Task
from bot.testgen.safe_cases import unsafe_word

_NONE_SHOWN = (
    "There are no rows to confirm here. Give an example instead: "
    "`/stubwright name(1) should return 2`."
)
_NOT_BOUND = (
    "Nothing was confirmed: the function or the report has changed since, or no row has a plain "
    "call and a literal result. Read the report and confirm again, or give an example."
)


class Confirmations:
    def __init__(self, job: Job, issue: int | None = None) -> None:
        """`issue` is the one that the pull request was opened for. Its report counts too."""
        self._job, self._issue = job, issue
        self.bound: dict[str, Rows] = {}  # by command, in this run

    def follow(self, command: Command, scope: Scope) -> list[Task]:
        """Bind a command's rows, and return the functions that it means."""
        named, known = scope.named_by(command), {t.key: t for t in (*scope.open.tasks, *scope.own)}
        corrected, keys = exemplified(named, command.text), [task.key for task in named]
        # A name alone singles a function out. A correction does not.
        if not isinstance(command.comment, LineComment) and (corrected or not named):
            keys = [*self._latest, *keys]
        keys = [key for key in keys if key in self._stored]
        tasks, bound = {task.key: task for task in corrected}, {}
        for key, rows in self._standing(keys, command).items():
            if task := known.get(key) or task_at(self._job.checkout.root, site_of(key)):
                tasks[key], bound[key] = task, _uncorrected(rows, task, command)
        if not tasks:
            raise StubwrightError(_NOT_BOUND if keys else _NONE_SHOWN)
        self.bound[command.key] = bound
        # Running a bug report finds its function again, and reads the rows from `as_text`.
        return [task for task in tasks.values() if task.key in known or not scope.open.report]

    def examples(self, comment: Comment, task: Site) -> tuple[Example, ...]:
        """What a comment confirmed of a function, in this run or in one that committed nothing."""
        rows = self.bound.get(comment.key, self._earlier(comment)).get(task.key, ())
        return tuple(replace(r.example, source="comment", author=comment.user.login) for r in rows)

    def as_text(self, comment: Comment) -> str:
        """The rows as if the person had pasted them."""
        rows = [row for found in self._earlier(comment).values() for row in found]
        for command in self._job.orders.commands:
            if command.confirm and command.key == comment.key:
                for key, found in self._standing(self._latest, command).items():
                    task = task_at(self._job.checkout.root, site_of(key))
                    rows += _uncorrected(found, task, command) if task else ()
        return "".join(f"{row.example}\n" for row in rows)

    def _earlier(self, comment: Comment) -> Rows:
        job = self._job
        stored = job.thread.memory.confirmed.get(comment.key)
        command = read_command(comment) if stored else None
        if not (stored and command and command.confirm and job.api.can_write(comment.user)):
            return {}
        return self._fit(stored, job.orders.adopted_until)

    def _standing(self, keys: list[str], command: Command) -> Rows:
        """Of the functions that read as they did when their rows were shown."""
        rows = {}
        for key in keys:
            with suppress(SourceError, KeyError):
                if self._stored[key].text == digest(text_at(self._job.checkout.root, site_of(key))):
                    rows[key] = self._stored[key].rows
        return self._fit(rows, command.comment.created_at)

    def _fit(self, stored: Rows, until: datetime | None) -> Rows:
        shown = self._job.thread.own_texts(until, self._of_issue)
        code = "".join(f"\n{piece}\n" for text in shown for piece in code_pieces(text))
        fit = {
            key: tuple(r for r in rows if _is_shown(r, code) and self._is_safe(r, site_of(key)))
            for key, rows in stored.items()
        }
        return {key: rows for key, rows in fit.items() if rows}

    def _is_safe(self, row: Row, site: Site) -> bool:
        """A name that the module imports is screened as that import."""
        case, path = row.example, row.home or site.path
        if forbidden(site.path) or forbidden(path) or (row.expected is None) == (not row.raises):
            return False
        try:
            if row.expected is not None:
                ast.literal_eval(expression(row.expected))
            source = read_source(self._job.checkout.root, path)
            imports = top_imports(source.tree if source else parse(""))
            used = [imports[n] for n in sorted(free_names(as_statements(case))) if n in imports]
            setup = "\n".join([*used, case.setup])
            return not unsafe_word(replace(case, setup=setup), self._packages)
        except (SyntaxError, ValueError, TypeError, RecursionError, SourceError):
            return False

    @cached_property
    def _packages(self) -> set[str]:
        paths = map(PurePosixPath, python_files(self._job.checkout.root))
        return {name for path in paths for name in (*path.parent.parts, path.stem)}

    @cached_property
    def _of_issue(self) -> list[Comment]:
        api = self._job.api
        comments = api.comments(self._issue) if self._issue else ()
        return [c for c in comments if is_status(c.body) and api.is_self(c.user)][:1]

    @cached_property
    def _memories(self) -> list[Memory]:
        """Oldest first."""
        return [*(read_state(c.body).memory for c in self._of_issue), self._job.thread.memory]

    @cached_property
    def _stored(self) -> Mapping[str, Behaviour]:
        return {key: rows for memory in self._memories for key, rows in memory.behaviour.items()}

    @property
    def _latest(self) -> list[str]:
        """The functions of the last report."""
        return next((list(m.reported) for m in reversed(self._memories) if m.reported), [])


def _uncorrected(rows: tuple[Row, ...], task: Task, command: Command) -> tuple[Row, ...]:
    given = intake.with_comment(replace(task, examples=()), command.text, "").examples
    calls = set()
    for example in given:
        with suppress(SyntaxError):  # the run reports it as unreadable
            calls.add(input_of(example))
    return tuple(row for row in rows if input_of(row.example) not in calls)


def _is_shown(row: Row, code: str) -> bool:
    """In whole lines: among the rows, as a reply to paste, or in the list of adopted examples."""
    case = str(row.example)
    forms = (case, f"/stubwright {case}", "; ".join(map(str.strip, case.split("\n"))))
    return any(f"\n{form}\n" in code for form in forms)

"""One issue's or pull request's comments, and our status comment among them."""

from collections.abc import Iterable
from datetime import UTC, datetime

from bot.github.api import Api
from bot.github.client import RefusedError
from bot.github.commands import Command, own_words, read_command
from bot.github.events import Event
from bot.github.inert import code_lines
from bot.github.payloads import Comment, LineComment
from bot.github.runner import Runner
from bot.github.state import (
    MARK,
    STATUS,
    Memory,
    State,
    commands_answered_by,
    is_status,
    read_state,
)
from bot.report.escape import shorten

BODY_LIMIT = 65_000
_REPORT = "\n\n<!-- report -->\n"
_FIGURES = "\n\n<!-- figures -->\n"


class Thread:
    def __init__(self, api: Api, runner: Runner, event: Event) -> None:
        self._api = api
        self._runner = runner
        self.number = event.topic.number
        self.on_pull = event.on_pull
        self.comments = self._read(event)
        self.status = next(
            (c for c in self.comments if is_status(c.body) and api.is_self(c.user)), None
        )
        body = self.status.body.replace("\r\n", "\n") if self.status else ""
        self.state = read_state(body)
        body, _, self.figures = body.partition(_FIGURES)
        self.report = body.partition(_REPORT)[2]
        self.refusal: RefusedError | None = None  # why this token cannot comment

    @property
    def memory(self) -> Memory:
        return self.state.memory

    def was_written_since(self, time: datetime | None) -> bool:
        """Whether the run that last wrote the status comment can have known of that moment."""
        written = self.status.updated_at if self.status else None
        return bool(time and written and time <= written)

    def own_texts(self, until: datetime | None, others: Iterable[Comment] = ()) -> list[str]:
        """Our comments that read at that time as they do now."""
        return [
            comment.body
            for comment in (*self.comments, *others)
            if comment.body.startswith(MARK) and self._api.is_self(comment.user)
            if until and (comment.updated_at or comment.created_at or until) <= until
        ]

    def code_seen(self, until: datetime | None) -> set[str]:
        """The lines of code that our comments showed when a writer asked for a run."""
        return {line for text in self.own_texts(until) for line in code_lines(text)}

    def unanswered(self) -> list[Command]:
        """Writers' commands that no run has handled, oldest first."""
        done = set(self.memory.answered)
        above: set[str] = set()
        for comment in self.comments:  # these outlive a status comment that was deleted
            if (keys := commands_answered_by(comment.body)) and self._api.is_self(comment.user):
                done |= above.intersection(keys)
            above.add(comment.key)
        return [
            command
            for comment in self.comments
            if comment.key not in done
            and (command := read_command(comment))
            and self._api.can_write(comment.user)
        ]

    def adopted(self, comment: Comment, until: datetime | None) -> str:
        """What a comment says, if a writer could read just that when they asked for a run."""
        if comment.body.startswith(MARK) or comment.user.is_app:
            return ""
        if until is None or comment.created_at is None or comment.created_at > until:
            return ""
        edited = comment.updated_at != comment.created_at
        unseen = edited and (comment.updated_at is None or comment.updated_at >= until)
        if unseen and not self._api.can_write(comment.user):
            return ""
        command = read_command(comment)
        return command.text if command else own_words(comment.body)

    def first_in_thread(self, comment: LineComment) -> LineComment:
        others = (c for c in self.comments if isinstance(c, LineComment))
        return next((c for c in others if c.id == comment.in_reply_to_id), comment)

    def show(self, headline: str, state: State) -> None:
        """Write the status comment: the state, the headline, `report` and `figures`."""
        self.state = state
        if self.refusal:
            return
        text, report = state.encode() + headline, self.report
        if report and len(text) + len(report) < BODY_LIMIT:
            text += _REPORT + report
        elif report:
            text += f"\n\nThe report is in [the run's summary]({self._runner.run_url})."
        if self.figures and len(text) + len(_FIGURES + self.figures) < BODY_LIMIT:
            text += _FIGURES + self.figures
        try:
            self.status = self._write(shorten(text, BODY_LIMIT))
        except RefusedError as refusal:
            self.refusal = refusal

    def _write(self, text: str) -> Comment:
        if self.status:
            try:
                return self._api.edit_comment(self.status, STATUS + text)
            except RefusedError as refusal:
                if refusal.status != 404:  # else someone deleted it during the run
                    raise
        return self._api.add_comment(self.number, STATUS, text)

    def _read(self, event: Event) -> list[Comment]:
        found = self._api.comments(self.number)
        if event.on_pull:
            # A personal token also sees its owner's review before it is submitted.
            reviews = self._api.reviews(self.number)
            unsent = {review.id for review in reviews if review.created_at is None}
            found += [review for review in reviews if review.id not in unsent]
            lines = self._api.line_comments(self.number)
            found += [line for line in lines if line.pull_request_review_id not in unsent]
        comments = {comment.key: comment for comment in found}
        if event.comment:
            comments[event.comment.key] = event.comment  # as it was sent, not as edited since
        return sorted(comments.values(), key=lambda c: c.created_at or datetime.now(UTC))

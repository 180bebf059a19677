"""Believe of the stored state only what GitHub bears out.

Another workflow may post a stranger's text under our account, so anyone may have written it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from bot.github.api import Api
from bot.github.commands import read_command
from bot.github.commits import as_sealed
from bot.github.events import Event
from bot.github.inert import is_inert
from bot.github.issue import is_branch_of
from bot.github.payloads import Comment, LineComment, Pull
from bot.github.state import Delivery, Memory, Note, PullRequestDraft, Reply, State
from bot.github.thread import BODY_LIMIT, Thread

_LEFT_OUT = "The stored text was left out, because it could mention someone or link elsewhere."


@dataclass
class Recall:
    api: Api
    thread: Thread
    event: Event
    pull: Pull | None
    label: str
    repository_url: str

    def vet(self) -> None:
        """Leave in the thread only the state and the report that pass."""
        thread, state = self.thread, self.thread.state
        if thread.status is None:
            return
        if not self._could_have_run():
            thread.state, thread.report, thread.figures = State(), "", ""
            return
        if not is_inert(thread.report, self.repository_url):
            thread.report = ""
        if not is_inert(thread.figures, self.repository_url):
            thread.figures = ""
        pending = state.pending and self._delivery(state.pending)
        memory = self._memory(state.memory)
        thread.state = State(memory=memory, working=state.working, pending=pending)

    # Who asked, and when

    @cached_property
    def _by_writers(self) -> dict[str, Comment]:
        """The comments by writers that are commands, or that the state takes for commands."""
        state = self.thread.state
        named = {*state.memory.answered, *(state.pending.memory.answered if state.pending else ())}
        return {
            comment.key: comment
            for comment in self.thread.comments
            if self.thread.was_written_since(comment.created_at)
            and (comment.key in named or read_command(comment))
            and self.api.can_write(comment.user)
        }

    def _requests(self) -> Iterator[datetime]:
        """When writers asked for a run. Those that cost no further call come first."""
        event = self.event
        commands = filter(read_command, self._by_writers.values())
        yield from filter(None, (comment.created_at for comment in commands))
        is_ours = (event.label or "").casefold() == self.label.casefold()
        if (
            is_ours
            and self.thread.was_written_since(event.topic.updated_at)
            and self.api.can_write(event.sender)
        ):
            yield event.topic.updated_at
        for happening in self.api.history(event.topic.number):
            is_ours = happening.adds(self.label) and self.thread.was_written_since(
                happening.created_at
            )
            if is_ours and self.api.can_write(happening.actor):
                yield happening.created_at

    def _could_have_run(self) -> bool:
        if any(self._requests()):
            return True
        # A writer's push starts a run too, whoever labelled the pull request.
        history = self.api.history(self.thread.number) if self.pull else ()
        return any(
            h.adds(self.label) and self.thread.was_written_since(h.created_at) for h in history
        )

    def _memory(self, memory: Memory) -> Memory:
        answered = {
            key: meant
            for key, meant in memory.answered.items()
            if key in self._by_writers or key.startswith("label-")
        }
        until = memory.adopted_until
        if until and not any(until <= time for time in self._requests()):
            until = max(self._requests(), default=None)
        offer = memory.offer and self._offer(memory.offer)
        update = {"answered": answered, "adopted_until": until, "offer": offer}
        return memory.model_copy(update=update)

    # What is to be published

    def _offer(self, offer: PullRequestDraft) -> PullRequestDraft | None:
        if self.pull:
            return None
        title = re.sub(r"[^\w ,.()…]", "", offer.title)
        return offer.model_copy(
            update={"base": self.event.repository.default_branch, "title": title}
        )

    def _delivery(self, delivery: Delivery) -> Delivery | None:
        """None unless its commit is on this thread's own branch."""
        number, branch = self.thread.number, delivery.branch
        offer = delivery.offer and self._offer(delivery.offer)
        if delivery.is_new or offer:
            is_own = (
                branch == self.pull.head.ref and not self.pull.from_fork
                if self.pull
                else is_branch_of(number, branch)
            )
            commit = delivery.commit if delivery.is_new else delivery.memory.commit
            message = self.api.message_on(branch, commit) if is_own and commit else None
            if message is None:
                return None
            offer = offer and as_sealed(offer, message)
        memory = self._memory(delivery.memory)
        room = BODY_LIMIT - 2000 - len(State(memory=memory).encode())
        notes = (Note(path=n.path, lines=n.lines, text=self._text(n.text)) for n in delivery.notes)
        return delivery.model_copy(
            update={
                "report": self._text(delivery.report),
                "remark": self._text(delivery.remark) if len(delivery.remark) < room else "",
                "notes": tuple(notes),
                "replies": tuple(filter(None, map(self._reply, delivery.replies))),
                "offer": offer,
                "memory": memory,
            }
        )

    def _reply(self, reply: Reply) -> Reply | None:
        """None unless it answers writers' comments, where they were made."""
        asked = [self._by_writers.get(key) for key in reply.commands]
        threads = {c.in_reply_to_id or c.id if isinstance(c, LineComment) else None for c in asked}
        if not all(asked) or threads != {reply.parent}:
            return None
        status = self.thread.status.html_url if self.thread.status else ""
        return reply.model_copy(update={"text": self._text(reply.text, status)})

    def _text(self, text: str, link: str = "") -> str:
        return text if is_inert(text, self.repository_url, link) else _LEFT_OUT

"""Whether a writer's label waits for an answer."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.github.api import Api
from bot.github.events import Event
from bot.github.state import digest
from bot.github.thread import Thread

_SKEW = 2  # seconds by which an event and the history may differ on the time of one label


@dataclass(frozen=True)
class Labelling:
    key: str
    time: datetime


def own_label(event: Event, api: Api, thread: Thread, label: str) -> Labelling | None:
    """The label that started this job."""
    is_ours = event.label is not None and event.label.casefold() == label.casefold()
    is_asked = is_ours and api.can_write(event.sender)
    return _unanswered(event, thread, event.topic.updated_at) if is_asked else None


def displaced_label(event: Event, api: Api, thread: Thread, label: str) -> Labelling | None:
    """A label whose job never ran, because this one took its place in the queue."""
    topic, since = event.topic, thread.memory.adopted_until
    if thread.state.pending:
        return None  # a new run would lose what the last one has yet to publish
    if not any(each.name.casefold() == label.casefold() for each in topic.labels):
        return None
    last = next((h for h in reversed(api.history(topic.number)) if h.adds(label)), None)
    if last is None or (since and last.created_at <= since) or not api.can_write(last.actor):
        return None
    if last.created_at > topic.updated_at:
        return None  # it came after this event, so its job is still to run
    is_seen = event.on_pull or api.can_write(topic.user)
    if not (is_seen or api.is_unedited(topic.number, last.created_at)):
        return None
    return _unanswered(event, thread, last.created_at)


def _unanswered(event: Event, thread: Thread, time: datetime) -> Labelling | None:
    def key(skew: int) -> str:
        text = digest(event.topic.title, event.topic.body)
        return f"label-{digest(time + timedelta(seconds=skew), text)}"

    is_known = any(key(skew) in thread.memory.answered for skew in range(-_SKEW, _SKEW + 1))
    return None if is_known and thread.was_written_since(time) else Labelling(key(0), time)

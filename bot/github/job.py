"""What every step of a run works with, and who asked for what."""

from dataclasses import dataclass
from datetime import datetime

from bot.github.api import Api
from bot.github.checkout import Checkout
from bot.github.commands import Command
from bot.github.events import Event
from bot.github.labelling import displaced_label, own_label
from bot.github.runner import Runner
from bot.github.state import digest
from bot.github.thread import Thread


@dataclass(frozen=True)
class Orders:
    """What writers have asked for and no run has handled yet."""

    commands: tuple[Command, ...]
    label: str | None  # identifies a labelling that has no answer yet
    sweep: bool  # whether to fill a labelled pull request's new stubs unasked
    adopted_until: datetime | None

    @property
    def asked(self) -> bool:
        return bool(self.commands or self.label)

    @property
    def retry(self) -> bool:
        return any(command.retry for command in self.commands)


@dataclass(frozen=True)
class Job:
    event: Event
    api: Api
    runner: Runner
    checkout: Checkout
    thread: Thread
    orders: Orders


def read_orders(event: Event, api: Api, thread: Thread, label: str, from_fork: bool) -> Orders:
    """Commands come from the thread, since without `queue: max` only one run can wait."""
    memory, topic = thread.memory, event.topic
    by_writer = api.can_write(event.sender)
    commands = tuple(thread.unanswered())
    text = digest(topic.title, topic.body)
    if commands and not (by_writer or event.on_pull or api.can_write(topic.user)):
        asked = commands[-1].comment.created_at
        if not (text == memory.request and asked and api.is_unedited(topic.number, asked)):
            commands = ()  # no writer is known to have seen the issue as it reads in this event

    labelling = own_label(event, api, thread, label)
    # Nothing tells which of a fork's commits the writer saw.
    if not (labelling or from_fork):
        labelling = displaced_label(event, api, thread, label)

    labelled = label.casefold() in (each.name.casefold() for each in topic.labels)
    is_push = event.label is None and event.comment is None
    own_push = is_push and event.head == memory.commit
    sweep = by_writer and event.on_pull and labelled and not own_push and (is_push or commands)

    times = [memory.adopted_until, labelling.time if labelling else None]
    times += [command.comment.created_at for command in commands]
    key = labelling.key if labelling else None
    return Orders(commands, key, bool(sweep), max(filter(None, times), default=None))

"""Read the event that started the job."""

import json
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from bot.errors import StubwrightError
from bot.github.payloads import (
    Comment,
    Issue,
    Label,
    LineComment,
    Payload,
    Pull,
    Repository,
    Review,
    User,
)

_PULL_ACTIONS = {"labeled", "synchronize", "reopened"}
ACTIONS = {
    "issues": {"labeled"},
    "issue_comment": {"created"},
    "pull_request": _PULL_ACTIONS,
    "pull_request_target": _PULL_ACTIONS,
    "pull_request_review": {"submitted"},
    "pull_request_review_comment": {"created"},
}


@dataclass(frozen=True)
class Event:
    """A label, a comment or, with neither, a push."""

    name: str
    sender: User
    repository: Repository
    topic: Issue | Pull  # as it read when the sender acted
    label: str | None = None
    comment: Comment | None = None

    @property
    def on_pull(self) -> bool:
        return isinstance(self.topic, Pull) or self.topic.pull_request is not None

    @property
    def head(self) -> str | None:
        return self.topic.head.sha if isinstance(self.topic, Pull) else None

    @property
    def is_privileged(self) -> bool:
        """Whether the job gets the repository's secrets even for a fork's pull request."""
        return self.name in {"issue_comment", "pull_request_target"}


class _Envelope(Payload):
    sender: User
    repository: Repository
    label: Label | None = None


def read_event(name: str, path: Path) -> Event | None:
    """None for an event that never starts a run."""
    return parse_event(name, _read(path))


def default_branch(path: Path) -> str | None:
    """As any event's payload names it."""
    match _read(path):
        case {"repository": {"default_branch": str(branch)}}:
            return branch
    return None


def _read(path: Path) -> object:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise StubwrightError(
            f"Cannot read the event in {path}: {error}. Point GITHUB_EVENT_PATH at its JSON."
        ) from None


def parse_event(name: str, payload: object) -> Event | None:
    if not isinstance(payload, dict) or str(payload.get("action")) not in ACTIONS.get(name, ()):
        return None
    try:
        envelope = _Envelope.model_validate(payload)
        topic: Issue | Pull
        if name.startswith("issue"):
            topic = Issue.model_validate(payload.get("issue"))
        else:
            topic = Pull.model_validate(payload.get("pull_request"))
        comment: Comment | None = None
        if name == "issue_comment":
            comment = Comment.model_validate(payload.get("comment"))
        elif name == "pull_request_review_comment":
            comment = LineComment.model_validate(payload.get("comment"))
        elif name == "pull_request_review":
            comment = Review.model_validate(payload.get("review"))
    except ValidationError as error:
        problem = error.errors()[0]
        field = ".".join(map(str, problem["loc"])) or error.title.lower()
        raise StubwrightError(
            f"The payload does not fit the event {name} ({field}: {problem['msg']}). "
            "Check GITHUB_EVENT_NAME and GITHUB_EVENT_PATH."
        ) from None
    if payload["action"] == "labeled" and envelope.label is None:
        return None  # the label was deleted since
    label = envelope.label.name if envelope.label else None
    return Event(name, envelope.sender, envelope.repository, topic, label, comment)

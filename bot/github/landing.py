"""Where a run's work ended up."""

from dataclasses import dataclass
from enum import StrEnum, auto


class NotPushed(StrEnum):
    """Why finished work is not on the branch."""

    SETTING = auto()  # push: never
    FORK = auto()
    DEFAULT = auto()  # the pull request's head is the default branch
    READ_ONLY = auto()
    PROTECTED = auto()
    CLASH = auto()  # another branch's name is in the way
    CLOSED = auto()
    MOVED = auto()
    INTERRUPTED = auto()


@dataclass(frozen=True)
class Landing:
    """A commit, a hold, or neither when there was nothing to commit."""

    commit: str | None = None
    hold: NotPushed | None = None
    reason: str = ""  # in GitHub's or the pipeline's words
    side_branch: str | None = None  # has the commit that the branch refused
    clash: str = ""  # why a branch, or the side branch, could not have its name

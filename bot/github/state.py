"""What one run leaves for the next, hidden in the first line of its comments.

A stored format: add fields with defaults, and raise VERSION only for a change that an older
release would misread. Anyone may have written what is read here: `recall` checks it.
"""

import base64
import hashlib
import re
import zlib
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, NonNegativeInt

from bot.errors import StubwrightError
from bot.github.payloads import Sha
from bot.task import Example

VERSION = 1
MARK = "<!-- stubwright:"
STATUS = f"{MARK}{VERSION} status "
_STATUS = re.compile(rf"{MARK}(\d{{1,9}}) status (\S*)")
_REPLY = re.compile(rf"{MARK}{VERSION} reply (\S+) -->")
_LARGEST_STATE = 5_000_000
MAX_ROWS = 20  # of one function


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True)


class Note(Stored):
    """A review comment at a function."""

    path: str
    lines: tuple[int, int]
    text: str
    # Used in place of `text` where all the lines can take a comment.
    suggestion: str | None = None


class Reply(Stored):
    commands: tuple[str, ...]
    parent: int | None = None  # the review thread; None for the conversation
    text: str


class PullRequestDraft(Stored):
    """The pull request for an issue."""

    base: str
    title: str
    origin: Sha  # the commit that the issue was first read against
    # The functions written so far, by name, each with digests of the examples that it passed.
    written: dict[str, tuple[str, ...]]
    complete: bool  # whether merging it should close the issue
    draft: bool


class Shown(Stored):
    """Code that was suggested and not committed."""

    body: str
    imports: tuple[str, ...] = ()


class Row(Stored):
    """A call, and the result that the code gave."""

    call: str
    expected: str | None = None
    raises: Annotated[str, Field(pattern=r"^[\w.]+$")] | None = None
    setup: str = ""
    home: str = ""

    @property
    def example(self) -> Example:
        return Example(self.call, self.expected, self.raises, self.setup, home=self.home)


Rows = dict[str, tuple[Row, ...]]  # by function


class Behaviour(Stored):
    """The rows last shown of a function."""

    text: str  # a digest of how it read on the branch then
    rows: Annotated[tuple[Row, ...], Field(max_length=MAX_ROWS)]


class Memory(Stored):
    # The commands and label events that were handled, and the functions that each one meant.
    answered: dict[str, tuple[str, ...]] = {}
    # When a writer last asked for a run: what others wrote until then is adopted.
    adopted_until: AwareDatetime | None = None
    # Functions that were tried but not committed, with a digest of how they read.
    left: dict[str, str] = {}
    shown: dict[str, Shown] = {}  # of those, the ones that a reply can commit
    behaviour: dict[str, Behaviour] = {}
    reported: tuple[str, ...] = ()  # the functions of the last report
    confirmed: dict[str, Rows] = {}  # by command, until they are in a test file
    retries: NonNegativeInt = 0
    commit: Sha | None = None  # our latest
    # For an issue: a digest of its text, and what its branch offers.
    request: str = ""
    code: str = ""  # for a bug report: a digest of the code that a writer let run
    offer: PullRequestDraft | None = None


class Delivery(Stored):
    """Everything that a run has to say, stored before it says any of it.

    Each part can be told from what is on GitHub, so a later run can post what is missing.
    """

    key: Annotated[str, Field(pattern=r"^\w*$")]  # names the review
    branch: str
    commit: Sha | Literal[""]  # what the review is about
    is_new: bool  # whether we made that commit, so that none of this holds until it is pushed
    verdict: Annotated[str, Field(pattern=r"^[a-z]*$")] = ""
    report: str = ""  # for the status comment; empty to keep the one that it shows
    remark: str = ""  # goes above it
    notes: tuple[Note, ...] = ()
    replies: tuple[Reply, ...] = ()
    offer: PullRequestDraft | None = None
    memory: Memory


class State(Stored):
    memory: Memory = Memory()
    working: bool = False
    pending: Delivery | None = None

    def encode(self) -> str:
        """The text that follows STATUS."""
        packed = zlib.compress(self.model_dump_json(exclude_defaults=True).encode(), 9)
        return f"{base64.b64encode(packed).decode()} -->\n"


def is_status(body: str) -> bool:
    return _STATUS.match(body) is not None


def read_state(body: str) -> State:
    """A state that an edit has damaged is an empty one."""
    match = _STATUS.match(body)
    if match is None:
        return State()
    if int(match[1]) > VERSION:
        raise StubwrightError(
            "A newer Stubwright wrote the status comment here. Update the action, or delete it."
        )
    try:
        data = zlib.decompressobj().decompress(base64.b64decode(match[2]), _LARGEST_STATE)
        return State.model_validate_json(data)
    except (ValueError, zlib.error):
        return State()


def marker(kind: str, *keys: str) -> str:
    return f"{MARK}{VERSION} {kind} {','.join(keys)} -->\n"


def commands_answered_by(body: str) -> list[str]:
    match = _REPLY.match(body)
    return match[1].split(",") if match else []


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii([str(part) for part in parts]).encode()).hexdigest()[:16]

"""The fields that we read of GitHub's JSON, which webhooks and the REST API share."""

from typing import Annotated, ClassVar

from pydantic import AliasChoices, AwareDatetime, BaseModel, BeforeValidator, ConfigDict, Field


def _text(value: object) -> object:
    """An empty body is null, and JSON can carry half a surrogate pair."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value or ""


Text = Annotated[str, BeforeValidator(_text)]
Sha = Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")]


class Payload(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)


class User(Payload):
    login: str
    type: str = "User"

    @property
    def is_app(self) -> bool:
        return self.type == "Bot"


# The author is null once the account is deleted.
Author = Annotated[User, BeforeValidator(lambda user: user or User(login="ghost"))]


class Label(Payload):
    name: str


class Repository(Payload):
    full_name: str
    default_branch: str


class Comment(Payload):
    kind: ClassVar[str] = "comment"

    id: int
    body: Text
    user: Author
    html_url: str
    created_at: AwareDatetime | None = Field(  # None while a review is pending
        None, validation_alias=AliasChoices("created_at", "submitted_at")
    )
    updated_at: AwareDatetime | None = None  # a review does not tell when it was edited

    @property
    def key(self) -> str:
        """Each kind of comment is numbered on its own."""
        return f"{self.kind}-{self.id}"


class Review(Comment):
    kind: ClassVar[str] = "review"


class LineComment(Comment):
    kind: ClassVar[str] = "line"

    path: str
    original_commit_id: Sha
    original_line: int | None = None  # None for a comment on the whole file
    side: str | None = None
    in_reply_to_id: int | None = None
    pull_request_review_id: int | None = None


class Topic(Payload):
    """An issue or a pull request."""

    number: int
    title: Text
    body: Text
    user: Author
    state: str = "open"
    labels: tuple[Label, ...] = ()
    updated_at: AwareDatetime


class Issue(Topic):
    pull_request: Payload | None = None


class Happening(Payload):
    """An entry in the history of an issue or a pull request."""

    event: str
    actor: Author = User(login="ghost")
    created_at: AwareDatetime
    label: Label | None = None

    def adds(self, label: str) -> bool:
        name = self.label.name if self.label and self.event == "labeled" else ""
        return name.casefold() == label.casefold()


class Branch(Payload):
    ref: str
    sha: Sha
    repo: Repository | None  # None once a fork is deleted


class Pull(Topic):
    head: Branch
    base: Branch
    changed_files: int = 0  # absent from listings
    draft: bool = False
    merged_at: AwareDatetime | None = None

    @property
    def from_fork(self) -> bool:
        head, base = self.head.repo, self.base.repo
        return head is None or base is None or head.full_name != base.full_name


class File(Payload):
    filename: str
    status: str
    previous_filename: str | None = None  # of a file that was moved
    changes: int = 0
    patch: str | None = None  # absent for a large change

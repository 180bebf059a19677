"""The endpoints that we use, for one repository."""

import base64
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from bot.github.client import Client, RefusedError
from bot.github.payloads import Comment, File, Happening, Issue, LineComment, Pull, Review, User

ACTIONS_LOGIN = "github-actions[bot]"
_LAST_EDIT = """query ($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) { lastEditedAt } }
}"""


class ClashError(RefusedError):
    """Git keeps branches as paths, so `a` and `a/b` cannot both exist."""

    def __init__(self, refusal: RefusedError, branch: str, other: str) -> None:
        super().__init__(refusal.status, refusal.reason, f"the branch {branch}")
        self.args = (
            f"The branch `{branch}` cannot be created while a branch `{other}` exists: git takes "
            f"`/` for a folder. Rename or delete `{other}`.",
        )


class Api:
    def __init__(self, client: Client, repository: str) -> None:
        self._client = client
        self._owner, _, self._name = repository.partition("/")
        self._root = f"/repos/{repository}"
        self._writers: dict[str, bool] = {}
        self._histories: dict[int, list[Happening]] = {}

    # People

    def can_write(self, user: User) -> bool:
        if user.login not in self._writers:
            path = f"{self._root}/collaborators/{quote(user.login, safe='')}/permission"
            answer = self._client.find(path) or {}
            self._writers[user.login] = answer.get("permission") in ("admin", "write")
        return self._writers[user.login]

    def is_self(self, user: User) -> bool:
        """The job's own token always counts, so that state survives a change to another token."""
        return user.login == ACTIONS_LOGIN or user.login == (
            self._app_login if user.is_app else self._person_login
        )

    @cached_property
    def _person_login(self) -> str | None:
        try:
            return User.model_validate(self._client.get("/user")).login
        except RefusedError:
            return None

    @cached_property
    def _app_login(self) -> str | None:
        try:
            login = None if self._person_login else self._client.viewer()
        except RefusedError:
            return None
        return login and login.removesuffix("[bot]") + "[bot]"

    # Comments and reviews

    def comments(self, number: int) -> list[Comment]:
        items = self._client.pages(f"{self._root}/issues/{number}/comments")
        return [Comment.model_validate(item) for item in items]

    def line_comments(self, number: int) -> list[LineComment]:
        items = self._client.pages(f"{self._root}/pulls/{number}/comments")
        return [LineComment.model_validate(item) for item in items]

    def reviews(self, number: int) -> list[Review]:
        items = self._client.pages(f"{self._root}/pulls/{number}/reviews")
        return [Review.model_validate(item) for item in items]

    def own(self, comments: Iterable[Comment], marker: str) -> Comment | None:
        """The first of our comments that starts with `marker`."""
        return next(
            (c for c in comments if c.body.startswith(marker) and self.is_self(c.user)), None
        )

    def add_comment(self, number: int, marker: str, text: str) -> Comment:
        answer = self._client.write(
            "POST",
            f"{self._root}/issues/{number}/comments",
            {"body": marker + text},
            lambda: self.own(self.comments(number), marker),
        )
        return Comment.model_validate(answer)

    def edit_comment(self, comment: Comment, body: str) -> Comment:
        path = f"{self._root}/issues/comments/{comment.id}"
        return Comment.model_validate(self._client.write("PATCH", path, {"body": body}))

    def add_reply(self, number: int, parent: int, marker: str, text: str) -> None:
        self._client.write(
            "POST",
            f"{self._root}/pulls/{number}/comments/{parent}/replies",
            {"body": marker + text},
            lambda: self.own(self.line_comments(number), marker),
        )

    def add_review(
        self,
        number: int,
        commit: str,
        marker: str,
        text: str,
        comments: Iterable[tuple[str, range, str]] = (),
    ) -> None:
        """Each comment is a path, its lines and a body."""
        placed = [
            {"path": path, "body": body, "line": lines[-1], "side": "RIGHT"}
            | ({"start_line": lines[0], "start_side": "RIGHT"} if len(lines) > 1 else {})
            for path, lines, body in comments
        ]
        self._client.write(
            "POST",
            f"{self._root}/pulls/{number}/reviews",
            {"commit_id": commit, "event": "COMMENT", "body": marker + text, "comments": placed},
            lambda: self.own(self.reviews(number), marker),
        )

    # Issues

    def history(self, number: int) -> list[Happening]:
        """Of a pull request too."""
        if number not in self._histories:
            items = self._client.pages(f"{self._root}/issues/{number}/events")
            self._histories[number] = [Happening.model_validate(item) for item in items]
        return self._histories[number]

    def is_unedited(self, number: int, since: datetime) -> bool:
        """Whether an issue's title and text are known to be as they were at that time."""
        data = None
        with suppress(RefusedError):
            data = self._client.query(_LAST_EDIT, owner=self._owner, name=self._name, number=number)
        if data is None:
            return False
        edits = [h.created_at for h in self.history(number) if h.event == "renamed"]
        if last := data["repository"]["issue"]["lastEditedAt"]:
            edits.append(datetime.fromisoformat(last))
        return all(edit < since for edit in edits)

    def own_issue(self, marker: str) -> Issue | None:
        """The first of our open issues that starts with `marker`."""
        issues = map(Issue.model_validate, self._client.pages(f"{self._root}/issues", state="open"))
        marked = (i for i in issues if i.pull_request is None and i.body.startswith(marker))
        return next((issue for issue in marked if self.is_self(issue.user)), None)

    def add_issue(self, title: str, marker: str, text: str) -> None:
        body = {"title": title, "body": marker + text}
        self._client.write("POST", f"{self._root}/issues", body, lambda: self.own_issue(marker))

    def edit_issue(self, number: int, body: str, state: str) -> None:
        self._client.write("PATCH", f"{self._root}/issues/{number}", {"body": body, "state": state})

    # Pull requests

    def pull(self, number: int) -> Pull:
        return Pull.model_validate(self._client.get(f"{self._root}/pulls/{number}"))

    def pulls(self, branch: str) -> list[Pull]:
        """Those from a branch of this repository, closed ones too."""
        head = f"{self._owner}:{branch}"
        items = self._client.pages(f"{self._root}/pulls", head=head, state="all")
        return [Pull.model_validate(item) for item in items]

    def open_pull(self, branch: str) -> Pull | None:
        return next((pull for pull in self.pulls(branch) if pull.state == "open"), None)

    def add_pull(self, branch: str, base: str, title: str, body: str, draft: bool) -> Pull:
        fields = {"head": branch, "base": base, "title": title, "body": body, "draft": draft}
        path = f"{self._root}/pulls"
        answer = self._client.write("POST", path, fields, lambda: self.open_pull(branch))
        return Pull.model_validate(answer)

    def edit_pull(self, number: int, body: str) -> None:
        self._client.write("PATCH", f"{self._root}/pulls/{number}", {"body": body})

    def files(self, number: int) -> list[File]:
        items = self._client.pages(f"{self._root}/pulls/{number}/files")
        return [File.model_validate(item) for item in items]

    def commit_messages(self, number: int) -> list[str]:
        items = self._client.pages(f"{self._root}/pulls/{number}/commits")
        return [item["commit"]["message"] for item in items]

    # Git

    def read(self, branch: str, path: str) -> bytes | None:
        answer = self._client.find(f"{self._root}/contents/{quote(path)}", ref=branch)
        return base64.b64decode(answer.get("content", "")) if isinstance(answer, dict) else None

    def head(self, branch: str) -> str | None:
        answer = self._client.find(f"{self._root}/git/ref/heads/{quote(branch)}")
        return str(answer["object"]["sha"]) if answer else None

    def require_head(self, branch: str) -> str:
        return str(self._client.get(f"{self._root}/git/ref/heads/{quote(branch)}")["object"]["sha"])

    def contains(self, branch: str, commit: str) -> bool:
        return self.message_on(branch, commit) is not None

    def message_on(self, branch: str, commit: str) -> str | None:
        """A commit's message, if the branch has that commit."""
        answer = self._client.find(f"{self._root}/compare/{commit}...{quote(branch)}", per_page=1)
        if answer is None or answer["status"] not in ("identical", "ahead"):
            return None
        return str(answer["base_commit"]["commit"]["message"])

    def merge_base(self, branch: str, commit: str) -> str:
        """The commit that a pull request's diff starts from."""
        answer = self._client.get(f"{self._root}/compare/{quote(branch)}...{commit}", per_page=1)
        return str(answer["merge_base_commit"]["sha"])

    def add_blob(self, data: bytes) -> str:
        return self._add("blobs", content=base64.b64encode(data).decode(), encoding="base64")

    def add_tree(self, base: str, files: Mapping[str, tuple[str, bytes]]) -> str:
        """`files` gives each path's mode and content."""
        entries = [
            {"path": path, "mode": mode, "type": "blob", "sha": self.add_blob(data)}
            for path, (mode, data) in files.items()
        ]
        return self._add("trees", base_tree=base, tree=entries)

    def add_commit(self, parent: str, tree: str, message: str) -> str:
        # With no author or committer named, GitHub signs an app's commit.
        return self._add("commits", message=message, tree=tree, parents=[parent])

    def add_branch(self, branch: str, commit: str) -> None:
        body = {"ref": f"refs/heads/{branch}", "sha": commit}
        path = f"{self._root}/git/refs"
        try:
            self._client.write("POST", path, body, lambda: self.contains(branch, commit) or None)
        except RefusedError as refusal:
            # GitHub says only "Reference update failed".
            if refusal.status in (409, 422) and (other := self._in_the_way_of(branch)):
                raise ClashError(refusal, branch, other) from None
            raise

    def advance(self, branch: str, commit: str) -> None:
        body = {"sha": commit, "force": False}
        path = f"{self._root}/git/refs/heads/{quote(branch)}"
        self._client.write("PATCH", path, body, lambda: self.contains(branch, commit) or None)

    def _in_the_way_of(self, branch: str) -> str | None:
        refs = self._client.find(f"{self._root}/git/matching-refs/heads/{quote(branch)}") or ()
        names = (str(ref["ref"]).removeprefix("refs/heads/") for ref in refs)
        below = (name for name in names if name.startswith(f"{branch}/"))
        above = map(str, PurePosixPath(branch).parents[:-1])
        return next(below, None) or next(filter(self.head, above), None)

    def _add(self, kind: str, **fields: Any) -> str:
        # Safe to repeat: an object that no ref points at is seen by nobody.
        return str(self._client.write("POST", f"{self._root}/git/{kind}", fields)["sha"])

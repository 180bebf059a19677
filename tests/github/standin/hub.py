"""What the stand-in holds, and what people can do on it. Each deed returns its event."""

import copy
import itertools
import json
import re
import shutil
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from tests.github.standin.repository import Repository
from tests.github.standin.server import Server
from tests.github.standin.shapes import EPOCH, NAME, Shapes

WRITER = "maya"


@dataclass
class Event:
    name: str
    payload: dict

    @property
    def id(self):
        """Of the comment or review that the event is about."""
        return (self.payload.get("comment") or self.payload["review"])["id"]


@dataclass
class Topic:
    """An issue or, with a branch, a pull request."""

    number: int
    title: str
    body: str | None
    author: str
    updated_at: str
    branch: str | None = None
    base: str = "main"
    fork: str | None = None
    draft: bool = False
    state: str = "open"
    merged_at: str | None = None
    labels: list = field(default_factory=list)
    history: list = field(default_factory=list)  # (event, actor, time, label)
    edited_at: str | None = None


@dataclass
class Post:
    kind: str  # "comment", "review", or "line" for a review comment
    id: int
    number: int
    author: str
    body: str
    created_at: str
    updated_at: str
    commit: str | None = None
    state: str = "COMMENTED"
    review: int | None = None
    path: str | None = None
    line: int | None = None
    start_line: int | None = None
    reply_to: int | None = None


class GitHub:
    """One repository, acme/shop, whose `main` starts with `files`. Tests set the attributes."""

    def __init__(self, folder, files):
        self.folder = folder
        self.token = "ghs_0123456789standin"
        self.login = "github-actions[bot]"  # whose token it is
        self.writable = {"contents", "issues", "pull-requests"}
        self.roles = {WRITER: "admin", "wen": "maintain", "tom": "triage"}  # others can read
        self.protected = []  # patterns of branch names
        self.actions_may_open_pulls = True
        self.drafts = True
        self.diff_lags = False  # every line of a review is refused
        self.without_patch = set()  # paths whose change is too large to show
        self.page_size = 100
        self.file_limit = 3000
        self.faults = []
        self.before = {}  # part of a call's "METHOD path": a deed to do before each next such call
        self.calls = []
        self.topics = {}
        self.posts = {}
        self._ticks = itertools.count(1)
        self.git = Repository(folder / f"{NAME}.git")
        self.push("main", files, "Start")
        self._server = Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.shapes = Shapes(self.url)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()

    def environ(self, event, temp, **inputs):
        """The runner's variables for `event`, with its files in the folder `temp`."""
        temp.mkdir(parents=True, exist_ok=True)
        (temp / "event.json").write_text(json.dumps(event.payload))
        for name in ("output", "summary"):
            (temp / name).write_text("")
        given = {"github_token": self.token} | inputs
        return {f"INPUT_{key.upper().replace('_', '-')}": str(given[key]) for key in given} | {
            "GITHUB_ACTIONS": "true",
            "GITHUB_API_URL": self.shapes.root,
            "GITHUB_SERVER_URL": self.url,
            "GITHUB_REPOSITORY": NAME,
            "GITHUB_RUN_ID": "77",
            "GITHUB_EVENT_NAME": event.name,
            "GITHUB_EVENT_PATH": str(temp / "event.json"),
            "GITHUB_OUTPUT": str(temp / "output"),
            "GITHUB_STEP_SUMMARY": str(temp / "summary"),
            "RUNNER_TEMP": str(temp),
        }

    @staticmethod
    def outputs(temp):
        """What a run with `environ(event, temp)` wrote to GITHUB_OUTPUT."""
        text, entry = (temp / "output").read_text(), r"(?s)([\w-]+)<<(\S+)\n(.*?)\n\2\n"
        assert not re.sub(entry, "", text), "the runner refuses a malformed output"
        return {name: value for name, _, value in re.findall(entry, text)}

    def save(self):
        """Returns a function that puts the threads and branches back as they are now."""
        threads, refs = copy.deepcopy((self.topics, self.posts)), self.git.path / "refs"
        saved = shutil.copytree(refs, self.folder / "saved-refs")

        def restore():
            self.topics, self.posts = copy.deepcopy(threads)
            shutil.rmtree(refs)
            shutil.copytree(saved, refs)

        return restore

    # What people do

    def push(self, branch, files, message="A person's commit", modes=None):
        """Commit on a branch, which starts from main. A content of None removes the file."""
        parent = self.head(branch) or self.head("main")
        sha = self.git.commit_files(parent, files, message, modes or {})
        self.git.set_ref(f"heads/{branch}", sha)
        return sha

    def open_issue(self, title, body, author=WRITER):
        number = len(self.topics) + 1
        self.topics[number] = Topic(number, title, body, author, self._now())
        return number

    def open_pull(self, branch, body=None, author=WRITER, base="main"):
        pull = self.topics[self.open_issue("Some stubs", body, author)]
        pull.branch, pull.base = branch, base
        return pull.number

    def open_fork_pull(self, branch, files, author="sam"):
        number = self.open_pull(branch, author=author)
        self.topics[number].fork = f"{author}/shop"
        self.push_to_fork(number, files)
        return number

    def push_to_fork(self, number, files):
        parent = self.git.ref(f"pull/{number}/head") or self.head("main")
        sha = self.git.commit_files(parent, files, "In a fork", {})
        self.git.set_ref(f"pull/{number}/head", sha)
        return sha

    def merge(self, number):
        """Squash a pull request whose base has not moved, and delete its branch."""
        pull = self.topics[number]
        tree = f"{self.pull_head(pull)}^{{tree}}"
        commit = self.git.commit(tree, [self.head(pull.base)], pull.title)
        self.git.set_ref(f"heads/{pull.base}", commit)
        self.git.git("update-ref", "-d", f"refs/heads/{pull.branch}")
        pull.state, pull.merged_at = "closed", self._now()

    def label(self, number, name="stubwright", sender=WRITER):
        topic = self.topics[number]
        topic.labels, topic.updated_at = [*{*topic.labels, name}], self._now()
        topic.history.append(("labeled", sender, topic.updated_at, name))
        event = "pull_request" if topic.branch else "issues"
        return self._event(event, "labeled", number, sender, label=self.shapes.label(name))

    def pushed(self, number, sender=WRITER):
        """The event for the latest push to a pull request."""
        head = self.pull_head(self.topics[number])
        return self._event("pull_request", "synchronize", number, sender, after=head)

    def comment(self, number, body, author=WRITER):
        return self.event_for(self.post("comment", number, author, body))

    def review(self, number, body, author=WRITER):
        head = self.pull_head(self.topics[number])
        return self.event_for(self.post("review", number, author, body, commit=head))

    def comment_on_line(self, number, path, line, body, author=WRITER):
        place = {"path": path, "line": line, "commit": self.pull_head(self.topics[number])}
        return self.event_for(self.post("line", number, author, body, **place))

    def reply(self, identifier, body, author=WRITER):
        return self.event_for(self.post_reply(self.posts[identifier], author, body))

    def edit(self, identifier, body):
        self.posts[identifier].body, self.posts[identifier].updated_at = body, self._now()

    def edit_issue(self, number, title=None, body=None):
        topic = self.topics[number]
        if title:
            topic.title = title
            topic.history.append(("renamed", topic.author, self._now(), None))
        if body:
            topic.body, topic.edited_at = body, self._now()

    def event_for(self, post):
        name, action, key, shape = {
            "comment": ("issue_comment", "created", "comment", self.shapes.comment),
            "review": ("pull_request_review", "submitted", "review", self.shapes.review),
            "line": (
                "pull_request_review_comment",
                "created",
                "comment",
                self.shapes.review_comment,
            ),
        }[post.kind]
        return self._event(name, action, post.number, post.author, **{key: shape(post)})

    # What can be seen

    def head(self, branch):
        return self.git.ref(f"heads/{branch}")

    def read(self, branch, path):
        data = self.git.read(branch, path)
        return None if data is None else data.decode()

    def export(self, branch, folder):
        """Put a branch's files in a new folder."""
        folder.mkdir(parents=True)
        index = {"GIT_INDEX_FILE": str(self.git.path / "export-index")}
        self.git.git(f"--work-tree={folder}", "checkout", "-f", branch, "--", ".", **index)
        return folder

    @property
    def pulls(self):
        return [topic for topic in self.topics.values() if topic.branch]

    @property
    def writes(self):
        return [call for call in self.calls if call.method != "GET" and call.status < 400]

    def comments(self, number):
        return self._posts("comment", number)

    def reviews(self, number):
        return self._posts("review", number)

    def line_comments(self, number):
        return self._posts("line", number)

    # For the routes

    def post(self, kind, number, author, body, **fields):
        now = self.topics[number].updated_at = self._now()
        post = Post(kind, 1000 + next(self._ticks), number, author, body, now, now, **fields)
        self.posts[post.id] = post
        return post

    def post_reply(self, parent, author, body):
        place = {"path": parent.path, "line": parent.line, "commit": parent.commit}
        return self.post("line", parent.number, author, body, reply_to=parent.id, **place)

    def pull_head(self, pull):
        name = f"pull/{pull.number}/head"
        head = None if pull.fork else self.head(pull.branch)
        if head and head != self.git.ref(name) and (pull.state == "open" or not self.git.ref(name)):
            self.git.set_ref(name, head)
        return self.git.ref(name)

    def files(self, pull, head=None):
        files = self.git.diff(self.head(pull.base), head or self.pull_head(pull))
        return [(s, path, None if path in self.without_patch else p) for s, path, p in files]

    def pull_json(self, pull):
        head, base = self.pull_head(pull), self.head(pull.base)
        return self.shapes.pull(pull, head, base, len(self.files(pull)))

    def _posts(self, kind, number):
        return [post for post in self.posts.values() if (post.kind, post.number) == (kind, number)]

    def _now(self):
        time = datetime.fromisoformat(EPOCH) + timedelta(seconds=next(self._ticks))
        return time.strftime("%Y-%m-%dT%H:%M:%SZ")

    def _event(self, name, action, number, sender, **fields):
        topic = self.topics[number]
        if name.startswith("issue"):
            fields["issue"] = self.shapes.issue(topic)
        else:
            fields["pull_request"] = self.pull_json(topic)
        common = {"repository": self.shapes.repository(), "sender": self.shapes.user(sender)}
        return Event(name, {"action": action} | common | fields)

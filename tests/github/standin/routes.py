"""The REST endpoints, refusing what GitHub refuses."""

import base64
import re
import subprocess
from urllib.parse import unquote, urlencode

from tests.github.standin.shapes import NAME

BODY_LIMIT = 65_536
FORBIDDEN = "Resource not accessible by integration"
ROUTES = []


class RefusalError(Exception):
    def __init__(self, status, message, *errors):
        self.status, self.answer = status, error(message, *errors)


def error(message, *errors):
    answer = {"message": message, "documentation_url": "https://docs.github.com/rest"}
    return answer | ({"errors": list(errors)} if errors else {})


def route(method, pattern, status=200):
    def register(function):
        prefix = "" if pattern.startswith("/") else f"/repos/{NAME}/"
        ROUTES.append((method, re.compile(prefix + pattern), status, function))
        return function

    return register


class Routes:
    def __init__(self, hub, call):
        self.hub, self.call, self.body = hub, call, call.body
        self.git, self.shapes = hub.git, hub.shapes
        self.headers = {}

    def answer(self):
        try:
            for method, pattern, status, function in ROUTES:
                if method == self.call.method and (match := pattern.fullmatch(self.call.path)):
                    return status, function(self, *map(unquote, match.groups())), self.headers
            raise RefusalError(404, "Not Found")
        except RefusalError as refusal:
            return refusal.status, refusal.answer, {}
        except subprocess.CalledProcessError:
            return 422, error("Object does not exist"), {}

    def need(self, permission):
        if permission not in self.hub.writable:
            raise RefusalError(403, FORBIDDEN)

    def found(self, thing):
        if thing is None:
            raise RefusalError(404, "Not Found")
        return thing

    def topic(self, number):
        return self.found(self.hub.topics.get(int(number)))

    def text(self):
        if len(self.body.get("body", "")) > BODY_LIMIT:
            message = f"body is too long (maximum is {BODY_LIMIT} characters)"
            problem = {"code": "custom", "field": "body", "message": message}
            raise RefusalError(422, "Validation Failed", problem)
        return self.body.get("body", "")

    def page(self, items, shape):
        size = min(int(self.call.query.get("per_page", 30)), self.hub.page_size)
        page = int(self.call.query.get("page", 1))
        if page * size < len(items):
            query = urlencode(self.call.query | {"page": page + 1})
            self.headers["Link"] = f'<{self.shapes.root}{self.call.path}?{query}>; rel="next"'
        return [shape(item) for item in items[(page - 1) * size : page * size]]

    @route("GET", "/user")
    def user(self):
        if self.hub.login.endswith("[bot]"):
            raise RefusalError(403, FORBIDDEN)
        return self.shapes.profile(self.hub.login)

    @route("POST", "/api/graphql")
    def graphql(self):
        if "lastEditedAt" in self.body["query"]:
            edited = self.topic(self.body["variables"]["number"]).edited_at
            return {"data": {"repository": {"issue": {"lastEditedAt": edited}}}}
        return {"data": {"viewer": {"login": self.hub.login}}}

    @route("GET", "collaborators/([^/]+)/permission")
    def permission(self, login):
        if login.endswith("[bot]"):
            raise RefusalError(404, f"{login} is not a user")
        role = self.hub.roles.get(login, "read")
        permission = {"maintain": "write", "triage": "read"}.get(role, role)
        user = self.shapes.user(login) | {"role_name": role}
        return {"permission": permission, "role_name": role, "user": user}

    @route("GET", "contents/(.+)")
    def content(self, path):
        data = self.found(self.git.read(self.call.query.get("ref", "main"), path))
        return self.shapes.content(path, base64.encodebytes(data).decode(), len(data))

    @route("GET", "issues")
    def issues(self):
        state = self.call.query.get("state", "open")
        topics = [t for t in reversed(self.hub.topics.values()) if state in ("all", t.state)]
        return self.page(topics, self.shapes.issue)

    @route("POST", "issues", 201)
    def open_issue(self):
        self.need("issues")
        number = self.hub.open_issue(self.body["title"], self.text(), self.hub.login)
        return self.shapes.issue(self.topic(number))

    @route("PATCH", r"issues/(\d+)")
    def edit_issue(self, number):
        self.need("issues")
        topic = self.topic(number)
        topic.body, topic.state = self.text(), self.body.get("state", topic.state)
        return self.shapes.issue(topic)

    @route("GET", r"issues/(\d+)/events")
    def history(self, number):
        return self.page(self.topic(number).history, lambda entry: self.shapes.happening(*entry))

    @route("GET", r"issues/(\d+)/comments")
    def comments(self, number):
        return self.page(self.hub.comments(self.topic(number).number), self.shapes.comment)

    @route("POST", r"issues/(\d+)/comments", 201)
    def add_comment(self, number):
        topic = self.topic(number)
        self.need("pull-requests" if topic.branch else "issues")
        post = self.hub.post("comment", topic.number, self.hub.login, self.text())
        return self.shapes.comment(post)

    @route("PATCH", r"issues/comments/(\d+)")
    def edit_comment(self, identifier):
        post = self.found(self.hub.posts.get(int(identifier)))
        self.need("pull-requests" if self.topic(post.number).branch else "issues")
        self.hub.edit(post.id, self.text())
        return self.shapes.comment(post)

    @route("GET", "pulls")
    def pulls(self):
        state, head = self.call.query.get("state", "open"), self.call.query.get("head", "")
        pulls = [
            pull
            for pull in reversed(self.hub.pulls)
            if state in ("all", pull.state)
            # GitHub ignores a head that lacks its owner.
            if ":" not in head or head == f"{(pull.fork or NAME).split('/')[0]}:{pull.branch}"
        ]
        return self.page(pulls, self.hub.pull_json)

    @route("POST", "pulls", 201)
    def open_pull(self):
        self.need("pull-requests")
        if not self.hub.actions_may_open_pulls:
            message = "GitHub Actions is not permitted to create or approve pull requests."
            raise RefusalError(403, message)
        branch, base, problem = self.body["head"], self.body["base"], None
        if self.body.get("draft") and not self.hub.drafts:
            problem = "Draft pull requests are not supported in this repository."
        elif any(p.branch == branch and p.state == "open" for p in self.hub.pulls):
            problem = f"A pull request already exists for acme:{branch}."
        elif not self.git.log(base, branch):
            problem = f"No commits between {base} and {branch}"
        elif len(self.body["title"]) > 256:
            problem = "title is too long (maximum is 256 characters)"
        if problem:
            raise RefusalError(422, "Validation Failed", {"code": "custom", "message": problem})
        number = self.hub.open_pull(branch, self.text(), self.hub.login, base=base)
        pull = self.topic(number)
        pull.title, pull.draft = self.body["title"], self.body.get("draft", False)
        return self.hub.pull_json(pull)

    @route("GET", r"pulls/(\d+)")
    def pull(self, number):
        return self.hub.pull_json(self.topic(number))

    @route("PATCH", r"pulls/(\d+)")
    def edit_pull(self, number):
        self.need("pull-requests")
        self.topic(number).body = self.text()
        return self.pull(number)

    @route("GET", r"pulls/(\d+)/files")
    def files(self, number):
        files, moved = self.hub.files(self.topic(number))[: self.hub.file_limit], self.git.moved
        return self.page(files, lambda file: self.shapes.file(*file, moved.get(file[1])))

    @route("GET", r"pulls/(\d+)/commits")
    def commits(self, number):
        pull = self.topic(number)
        log = self.git.log(pull.base, self.hub.pull_head(pull))
        return self.page(log[:250], lambda entry: self.shapes.commit(*entry))

    @route("GET", r"pulls/(\d+)/reviews")
    def reviews(self, number):
        return self.page(self.hub.reviews(int(number)), self.shapes.review)

    @route("POST", r"pulls/(\d+)/reviews")
    def add_review(self, number):
        self.need("pull-requests")
        pull, notes = self.topic(number), self.body.get("comments", [])
        commit = self.body.get("commit_id") or self.hub.pull_head(pull)
        if commit not in dict(self.git.log(pull.base, self.hub.pull_head(pull))):
            raise RefusalError(422, "Unprocessable Entity", "The commitOID is not part of the pull")
        if self.body.get("event") == "COMMENT" and not self.body.get("body"):
            raise RefusalError(422, "Unprocessable Entity", "Body is required")
        if any(len(part.get("body", "")) > BODY_LIMIT for part in (self.body, *notes)):
            raise RefusalError(422, "Unprocessable Entity", "Body is too long")
        if not all(self.in_diff(pull, commit, note) for note in notes):
            raise RefusalError(422, "Unprocessable Entity", "Line could not be resolved")
        state = "COMMENTED" if "event" in self.body else "PENDING"
        by = (pull.number, self.hub.login)
        review = self.hub.post("review", *by, self.text(), commit=commit, state=state)
        for note in notes:
            place = {key: note.get(key) for key in ("path", "line", "start_line")}
            self.hub.post("line", *by, note["body"], commit=commit, review=review.id, **place)
        return self.shapes.review(review)

    def in_diff(self, pull, commit, note):
        patches = {path: patch for _, path, patch in self.hub.files(pull, commit)}
        hunks = re.findall(r"(?m)^@@ \S+ \+(\d+)(?:,(\d+))? @@", patches.get(note["path"]) or "")
        first, last = note.get("start_line", note["line"]), note["line"]
        if self.hub.diff_lags or ("start_line" in note and first >= last):
            return False
        return any(int(at) <= first and last < int(at) + int(size or 1) for at, size in hunks)

    @route("GET", r"pulls/(\d+)/comments")
    def line_comments(self, number):
        return self.page(self.hub.line_comments(int(number)), self.shapes.review_comment)

    @route("POST", r"pulls/(\d+)/comments/(\d+)/replies", 201)
    def reply(self, number, identifier):
        self.need("pull-requests")
        parent = self.found(self.hub.posts.get(int(identifier)))
        self.found(None if parent.reply_to or parent.kind != "line" else parent)
        return self.shapes.review_comment(self.hub.post_reply(parent, self.hub.login, self.text()))

    @route("GET", r"compare/(.+)\.\.\.(.+)")
    def compare(self, base, head):
        try:
            counts = self.git.text("rev-list", "--count", "--left-right", f"{base}...{head}")
        except subprocess.CalledProcessError:
            raise RefusalError(404, "Not Found") from None
        behind, ahead = map(int, counts.split())
        sha, _, message = self.git.text("log", "-1", "--format=%H %B", base).partition(" ")
        fork = self.git.text("merge-base", base, head)
        return self.shapes.comparison(sha, message, fork, ahead, behind)

    @route("GET", "git/ref/(.+)")
    def ref(self, name):
        return self.shapes.ref(name, self.found(self.git.ref(name)))

    @route("GET", "git/matching-refs/(.+)")
    def matching_refs(self, start):
        return [self.ref(name) for name in self.git.refs() if name.startswith(start)]

    @route("POST", "git/refs", 201)
    def add_ref(self):
        self.need("contents")
        name = self.body["ref"].removeprefix("refs/")
        if self.git.ref(name):
            raise RefusalError(422, "Reference already exists")
        if any(name.startswith(f"{r}/") or r.startswith(f"{name}/") for r in self.git.refs()):
            raise RefusalError(422, "Reference update failed")
        return self.set_ref(name)

    @route("PATCH", "git/refs/(.+)")
    def move_ref(self, name):
        self.need("contents")
        if not self.git.ref(name):
            raise RefusalError(422, "Reference does not exist")
        if not self.body.get("force") and self.git.log(self.body["sha"], self.git.ref(name)):
            raise RefusalError(422, "Update is not a fast forward")
        return self.set_ref(name)

    def set_ref(self, name):
        if any(re.fullmatch(rule, name.removeprefix("heads/")) for rule in self.hub.protected):
            message = "Repository rule violations found\n\nChanges must be made through a PR."
            raise RefusalError(422, message)
        self.git.set_ref(name, self.body["sha"])
        return self.ref(name)

    @route("POST", "git/blobs", 201)
    def add_blob(self):
        self.need("contents")
        content, encoded = self.body["content"], self.body.get("encoding") == "base64"
        data = base64.b64decode(content) if encoded else content.encode()
        return self.shapes.object(self.git.blob(data))

    @route("POST", "git/trees", 201)
    def add_tree(self):
        self.need("contents")
        entries = [(entry["mode"], entry["sha"], entry["path"]) for entry in self.body["tree"]]
        if any(path.startswith(".github/workflows/") for _, _, path in entries):
            raise RefusalError(403, FORBIDDEN)
        sha = self.git.tree(self.body.get("base_tree"), entries)
        return self.shapes.object(sha) | {"tree": [], "truncated": False}

    @route("POST", "git/commits", 201)
    def add_commit(self):
        self.need("contents")
        tree, message = self.body["tree"], self.body["message"]
        sha = self.git.commit(tree, self.body.get("parents", []), message)
        return self.shapes.git_commit(sha, message, tree)

"""The JSON that GitHub sends, with every field that its OpenAPI description requires."""

import zlib

NAME = "acme/shop"
EPOCH = "2027-01-01T00:00:00Z"
_USER_LINKS = "avatar events followers following gists html organizations received_events repos "
_USER_LINKS += "starred subscriptions"
_REPOSITORY_LINKS = """archive assignees blobs branches collaborators comments commits compare
contents contributors deployments downloads events forks git_commits git_refs git_tags hooks
issue_comment issue_events issues keys labels languages merges milestones notifications pulls
releases stargazers statuses subscribers subscription tags teams trees clone git ssh svn"""


def _links(url, names):
    return {f"{name}_url": f"{url}/{name}" for name in names.split()}


def _each(names, value):
    return dict.fromkeys(names.split(), value)


def _identity(key):
    number = key if isinstance(key, int) else zlib.crc32(key.encode())
    return {"id": number, "node_id": f"N{number}"}


class Shapes:
    def __init__(self, url):
        self.web = f"{url}/{NAME}"
        self.root = f"{url}/api/v3"
        self.api = f"{self.root}/repos/{NAME}"

    def user(self, login):
        url = f"{self.root}/users/{login}"
        kind = "Bot" if login.endswith("[bot]") else "User"
        fields = {"login": login, "type": kind, "url": url, "gravatar_id": "", "site_admin": False}
        return fields | _identity(login) | _links(url, _USER_LINKS)

    def profile(self, login):
        return (
            self.user(login)
            | _each("bio blog company email hireable location name", None)
            | _each("followers following public_gists public_repos", 0)
            | _each("created_at updated_at", EPOCH)
            | {"user_view_type": "public"}
        )

    def repository(self, name=NAME):
        owner, short = name.split("/")
        return (
            {"full_name": name, "name": short, "owner": self.user(owner), "fork": name != NAME}
            | {"url": self.api, "html_url": self.web, "default_branch": "main"}
            | _identity(name)
            | _links(self.api, _REPOSITORY_LINKS)
            | _each("description homepage language mirror_url license", None)
            | _each("private archived disabled has_downloads has_pages has_projects", False)
            | {"has_issues": True, "has_wiki": False}
            | _each("forks forks_count open_issues open_issues_count size", 0)
            | _each("stargazers_count watchers watchers_count", 0)
            | _each("created_at updated_at pushed_at", EPOCH)
        )

    def label(self, name):
        fields = {"name": name, "url": f"{self.api}/labels", "color": "ededed", "default": False}
        return (
            fields
            | _identity(name)
            | {"description": "", "archived_at": None}
            | {"archived_by": None}
        )

    def _topic(self, topic, kind):
        return (
            {"number": topic.number, "title": topic.title, "body": topic.body}
            | {"state": topic.state, "locked": False, "user": self.user(topic.author)}
            | {"labels": [self.label(name) for name in topic.labels]}
            | {"created_at": EPOCH, "updated_at": topic.updated_at, "author_association": "NONE"}
            | {"url": f"{self.api}/{kind}/{topic.number}"}
            | {"html_url": f"{self.web}/{'pull' if topic.branch else 'issues'}/{topic.number}"}
            | _identity(topic.number)
            | _each("assignee closed_at milestone", None)
        )

    def issue(self, topic):
        fields = self._topic(topic, "issues") | {"comments": 0}
        if topic.branch:
            url = f"{self.api}/pulls/{topic.number}"
            fields["pull_request"] = {"url": url} | _links(url, "diff html patch")
        return fields | _links(self.api, "comments events labels repository")

    def happening(self, event, actor, time, label):
        subject = {"label": {"name": label, "color": "ededed"}}
        return (
            {"event": event, "actor": self.user(actor), "created_at": time, "url": self.api}
            | _identity(time)
            | _each("commit_id commit_url performed_via_github_app", None)
            | (subject if label else {"rename": {"from": "", "to": ""}})
        )

    def pull(self, topic, head, base, files):
        links = "comments commits statuses html issue review_comments review_comment self"
        return (
            self._topic(topic, "pulls")
            | {"head": self._side(topic.branch, head, topic.fork or NAME)}
            | {"base": self._side(topic.base, base, NAME)}
            | {"draft": topic.draft, "changed_files": files, "mergeable_state": "unknown"}
            | {"_links": _each(links, {"href": self.api})}
            | _links(self.api, "comments commits diff issue patch statuses")
            | _links(self.api, "review_comment review_comments")
            | _each("merge_commit_sha merged_by mergeable auto_merge", None)
            | {"merged": bool(topic.merged_at), "merged_at": topic.merged_at}
            | _each("additions deletions comments commits review_comments", 0)
            | {"maintainer_can_modify": False}
        )

    def _side(self, branch, sha, name):
        owner = name.split("/")[0]
        fields = {"ref": branch, "sha": sha, "label": f"{owner}:{branch}"}
        return fields | {"repo": self.repository(name), "user": self.user(owner)}

    def _post(self, post, anchor):
        return _identity(post.id) | {
            "body": post.body,
            "user": self.user(post.author),
            "author_association": "NONE",
            "html_url": f"{self.web}/issues/{post.number}#{anchor}{post.id}",
        }

    def comment(self, post):
        return self._post(post, "issuecomment-") | {
            "url": f"{self.api}/issues/comments/{post.id}",
            "issue_url": f"{self.api}/issues/{post.number}",
            "created_at": post.created_at,
            "updated_at": post.updated_at,
        }

    def review(self, post):
        fields = self._post(post, "pullrequestreview-") | {
            "state": post.state,
            "commit_id": post.commit,
            "pull_request_url": f"{self.api}/pulls/{post.number}",
            "_links": _each("html pull_request", {"href": self.api}),
        }
        return fields | ({} if post.state == "PENDING" else {"submitted_at": post.created_at})

    def review_comment(self, post):
        fields = self._post(post, "discussion_r") | {
            "url": f"{self.api}/pulls/comments/{post.id}",
            "pull_request_url": f"{self.api}/pulls/{post.number}",
            "pull_request_review_id": post.review,
            "_links": _each("self html pull_request", {"href": self.api}),
            "created_at": post.created_at,
            "updated_at": post.updated_at,
            "path": post.path,
            "diff_hunk": "",
            "side": "RIGHT",
        }
        fields |= _each("commit_id original_commit_id", post.commit)
        if post.line:
            fields |= _each("line original_line", post.line)
            fields |= _each("start_line original_start_line", post.start_line)
        return fields | ({"in_reply_to_id": post.reply_to} if post.reply_to else {})

    def file(self, status, path, patch, previous=None):
        fields = {"filename": path, "status": status, "sha": "0" * 40}
        fields |= _each("additions deletions changes", 0) | _links(self.api, "blob raw contents")
        fields |= {"previous_filename": previous} if status == "renamed" else {}
        return fields | ({"patch": patch} if patch else {})

    def content(self, path, encoded, size):
        return (
            {"type": "file", "encoding": "base64", "content": encoded, "size": size}
            | {"name": path, "path": path, "sha": "0" * 40, "url": self.api}
            | {"_links": _each("git html self", self.api)}
            | _links(self.api, "git html download")
        )

    def object(self, sha):
        return {"sha": sha, "url": f"{self.api}/git/{sha}"}

    def ref(self, name, sha):
        target = self.object(sha) | {"type": "commit"}
        url = f"{self.api}/git/refs/{name}"
        return {"ref": f"refs/{name}", "node_id": "N", "url": url, "object": target}

    def git_commit(self, sha, message, tree):
        person = {"name": "Stand-in", "email": "stand-in@example.com", "date": EPOCH}
        signature = {"verified": False, "reason": "unsigned"}
        return (
            self.object(sha)
            | {"node_id": "N", "html_url": f"{self.web}/commit/{sha}", "message": message}
            | {"author": person, "committer": person, "tree": self.object(tree), "parents": []}
            | {"verification": signature | _each("signature payload verified_at", None)}
        )

    def commit(self, sha, message=""):
        inner = self.git_commit(sha, message, sha) | {"comment_count": 0}
        fields = {"node_id": "N", "commit": inner, "parents": [], "author": None, "committer": None}
        return self.object(sha) | fields | _links(self.api, "html comments")

    def comparison(self, base, message, fork, ahead, behind):
        status = [["identical", "behind"], ["ahead", "diverged"]][bool(ahead)][bool(behind)]
        return (
            {"status": status, "ahead_by": ahead, "behind_by": behind, "total_commits": ahead}
            | {"url": self.api, "commits": []}
            | {"base_commit": self.commit(base, message)}
            | {"merge_base_commit": self.commit(fork, message)}
            | _links(self.api, "html permalink diff patch")
        )

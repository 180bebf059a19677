"""The bare repository behind the stand-in."""

import os
import re
import subprocess
from functools import cache

ENVIRON = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "Stand-in",
    "GIT_AUTHOR_EMAIL": "stand-in@example.com",
    "GIT_COMMITTER_NAME": "Stand-in",
    "GIT_COMMITTER_EMAIL": "stand-in@example.com",
}
STATUS = {"A": "added", "D": "removed", "M": "modified", "R": "renamed", "T": "changed"}


class Repository:
    def __init__(self, path):
        self.path = path
        self.commits_made = 0
        self.moved = {}  # where each renamed file of a diff came from
        self.diff = cache(self._diff)
        path.mkdir(parents=True)
        self.git("init", "--bare", "--template=", "--initial-branch=main")
        with (path / "config").open("a") as config:
            config.write("[uploadpack]\nallowReachableSHA1InWant = true\n")

    def git(self, *arguments, data=None, **environ):
        return subprocess.run(
            ["git", *arguments],
            input=data,
            env=ENVIRON | {"GIT_DIR": str(self.path)} | environ,
            capture_output=True,
            check=True,
        ).stdout

    def text(self, *arguments, **options):
        return self.git(*arguments, **options).decode().strip()

    def ref(self, name):
        # Nothing packs the refs, so each is a file; reading it saves a process per request.
        file = self.path / "refs" / name
        return file.read_text().strip() if file.is_file() else None

    def refs(self):
        folder = self.path / "refs"
        return sorted(str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file())

    def set_ref(self, name, sha):
        self.git("update-ref", f"refs/{name}", sha)

    def read(self, revision, path):
        try:
            return self.git("cat-file", "blob", f"{revision}:{path}")
        except subprocess.CalledProcessError:
            return None

    def blob(self, data):
        return self.text("hash-object", "-w", "--stdin", data=data)

    def tree(self, base, entries):
        """Entries are (mode, blob, path); mode 0 removes the path."""
        index = self.path / "scratch-index"
        index.unlink(missing_ok=True)
        if base:
            self.git("read-tree", base, GIT_INDEX_FILE=str(index))
        data = "".join(f"{mode} {sha}\t{path}\0" for mode, sha, path in entries).encode()
        self.git("update-index", "-z", "--index-info", data=data, GIT_INDEX_FILE=str(index))
        return self.text("write-tree", GIT_INDEX_FILE=str(index))

    def commit(self, tree, parents, message):
        # As on GitHub, asking twice for the same commit gives two.
        self.commits_made += 1
        date = f"{1_800_000_000 + self.commits_made} +0000"
        flags = [part for parent in parents for part in ("-p", parent)]
        dates = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        return self.text("commit-tree", tree, *flags, data=message.encode(), **dates)

    def commit_files(self, parent, files, message, modes):
        entries = [
            ("0", "0" * 40, path)
            if content is None
            else (modes.get(path, "100644"), self.blob(_bytes(content)), path)
            for path, content in files.items()
        ]
        return self.commit(self.tree(parent, entries), [parent] if parent else [], message)

    def log(self, base, head):
        """The (sha, message) of each commit that only `head` has, oldest first."""
        output = self.text("log", "-z", "--reverse", "--format=%H%B", f"{base}..{head}")
        return [(entry[:40], entry[40:].strip()) for entry in output.split("\0") if entry]

    def _diff(self, base, head):
        """The (status, path, hunks) of each file that differs from the merge base."""
        output = self.git("diff", "-M", "--raw", "-z", "--patch", f"{base}...{head}")
        raw, _, patches = output.decode(errors="replace").partition("\0\0")
        fields, files = iter(raw.split("\0")), []
        for patch in re.split(r"(?m)^diff --git ", patches)[1:]:
            status, path = next(fields).split()[-1][0], next(fields)
            if status == "R":
                old, path = path, next(fields)
                self.moved[path] = old
            hunks = re.search(r"(?ms)^@@ .*", patch)
            files.append((STATUS[status], path, hunks and hunks[0].removesuffix("\n")))
        return files


def _bytes(content):
    return content.encode() if isinstance(content, str) else content

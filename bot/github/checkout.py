"""Our own depth-1 clone. The job's workspace is never read or written."""

import base64
import os
import subprocess
from collections.abc import Callable
from pathlib import Path

from bot.errors import StubwrightError

_PASSED_ON = (
    *("PATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO"),
    *("http_proxy", "https_proxy", "no_proxy", "HTTPS_PROXY", "NO_PROXY"),
)
# The API stores bytes as it gets them, so the files must be the blobs, with no conversion.
_ATTRIBUTES = "* -text -eol -ident -filter -working-tree-encoding\n"
_ATTEMPTS = 3
_SECONDS = 600


class GitError(StubwrightError):
    """A git command failed."""


class Checkout:
    def __init__(self, root: Path, url: str, token: str, sleep: Callable[[float], None]) -> None:
        self.root = root
        self.commit = ""
        self._fetched: set[str] = set()
        self._url = url
        self._token = token
        self._sleep = sleep

    def switch(self, commit: str) -> None:
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                self._fetch(commit)
                break
            except GitError as error:
                if attempt == _ATTEMPTS:
                    raise GitError(
                        f"{error} Check that the job has `contents: read`, and run it again."
                    ) from None
                self._sleep(2.0**attempt)
        self._git("checkout", "--quiet", "--force", "--detach", commit)
        self.commit = commit

    def read_at(self, commit: str, path: str) -> bytes | None:
        """A file as it was in another commit; None when either is gone."""
        try:
            self._fetch(commit)
            return self._git("cat-file", "blob", f"{commit}:{path}")
        except GitError:
            return None

    def tree(self) -> str:
        return self._git("rev-parse", "HEAD^{tree}").decode().strip()

    def modes(self, paths: list[str]) -> dict[str, str]:
        """The git mode of each of these files and folders that exists."""
        output = os.fsdecode(self._git("ls-tree", "-z", "-t", "HEAD", "--", *paths))
        entries = (entry.partition("\t") for entry in output.split("\0") if entry)
        return {path: details.split()[0] for details, _, path in entries}

    def _fetch(self, commit: str) -> None:
        if commit in self._fetched:
            return
        if not (self.root / ".git").exists():
            self.root.mkdir(exist_ok=True)
            self._git("init", "--quiet", "--template=")
            (self.root / ".git/info").mkdir()
            (self.root / ".git/info/attributes").write_text(_ATTRIBUTES)
        # Only this process gets the token, and not in its arguments, which anyone can read.
        secret = base64.b64encode(f"x-access-token:{self._token}".encode()).decode()
        self._git(
            *("fetch", "--quiet", "--depth=1", "--no-tags", "--no-auto-maintenance"),
            *("--no-write-fetch-head", "--", self._url, commit),
            GIT_CONFIG_COUNT="1",
            GIT_CONFIG_KEY_0=f"http.{self._url}.extraHeader",
            GIT_CONFIG_VALUE_0=f"Authorization: Basic {secret}",
        )
        self._fetched.add(commit)

    def _git(self, *arguments: str, **variables: str) -> bytes:
        environ = {name: os.environ[name] for name in _PASSED_ON if name in os.environ} | {
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_LITERAL_PATHSPECS": "1",
            "GIT_TERMINAL_PROMPT": "0",
        }
        try:
            done = subprocess.run(
                ["git", *arguments],
                cwd=self.root,
                env=environ | variables,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_SECONDS,
            )
        except FileNotFoundError:
            raise StubwrightError("git is not installed. Install it and run again.") from None
        except subprocess.TimeoutExpired:
            raise GitError(f"git {arguments[0]} took over {_SECONDS} s.") from None
        if done.returncode:
            cause = " ".join(done.stderr.decode(errors="replace").split()).rstrip(".")
            raise GitError(f"git {arguments[0]} failed: {cause}.")
        return done.stdout

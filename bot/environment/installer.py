"""Run uv and shell commands in the sandbox, with internet sockets, against one deadline."""

import os
import re
import shutil
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from uv import find_uv_bin

from bot.environment import copying, index
from bot.environment.interpreter import Interpreter
from bot.sandbox import folders
from bot.sandbox.command import Finished, library_path
from bot.sandbox.confine import Quota, Sandbox

_GIB = 2**30
_STOPPED = {
    "time": "it ran out of time",
    "output": "it printed too much",
    "disk": "it used too much disk",
    "memory": "it used too much memory",
    "processes": "it started too many processes",
}


class Installer:
    """A context manager: its cache and home folder last only as long as it does."""

    def __init__(self, sandbox: Sandbox, seconds: float) -> None:
        self._sandbox = sandbox
        self._deadline = time.monotonic() + seconds
        self.index = index.from_environment()
        self.home = sandbox.home / "installer"
        self.uv = str(self.home / "bin" / "uv")

    def __enter__(self) -> "Installer":
        for name in ("", "bin", "tmp", ".config", ".config/uv"):
            copying.make_folder(self.home / name)
        # A copy, because the rest of its folder is none of the project's business.
        shutil.copy(find_uv_bin(), self.uv)
        if self.index.disabled:
            (self.home / ".config/uv/uv.toml").write_text("no-index = true\n")
        return self

    def __exit__(self, *_: object) -> None:
        folders.remove(self.home)

    def run(
        self,
        argv: Sequence[str],
        python: Interpreter,
        *,
        write: Sequence[Path],
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        path: Sequence[Path] = (),
    ) -> Finished:
        search = [*path, self.home / "bin", "/usr/local/bin", "/usr/bin", "/bin"]
        variables = {
            **self.index.variables,
            **library_path(),
            "PATH": os.pathsep.join(map(str, search)),
            "HOME": str(self.home),
            "TMPDIR": str(self.home / "tmp"),
            "LANG": "C.UTF-8",
            "CI": "true",
            "NO_COLOR": "1",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_TERMINAL_PROMPT": "0",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "PIP_ROOT_USER_ACTION": "ignore",
            "UV_COMPILE_BYTECODE": "1",  # nothing can write it later
            "UV_NO_PROGRESS": "1",
            "UV_NO_SYSTEM_CONFIG": "1",
            **(env or {}),
        }
        limits = Quota(
            seconds=max(0, self._deadline - time.monotonic()),
            memory=6 * _GIB,
            processes=256,
            file_size=4 * _GIB,
            disk=12 * _GIB,
            output=16 * 2**20,
        )
        return self._sandbox.start(
            argv,
            cwd=cwd or self.home,
            env=variables,
            read=[*python.readable, *self.index.readable],
            write=[self.home, *write],
            limits=limits,
            network=True,
        ).wait()

    def cause(self, finished: Finished) -> str:
        """Why a command failed, in a line or two."""
        if finished.stopped:
            return _STOPPED[finished.stopped]
        text = finished.output[-20_000:].replace(f"{self._sandbox.home}/", "")
        if start := re.search(r"^\s*(?:error:|ERROR:|\N{MULTIPLICATION SIGN})", text, re.M):
            text = re.split(r"\n\s*hint: ", text[start.start() :])[0]
        text = " ".join(re.sub("[\u2500-\u25ff\u00d7]", " ", text).split())
        if len(text) > 600:
            text = f"{text[:250]} ... {text[-350:]}"
        return text.rstrip(".") or f"it ended with status {finished.status}"

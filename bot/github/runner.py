"""The job around us: its variables, log, summary, outputs and signals."""

import secrets
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from bot.errors import Cancelled, StubwrightError
from bot.github.secret import conceal
from bot.report.escape import log_line, shorten
from bot.settings import KEY_VARIABLES, NAMES

TOKEN_VARIABLE = "INPUT_GITHUB-TOKEN"
SECRET_VARIABLES = (
    TOKEN_VARIABLE,
    *(f"INPUT_{name.upper()}" for name in KEY_VARIABLES),
    *KEY_VARIABLES.values(),
)
_SUMMARY_BYTES = 1_000_000  # the runner drops a summary over 1 MiB whole


class Runner:
    """Also the pipeline's `Progress`."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = dict(environ)
        self._last_line = ""
        self._summary = ""
        self.failed = False  # whether an error was reported
        self.inputs = {name: environ.get(f"INPUT_{name.upper()}") for name in NAMES}
        for name, variable in KEY_VARIABLES.items():
            self.inputs[name] = (self.inputs[name] or "").strip() or environ.get(variable)
        self.shard = environ.get("INPUT_SHARD", "").strip() or None
        self.secrets = {environ.get(name, "").strip() for name in SECRET_VARIABLES}
        self.outputs = dict.fromkeys(("verdict", "commit", "pull-request", "report"), "")

    def require(self, name: str) -> str:
        if value := self._environ.get(name, "").strip():
            return value
        if name == TOKEN_VARIABLE:
            raise StubwrightError(
                "The input github-token is empty. Remove it to use the job's own token, "
                "or check that the secret it names exists."
            )
        raise StubwrightError(
            f"{name} is not set. `stubwright action` runs in GitHub Actions; "
            "on your own machine use `stubwright fill`."
        )

    @property
    def repository_url(self) -> str:
        server = self.require("GITHUB_SERVER_URL").rstrip("/")
        return f"{server}/{self.require('GITHUB_REPOSITORY')}"

    @property
    def run_url(self) -> str:
        run = self._environ.get("GITHUB_RUN_ID")
        return f"{self.repository_url}/actions" + (f"/runs/{run}" if run else "")

    def temp_file(self, name: str) -> Path | None:
        """A path that later steps of the job see under `runner.temp`."""
        folder = self._environ.get("RUNNER_TEMP")
        return Path(folder, name) if folder and Path(folder).is_dir() else None

    def _redact(self, text: str) -> str:
        return str(conceal(text, self.secrets))

    def step(self, text: str) -> None:
        if text != self._last_line:
            self._last_line = text
            print(log_line(self._redact(text)), flush=True)

    def notice(self, text: str) -> None:
        self.step(text)

    def transfer(self, label: str, done: int, total: int) -> None:
        self.step(f"{label}: {done * 10 // max(total, 1) * 10}%")

    def annotate(self, level: Literal["warning", "error"], text: str) -> None:
        self.failed |= level == "error"
        message = log_line(shorten(self._redact(text), 4000)).replace("%", "%25")
        print(f"::{level} title=Stubwright::" + message.replace("\n", "%0A"), flush=True)

    def summarise(self, markdown: str) -> None:
        """Replace the step's summary."""
        self._summary = markdown
        data = self._redact(markdown).encode(errors="replace")[:_SUMMARY_BYTES]
        self._write("GITHUB_STEP_SUMMARY", "w", data.decode(errors="ignore") + "\n")

    def add_to_summary(self, markdown: str) -> None:
        """Put text at its top."""
        self.summarise(f"{markdown}\n\n{self._summary}".strip())

    def append_to_summary(self, markdown: str) -> None:
        self.summarise(f"{self._summary}\n\n{markdown}".strip())

    def write_outputs(self) -> None:
        end = secrets.token_hex(16)
        text = "".join(f"{name}<<{end}\n{value}\n{end}\n" for name, value in self.outputs.items())
        self._write("GITHUB_OUTPUT", "a", self._redact(text))

    def _write(self, variable: str, mode: str, text: str) -> None:
        if path := self._environ.get(variable):
            try:
                with open(path, mode, encoding="utf-8") as file:
                    file.write(text)
            except OSError as error:
                self.annotate("warning", f"Cannot write {variable}: {error.strerror}.")


class Cancellation:
    """Turns SIGINT and SIGTERM into `Cancelled`, once, and never in the middle of publishing."""

    def __init__(self) -> None:
        self.requested = False
        self._allowed = False

    @contextmanager
    def watching(self) -> Iterator[None]:
        main = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if main else ()
        before = {number: signal.signal(number, self._receive) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    @contextmanager
    def allowed(self) -> Iterator[None]:
        """Mark slow work that a signal may cut short."""
        self._allowed = True
        try:
            if self.requested:
                raise Cancelled
            yield
        finally:
            self._allowed = False

    def _receive(self, number: int, frame: object) -> None:
        first, self.requested = not self.requested, True
        if first and self._allowed:
            raise Cancelled

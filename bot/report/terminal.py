"""Progress and reports for a terminal. Untrusted text is never read as markup."""

from collections.abc import Iterator, Sequence
from textwrap import indent
from types import TracebackType

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from bot.report import words
from bot.report.diff import unified
from bot.report.escape import log_line
from bot.task import FileChange, Mismatch, Origin, Outcome, Reproduction, Request, Result, Verdict

_COLOURS = {Verdict.VERIFIED: "green", Verdict.PLAUSIBLE: "yellow", Verdict.UNSOLVED: "red"}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan", "d": "bold"}
_SHOWN = 5


def say(console: Console, text: str, style: str = "") -> None:
    console.print(Text(log_line(text), style), soft_wrap=True)


class TerminalProgress:
    """A live line in a terminal; elsewhere, a line for each step."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._live = Live(console=console, transient=True, refresh_per_second=4)
        self._last = ""

    def __enter__(self) -> "TerminalProgress":
        if self._console.is_terminal:
            self._live.start()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._live.stop()

    def step(self, text: str) -> None:
        if self._console.is_terminal:
            self._live.update(Spinner("dots", Text(log_line(text))))
        elif text != self._last:
            say(self._console, text)
        self._last = text

    def notice(self, text: str) -> None:
        say(self._console, text)

    def transfer(self, label: str, done: int, total: int) -> None:
        if not self._console.is_terminal:
            self.step(f"{label}: {done * 5 // max(total, 1) * 20}%")
            return
        row = Table.grid(padding=(0, 1))
        sizes = f"{done / 1e6:,.0f} of {total / 1e6:,.0f} MB"
        row.add_row(Text(log_line(label)), ProgressBar(total or None, done, width=30), sizes)
        self._live.update(row)


def show_request(console: Console, request: Request) -> None:
    for task in request.tasks:
        say(console, f"{task.kind} {task.path}::{task.name}", "bold")
        for example in task.examples:
            say(console, "    " + str(example).replace("\n", "; "))
        for text in task.unreadable:
            say(console, f"    cannot read: {text}", "yellow")
    for skipped in request.skipped:
        where = "::".join(filter(None, (skipped.path, skipped.name)))
        say(console, f"skip {where}: {skipped.reason}", "dim")
    if request.report:
        say(console, "A bug report. `fill` would run this in the sandbox:", "bold")
        for line in request.report.code.split("\n"):
            say(console, f"    {line}")
    if request.question:
        say(console, f"Question: {request.question}", "bold")
    elif not request.has_work:
        say(console, "No stubs found. To fill one that was skipped, name it as file.py::name.")


def show_diff(console: Console, changes: Sequence[FileChange]) -> None:
    patch = unified(changes)
    if not console.is_terminal:  # exactly, for `git apply`
        console.file.flush()
        console.file.buffer.write(patch.encode(errors="surrogateescape"))  # type: ignore[attr-defined]
        return
    for line in patch.split("\n")[:-1]:
        say(console, line.removesuffix("\r"), _DIFF_COLOURS.get(line[:1], ""))


def show_result(console: Console, result: Result) -> None:
    for text, style in _reproduction(result.reproduction) if result.reproduction else ():
        for line in text.split("\n"):
            say(console, line, style)
    if result.question:
        say(console, f"Question: {result.question}", "bold")
    for outcome in result.outcomes:
        say(console, "")
        title = f"{outcome.verdict} {outcome.task.path}::{outcome.task.name}"
        say(console, f"{title}: {words.evidence(outcome)}", f"bold {_COLOURS[outcome.verdict]}")
        for text, style in _lines(outcome):
            say(console, "  " + text.replace("\n", "\n  "), style)
    say(console, "")
    for notice in result.notices:
        say(console, notice, "yellow")
    model = f" Model {result.model}," if result.model else ""
    say(console, f"{words.headline(result).capitalize()}.{model} {result.seconds:.0f} s.", "bold")


def _reproduction(found: Reproduction) -> Iterator[tuple[str, str]]:
    yield "Reproduced on this commit." if found.reproduced else "Not reproduced.", "bold"
    if found.code:
        yield indent(found.test or found.code, "    "), ""
        yield f"It {found.observed}", ""
    if found.expected:
        yield f"It should {found.expected}", ""
    if found.quote:
        yield f"The report says: {found.quote}", "dim"
    if found.remark:
        yield found.remark, "yellow"
    for suspect in found.suspects:
        yield f"Suspect: {suspect.name}, {suspect.path}:{suspect.line}", ""


def _lines(outcome: Outcome) -> Iterator[tuple[str, str]]:
    evidence = outcome.evidence
    if outcome.reason:
        yield outcome.reason, ""
    for warning in outcome.warnings:
        yield f"Warning: {warning}", "yellow"
    yield from _mismatches("Fails", evidence.failures, "")
    yield from _mismatches("Changed", evidence.changed, "")
    if outcome.attempt and not outcome.kept:
        title = "The code" if outcome.is_held_back else "Best attempt"
        yield f"{title}:\n{outcome.attempt.shown}", "dim"
    if outcome.is_held_back:
        yield "To write such code, pass --push plausible (the setting `push: plausible`).", ""
    if outcome.behaviour:
        yield "What the code gives where you gave no example:", ""
        yield from ((indent(str(row), "  "), "cyan") for row in outcome.behaviour)
    if outcome.behaviour and not outcome.question:
        yield "If one is wrong, add it to the docstring or issue with the right result.", ""
    if outcome.question:
        yield (
            f"Question: {outcome.question} Answer with an example in the docstring or issue.",
            "bold",
        )
    for index, answer in enumerate(evidence.disagreement.answers if evidence.disagreement else ()):
        rival = "the test designer" if answer.origin is Origin.PREDICTED else "another candidate"
        yield f"  {rival if index else 'this code'}: {answer}", ""
    if outcome.verdict is not Verdict.UNSOLVED:
        missed = words.missed(outcome)
        yield f"Coverage: {words.coverage(outcome)}" + (missed and f"; missed: {missed}"), ""
        yield f"Maintainability index: {words.maintainability(outcome)}; {words.size(outcome)}", ""
    if outcome.tests:
        yield f"Tests in {outcome.test_path}: {words.tests(outcome)}", ""
    if outcome.tried:
        yield f"Cost: {words.cost(outcome)}", "dim"


def _mismatches(title: str, items: Sequence[Mismatch], style: str) -> Iterator[tuple[str, str]]:
    for item in items[:_SHOWN]:
        case = item.case.replace("\n", "; ")
        yield f"{title}: {case} (it {item.got})", style
    if len(items) > _SHOWN:
        yield f"{title}: {len(items) - _SHOWN} more, listed by --json", style

"""The `stubwright` command."""

import argparse
import atexit
import gc
import io
import json
import os
import signal
import sys
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from rich.console import Console

from bot import intake, model
from bot.change.write import write_changes
from bot.errors import StubwrightError, disk_fault
from bot.report import terminal
from bot.report.json import request_document, result_document
from bot.settings import NAMES, Settings, load_settings
from bot.source import read_file
from bot.task import Request, Result, Verdict

DONE, OPEN, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130
_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_NOT_FOR_FILL = ("suite",)
_NOT_FOR_COVER = ("suite", "label", "strategy", "critic-model", "critic-model-key")
_NOT_FOR_BENCH = ("total-time-limit", "push", "label")
_FOR_DOCTOR = (
    "model",
    "model-key",
    "strategy",
    "critic-model",
    "critic-model-key",
    "python",
    "env",
)


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a locale may lack a character
    atexit.register(gc.freeze)  # or Python's last collections hold up the exit
    arguments = _parser().parse_args(argv)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up too
    try:
        status: int = arguments.command(arguments)
    except StubwrightError as error:
        terminal.say(Console(stderr=True), f"stubwright: {error}", "red")
        return BAD_INPUT
    except KeyboardInterrupt:
        terminal.say(Console(stderr=True), "stubwright: interrupted.", "red")
        return INTERRUPTED
    except BrokenPipeError:  # as in `stubwright scan | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return DONE
    except OSError as error:
        terminal.say(Console(stderr=True), f"stubwright: {disk_fault(error)}", "red")
        return BAD_INPUT
    return status


def _fill(arguments: argparse.Namespace) -> int:
    root = _root(arguments.paths)
    settings = _settings(root, arguments)
    request = _request(root, arguments)
    out, err = Console(), Console(stderr=True)
    with (
        model.early_opener(settings, request) as opener,
        terminal.TerminalProgress(err) as progress,
    ):
        from bot import pipeline  # while the model loads

        for skipped in request.skipped:
            if not skipped.name:
                progress.notice(f"Skipped: {skipped.reason}")
        result = pipeline.run(
            root,
            request,
            settings,
            progress,
            open_model=opener,
            sandboxed=not arguments.no_sandbox,
            transcript=arguments.transcript,
        )
    if not arguments.json:
        terminal.show_diff(out, result.changes)  # first, so that a failed write loses nothing
    if not arguments.dry_run and settings.push != "never":
        try:
            write_changes(root, result.changes)
        except StubwrightError as error:  # the report still has the code
            result = replace(result, changes=(), stopped=str(error), out_of_time=False)
    if arguments.json:
        print(json.dumps(result_document(result), indent=2))
    elif result.outcomes or result.reproduction:
        terminal.show_result(err if arguments.dry_run else out, result)
    else:
        unread = replace(request, report=None, question=result.question)
        terminal.show_request(err if arguments.dry_run else out, unread)
    return _status(result)


def _cover(arguments: argparse.Namespace) -> int:
    from bot import cover
    from bot.cover import report

    root = _root(arguments.paths)
    settings, targets = _settings(root, arguments), [_target(root, p) for p in arguments.paths]
    sites, skipped = intake.finished_sites(root, targets, arguments.since)
    out, err = Console(), Console(stderr=True)
    with terminal.TerminalProgress(err) as progress:
        result = cover.run(root, sites, settings, progress)
    result = replace(result, skipped=(*skipped, *result.skipped))
    is_written = not arguments.dry_run and settings.push != "never"
    if not (arguments.json or is_written):
        terminal.show_diff(out, result.changes)
    if is_written:
        write_changes(root, result.changes)
    if arguments.json:
        print(json.dumps(report.document(result), indent=2))
    else:
        for text, style in report.lines(result):
            terminal.say(out if is_written else err, text, style)
    if result.stopped:
        raise StubwrightError(result.stopped)
    return OPEN if result.skipped else DONE


def _status(result: Result) -> int:
    if result.stopped:
        terminal.say(Console(stderr=True), f"stubwright: {result.stopped}", "red")
    if result.stopped and not result.out_of_time:
        return BAD_INPUT
    return OPEN if result.question or result.verdict is Verdict.UNSOLVED else DONE


def _scan(arguments: argparse.Namespace) -> int:
    request = _request(_root(arguments.paths), arguments)
    if arguments.json:
        print(json.dumps(request_document(request), indent=2))
    else:
        terminal.show_request(Console(), request)
    return OPEN if request.question else DONE


def _pull(arguments: argparse.Namespace) -> int:
    name = arguments.name or _settings(_root([]), arguments).model
    with terminal.TerminalProgress(Console(stderr=True)) as progress:
        path = model.pull(name, progress)
    print(path)
    return DONE


def _list(_: argparse.Namespace) -> int:
    for entry in model.catalogue():
        notes = ["default"] * entry.default + ["on disk"] * entry.on_disk
        size = f"{entry.size / 1e9:.2f} GB"
        print(f"{entry.name:<20}{entry.quantisation:<8}{size:>8}  {', '.join(notes)}".rstrip())
    return DONE


def _bench(arguments: argparse.Namespace) -> int:
    from bot.bench import commands

    if arguments.action in ("run", "check"):
        root = _root([])
        work = commands.run if arguments.action == "run" else commands.check
        return DONE if work(arguments, root, _settings(root, arguments)) else OPEN
    show = commands.show if arguments.action == "report" else commands.compare
    return DONE if show(arguments) else OPEN


def _action(_: argparse.Namespace) -> int:
    from bot.github import action  # PyGithub takes longer to import than a scan takes

    return action.main(os.environ)


def _init(arguments: argparse.Namespace) -> int:
    from bot.github.init import write_templates

    for line in write_templates(_root([]), benchmark=arguments.benchmark, owner=arguments.owner):
        print(line)
    return DONE


def _doctor(arguments: argparse.Namespace) -> int:
    from bot.doctor import Level, examine

    root, console, status = _root(arguments.paths), Console(), DONE
    targets = [_target(root, path) for path in arguments.paths]
    colours = {Level.WARNING: "yellow", Level.FAULT: "red"}
    for finding in examine(root, targets, _settings(root, arguments)):
        terminal.say(console, str(finding), colours.get(finding.level, ""))
        status = BAD_INPUT if finding.level is Level.FAULT else status
    return status


def _root(paths: Sequence[str]) -> Path:
    """The git repository around the first path, else its project, else the working folder."""
    here = Path.cwd()
    start = Path(os.path.abspath(paths[0].partition("::")[0])) if paths else here
    start = start.resolve() if start.is_dir() else start.parent.resolve()
    folders = [start, *start.parents]
    for names in ((".git",), _PROJECT_FILES):
        for folder in folders:
            if any(os.path.exists(folder / name) for name in names):
                return folder
    start = here if start.is_relative_to(here) else start
    while (start / "__init__.py").exists() and start != start.parent:
        start = start.parent
    return start


def _settings(root: Path, arguments: argparse.Namespace) -> Settings:
    flags = {name: getattr(arguments, name.replace("-", "_"), None) for name in NAMES}
    flags["env"] = "\n".join(flags["env"] or ())
    return load_settings(read_file(root, "pyproject.toml"), flags)


def _request(root: Path, arguments: argparse.Namespace) -> Request:
    if arguments.issue:
        if arguments.paths:
            raise StubwrightError("Give paths or --issue, not both. An issue can name its file.")
        return intake.from_issue_file(root, arguments.issue)
    request = intake.scan(root, [_target(root, path) for path in arguments.paths])
    broken = [skipped for skipped in request.skipped if not skipped.name]
    # With nothing else to do, "no stubs" would hide that a file could not be read.
    if broken and not request.tasks and arguments.command is _fill:
        raise StubwrightError(broken[0].reason)
    return request


def _target(root: Path, argument: str) -> str:
    name, separator, function = argument.partition("::")
    path = Path(os.path.abspath(name))
    path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    if not path.is_relative_to(root):
        raise StubwrightError(f"{name} is outside {root}. Work on one repository at a time.")
    return path.relative_to(root).as_posix() + separator + function


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="stubwright", description="Turn stubs and issues into tested Python code, locally."
    )
    parser.add_argument("--version", action="version", version=version("stubwright"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    request = argparse.ArgumentParser(add_help=False)
    request.add_argument("paths", nargs="*", metavar="PATH", help="a folder, file or file.py::name")
    request.add_argument(
        "--issue", type=Path, metavar="FILE", help="an issue: '# Title', then its body"
    )
    request.add_argument("--json", action="store_true", help="print one JSON document")

    fill = commands.add_parser("fill", parents=[request], help="fill stubs, or implement an issue")
    fill.add_argument("--dry-run", action="store_true", help="print the diff and write nothing")
    fill.add_argument(
        "--transcript", type=Path, metavar="FILE", help="append every prompt, answer and run"
    )
    fill.add_argument(
        "--no-sandbox", action="store_true", help="run generated code with your rights"
    )
    _add_settings(fill, without=_NOT_FOR_FILL)
    fill.set_defaults(command=_fill)

    cover = commands.add_parser("cover", help="write tests for functions that have code")
    cover.add_argument("paths", nargs="*", metavar="PATH", help="a folder, file or file.py::name")
    cover.add_argument("--since", metavar="REF", help="only functions changed since this commit")
    cover.add_argument("--dry-run", action="store_true", help="print the diff and write nothing")
    cover.add_argument("--json", action="store_true", help="print one JSON document")
    _add_settings(cover, without=_NOT_FOR_COVER)
    cover.set_defaults(command=_cover)

    scan = commands.add_parser("scan", parents=[request], help="show what fill would work on")
    scan.set_defaults(command=_scan)

    models = commands.add_parser("model", help="fetch or list models")
    actions = models.add_subparsers(required=True, metavar="ACTION")
    pull = actions.add_parser("pull", help="fetch a model and print its path")
    pull.add_argument("name", nargs="?", metavar="NAME")
    pull.set_defaults(command=_pull)
    actions.add_parser("list", help="show the catalogue").set_defaults(command=_list)

    _add_bench(commands.add_parser("bench", help="measure a model and a strategy on a suite"))

    doctor = commands.add_parser("doctor", help="check this machine, the model and the project")
    doctor.add_argument("paths", nargs="*", metavar="PATH", help="a folder or file to check")
    _add_settings(doctor, without=[name for name in NAMES if name not in _FOR_DOCTOR])
    doctor.set_defaults(command=_doctor)

    init = commands.add_parser("init", help="write the workflow and the issue form")
    init.add_argument(
        "--benchmark", action="store_true", help="write the weekly benchmark's workflow instead"
    )
    init.add_argument(
        "--owner", metavar="NAME", help="the GitHub account that hosts your copy of Stubwright"
    )
    init.set_defaults(command=_init)
    commands.add_parser("action", help="handle a GitHub event").set_defaults(command=_action)
    return parser


def _add_settings(parser: argparse.ArgumentParser, without: Sequence[str]) -> None:
    for name, field in zip(NAMES, Settings.model_fields.values(), strict=True):
        if name not in without:
            default = "" if field.default in (None, {}) else f" Default: {field.default}."
            action = "append" if name == "env" else "store"
            parser.add_argument(f"--{name}", action=action, help=f"{field.description}{default}")


def _add_bench(bench: argparse.ArgumentParser) -> None:
    bench.set_defaults(command=_bench)
    actions = bench.add_subparsers(required=True, metavar="ACTION", dest="action")

    suite = argparse.ArgumentParser(add_help=False)
    suite.add_argument("--data", type=Path, metavar="DIR", help="the public data sets' folder")
    suite.add_argument("--split", help="mbpp and issues: report, dev, all; humaneval: even, odd")
    suite.add_argument("--limit", type=int, metavar="N", help="take the first N tasks")
    suite.add_argument("--shard", metavar="I/N", help="of those, every N-th from the I-th")
    suite.add_argument("--no-examples", action="store_true", help="cut them from the docstrings")

    run = actions.add_parser("run", parents=[suite], help="run or resume a suite")
    run.add_argument("--out", type=Path, required=True, metavar="FILE", help="the rows, as JSONL")
    run.add_argument(
        "--mix-builds", action="store_true", help="resume though Stubwright's code has changed"
    )
    run.add_argument(
        "--record", type=Path, metavar="DIR", help="keep the model's answers, and replay known ones"
    )
    run.add_argument(
        "--review", action="store_true", help="add a round with a simulated reviewer, scored apart"
    )
    _add_settings(run, without=_NOT_FOR_BENCH)

    check = actions.add_parser("check", parents=[suite], help="score the reference solutions")
    _add_settings(check, without=[name for name in NAMES if name not in ("suite", "python")])

    report = actions.add_parser("report", help="print tables, and draw accuracy against time")
    report.add_argument("files", nargs="+", type=Path, metavar="FILE", help="rows, or a folder")
    report.add_argument("--chart", type=Path, metavar="FILE", help="draw it as .svg, .png or .pdf")

    compare = actions.add_parser("compare", help="fail if NEW is worse than BASE")
    for name in ("base", "new"):
        compare.add_argument(name, type=Path, metavar=name.upper(), help="rows, or a folder")
    for parser in (report, compare):
        parser.add_argument("--json", action="store_true", help="print one JSON document")

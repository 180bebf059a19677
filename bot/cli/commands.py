"""What each command does and prints."""

import argparse
import json
import os
from dataclasses import replace
from pathlib import Path

from rich.console import Console

from bot import intake, model
from bot.change.write import write_changes
from bot.cli.project import root_of, settings_of, target_of
from bot.cli.status import BAD_INPUT, DONE, OPEN
from bot.errors import StubwrightError
from bot.report import terminal
from bot.report.json import request_document, result_document
from bot.task import Request, Result, Verdict


def complain(message: str) -> None:
    terminal.say(Console(stderr=True), f"stubwright: {message}", "red")


def fill(arguments: argparse.Namespace) -> int:
    from bot import pipeline

    root = root_of(arguments.paths)
    settings = settings_of(root, arguments)
    request = _request(root, arguments)
    out, err = Console(), Console(stderr=True)
    with terminal.TerminalProgress(err) as progress:
        for skipped in request.skipped:
            if not skipped.name:
                progress.notice(f"Skipped: {skipped.reason}")
        result = pipeline.run(
            root,
            request,
            settings,
            progress,
            open_model=arguments.opener,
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


def cover(arguments: argparse.Namespace) -> int:
    from bot.cover import report, run

    root = root_of(arguments.paths)
    settings, targets = settings_of(root, arguments), [target_of(root, p) for p in arguments.paths]
    sites, skipped = intake.finished_sites(root, targets, arguments.since)
    out, err = Console(), Console(stderr=True)
    with terminal.TerminalProgress(err) as progress:
        result = run(root, sites, settings, progress)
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
        complain(result.stopped)
    if result.stopped and not result.out_of_time:
        return BAD_INPUT
    return OPEN if result.question or result.verdict is Verdict.UNSOLVED else DONE


def scan(arguments: argparse.Namespace) -> int:
    request = _request(root_of(arguments.paths), arguments)
    if arguments.json:
        print(json.dumps(request_document(request), indent=2))
    else:
        terminal.show_request(Console(), request)
    return OPEN if request.question else DONE


def pull(arguments: argparse.Namespace) -> int:
    name = arguments.name or settings_of(root_of([]), arguments).model
    with terminal.TerminalProgress(Console(stderr=True)) as progress:
        path = model.pull(name, progress)
    print(path)
    return DONE


def list_models(_: argparse.Namespace) -> int:
    for entry in model.catalogue():
        notes = ["default"] * entry.default + ["on disk"] * entry.on_disk
        size = f"{entry.size / 1e9:.2f} GB"
        print(f"{entry.name:<20}{entry.quantisation:<8}{size:>8}  {', '.join(notes)}".rstrip())
    return DONE


def bench(arguments: argparse.Namespace) -> int:
    from bot.bench import commands

    if arguments.action in ("run", "check"):
        root = root_of([])
        work = commands.run if arguments.action == "run" else commands.check
        return DONE if work(arguments, root, settings_of(root, arguments)) else OPEN
    show = commands.show if arguments.action == "report" else commands.compare
    return DONE if show(arguments) else OPEN


def action(_: argparse.Namespace) -> int:
    from bot.github import action  # PyGithub takes longer to import than a scan takes

    return action.main(os.environ)


def init(arguments: argparse.Namespace) -> int:
    from bot.github.init import write_templates

    for line in write_templates(root_of([]), benchmark=arguments.benchmark, owner=arguments.owner):
        print(line)
    return DONE


def doctor(arguments: argparse.Namespace) -> int:
    from bot.doctor import Level, examine

    root, console, status = root_of(arguments.paths), Console(), DONE
    targets = [target_of(root, path) for path in arguments.paths]
    colours = {Level.WARNING: "yellow", Level.FAULT: "red"}
    for finding in examine(root, targets, settings_of(root, arguments)):
        terminal.say(console, str(finding), colours.get(finding.level, ""))
        status = BAD_INPUT if finding.level is Level.FAULT else status
    return status


def _request(root: Path, arguments: argparse.Namespace) -> Request:
    if arguments.issue:
        if arguments.paths:
            raise StubwrightError("Give paths or --issue, not both. An issue can name its file.")
        return intake.from_issue_file(root, arguments.issue)
    request = intake.scan(root, [target_of(root, path) for path in arguments.paths])
    broken = [skipped for skipped in request.skipped if not skipped.name]
    # With nothing else to do, "no stubs" would hide that a file could not be read.
    if broken and not request.tasks and arguments.command == "fill":
        raise StubwrightError(broken[0].reason)
    return request

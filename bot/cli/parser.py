"""The commands' arguments. Each command names its function in `bot.cli.commands`."""

import argparse
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from bot.settings import NAMES, Settings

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


def make_parser() -> argparse.ArgumentParser:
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
    fill.set_defaults(command="fill")

    cover = commands.add_parser("cover", help="write tests for functions that have code")
    cover.add_argument("paths", nargs="*", metavar="PATH", help="a folder, file or file.py::name")
    cover.add_argument("--since", metavar="REF", help="only functions changed since this commit")
    cover.add_argument("--dry-run", action="store_true", help="print the diff and write nothing")
    cover.add_argument("--json", action="store_true", help="print one JSON document")
    _add_settings(cover, without=_NOT_FOR_COVER)
    cover.set_defaults(command="cover")

    scan = commands.add_parser("scan", parents=[request], help="show what fill would work on")
    scan.set_defaults(command="scan")

    models = commands.add_parser("model", help="fetch or list models")
    actions = models.add_subparsers(required=True, metavar="ACTION")
    pull = actions.add_parser("pull", help="fetch a model and print its path")
    pull.add_argument("name", nargs="?", metavar="NAME")
    pull.set_defaults(command="pull")
    actions.add_parser("list", help="show the catalogue").set_defaults(command="list_models")

    _add_bench(commands.add_parser("bench", help="measure a model and a strategy on a suite"))

    doctor = commands.add_parser("doctor", help="check this machine, the model and the project")
    doctor.add_argument("paths", nargs="*", metavar="PATH", help="a folder or file to check")
    _add_settings(doctor, without=[name for name in NAMES if name not in _FOR_DOCTOR])
    doctor.set_defaults(command="doctor")

    init = commands.add_parser("init", help="write the workflow and the issue form")
    init.add_argument(
        "--benchmark", action="store_true", help="write the weekly benchmark's workflow instead"
    )
    init.add_argument(
        "--owner", metavar="NAME", help="the GitHub account that hosts your copy of Stubwright"
    )
    init.set_defaults(command="init")
    commands.add_parser("action", help="handle a GitHub event").set_defaults(command="action")
    return parser


def _add_settings(parser: argparse.ArgumentParser, without: Sequence[str]) -> None:
    for name, field in zip(NAMES, Settings.model_fields.values(), strict=True):
        if name not in without:
            default = "" if field.default in (None, {}) else f" Default: {field.default}."
            action = "append" if name == "env" else "store"
            parser.add_argument(f"--{name}", action=action, help=f"{field.description}{default}")


def _add_bench(bench: argparse.ArgumentParser) -> None:
    bench.set_defaults(command="bench")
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

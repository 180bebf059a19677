"""The `stubwright` command. It imports little, so that the model can start to load at once."""

import argparse
import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import ExitStack

from bot import model
from bot.cli.parser import make_parser
from bot.cli.project import root_of, settings_of
from bot.cli.status import BAD_INPUT, DONE, INTERRUPTED
from bot.errors import StubwrightError, disk_fault


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a locale may lack a character
    gc.set_threshold(100_000)  # modules and syntax trees are many small objects, and no garbage
    atexit.register(gc.freeze)  # or Python's last collections hold up the exit
    arguments = make_parser().parse_args(argv)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up too
    try:
        return _run(arguments)
    except StubwrightError as error:
        return _failed(str(error), BAD_INPUT)
    except KeyboardInterrupt:
        return _failed("interrupted.", INTERRUPTED)
    except BrokenPipeError:  # as in `stubwright scan | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return DONE
    except OSError as error:
        return _failed(disk_fault(error), BAD_INPUT)


def _run(arguments: argparse.Namespace) -> int:
    with ExitStack() as stack:
        arguments.opener = None
        if arguments.command == "fill" and not arguments.issue:  # an issue may need no model
            settings = settings_of(root_of(arguments.paths), arguments)
            arguments.opener = stack.enter_context(model.early_opener(settings))
        from bot.cli import commands

        status: int = getattr(commands, arguments.command)(arguments)
        return status


def _failed(message: str, status: int) -> int:
    from bot.cli.commands import complain

    complain(message)
    return status

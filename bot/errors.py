"""Failures that reach the user as one message instead of a traceback."""

import errno
import os
import shutil

DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)


class StubwrightError(Exception):
    """Bad input, settings or environment. The message names the cause and the fix."""


class EngineError(StubwrightError):
    """The model's process died or failed. What was finished before still holds."""


class PromptTooLongError(StubwrightError):
    """A prompt and the room for its answer exceed the model's context."""


class Cancelled(BaseException):
    """Raised from a signal handler to end a run but keep its finished work."""


def disk_fault(error: OSError) -> str:
    """One line for a failure of the file system, with its remedy."""
    cause = error.strerror or str(error)
    if isinstance(error, shutil.Error):  # it lists every file
        cause = next((c for c in map(os.strerror, DISK_ERRORS) if c in cause), cause)
    place = f" in {os.path.dirname(str(error.filename)) or '.'}" if error.filename else ""
    return (
        f"Cannot use the disk{place}: {cause[:200]}. "
        "Free some space, or set TMPDIR to a folder that has room and can be written."
    )

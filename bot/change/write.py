"""Put a run's changes into the working tree: all of them, or none."""

import contextlib
import os
import shutil
import signal
import uuid
from collections.abc import Sequence
from pathlib import Path

from bot.errors import StubwrightError
from bot.source import read_file
from bot.task import FileChange


def write_changes(root: Path, changes: Sequence[FileChange]) -> None:
    for change in changes:
        if read_file(root, change.path) != change.before:
            raise StubwrightError(
                f"{change.path} was edited during the run, so nothing was written. Run again."
            )
    # Ctrl-C waits until the tree is whole again.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
    try:
        _replace_all(root, changes)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _replace_all(root: Path, changes: Sequence[FileChange]) -> None:
    staged: dict[Path, Path] = {}
    with contextlib.ExitStack() as undo:
        for change in changes:
            path = root / change.path
            try:
                for folder in reversed([f for f in path.parents if not f.exists()]):
                    folder.mkdir()
                    undo.callback(folder.rmdir)
                staged[path] = path.with_name(f".stubwright-{uuid.uuid4().hex}")
                undo.callback(_discard, staged[path])
                staged[path].write_bytes(change.after)
                if change.before is not None:
                    shutil.copymode(path, staged[path])
                    with contextlib.suppress(PermissionError):
                        os.chown(staged[path], path.stat().st_uid, path.stat().st_gid)
            except OSError as error:
                raise StubwrightError(
                    f"Cannot write {change.path}: {error.strerror}. Nothing was written. "
                    "Make room there, or use --dry-run and apply its patch."
                ) from error
        for path, temporary in staged.items():
            temporary.replace(path)
        undo.pop_all()


def _discard(path: Path) -> None:
    with contextlib.suppress(OSError):  # a read-only mount refuses even for a file that is absent
        path.unlink()

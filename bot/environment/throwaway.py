"""Let a command write to the copy of the repository, and undo that afterwards."""

import os
import shutil
import stat
from pathlib import Path, PurePosixPath

from bot.environment import copying
from bot.sandbox import folders

_Mark = tuple[int, ...]  # changes whenever the entry does


class Throwaway:
    """`spare` is a second copy, which no command can reach. `owner` is the commands' uid."""

    def __init__(self, root: Path, spare: Path, owner: int | None) -> None:
        self._root, self._spare, self._owner = root, spare, owner
        self._marks: dict[Path, dict[str, _Mark]] = {}
        copying.make_folder(spare)
        self._duplicate(root, spare)
        self._adopt(root)

    def write(self, path: str, data: bytes | None) -> None:
        for tree in (self._spare, self._root):
            copying.write(tree, path, data)
        parents = [self._root / folder for folder in PurePosixPath(path).parents]
        for folder in (*reversed(parents), parents[0] / "__pycache__"):
            if folder.is_dir() and not folder.is_symlink():
                self._mark(folder)

    def restore(self) -> None:
        """Call it once the command and all that it started have ended."""
        self._root.chmod(0o755)
        pending = [self._root]
        while pending:
            folder = pending.pop()
            known, found = self._marks[folder], _marks_in(folder)
            stale = {n for n in known.keys() | found.keys() if known.get(n) != found.get(n)}
            stale |= {name for name, mark in found.items() if _is_coarse(mark)}
            for name in stale:
                folders.remove(folder / name)
            for name in stale & known.keys():
                self._duplicate(
                    self._spare / (folder / name).relative_to(self._root), folder / name
                )
                self._adopt(folder / name)
            if stale:
                self._mark(folder)
            kept = (name for name, mark in known.items() if stat.S_ISDIR(mark[0]))
            pending += (folder / name for name in kept if name not in stale)

    def _duplicate(self, source: Path, target: Path) -> None:
        if source.is_symlink() or source.is_file():
            shutil.copy2(source, target, follow_symlinks=False)
        elif source.is_dir():
            if not target.is_dir():
                copying.make_folder(target)
            for entry in source.iterdir():
                self._duplicate(entry, target / entry.name)

    def _adopt(self, path: Path) -> None:
        if path.is_dir() and not path.is_symlink():
            for folder, _, _ in os.walk(path):
                self._mark(Path(folder))

    def _mark(self, folder: Path) -> None:
        if self._owner is not None:
            for path in (folder, *folder.iterdir()):
                if path.lstat().st_uid != self._owner:
                    os.chown(path, self._owner, self._owner, follow_symlinks=False)
        self._marks[folder] = _marks_in(folder)


def _marks_in(folder: Path) -> dict[str, _Mark]:
    with os.scandir(folder) as entries:
        return {entry.name: _mark_of(entry.stat(follow_symlinks=False)) for entry in entries}


def _mark_of(status: os.stat_result) -> _Mark:
    """No program can set a file's time of change. A folder is judged by what it holds."""
    if stat.S_ISDIR(status.st_mode):
        return (status.st_mode,)
    return status.st_mode, status.st_ino, status.st_size, status.st_ctime_ns


def _is_coarse(mark: _Mark) -> bool:
    """Where times are kept in whole seconds, a file may have changed unseen."""
    return len(mark) > 1 and mark[-1] % 10**9 == 0

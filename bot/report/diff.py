"""Changes as a patch that `git apply` takes."""

import difflib
import re
from collections.abc import Iterable, Iterator

from bot.task import FileChange

_LINE = re.compile(r"[^\n]*\n|[^\n]+")  # git ends lines at LF alone


def unified(changes: Iterable[FileChange]) -> str:
    """Bytes that are not UTF-8 come as surrogates: encode with `surrogateescape`."""
    return "".join(line for change in changes for line in _file(change))


def _file(change: FileChange) -> Iterator[str]:
    old, new = (
        _LINE.findall((data or b"").decode(errors="surrogateescape"))
        for data in (change.before, change.after)
    )
    first, second = _quoted(f"a/{change.path}"), _quoted(f"b/{change.path}")
    yield f"diff --git {first} {second}\n"
    if change.before is None:
        yield "new file mode 100644\n"
    for line in difflib.unified_diff(
        old, new, "/dev/null" if change.before is None else first, second
    ):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _quoted(path: str) -> str:
    if not re.search(r'[\x00-\x20"\\]', path):
        return path
    return '"' + re.sub(r'[\x00-\x1f"\\]', lambda found: f"\\{ord(found[0]):03o}", path) + '"'

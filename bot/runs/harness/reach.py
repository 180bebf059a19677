"""Note which watched functions are called, and what the sandbox cannot give, in any process.

Every Python that a command starts imports this as it starts, so it imports little. All of them
share one file of flags.
"""

from __future__ import annotations

import builtins
import marshal
import mmap
import os
import sys
from importlib.machinery import SourceFileLoader
from types import CodeType, FrameType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

NETWORK, HISTORY = "network", "history"
INTERNET = (2, 10)  # AF_INET and AF_INET6


def _read_order() -> Any:
    with open(os.path.join(os.path.dirname(__file__), "watched"), "rb") as file:
        return marshal.load(file)


_order = _read_order()
root: str = _order["root"]
# By key: the file, the first and last line, the line of the `def`, and the name.
spans: dict[str, tuple[str, int, int, int, str]] = _order["spans"]
# The functions whose bodies are only there until a fork puts a candidate's in their place.
stale: set[str] = set(_order["stale"])
announcing: list[CodeType] = []
_keys = list(spans)
_names = [*_keys, NETWORK, HISTORY]
_UNFIT = len(_names)  # the flag which says that a fork's results do not count
_files = {span[0] for span in spans.values()}
with open(_order["flags"], "r+b") as _shared:
    _flags = mmap.mmap(_shared.fileno(), _UNFIT + 1)


def follow_order() -> None:
    """In a fork, the same functions stand on other lines."""
    spans.update(_read_order()["spans"])
    stale.clear()


def mark_unfit() -> None:
    _flags[_UNFIT] = 1


def is_unfit() -> bool:
    return bool(_flags[_UNFIT])


def forget() -> None:
    _take(0, _UNFIT)
    _flags[_UNFIT] = 0


def take_reached() -> list[str]:
    """The watched functions that were called since the last time."""
    return sorted(_take(0, len(_keys)))


def take_wants() -> list[str]:
    """What was asked for since the last time, and is not to be had here."""
    return _take(len(_keys), len(_names))


def key_at(file: str, line: int) -> str | None:
    path = os.path.realpath(file)
    return next((k for k, s in spans.items() if s[0] == path and s[1] <= line <= s[2]), None)


def _take(start: int, end: int) -> list[str]:
    found = [_names[index] for index in range(start, end) if _flags[index]]
    _flags[start:end] = bytes(end - start)
    return found


def _get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
    if os.path.realpath(loader.path) not in _files:
        return _plain_code(loader, fullname)
    announcing.append(compiled(loader.get_data(loader.path), loader.path))
    return announcing[-1]


def compiled(text: bytes, file: str) -> CodeType:
    """Have the functions announce their calls. The files stay as they are."""
    import ast

    path = os.path.realpath(file)
    keys = {span[3]: key for key, span in spans.items() if span[0] == path}
    tree = ast.parse(text, file)
    for node in ast.walk(tree):
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) and node.lineno in keys:
            key = keys[node.lineno]
            calls = f"_stubwright_reached[{_UNFIT if key in stale else _keys.index(key)}] = 1"
            # A body can take another's place only if both have the cell for `super()`.
            calls += "\nif 0: __class__" * (key in _order["stale"])
            for call in ast.parse(calls).body:
                for part in ast.walk(call):
                    ast.copy_location(part, node)  # so that no line of the body seems to run
                node.body.insert(int(ast.get_docstring(node) is not None), call)
    code: CodeType = compile(tree, file, "exec", dont_inherit=True)
    return code


def _note_call(frame: FrameType, event: str, _: object) -> None:
    """The slow way, for a file that runs as a script."""
    code = frame.f_code
    if event == "call" and any(code.co_name == span[4] for span in spans.values()):
        key = key_at(code.co_filename, code.co_firstlineno)
        if key:
            _flags[_keys.index(key)] = 1


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "exec":
        code = arguments[0]
        is_file = isinstance(code, CodeType) and not code.co_filename.startswith("<")
        if is_file and os.path.realpath(code.co_filename) in _files and code not in announcing:
            sys.setprofile(_note_call)
    elif event == "socket.getaddrinfo" or (event == "socket.__new__" and arguments[1] in INTERNET):
        # urllib3 tries IPv6 as it is imported, and does without.
        if _order["is_confined"] and not _is_importing("urllib3"):
            _flags[_names.index(NETWORK)] = 1
    elif event == "subprocess.Popen" and _asks_git(arguments[1], arguments[2]):
        _flags[_names.index(HISTORY)] = 1


def _is_importing(package: str) -> bool:
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return frame is not None and package in frame.f_globals.get("__name__", "")


def _asks_git(argv: Any, cwd: Any) -> bool:
    """Whether a command asks git about the copy, which has no history."""
    words = " ".join(map(str, argv)).split()
    folder = os.path.realpath(os.fsdecode(cwd or ".")) + os.sep
    is_git = "git" in map(os.path.basename, words[:3])
    is_elsewhere = bool({"-C", "init", "clone", "--version"} & set(words))
    return is_git and not is_elsewhere and folder.startswith(root + os.sep)


_plain_code = SourceFileLoader.get_code
setattr(builtins, "_stubwright_reached", _flags)  # noqa: B010
setattr(SourceFileLoader, "get_code", _get_code)  # noqa: B010
sys.addaudithook(_hear)

"""A Python file as it was saved, and where its functions are."""

import ast
import builtins
import io
import os
import re
import stat
import tokenize
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from bot.errors import StubwrightError

MAX_FILE_BYTES = 1_000_000

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef

# Python ends lines only at these; str.splitlines also splits at form feeds and U+2028.
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


class SourceError(StubwrightError):
    """A file cannot be read as Python."""


@dataclass(frozen=True)
class Function:
    """A module-level function or a method, also one under `if`, `try` or `with`."""

    name: str  # qualified by its classes
    ordinal: int
    node: FunctionNode
    parents: tuple[ast.stmt, ...]  # the classes and blocks around it, outermost first
    is_statement: bool = False  # a constant or a class, as the one statement of a made-up `node`

    @property
    def lines(self) -> tuple[int, int]:
        first = min(n.lineno for n in (self.node, *self.node.decorator_list))
        return first, self.node.end_lineno or first

    @property
    def statements(self) -> list[ast.stmt]:
        """The body without its docstring."""
        return self.node.body[ast.get_docstring(self.node, clean=False) is not None :]


class Source:
    """Decoded text with its line ends intact; `encode(text)` gives back the saved form."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.data = data
        try:
            self.encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
            self.text = data.decode(self.encoding)
        except (SyntaxError, UnicodeError, LookupError) as error:
            raise SourceError(
                f"Python cannot decode {path}. Save it as UTF-8, or declare its encoding."
            ) from error
        try:
            self.tree = parse(self.text)
        except SyntaxError as error:
            where = f"{path}, line {error.lineno}" if error.lineno else path
            raise SourceError(
                f"Syntax error in {where}: {error.msg}. Fix it and run again."
            ) from error

    @cached_property
    def borrowed_names(self) -> frozenset[str]:
        """The names that it reads and may get from Python itself or from a `*` import.

        Binding one at the top of the file would change what its other code does.
        """
        nodes = list(ast.walk(self.tree))
        read = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
        has_star = any(isinstance(n, ast.alias) and n.name == "*" for n in nodes)
        return frozenset(read if has_star else read & set(dir(builtins)))

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text)

    @cached_property
    def newline(self) -> str:
        """The line end that most of the file uses."""
        ends = Counter(re.findall(r"\r\n|\r|\n", self.text))
        return max(ends, key=ends.__getitem__, default="\n")

    @cached_property
    def functions(self) -> list[Function]:
        seen: Counter[str] = Counter()
        found = []
        for node, parents in _definitions(self.tree, ()):
            name = ".".join([*(p.name for p in parents if isinstance(p, ast.ClassDef)), node.name])
            found.append(Function(name, seen[name], node, parents))
            seen[name] += 1
        return found

    def find(self, name: str, ordinal: int = 0) -> Function | None:
        found = self._by_name.get((name, ordinal))
        return found if found or ordinal else self.statements.get(name)

    @cached_property
    def statements(self) -> dict[str, Function]:
        """The constants and classes that are defined once, on lines of their own."""
        found = list(_statements(self.tree, ()))
        counts = Counter(function.name for function in found)
        return {f.name: f for f in found if counts[f.name] == 1 and self._is_apart(f.node)}

    def _is_apart(self, node: FunctionNode) -> bool:
        before = self.lines[node.lineno - 1].encode()[: node.col_offset]
        after = self.lines[(node.end_lineno or 0) - 1].encode()[node.end_col_offset :]
        return not before.strip() and after.strip()[:1] in (b"", b"#")

    @cached_property
    def _by_name(self) -> dict[tuple[str, int], Function]:
        return {(function.name, function.ordinal): function for function in self.functions}

    def offset(self, line: int, column: int = 0) -> int:
        """Turn an `ast` position, whose column counts UTF-8 bytes, into an index of `text`."""
        before = sum(map(len, self.lines[: line - 1]))
        return before + (len(self.lines[line - 1].encode()[:column].decode()) if column else 0)

    def edited(self, text: str) -> "Source":
        """The same file with another text."""
        try:
            return self if text == self.text else Source(self.path, self.encode(text))
        except UnicodeEncodeError as error:
            raise SourceError(
                f"{self.path} is saved as {self.encoding}, which cannot hold the new code. "
                "Save it as UTF-8."
            ) from error

    def encode(self, text: str) -> bytes:
        return text.encode(self.encoding)


def split_lines(text: str) -> list[str]:
    """Split as Python's parser does, keeping the line ends."""
    return _LINE.findall(text)


def parse(text: str) -> ast.Module:
    """Parse untrusted text quietly. Every way to fail is a SyntaxError."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(text)
    except (RecursionError, MemoryError) as error:
        raise SyntaxError("nested too deeply") from error
    except ValueError as error:
        raise SyntaxError(str(error)) from error


def read_file(root: Path, path: str, limit: int = MAX_FILE_BYTES) -> bytes | None:
    """Read a regular file under `root` without following a link. None when it is absent."""
    parts = PurePosixPath(path).parts
    if not parts or parts[0] == "/" or ".." in parts:
        raise SourceError(f"{path} is outside the repository. Name a file inside it.")
    if any(root.joinpath(*parts[:n]).is_symlink() for n in range(1, len(parts) + 1)):
        raise SourceError(f"{path} is behind a symbolic link. Name the real file.")
    try:
        descriptor = os.open(root / path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise SourceError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    try:
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            raise SourceError(f"{path} is not a regular file. Name a file.")
        with open(descriptor, "rb", closefd=False) as file:
            data = file.read(limit + 1)
    finally:
        os.close(descriptor)
    if len(data) > limit:
        raise SourceError(f"{path} is over the limit of {limit:,} bytes. Split it.")
    return data


def read_source(root: Path, path: str) -> Source | None:
    data = read_file(root, path)
    return None if data is None else Source(path, data)


def _definitions(
    block: ast.AST, parents: tuple[ast.stmt, ...]
) -> Iterator[tuple[FunctionNode, tuple[ast.stmt, ...]]]:
    for child in ast.iter_child_nodes(block):
        if isinstance(child, FunctionNode):
            yield child, parents
        elif isinstance(child, ast.ExceptHandler | ast.match_case):
            yield from _definitions(child, parents)
        elif isinstance(child, ast.stmt) and hasattr(child, "body") | hasattr(child, "cases"):
            yield from _definitions(child, (*parents, child))


def _statements(
    block: ast.Module | ast.ClassDef, parents: tuple[ast.ClassDef, ...]
) -> Iterator[Function]:
    for child in block.body:
        match child:
            case ast.ClassDef(name):
                yield from _statements(child, (*parents, child))
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name), _, ast.expr()):
                pass
            case _:
                continue
        node = parse("def _(): pass").body[0]
        assert isinstance(node, ast.FunctionDef)
        node.name, node.body = name, [child]
        node.decorator_list = getattr(child, "decorator_list", [])
        qualified = ".".join([*(parent.name for parent in parents), name])
        yield Function(qualified, 0, ast.copy_location(node, child), parents, is_statement=True)

"""Tell Stubwright's own test files, tests and cases from people's.

Formats 1 and 2 mark a whole file, which is for one function. Format 3 marks each test.
"""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

from bot.change.cases import as_statements
from bot.change.names import bound_name, free_names, module_names
from bot.runs.case_reading import LABEL, Cases, as_function, cases_in
from bot.source import Source

FORMAT = 3
MARKER = re.compile(rb"(?m)^# stubwright-tests (\d+): (.+?)\s*$")
_MARK = re.compile(
    r"(?m)^# stubwright (\d{1,9})(?: \((example-[a-z]+|predicted|recorded)\))?:(?: |\n# )(.+)\Z"
)
_WIDTH = 75  # of a comment that fits any project's lines, also in a class


@dataclass(frozen=True)
class Marked:
    """A test with our comment above it."""

    format: int
    key: str  # of the function that it was written for
    origin: str  # such as `example-issue`; "" for a table, whose rows have labels
    name: str  # as in a pytest id, after the file
    lines: tuple[int, int]  # from the comment to its end
    owner: ast.ClassDef | None
    cases: Cases  # none once a person has reshaped it


def mark(key: str, label: str = "") -> str:
    """The comment for a test of the case with that label, or for a table."""
    start = f"# stubwright {FORMAT}" + f" ({label.rpartition('-')[0]})" * bool(label)
    return f"{start}: {key}" if len(f"{start}: {key}") <= _WIDTH else f"{start}:\n# {key}"


@lru_cache(maxsize=64)
def marked(source: Source) -> Mapping[str, Marked]:
    """By name."""
    return {test.name: test for test in _marked(source)} if "# stubwright " in source.text else {}


def tested_key(data: bytes) -> str | None:
    """The `Task.key` that a whole file was written for, or None for a person's file."""
    marker = MARKER.search(data[:2000])
    return marker[2].decode(errors="replace") if marker else None


def label_in(test_id: str) -> str | None:
    """The case label at the end of a pytest id."""
    found = LABEL.search(test_id.removesuffix("]"))
    return found[0].replace("_", "-") if found else None


def name_in(test_id: str) -> str:
    """A pytest id without its file and its row."""
    return test_id.partition("::")[2].partition("[")[0]


def is_a_check(source: Source, test_id: str, key: str) -> bool:
    """Whether a person stands behind a test of that file, and it checks that function as a test.

    The function's own cases are read as examples instead, which a newer one may replace.
    """
    label = label_in(test_id)
    if test := marked(source).get(name_in(test_id)):
        is_read = test.key == key and bool(test.cases)
        return not is_read and (test.origin or label or "example").startswith("example")
    owner = tested_key(source.data)
    return not (owner and label) or (owner != key and str(label).startswith("example"))


def _marked(source: Source) -> Iterator[Marked]:
    imported = {bound_name(node) for node in ast.walk(source.tree) if isinstance(node, ast.alias)}
    theirs = module_names(source.tree) - imported
    for function in source.functions:
        node, (first, last) = function.node, function.lines
        comment = _MARK.search(
            "\n".join(map(str.strip, source.lines[max(first - 3, 0) : first - 1]))
        )
        if not comment or not isinstance(node, ast.FunctionDef):
            continue
        owner = next((p for p in function.parents if isinstance(p, ast.ClassDef)), None)
        text, origin = "".join(source.lines[first - 1 : last]), comment[2] or ""
        cases = cases_in(as_function(node) if owner else node, text, f"{origin}-1")
        is_plain = len(function.parents) == bool(owner) and not function.ordinal
        if not is_plain or any(free_names(as_statements(case)) & theirs for _, case in cases):
            cases = []
        name = function.name.replace(".", "::")
        lines = first - 1 - comment[0].count("\n"), last
        yield Marked(int(comment[1]), comment[3], origin, name, lines, owner, cases)

"""Choose the file for new tests: the one where the module's tests are, or a new one."""

import itertools
import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from bot.change.cases import input_of, runnable
from bot.change.names import module_names
from bot.intake import is_test_path
from bot.runs.imports import INDIRECT
from bot.runs.marks import marked, tested_key
from bot.runs.pytest_run import file_part
from bot.runs.suite import Suite
from bot.runs.versions import Tree
from bot.source import Source, SourceError
from bot.task import Example, Task
from bot.testgen.spelling import spelling
from bot.testgen.testfile import stem
from bot.testgen.testread import Earlier, read, read_marked

_PATTERNS = ["test_*.py", "*_test.py"]
_UNITTEST_FILE = re.compile(r"(test\w*|\w+_tests)\.py")
_PASSED_ON = 3  # imports between a test and a module whose names its packages pass on


@dataclass(frozen=True)
class Placement:
    path: str
    earlier: Earlier = field(default_factory=Earlier)
    package_marker: str | None = None  # an empty __init__.py to add
    is_class: bool = False  # whether the file is for unittest


def place_tests(suite: Suite, task: Task) -> Placement:
    """Where the function's earlier cases are, and else where its module's tests are."""
    tree = suite.tree
    for path in _candidates(suite):
        if stem(task) in posixpath.basename(path) and tested_key(_read(tree, path)) == task.key:
            earlier = read(tree.source(path), tree.workspace.module_name(task.path))
            return Placement(path, earlier, is_class=earlier.is_class)
    for path in (path for path in _candidates(suite) if _has_mark(tree, path, task.key)):
        source = tree.source(path)
        if (earlier := _earlier(tree, task, source)).examples:
            return Placement(path, earlier, is_class=_is_for_unittest(suite, source))
    return place_for_module(suite, task.path)


def place_for_module(suite: Suite, path: str, but: str = "") -> Placement:
    """The module's test file, found by its name or else by its imports; otherwise a new one.

    The suite must have been surveyed: a file whose tests do not run here is passed over,
    as is the one named in `but`.
    """
    if file := _existing(suite, path, but):
        return Placement(file, is_class=_is_for_unittest(suite, suite.tree.source(file)))
    return (_new_unittest_file if _lacks_pytest(suite) else _new_file)(suite, path, _names(path))


def _earlier(tree: Tree, task: Task, file: Source) -> Earlier:
    name_of, defined = tree.workspace.module_name, module_names(tree.source(task.path).tree)
    plain, given = spelling(tree, None, task.path, file).plain, set()
    for example in task.examples:
        with suppress(SyntaxError):
            given.add(input_of(runnable(task, example, defined)))

    def respell(case: Example) -> Example:
        """As a person now spells the same call, so that their result can replace this one."""
        return replace(case, raises=plain(case).raises) if input_of(case) in given else plain(case)

    package = name_of(file.path).rpartition(".")[0]
    return read_marked(file, task.key, name_of(task.path), defined, package, respell)


def _patterns(suite: Suite) -> list[str]:
    given = suite.before.config.patterns
    return [pattern for pattern in given if re.fullmatch(r"\w*\*\w*\.py", pattern)] or _PATTERNS


def _test_files(suite: Suite) -> list[PurePosixPath]:
    """Those that the project's own command would look at."""
    patterns, is_unittest = _patterns(suite), _lacks_pytest(suite)
    patterns += [p for p in suite.before.config.patterns if "*" not in p]
    return [
        path
        for path in map(PurePosixPath, suite.tree.paths())
        if path.is_relative_to(suite.folder)
        and (any(map(path.match, patterns)) or (is_unittest and _is_for_discovery(path)))
        and not any(part.startswith(".") for part in path.parts)
    ]


def _is_for_discovery(path: PurePosixPath) -> bool:
    return bool(_UNITTEST_FILE.fullmatch(path.name)) and is_test_path(str(path))


def _candidates(suite: Suite) -> list[str]:
    collected = {posixpath.join(suite.folder, file_part(t)) for t in suite.before.config.tests}
    return sorted({*map(str, _test_files(suite)), *filter(_is_named_as_test, collected)})


def _has_mark(tree: Tree, path: str, start: str) -> bool:
    """Whether a file has a test of ours for a key that starts so."""
    is_changed = path in tree.accepted.files
    if not is_changed and "# stubwright " not in tree.imports.text(path):
        return False
    with suppress(SourceError):
        return any(test.key.startswith(start) for test in marked(tree.source(path)).values())
    return False


def _existing(suite: Suite, path: str, but: str) -> str | None:
    claims = _Claims(suite.tree, path)
    ranked = sorted(
        (claims.of(file), file) for file in _candidates(suite) if file not in (path, but)
    )
    return next((f for claim, f in reversed(ranked) if claim and _takes_tests(suite, f)), None)


def _is_named_as_test(path: str) -> bool:
    return path.endswith(".py") and is_test_path(path) and not path.endswith("conftest.py")


class _Claims:
    """How strongly each test file is the one of a module."""

    def __init__(self, tree: Tree, path: str) -> None:
        self._tree, self._file = tree, PurePosixPath(path)
        self._distances = tree.imports.distances(path)
        own = (p for p in tree.paths() if p.endswith(".py") and not is_test_path(p))
        self._others = {_module(other) for other in own if other != path}
        definitions = (getattr(node, "name", "") for node in tree.source(path).tree.body)
        self._defined = set(definitions)

    def of(self, test: str) -> tuple[int, ...]:
        """Empty for a file that is about something else."""
        file, names = PurePosixPath(test), _names(str(self._file))
        subject = re.sub(r"^tests?_*|_tests?$", "", file.stem).lower()
        distance = self._distances.get(test, INDIRECT)
        shared = len(set(file.parent.parts) & set(self._file.parent.parts))
        is_ambiguous = subject in map(str.lower, self._others)
        uses = self._uses(test) if distance <= _PASSED_ON else 0
        if subject in map(str.lower, names) and (distance == 1 or uses or not is_ambiguous):
            return 3, -distance, shared, uses
        if _has_mark(self._tree, test, f"{self._file}::"):
            return (3, -INDIRECT - 1)
        if is_ambiguous and subject not in self._file.parent.parts:
            return ()
        if uses:
            return 2, uses, -distance, shared
        is_of_its_package = not subject and file.parent == self._file.parent
        return (1, shared) if distance == 1 or is_of_its_package else ()

    def _uses(self, test: str) -> int:
        """How often a file names the module's functions and classes."""
        words = re.findall(r"\w+", self._tree.imports.text(test))
        return sum(word in self._defined for word in words)


def _takes_tests(suite: Suite, path: str) -> bool:
    """Whether a test that is added to the file would run."""
    try:
        source = suite.tree.source(path)
    except SourceError:
        return False
    before, name = suite.before, suite.selector(path)
    if tested_key(source.data):
        return False
    if failure := before.tests.get(name):
        return bool(failure.reached)  # it loads once the stub is filled
    if name in map(file_part, before.config.tests):
        records = before.of(name) if before.complete else []
        is_skipped = bool(records) and all(record.skipped for record in records)
        return not (is_skipped and "pytestmark" in source.text)
    is_new = suite.tree.original(path) is None
    is_empty = not any(f.node.name.startswith("test") for f in source.functions)
    searched = _searched(suite) or [PurePosixPath(suite.folder)]
    is_searched = any(map(PurePosixPath(path).is_relative_to, searched))
    return is_new or (is_searched and (is_empty or not before.config.tests))


def _is_for_unittest(suite: Suite, source: Source) -> bool:
    has_functions = any(f.name.startswith("test") for f in source.functions)
    methods, plain = (
        len(re.findall(pattern, source.text)) for pattern in (r"self\.assert", r"\bassert ")
    )
    if has_functions:
        return methods > plain
    return bool(methods) or "TestCase" in source.text or _lacks_pytest(suite)


def _lacks_pytest(suite: Suite) -> bool:
    """A project that has no tests and no manage.py is given pytest's."""
    testing, config = suite.stage.testing, suite.before.config
    is_django = testing.manage and not config.tests
    return bool(config.only_unittest or is_django) and not testing.mentions_pytest


def _new_unittest_file(suite: Suite, path: str, names: Sequence[str]) -> Placement:
    """By the nearest tests, where the project's own command finds it."""
    file, ids = PurePosixPath(path), suite.before.config.tests
    folders = Counter(PurePosixPath(suite.folder, file_part(test)).parent for test in ids)

    def nearness(folder: PurePosixPath) -> tuple[int, int]:
        return len({folder, *folder.parents} & set(file.parents)), folders[folder]

    folder = max(folders, key=nearness, default=file.parent)
    return Placement(_free_path(suite, folder, "test_*.py", names), is_class=True)


def _module(path: str) -> str:
    file = PurePosixPath(path)
    return re.sub(
        r"\W", "_", (file.parent.name if file.stem == "__init__" else file.stem).strip("_")
    )


def _names(path: str) -> list[str]:
    """What the module's test file may be called after: `utils`, then `shop_utils`."""
    module = PurePosixPath(path.removesuffix("/__init__.py"))
    package = re.sub(r"\W", "_", module.parent.name)
    return [_module(path), *[f"{package}_{_module(path)}"] * (package not in ("", "src"))]


def _searched(suite: Suite) -> list[PurePosixPath]:
    """Where pytest is told to look in certain folders, a test elsewhere would never run."""
    paths = suite.before.config.paths
    return [PurePosixPath(suite.folder, p) for p in paths if re.fullmatch(r"\w[\w/-]*", p)]


def _new_file(suite: Suite, path: str, names: Sequence[str]) -> Placement:
    project, searched = PurePosixPath(suite.folder), _searched(suite)
    found = [t for t in _test_files(suite) if any(map(t.is_relative_to, searched or [project]))]
    folder, marker = _folder(suite.tree, path, project, found, searched)
    pattern = max(_patterns(suite), key=lambda pattern: sum(t.match(pattern) for t in found))
    pattern = "test_*.py" if pattern == "*.py" else pattern.replace("test*", "test_*")
    file = _free_path(suite, folder, pattern, names)
    return Placement(file, package_marker=marker, is_class=suite.before.config.only_unittest)


def _free_path(suite: Suite, folder: PurePosixPath, pattern: str, names: Sequence[str]) -> str:
    """pytest refuses two test files of one name unless they are in packages."""
    paths = set(suite.tree.paths())
    is_package = str(folder / "__init__.py") in paths
    taken = {test.name for test in _test_files(suite) if not is_package}
    numbered = (f"{names[0]}_{number}" for number in itertools.count(2))
    files = (folder / pattern.replace("*", name) for name in itertools.chain(names, numbered))
    free = (str(file) for file in files if file.name not in taken and str(file) not in paths)
    return next(file for file in free if not _is_taken(suite.tree, file))


def _is_taken(tree: Tree, path: str) -> bool:
    """By a file that git ignores, or by a link."""
    return (tree.workspace.root / path).is_symlink() or tree.read(path) is not None


def _folder(
    tree: Tree,
    path: str,
    project: PurePosixPath,
    tests: list[PurePosixPath],
    searched: list[PurePosixPath],
) -> tuple[PurePosixPath, str | None]:
    """A folder from which plain `pytest` can import the module, with no path hack."""
    beside = PurePosixPath(path).parent
    root = PurePosixPath(tree.workspace.import_root(path))
    folders = Counter(test.parent for test in tests)
    if root not in (project, project / "src") or beside in folders:
        return beside, None
    if folders:  # one that mirrors the module's, or else the fullest
        return max(folders, key=lambda f: (len({*f.parts} & {*beside.parts}), folders[f])), None
    folder = next(iter(searched), project / "tests")
    if tree.read(f"{posixpath.normpath(folder)}.py") is not None:  # a package would hide it
        return folder.parent, None
    if root == project:
        # With an __init__.py there, pytest puts the project's folder on the import path.
        marker = posixpath.normpath(folder / "__init__.py")
        return folder, marker if tree.read(marker) is None else None
    installable = any(tree.read(str(project / name)) for name in ("pyproject.toml", "setup.py"))
    return (folder if installable else beside), None


def _read(tree: Tree, path: str) -> bytes:
    try:
        return tree.read(path) or b""
    except SourceError:
        return b""

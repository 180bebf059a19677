"""Put a function's cases into its test file, in the form that would be committed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bot.judge.workbench import Workbench
from bot.runs.marks import label_in, name_in, tested_key
from bot.runs.style import Style
from bot.runs.versions import Version
from bot.source import Source
from bot.task import Candidate, Example, Task
from bot.testgen import appending, testfile
from bot.testgen.merging import Merger
from bot.testgen.placement import place_for_module
from bot.testgen.spelling import spelling
from bot.testgen.testread import own_tests, with_additions

_GENERICS = (3, 10)  # the Python from which any annotation may stand in a signature


@dataclass(frozen=True)
class Filed:
    files: dict[str, bytes] = field(default_factory=dict)
    # By the test's name, with a row's label in brackets. In formats 1 and 2, by the label.
    cases: Mapping[str, Example] = field(default_factory=dict)
    earlier: frozenset[str] = frozenset()  # the names that the function's tests had
    is_whole: bool = False  # whether the file is the function's alone

    def owns(self, test_id: str) -> bool:
        """Whether a test of the file is, or was, one for the function."""
        return self.is_whole or name_in(test_id) in self.earlier or bool(self.case_of(test_id))

    def case_of(self, test_id: str) -> Example | None:
        """None for any other test of the file. A fixture's parameter may add to an id."""
        name, label = name_in(test_id), label_in(test_id) or ""
        return next(filter(None, map(self.cases.get, (name, f"{name}[{label}]", label))), None)


def filed(bench: Workbench, candidate: Candidate, code: Version, tests: Sequence[Example]) -> Filed:
    """Raises SourceError if the file cannot take them."""
    tree, placement = bench.tree, bench.placement
    file = tree.source(placement.path, code)
    is_whole = bool(tested_key(file.data))
    if not tests and (is_whole or not placement.earlier.examples):
        return Filed(is_whole=is_whole)
    tree.show(code)  # an import sorter looks at what exists
    write = _own_file if is_whole else _shared_file
    data, cases = write(bench, code, tests, _base(bench, candidate, tests))
    files = {placement.path: data} if data != file.data else {}
    files |= {placement.package_marker: b""} if placement.package_marker else {}
    earlier = frozenset(test.name for test in own_tests(file, bench.task.key))
    return Filed(files, cases, earlier, is_whole)


def move(bench: Workbench) -> bool:
    """Give a function another file, if its first tests fail in one that people set up."""
    placement = bench.placement
    if placement.earlier.examples or bench.tree.original(placement.path) is None:
        return False
    if placement != place_for_module(bench.suite, bench.task.path):  # it has moved already
        return False
    bench.placement = place_for_module(bench.suite, bench.task.path, but=placement.path)
    return True


def _shared_file(
    bench: Workbench, code: Version, tests: Sequence[Example], base: str | None
) -> tuple[bytes, Mapping[str, Example]]:
    tree, task, path = bench.tree, bench.task, bench.placement.path
    file = tree.source(path, code)
    style = Style(tree, path if tree.read(path) else task.path)
    form = form_for(style, file, path, [task])

    def tidy(text: str) -> str:
        return style.format(path, style.fix(path, text))

    module = tree.workspace.module_name(task.path)
    names = spelling(tree, code, task.path, file)
    merger = Merger(task, module, tree.source(task.path, code), form, base, tidy, names)
    new, cases = merger.merged(file, tests)
    if file.text and _imports(new) != _imports(file):
        new = new.edited(style.tidy_imports(path, file.text, new.text, "I001"))
    if new.data != file.data and own_tests(file, task.key):
        new = new.edited(style.tidy_imports(path, file.text, new.text, "F401"))
    return new.data, cases


def form_for(style: Style, file: Source, path: str, tasks: Sequence[Task]) -> testfile.Form:
    has_generics = style.oldest_python >= _GENERICS or appending.has_import(file, testfile.FUTURE)
    is_typed = _is_typed(file, any(map(testfile.is_typed, tasks)))
    return testfile.Form(is_typed, style.wants_docstrings(path), has_generics)


def _is_typed(file: Source, otherwise: bool) -> bool:
    """As most of the file's tests are."""
    typed = [f.node.returns is not None for f in file.functions if f.node.name.startswith("test")]
    return 2 * sum(typed) >= len(typed) if typed else otherwise


def _imports(file: Source) -> int:
    return sum(len(node.names) for node in appending.imports_of(file.tree))


def _own_file(
    bench: Workbench, code: Version, tests: Sequence[Example], base: str | None
) -> tuple[bytes, Mapping[str, Example]]:
    """A file of format 1 or 2 goes on in its format."""
    tree, task, path, earlier = (
        bench.tree,
        bench.task,
        bench.placement.path,
        bench.placement.earlier,
    )
    file, style = tree.source(path, code), Style(tree, task.path)
    cases = dict(zip(testfile.labels(tests), tests, strict=True))
    if set(map(str, tests)) == set(map(str, earlier.examples)):
        return file.data, cases
    source, module = tree.source(task.path, code), tree.workspace.module_name(task.path)
    documented = style.wants_docstrings(path)
    text = testfile.render(
        task, module, source, tests, earlier.names, documented, base, earlier.members
    )
    text = style.format(path, style.fix(path, text))
    text = with_additions(text.replace("\r\n", "\n"), earlier)
    return text.replace("\n", file.newline).encode(), cases


def _base(bench: Workbench, candidate: Candidate, tests: Sequence[Example]) -> str | None:
    """What the test class derives from. None for pytest functions."""
    placement, is_django = bench.placement, bench.suite.stage.testing.needs_django_plugin
    theirs = any("import TestCase" in line for line in placement.earlier.imports)
    if is_django and (
        theirs or any(r.uses_database for r in bench.runner.answers(candidate, tests))
    ):
        return "django database"
    return ("django" if is_django else "unittest") if placement.is_class else None

"""Put pinned cases into a module's test file, and keep those that pass there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from bot.budget import Budget
from bot.change.cases import input_of
from bot.change.names import module_names
from bot.cover.searching import Pin
from bot.judge.filing import Filed, form_for
from bot.runs.marks import marked
from bot.runs.pytest_run import file_part
from bot.runs.style import Style
from bot.runs.suite import Suite
from bot.runs.versions import Version
from bot.source import Source
from bot.task import Example, Task
from bot.testgen import appending
from bot.testgen.merging import Merger
from bot.testgen.placement import Placement, place_for_module
from bot.testgen.spelling import spelling
from bot.testgen.testread import read_marked

_NOTE = (
    "The cases marked `recorded` pin what the code did when they were written.",
    "They guard against change, and do not show that it is right.",
)
_ROUNDS = 3
_LEAST_SECONDS = 60


@dataclass(frozen=True)
class Written:
    version: Version
    path: str | None = None  # of the test file
    pins: Sequence[Pin] = ()


def written(suite: Suite, base: Version, pins: Sequence[Pin], budget: Budget) -> Written:
    """Raises SourceError if the test file cannot take them."""
    if not pins:
        return Written(base)
    placement = place_for_module(suite, pins[0].task.path)
    writer = _Writer(suite, placement, base, pins[0].task.path)
    selector = suite.selector(placement.path)
    for _ in range(_ROUNDS):
        version, cases = writer.with_pins(pins)
        run = suite.run(version, [selector], max(budget.left, _LEAST_SECONDS), hash_seed=11)
        own = (r for r in run.tests.values() if file_part(r.id) == selector and r.state == "passed")
        passed = {Filed(cases=cases).case_of(record.id) for record in own}
        if all(pin.example in passed for pin in pins):
            return Written(version, placement.path, pins)
        if not (pins := [pin for pin in pins if pin.example in passed]):
            break
    return Written(base)


class _Writer:
    def __init__(self, suite: Suite, placement: Placement, base: Version, path: str) -> None:
        self._tree, self._placement, self._base = suite.tree, placement, base
        self._is_django = suite.stage.testing.needs_django_plugin
        self._code, self._module = (
            self._tree.source(path, base),
            self._tree.workspace.module_name(path),
        )
        self._old = self._tree.source(placement.path, base)
        self._names = spelling(self._tree, base, path, self._old)
        style = self._style = Style(self._tree, placement.path if self._old.text else path)
        self._tidy = cache(
            lambda text: style.format(placement.path, style.fix(placement.path, text))
        )

    def with_pins(self, pins: Sequence[Pin]) -> tuple[Version, Mapping[str, Example]]:
        path, cases = self._placement.path, dict[str, Example]()
        tasks = sorted(dict.fromkeys(pin.task for pin in pins), key=lambda task: task.lines)
        self._tree.show(self._base)  # an import sorter looks at what exists
        form, file = form_for(self._style, self._old, path, tasks), self._noted()
        for task in tasks:
            own = [pin for pin in pins if pin.task == task]
            # A new file is formatted once, whole.
            tidy = self._tidy if self._old.text else str
            merger = Merger(
                task, self._module, self._code, form, self._parent(own), tidy, self._names
            )
            file, named = merger.merged(file, self._with_earlier(file, task, own))
            cases |= named
        if self._old.text:
            text = self._style.tidy_imports(path, self._old.text, file.text, "I001")
        else:
            text = self._tidy(self._style.tidy_imports(path, "", file.text, "I001"))
            text = text.replace("\r\n", "\n").replace("\n", self._code.newline)
        marker = self._placement.package_marker
        return self._base.plus({path: file.encode(text)} | ({marker: b""} if marker else {})), cases

    def _noted(self) -> Source:
        if not self._old.text:
            lines = "\n".join(_NOTE)
            return self._old.edited(f'"""Tests for `{self._module}`.\n\n{lines}\n"""\n')
        if _NOTE[0] in self._old.text:
            return self._old
        return appending.with_block(self._old, "".join(f"# {line}\n" for line in _NOTE))

    def _with_earlier(self, file: Source, task: Task, pins: Sequence[Pin]) -> list[Example]:
        """What an earlier run wrote for the function stays."""
        earlier: Sequence[Example] = ()
        if any(test.key == task.key for test in marked(self._old).values()):
            package = self._tree.workspace.module_name(file.path).rpartition(".")[0]
            defined = module_names(self._code.tree)
            earlier = read_marked(
                file, task.key, self._module, defined, package, self._names.plain
            ).examples
        taken = set(map(input_of, earlier))
        return [*earlier, *(pin.example for pin in pins if input_of(pin.example) not in taken)]

    def _parent(self, pins: Sequence[Pin]) -> str | None:
        if self._is_django and any(pin.uses_database for pin in pins):
            return "django database"
        return ("django" if self._is_django else "unittest") if self._placement.is_class else None

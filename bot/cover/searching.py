"""Find the cases that one file's tests lack, and what is worth telling about its functions."""

import ast
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from bot.budget import Budget
from bot.change.cases import input_of, runnable
from bot.change.edit import locate
from bot.change.names import module_names
from bot.cover import seeding
from bot.cover.ambient import ambient_lines
from bot.cover.faults import faults_in
from bot.intake import tasks_in
from bot.model import Model
from bot.progress import Progress
from bot.runs.audit import Audited, audit
from bot.runs.calls import run_examples
from bot.runs.explorer import Search, search
from bot.runs.records import ProbeRecord
from bot.runs.suite import Suite
from bot.runs.versions import Tree, Version
from bot.task import Example, Mismatch, Task
from bot.testgen.probes import scenario_of
from bot.testgen.seeds import as_seeds

MODEL_SECONDS = 90  # with less time left for the file, the model is not asked
_AUDIT_SHARE = 0.25
_SEARCH_SHARE = 0.7  # of what is left; the rest is for checking and writing the tests
_MAX_SEARCH_SECONDS = 90
_PATIENCE = 1000  # calls for each function
_MAX_FINDINGS = 2  # of each kind, for one function
_MAX_DOCUMENTED = 300
_HASH_SEEDS = 2
_HASH_SEEDS_FOR_SETS = 8  # the order of two strings then stays the same once in 256 times
# Code often leaves it to a library to turn a bad value away.
_REFUSAL = re.compile(r"raised (ValueError(?!.*(empty|unpack))|Overflow|Unicode|JSON|InvalidOper)")
_USES_SETS = re.compile(r"\b(set|frozenset|hash)\b|\.keys\(\) *[-&|^]")


@dataclass(frozen=True)
class Pin:
    task: Task  # the function that it calls
    example: Example
    lines: frozenset[int]  # that it runs
    faults: frozenset[int]  # that it catches
    uses_database: bool


@dataclass
class Found:
    pins: list[Pin] = field(default_factory=list)
    findings: dict[Task, list[Mismatch]] = field(default_factory=dict)
    remarks: dict[Task, str] = field(default_factory=dict)
    calls: int = 0
    seeded: int = 0
    caught: int = 0  # by the project's own tests
    failure: str | None = None  # completes the sentence "It …"


@dataclass(frozen=True)
class File:
    path: str
    tasks: Sequence[Task]  # all its functions
    wanted: Sequence[Task]
    examples: Sequence[Example]  # from the docstrings of its classes

    @classmethod
    def read(cls, tree: Tree, path: str, keys: Collection[str]) -> "File":
        tasks, examples = tasks_in(tree.workspace.root, tree.source(path))
        return cls(path, tasks, [task for task in tasks if task.key in keys], examples)


@dataclass
class FileSearch:
    suite: Suite
    file: File
    budget: Budget
    seed: int
    progress: Progress
    model: Callable[[], Model | None]

    def __post_init__(self) -> None:
        self._tree, self._path = self.suite.tree, self.file.path
        self._tasks, self._wanted = self.file.tasks, self.file.wanted
        self._source = self._tree.source(self._path, Version())
        self._faults = faults_in([locate(self._source, task) for task in self._wanted])
        self._names = module_names(self._source.tree)
        self._ambient = ambient_lines(self._source.tree)
        self._place = self._tree.workspace.name
        self._found = Found()
        self._arcs: set[tuple[int, int]] = set()
        self._open: list[int] = []  # the faults that nothing catches yet

    def run(self) -> Found:
        found, audited = self._found, self._audit()
        found.seeded, found.caught = len(audited.caught), sum(audited.caught.values())
        self._arcs, self._open = set(audited.arcs), [n for n, c in audited.caught.items() if not c]
        self.progress.step(f"{self._path}: trying inputs")
        documented = [e for task in self._tasks for e in self._documented(task)]
        seeds = [*documented, *self.file.examples, *seeding.from_tests(self._source, audited.calls)]
        self._search(seeds, min(self.budget.left * _SEARCH_SHARE, _MAX_SEARCH_SECONDS), _PATIENCE)
        if found.failure:
            return found
        if more := self._ask():
            self._search([*more, *seeds], min(self.budget.left / 3, 15), _PATIENCE // 10)
        self.progress.step(f"{self._path}: checking that the results are steady")
        contradicted = self._contradictions()
        found.pins = self._steady(
            [p for p in found.pins if input_of(p.example) not in contradicted]
        )
        return found

    def _audit(self) -> Audited:
        suite, keys = self.suite, {task.key for task in self._wanted}
        tests = [
            t for t, r in suite.before.tests.items() if r.state == "passed" and r.reached & keys
        ]
        if tests:
            self.progress.step(f"{self._path}: seeing what the project's tests catch")
        return audit(suite, self._path, tests, self._faults, self.budget.left * _AUDIT_SHARE)

    def _documented(self, task: Task) -> list[Example]:
        return [runnable(task, example, self._names) for example in task.examples]

    def _search(self, seeds: Sequence[Example], seconds: float, patience: int) -> None:
        steps, imports = as_seeds(seeds)
        order = Search(
            *([task.lines for task in self._wanted], seconds, 10**7),
            *(patience * (len(self._wanted) + 2), steps, imports),
            variants=[self._faults[number] for number in self._open],
            covered=self._arcs,
            seed=self.seed,
        )
        explored, numbers = search(self._tree, Version(), self._path, order), list(self._open)
        self._found.failure = None if self._found.pins else explored.failure
        self._found.calls += explored.calls
        for line, doubt in explored.doubts.items():
            if task := self._task_at([line]):
                self._found.remarks[task] = doubt
        for record in explored.probes:
            self._take(
                record, frozenset(numbers[n] for n in record.caught if 0 <= n < len(numbers))
            )

    def _take(self, record: ProbeRecord, faults: frozenset[int]) -> None:
        package = self._tree.workspace.module_name(self._path).partition(".")[0]
        scenario, lines = (
            scenario_of(record, self._names, [package]),
            [line for _, line in record.arcs],
        )
        task = self._task_at([record.line, *sorted(lines)])
        if scenario is None or task is None:
            return
        if self._ambient.intersection(lines) or self._place in scenario.code:
            self._found.remarks[task] = "depends on where or when it was imported"
            return
        if record.is_crash:
            if not _REFUSAL.match(record.got):
                self._note(task, Mismatch(str(scenario.example.input), record.got))
            return
        pin = Pin(task, scenario.whole, frozenset(lines), faults, record.uses_database)
        self._found.pins.append(pin)
        self._arcs |= record.arcs
        self._open = [number for number in self._open if number not in faults]

    def _note(self, task: Task, finding: Mismatch) -> None:
        known = self._found.findings.setdefault(task, [])
        is_alike = [other.got[:6] == finding.got[:6] for other in known]
        if finding not in known and sum(is_alike) < _MAX_FINDINGS:
            known.append(finding)

    def _task_at(self, lines: Iterable[int]) -> Task | None:
        found = (t for line in lines for t in self._tasks if t.lines[0] <= line <= t.lines[1])
        return next(found, None)

    def _ask(self) -> list[Example]:
        reached = {line for _, line in self._arcs}
        unreached = {
            task: [
                line
                for line in _statement_lines(locate(self._source, task).statements)
                if line not in reached
            ]
            for task in self._wanted
            if task not in self._found.remarks
        }
        seeds: list[Example] = []
        for task in seeding.worth_asking(self._source, unreached):
            if self.budget.left > MODEL_SECONDS and (model := self.model()):
                budget = self.budget.part(self.budget.left / 3)
                seeds += seeding.from_model(
                    model, self._source, task, unreached[task], budget, self.seed, self.progress
                )
        return seeds

    def _contradictions(self) -> set[str]:
        """The inputs for which a docstring gives another result than the code."""
        steady = (task for task in self._wanted if task not in self._found.remarks)
        claims = [(t, e) for t in steady for e in self._documented(t) if e.has_result]
        claims, found = claims[:_MAX_DOCUMENTED], set()
        examples = [example for _, example in claims]
        calls = (
            run_examples(self._tree, Version(), self._wanted[0], examples, 60, others=self._wanted)
            if claims
            else None
        )
        for (task, example), record in zip(claims, calls.records if calls else (), strict=True):
            if record.state == "failed" and task.key in record.reached and not record.blocked_by:
                self._note(task, Mismatch(str(example), f"{record.got}, against its docstring"))
                found.add(input_of(example))
        return found

    def _steady(self, pins: list[Pin]) -> list[Pin]:
        """Each runs alone in a new process, under other seeds for the hashes of strings."""
        for seed in range(1, _HASH_SEEDS_FOR_SETS + 1):
            tried = [pin for pin in pins if seed <= _HASH_SEEDS or self._may_use_sets(pin)]
            if not tried:
                break
            examples = [pin.example for pin in tried]
            calls = run_examples(
                self._tree, Version(), self._wanted[0], examples, 60, hash_seed=seed
            )
            failed = [p for p, r in zip(tried, calls.records, strict=True) if r.state != "passed"]
            pins = [pin for pin in pins if pin not in failed]
        return pins

    def _may_use_sets(self, pin: Pin) -> bool:
        nodes = ast.walk(ast.parse(f"{pin.example.setup}\n({pin.example.call})"))
        return any(isinstance(n, ast.Set) for n in nodes) or bool(pin.lines & self._set_lines)

    @cached_property
    def _set_lines(self) -> set[int]:
        """Those of the functions that make a set, or read one of the module's."""
        made = (n for n in ast.walk(self._source.tree) if isinstance(n, ast.Set | ast.SetComp))
        lines = {node.lineno for node in made}
        lines |= {n for n, text in enumerate(self._source.lines, 1) if _USES_SETS.search(text)}
        spans = [range(task.lines[0], task.lines[1] + 1) for task in self._tasks]
        is_shared = any(all(line not in span for span in spans) for line in lines)
        return {n for span in spans if is_shared or lines.intersection(span) for n in span}


def _statement_lines(block: Sequence[ast.stmt]) -> list[int]:
    kinds = ast.Assign | ast.AugAssign | ast.Return | ast.Raise
    return sorted({n.lineno for top in block for n in ast.walk(top) if isinstance(n, kinds)})

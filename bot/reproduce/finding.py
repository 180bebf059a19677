"""From a report to examples that fail on this commit, or to the reason why none does."""

import ast
import builtins
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bot.budget import Budget
from bot.change.cases import calls_to, expression, input_of, split_setup
from bot.change.names import unqualified
from bot.intake.project import Project
from bot.intake.syntax import used_names
from bot.reproduce.cutting import Cutter
from bot.reproduce.echoes import View, Wanted, is_same
from bot.reproduce.obstacles import obstacle
from bot.reproduce.order import running_order
from bot.reproduce.supply import Supplier, without_stars
from bot.reproduce.wishes import Reading, Wish
from bot.runs.records import StepRecord
from bot.runs.scripts import as_script, run_scripts
from bot.runs.versions import Tree
from bot.task import BugReport, Example, Step, Task

MAX_WISHES = 12
# A bare `f(x) == v` may be the complaint as well as the wish.
ALREADY = "It already gives the result that the report names. If that is wrong, say what is right."
_NOTHING = "It gives nothing that the report calls wrong."
_NO_CODE = "The report has no code to run."
_RUN_SECONDS = 40
_BUILT = re.compile(r"raise +([A-Z][\w.]*)\(")


@dataclass(frozen=True)
class Failure:
    """An example as it ran alone. One with no result asks only for no exception."""

    example: Example
    setup: StepRecord
    record: StepRecord
    quote: str = ""
    doubt: str = ""


@dataclass(frozen=True)
class Finding:
    failing: Sequence[Failure] = ()  # the clearest first
    holding: Sequence[Failure] = ()  # what the report asks for and already has
    complaint: Failure | None = None  # a result that it minds, without saying what it wants
    working: Sequence[StepRecord] = ()  # its other calls
    others: Sequence[Example] = ()  # the same as inputs, whose results had best not change
    remark: str = ""  # why nothing fails
    is_unclear: bool = False  # it may ask for something new, rather than tell of a fault
    last: Failure | None = None  # what else there is to show then

    @property
    def shown(self) -> Failure | None:
        return next(iter(self.failing), self.complaint)


def reproduce(tree: Tree, report: BugReport, told: Sequence[Task], budget: Budget) -> Finding:
    """`told` has the tasks that the report's words alone suggest."""
    project = Project(tree.workspace.root)
    steps, starred = without_stars(report.steps)
    steps += list(_told_steps(told, steps))
    order = running_order(project, steps)
    script = [steps[index] for index in order]
    lacks = Supplier(tree, project, report, starred).lacks(script)
    ran = run_scripts(tree, [script], min(budget.left, _RUN_SECONDS), lacks)
    records = dict(zip(order, ran.scripts[0], strict=True))
    reading = Reading(replace(report, steps=tuple(steps)), records)
    bench = _Bench(tree, project, reading, Cutter(steps, reading.ran, ran.supplied), budget)
    finding = bench.finding()
    if finding.complaint:
        return replace(finding, is_unclear=_asks_for_more(told, reading))
    if finding.failing:
        return finding
    guessed = {index for index, step in enumerate(steps) if step.is_guess}
    if guessed and not (guessed & reading.ran.keys() or any(step.is_later for step in steps)):
        return Finding(remark=_NO_CODE, is_unclear=True)
    pairs = [(steps[index], r) for index, r in records.items() if index not in guessed]
    pairs = [(s, r) for s, r in pairs if not s.is_inline or not (r and "NameError" in r.raised)]
    for step, record in pairs:
        if stop := obstacle(step, record) if record else f"The report's code {ran.ending}.":
            lacks_a_name = record is not None and "NameError" in record.raised
            return replace(finding, remark=stop, is_unclear=lacks_a_name, last=None)
    if finding.holding:
        return replace(finding, remark=ALREADY)
    return replace(finding, remark=_NOTHING, is_unclear=True)


def _asks_for_more(told: Sequence[Task], reading: Reading) -> bool:
    """Not if every example that the words suggest is only a result that the report shows."""
    asked = [e.expected for task in told for e in task.examples if e.source != "docstring"]
    shown = [record.shown for record in reading.ran.values() if record.functions]
    return not asked or not all(text and any(is_same(text, s) for s in shown) for text in asked)


def _told_steps(told: Sequence[Task], steps: Sequence[Step]) -> Iterator[Step]:
    """Examples from tables, arrows and the like, where no step makes the same call."""
    for task in told:
        names = [task.name.partition(".")[0]]
        calls = {unqualified(step.value, task.path, names) for step in steps}
        for example in (example for example in task.examples if example.source != "docstring"):
            (imports, rest), call = split_setup(example), expression(example.call)
            is_new = unqualified(ast.unparse(call), task.path, names) not in calls
            is_new &= not any(step.value.endswith(f".{ast.unparse(call)}") for step in steps)
            if (is_new or example.source == "comment") and not rest and calls_to(task, call):
                yield from (Step(ast.unparse(node)) for node in imports)
                step = Step("", ast.unparse(call), example.expected, example.raises, is_inline=True)
                yield replace(step, is_later=example.source == "comment")


class _Bench:
    def __init__(
        self, tree: Tree, project: Project, reading: Reading, cutter: Cutter, budget: Budget
    ) -> None:
        self.tree, self.project, self.reading = tree, project, reading
        self.cutter, self.budget = cutter, budget

    def finding(self) -> Finding:
        reading = self.reading
        wishes = self._answered([self._sharpened(wish) for wish in reading.wishes])[:MAX_WISHES]
        others = [i for i in (reading.complaint, self._last_call()) if i is not None]
        ran = self._alone([*wishes, *(Wish(index, Wanted()) for index in others)])
        failing, holding = _sorted_out(_latest(list(filter(None, ran[: len(wishes)]))))
        is_open = reading.complaint not in (None, *(wish.step for wish in wishes))
        wanted = {wish.step for wish, found in zip(wishes, ran, strict=False) if found in failing}
        working = [index for index in self._quiet_calls() if index not in wanted]
        return Finding(
            failing,
            holding,
            ran[len(wishes)] if is_open and not (holding or failing) else None,
            [reading.ran[index] for index in working],
            [self.cutter.cuts(Wish(index, Wanted()))[0] for index in working[:MAX_WISHES]],
            last=next(iter(holding), ran[-1] if others else None),
        )

    def _answered(self, wishes: list[Wish]) -> list[Wish]:
        """A reply may name a call as our comment showed it, with the script before it left out."""
        reading = self.reading
        asked = [wish for wish in wishes if not reading.steps[wish.step].is_later]
        asked += [] if reading.complaint is None else [Wish(reading.complaint, Wanted())]
        calls = {self.cutter.cuts(wish)[0].call: wish for wish in reversed(asked)}
        for index, step in enumerate(reading.steps):
            if step.is_later and step.is_claim and (old := calls.get(step.value)):
                wanted = Wanted(old.wanted.view, step.expected, step.raises)
                new = replace(old, wanted=wanted, quote="", is_later=True, doubt="")
                wishes = [new, *(wish for wish in wishes if wish != old and wish.step != index)]
                calls[step.value] = new
        return wishes

    def _quiet_calls(self) -> list[int]:
        ended = (
            i for i, r in self.reading.ran.items() if r.functions and not (r.raised or r.loops)
        )
        return [index for index in ended if not self.reading.steps[index].code]

    def _last_call(self) -> int | None:
        calls = (i for i, record in reversed(self.reading.ran.items()) if record.functions)
        return next(calls, None)

    def _sharpened(self, wish: Wish) -> Wish:
        """A crash inside `raise X(…)` was on its way to `X`."""
        record, wanted = self.reading.ran[wish.step], wish.wanted
        if wanted != Wanted() or not record.frames:
            return wish
        path, line = record.frames[-1]
        source = self.project.source(path)
        raising = (n for n in ast.walk(source.tree) if isinstance(n, ast.Raise)) if source else ()
        for node in raising:
            meant = _BUILT.match(ast.unparse(node))
            is_here = node.lineno <= line <= (node.end_lineno or 0)
            name = meant[1].rpartition(".")[2] if meant else ""
            if is_here and name and name not in record.raised:
                doubt = f"The report names no result. The code was about to raise `{name}`."
                # On its way up, it may be wrapped in another of the project's errors.
                family = [name, *(node.name for _, node in self.project.lineage(name, path))][-1]
                return replace(wish, wanted=Wanted(raises=family), doubt=doubt)
        return wish

    def _alone(self, wishes: Sequence[Wish]) -> list[Failure | None]:
        """For each wish, the shortest cut that does what its step did."""
        cuts = [list(map(self._with_exception, self.cutter.cuts(wish))) for wish in wishes]
        found: list[Failure | None] = [None] * len(wishes)
        for reach in range(3):
            open_ = [n for n, own in enumerate(cuts) if found[n] is None and reach < len(own)]
            scripts = list(dict.fromkeys(cuts[n][reach] for n in open_))
            seconds = min(self.budget.left, _RUN_SECONDS)
            ran = run_scripts(self.tree, list(map(as_script, scripts)), seconds) if open_ else None
            for n in open_ if ran else ():
                assert ran
                example, wish = cuts[n][reach], wishes[n]
                setup, record = ran.scripts[scripts.index(example)]
                if setup and record and self._is_faithful(wish, example, setup, record):
                    found[n] = Failure(example, setup, record, wish.quote, wish.doubt)
        return found

    def _is_faithful(
        self, wish: Wish, example: Example, setup: StepRecord, record: StepRecord
    ) -> bool:
        first = self.reading.ran[wish.step]
        if setup.raised or obstacle(Step(value=example.call), record, first.loops):
            return False
        if example.has_result and record.holds is None and not record.loops:
            return False
        if wish.value or example.call in ("message", "output.getvalue().splitlines()"):
            return True
        if first.raised or record.raised:
            return first.raised == record.raised or first.is_lazy
        is_alike = is_same(first.shown, record.shown)
        is_alike |= any(is_same(text, record.text) for text in (first.text, first.shown))
        is_alike |= wish.wanted.view is View.TRUTH and first.truth == record.truth
        is_alike |= bool(example.raises) and first.type == record.type
        return is_alike or first.is_lazy or not self.reading.steps[wish.step].value

    def _with_exception(self, example: Example) -> Example:
        """Import the exception that a sentence names."""
        name = (example.raises or "").rpartition(".")[2]
        known = set(re.findall(r"\w+", example.setup))
        if not name or used_names(expression(example.raises or "")) <= known:
            return example
        for source in self.project.defining("class", name):
            module = self.tree.workspace.module_name(source.path)
            setup = f"from {module} import {name}\n{example.setup}"
            return replace(example, setup=setup, raises=name)
        owner = (example.raises or "").rpartition(".")[0]
        if owner and not hasattr(builtins, name):
            return replace(example, setup=f"import {owner}\n{example.setup}")
        return replace(example, raises=name)


def _sorted_out(asked: Sequence[Failure]) -> tuple[list[Failure], list[Failure]]:
    """Those that fail, clearest first, and those of the project's results that hold."""
    failing = [found for found in asked if _fails(found)]
    failing.sort(key=lambda found: (not found.example.has_result, bool(found.doubt)))
    held = (found for found in asked if found.example.has_result and not _fails(found))
    return failing, [found for found in held if found.setup.functions or found.record.functions]


def _fails(found: Failure) -> bool:
    record = found.record
    return not record.holds if found.example.has_result else bool(record.raised or record.loops)


def _latest(asked: Sequence[Failure]) -> list[Failure]:
    """One for each call, however it was imported."""
    best: dict[str, Failure] = {}
    for found in sorted(asked, key=lambda f: (f.example.has_result, f.example.source == "comment")):
        key = re.sub(r"(?<![\w.])(?:[a-z_]\w*\.)+(?=\w+\()", "", input_of(found.example))
        if key not in best or found.example.source == "comment" or not best[key].example.has_result:
            best[key] = found
    return [found for found in asked if found in best.values()]

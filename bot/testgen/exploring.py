"""Derive inputs for one function, and see where its rivals answer otherwise."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from bot.change.cases import expression, input_of
from bot.change.edit import locate
from bot.change.indent import UNIT, indent
from bot.runs.bodies import BodyRunner
from bot.runs.explorer import Explored, Search, Variant, search, searching
from bot.source import Function
from bot.task import Candidate, Example, Task
from bot.testgen.probes import scenario_of
from bot.testgen.seeds import as_seeds, term

_CALLS = 2000
_PATIENCE = 1000
_WAITING = 4


@dataclass(frozen=True)
class Probe:
    case: Example  # with the candidate's own result
    got: str  # completes the sentence "It …"
    is_crash: bool  # whether it raised an exception that is not its own
    is_steady: bool  # False if it read the clock, chance or a file, or changed the module's state
    arcs: frozenset[tuple[int, int]]  # between lines of the file; 0 as an end is a return
    differing: Mapping[Candidate, str]  # the rivals that do something else, and what


def explore(
    runner: BodyRunner,
    candidate: Candidate,
    seeds: Sequence[Example],
    *,
    seconds: float,
    rivals: Sequence[Candidate] = (),
    hints: Sequence[object] = (),
    strict: bool = True,
) -> list[Probe]:
    """The simplest input for each branch and each rival, and then a spread of ordinary ones.

    `hints` are values worth trying. With `strict`, arguments keep to the types that the seeds
    and the annotations show.
    """
    order = _order(runner, candidate, seeds, seconds, rivals, hints, strict)
    if order is None:
        return []
    found = search(runner.tree, runner.version(candidate), runner.task.path, order)
    return _probes(runner, order, rivals, found)


@contextmanager
def exploring(
    runner: BodyRunner,
    candidate: Candidate,
    seeds: Sequence[Example],
    *,
    seconds: float,
    rivals: Sequence[Candidate],
    hints: Sequence[object],
) -> Iterator[Callable[[], list[Probe]]]:
    """As `explore`, beside the caller's work. It gives what waits for the result."""
    order = _order(runner, candidate, seeds, seconds, rivals, hints, strict=True)
    if order is None:
        yield list
        return
    with searching(runner.tree, runner.version(candidate), runner.task.path, order) as found:
        yield lambda: _probes(runner, order, rivals, found())


def _order(
    runner: BodyRunner,
    candidate: Candidate,
    seeds: Sequence[Example],
    seconds: float,
    rivals: Sequence[Candidate],
    hints: Sequence[object],
    strict: bool,
) -> Search | None:
    task = runner.task
    if not runner.may_explore or task.is_statement:
        return None
    function = locate(runner.tree.source(task.path, runner.version(candidate)), task)
    steps, imports = as_seeds(seed for seed in seeds if seed.home in ("", task.path))
    return Search(
        *([function.lines], seconds, _CALLS, _PATIENCE, steps, imports),
        hints=[term(expression(repr(hint))) for hint in hints],
        variants=[_variant(task, function, rival) for rival in rivals],
        rivals=True,
        strict=strict,
        waiting=_WAITING,
    )


def _probes(
    runner: BodyRunner, order: Search, rivals: Sequence[Candidate], found: Explored
) -> list[Probe]:
    package = runner.tree.workspace.module_name(runner.task.path).partition(".")[0]
    first, last = order.spans[0]
    probes: dict[str, Probe] = {}
    for record in found.probes:
        scenario = scenario_of(record, runner.names, [package])
        case = scenario and scenario.example
        if case and any(first <= line <= last for _, line in record.arcs):
            differing = {rivals[n]: got for n, got in record.caught.items() if 0 <= n < len(rivals)}
            probe = Probe(
                case,
                record.got,
                record.is_crash,
                not record.doubt,
                record.arcs,
                differing,
            )
            probes.setdefault(input_of(case), probe)
    return list(probes.values())


def _variant(task: Task, function: Function, rival: Candidate) -> Variant:
    text = indent(f"{task.definition}\n{indent(rival.body)}", UNIT)
    lines = range(function.lines[0], function.lines[1] + 1)
    owner = task.owner.rpartition(".")[2]
    return Variant(text, owner, function.lines, list(lines), "\n".join(rival.imports))

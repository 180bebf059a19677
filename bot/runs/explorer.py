"""Have the harness search for inputs, in one start of the sandbox."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field

from bot.runs.launch import Launched, file_of, launch, launch_beside
from bot.runs.records import ExploredRecord, ImportRecord, ProbeRecord
from bot.runs.versions import Tree, Version

_START_SECONDS = 60  # for pytest, the import and a test database


@dataclass(frozen=True)
class Variant:
    """Another text for one function: a seeded fault, or a rival."""

    text: str  # the definition, indented if it is a method
    owner: str  # the class that it stands in
    span: tuple[int, int]  # the lines of the function
    lines: Sequence[int]  # a case that runs none of them cannot tell the two apart
    imports: str = ""


@dataclass(frozen=True)
class Search:
    spans: Sequence[tuple[int, int]]  # the lines whose branches are wanted
    seconds: float  # of CPU time
    calls: int  # at most
    patience: int  # it stops after this many calls more than twice those up to its last gain
    seeds: Sequence[object] = ()
    imports: Mapping[str, str] = field(default_factory=dict)  # of the seeds, by name
    hints: Sequence[object] = ()
    variants: Sequence[Variant] = ()
    covered: Collection[tuple[int, int]] = ()  # branches that need no case
    rivals: bool = False  # report a spread of inputs, and on each the variants that differ
    strict: bool = False  # keep to the types that are known
    seed: int = 0
    waiting: float = 1  # on a busy machine, it may take this many times its seconds


@dataclass(frozen=True)
class Explored:
    probes: Sequence[ProbeRecord]
    doubts: Mapping[int, str]
    calls: int
    failure: str | None  # completes the sentence "It …"


def search(tree: Tree, version: Version, path: str, order: Search) -> Explored:
    job, stage, seconds = _job(tree, path, order), tree.stage_for(path), _seconds(order)
    return _read(
        launch(tree, version, "explore", job, stage=stage, path=path, watch=(), seconds=seconds)
    )


@contextmanager
def searching(
    tree: Tree, version: Version, path: str, order: Search
) -> Iterator[Callable[[], Explored]]:
    """As `search`, beside other runs if the module loads without writing to the copy."""
    job, seconds = _job(tree, path, order), _seconds(order)
    with launch_beside(tree, version, "explore", job, seconds=seconds, path=path) as result:
        yield lambda: _read(result()) if result else search(tree, version, path, order)


def _job(tree: Tree, path: str, order: Search) -> dict[str, object]:
    job = {"module": tree.workspace.module_name(path), "file": file_of(tree, path), **asdict(order)}
    return job | {"covered": sorted(order.covered)}


def _seconds(order: Search) -> float:
    return order.seconds * order.waiting * 1.2 + _START_SECONDS


def _read(run: Launched) -> Explored:
    if broken := next(run.records(ImportRecord), None):
        return Explored((), {}, 0, f"cannot be imported: {broken.import_error}")
    end = next(run.records(ExploredRecord), None)
    if end is None:
        return Explored((), {}, 0, run.ending)
    return Explored(list(run.records(ProbeRecord)), end.doubts, end.calls, None)

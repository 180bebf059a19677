"""Run examples against one version of a function."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from bot.change.edit import locate
from bot.runs.launch import file_of, launch
from bot.runs.records import CaseRecord, ImportRecord
from bot.runs.versions import Tree, Version
from bot.task import Example, Task

CASE_SECONDS = 2  # of CPU time
_USUAL_SEEDS = (0, 1)  # each needs a parent of its own


@dataclass(frozen=True)
class Calls:
    records: tuple[CaseRecord, ...]  # one for each example, in order
    import_failure: ImportRecord | None


def run_examples(
    tree: Tree,
    version: Version,
    task: Task,
    examples: Sequence[Example],
    seconds: float,
    *,
    trace: bool = False,
    each: float = CASE_SECONDS,
    others: Iterable[Task] = (),
    observe: bool = False,
    hash_seed: int = 0,
    is_patch: bool = False,
    deciding: Collection[Example] = (),
) -> Calls:
    """The examples after a second timeout are not run, nor those after a `deciding` one fails.

    `is_patch` says that the version is what has been accepted, with new bodies for these sites.
    """
    lines = locate(tree.source(task.path, version), task).lines if trace else None
    job = {
        "seconds": each,
        "trace": lines and (file_of(tree, task.path), *lines),
        "observe": task.key if observe else None,
    }
    watch = [task, *others]
    # No call announces that a constant was read, so any example may have read it.
    read = {site.key for site in watch if site.is_statement}
    records: dict[int, CaseRecord] = {}
    failure = None
    for path in dict.fromkeys([task.path, *(e.home for e in examples if e.home)]):
        own = {n: e for n, e in enumerate(examples) if (e.home or task.path) == path}
        options = job | {"deciding": [n for n, e in enumerate(own.values()) if e in deciding]}
        calls = _in_module(
            *(tree, version, path, list(own.values()), options, watch, seconds, hash_seed),
            may_fork=is_patch and hash_seed in _USUAL_SEEDS,
        )
        failure = failure or calls.import_failure
        for place, record in zip(own, calls.records, strict=True):
            records[place] = record.model_copy(update={"reached": record.reached | read})
    return Calls(tuple(records[place] for place in range(len(examples))), failure)


def import_failure(tree: Tree, path: str, seconds: float) -> ImportRecord | None:
    """Of a module as it stands."""
    return _in_module(tree, Version(), path, (), {}, (), seconds, 0).import_failure


def as_case(example: Example) -> dict[str, str | None]:
    call, expected, raises = f"({example.call}\n)", example.expected, example.raises
    return {"setup": example.setup, "call": call, "expected": expected, "raises": raises}


def _in_module(
    tree: Tree,
    version: Version,
    path: str,
    examples: Sequence[Example],
    options: Mapping[str, object],
    watch: Sequence[Task],
    seconds: float,
    hash_seed: int,
    *,
    may_fork: bool = False,
) -> Calls:
    job = {
        "module": tree.workspace.module_name(path),
        "file": file_of(tree, path),
        "cases": list(map(as_case, examples)),
        **options,
    }
    run = launch(
        *(tree, version, "cases", job),
        stage=tree.stage_for(path),
        path=path,
        watch=watch,
        seconds=seconds,
        hash_seed=hash_seed,
        kind=path if may_fork else None,
    )
    last_words = run.finished.output.strip().rpartition("\n")[2][:300]
    unexplained = ImportRecord(import_error=f"importing it {run.ending}. {last_words}".strip())
    imported = next(run.records(ImportRecord), unexplained)
    failure = imported if imported.import_error else None
    missing = CaseRecord(
        index=-1,
        state="timeout" if run.finished.stopped == "time" else "fault",
        got=f"broke the import: {failure.import_error}" if failure else run.ending,
    )
    if run.finished.stopped not in (None, "time"):
        return Calls((missing,) * len(examples), failure)  # a right answer does not excuse it
    # The first record of a case is its own; the harness adds one for its end in any event.
    found = {record.index: record for record in reversed(list(run.records(CaseRecord)))}
    return Calls(tuple(found.get(index, missing) for index in range(len(examples))), failure)

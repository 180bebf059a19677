"""Run examples against one version of a function."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bot.change.edit import locate
from bot.runs.launch import file_of, launch
from bot.runs.records import CaseRecord, ImportRecord
from bot.runs.versions import Tree, Version
from bot.task import Example, Task

CASE_SECONDS = 2  # of CPU time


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
    patient: bool = False,
    others: Iterable[Task] = (),
) -> Calls:
    """Unless `patient`, the examples after a second timeout are not run."""
    job = {
        "module": tree.workspace.module_name(task.path),
        "file": file_of(tree, task),
        "cases": [
            {"setup": e.setup, "call": f"({e.call}\n)", "expected": e.expected, "raises": e.raises}
            for e in examples
        ],
        "seconds": each,
        "patient": patient,
        "trace": locate(tree.source(task.path, version), task).lines if trace else None,
    }
    run = launch(tree, version, "cases", job, watch=[task, *others], seconds=seconds)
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

"""Find out what a project's tests already show of one module."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field

from bot.runs.explorer import Variant
from bot.runs.launch import file_of, launch
from bot.runs.records import ArcsRecord, CalledRecord, FaultRecord
from bot.runs.suite import Suite
from bot.runs.versions import Version

_START_SECONDS = 60


@dataclass(frozen=True)
class Audited:
    arcs: frozenset[tuple[int, int]] = frozenset()  # that passing tests take
    calls: Sequence[CalledRecord] = ()
    caught: Mapping[int, bool] = field(default_factory=dict)  # of the faults that were judged


def audit(
    suite: Suite, path: str, tests: Collection[str], faults: Sequence[Variant], seconds: float
) -> Audited:
    if not tests:
        return Audited(caught=dict.fromkeys(range(len(faults)), False))
    tree = suite.tree
    job = {
        "module": tree.workspace.module_name(path),
        "file": file_of(tree, path),
        "targets": suite.targets(tests),
        "select": sorted({test.partition("[")[0] for test in tests}),
        "faults": list(map(asdict, faults)),
        "seconds": seconds,
    }
    limit = seconds + _START_SECONDS
    run = launch(tree, Version(), "audit", job, stage=suite.stage, watch=(), seconds=limit)
    arcs = frozenset(arc for record in run.records(ArcsRecord) for arc in record.arcs)
    lines = {line for _, line in arcs}
    caught = {n: False for n, fault in enumerate(faults) if lines.isdisjoint(fault.lines)}
    judged = (r for r in run.records(FaultRecord) if 0 <= r.fault < len(faults))
    caught |= {record.fault: record.is_caught for record in judged}
    return Audited(arcs, list(run.records(CalledRecord)), caught)

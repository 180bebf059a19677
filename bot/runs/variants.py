"""Try many variants of one site in one run."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from bot.change.cases import split_setup
from bot.change.edit import locate
from bot.change.indent import UNIT, indent, margin
from bot.runs.bodies import BodyRunner
from bot.runs.calls import as_case
from bot.runs.launch import file_of, launch
from bot.runs.records import CaseRecord, VariantRecord
from bot.task import Candidate, Example

CASE_SECONDS = 0.1  # of CPU time; variants often loop for ever


@dataclass(frozen=True)
class Sifted:
    old: Sequence[CaseRecord]  # the answers of the body that the variants replace
    passing: dict[Candidate, Sequence[CaseRecord]]


def sift(
    runner: BodyRunner,
    old: Candidate,
    variants: Sequence[Candidate],
    required: Sequence[Example],
    probes: Sequence[Example] = (),
    *,
    seconds: float,
    each: float = CASE_SECONDS,
    trace: bool = False,
) -> Sifted:
    """The variants that pass the `required` examples, each with its answers to the `probes`.

    The cases of one variant share a process, so this is no check: run what passes properly.
    Those that the time does not reach are left out. With `trace`, the answers of `old` have their
    `arcs` and `blocked_by`.
    """
    tree, task, version = runner.tree, runner.task, runner.version(old)
    source = tree.source(task.path, version)
    first, last = locate(source, task).lines
    prefix = margin(source.lines[first - 1])
    head = "" if task.is_statement else f"{indent(task.definition, prefix)}\n"
    prefix += "" if task.is_statement else UNIT

    job = {
        "module": tree.workspace.module_name(task.path),
        "file": file_of(tree, task.path),
        "first": first,
        "last": last,
        "above": "".join(source.lines[: first - 1]),
        "below": "".join(source.lines[last:]),
        "owner": task.owner.rpartition(".")[2],
        "margin": prefix,
        "is_statement": task.is_statement,
        "imports": [ast.unparse(node) for e in required for node in split_setup(e)[0]],
        "variants": [
            {"text": head + indent(variant.body, prefix), "imports": "\n".join(variant.imports)}
            for variant in (old, *variants)
        ],
        "cases": [as_case(example) for example in (*required, *probes)],
        "required": len(required),
        "seconds": each,
        "trace": (file_of(tree, task.path), first, last) if trace else None,
    }
    run = launch(
        *(tree, version, "cases", job),
        stage=tree.stage_for(task.path),
        path=task.path,
        watch=[task, *runner.others],
        seconds=max(seconds, 0.1),
        kind=task.path,
    )
    found = {record.variant: record.answers for record in run.records(VariantRecord)}
    before = (run.with_blockers(record) for record in found.get(0, ()))
    count = len(required)
    return Sifted(
        list(before)[count:],
        {
            variant: found[number][count:]
            for number, variant in enumerate(variants, 1)
            if number in found and [r.state for r in found[number][:count]] == ["passed"] * count
        },
    )

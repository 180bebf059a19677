"""The JSON documents of `fill`, `scan` and the action. Fields are only ever added."""

from dataclasses import asdict

from bot.report.words import percentage
from bot.task import Coverage, Example, Metrics, Origin, Outcome, Reproduction, Request, Result

Document = dict[str, object]

_MAX_UNCHECKED = 100


def request_document(request: Request) -> Document:
    return {
        "tasks": [
            {
                "name": task.name,
                "path": task.path,
                "kind": task.kind,
                "examples": [_example(example) for example in task.examples],
                "unreadable": list(task.unreadable),
            }
            for task in request.tasks
        ],
        "skipped": [asdict(skipped) for skipped in request.skipped],
        "question": request.question,
        "report": request.report and {"code": request.report.code},
    }


def result_document(result: Result) -> Document:
    return {
        "model": result.model,
        "strategy": result.strategy,
        "tasks": [_outcome(outcome) for outcome in result.outcomes],
        "skipped": [asdict(skipped) for skipped in result.skipped],
        "question": result.question,
        "files": [change.path for change in result.changes],
        "notices": list(result.notices),
        "stopped": result.stopped,
        "seconds": round(result.seconds, 1),
        "reproduction": result.reproduction and _reproduction(result.reproduction),
    }


def _reproduction(found: Reproduction) -> Document:
    return {
        "reproduced": found.reproduced,
        "code": found.code,
        "observed": found.observed,
        "expected": found.expected,
        "suspects": [asdict(suspect) for suspect in found.suspects],
        "quote": found.quote or None,
        "test": found.test or None,
        "remark": found.remark or None,
        "seconds": round(found.seconds, 1),
    }


def _outcome(outcome: Outcome) -> Document:
    metrics, evidence = outcome.metrics, outcome.evidence
    index = metrics.maintainability if metrics else None
    return {
        "name": outcome.task.name,
        "path": outcome.task.path,
        "verdict": outcome.verdict,
        "seconds": round(outcome.seconds, 1),
        "tokens": outcome.tokens,
        "prompt_tokens": outcome.prompt_tokens,
        "tests": len(outcome.tests),
        "coverage": outcome.coverage and _line_share(outcome.coverage),
        "maintainability": None if index is None else round(index, 1),
        "question": outcome.question,
        "reason": outcome.reason or None,
        "warnings": list(outcome.warnings),
        "code": outcome.attempt and outcome.attempt.code,
        "diff": (outcome.attempt and outcome.attempt.diff) or None,
        "behaviour": list(map(_row, outcome.behaviour)),
        "test_path": outcome.test_path,
        "test_origins": {o.value: sum(t.origin is o for t in outcome.tests) for o in Origin},
        "branch_coverage": outcome.coverage and _branch_share(outcome.coverage),
        "missed_lines": outcome.coverage and list(outcome.coverage.missed_lines),
        "complexity": metrics and metrics.complexity,
        "logical_lines": metrics and metrics.lines,
        "halstead_volume": metrics and round(metrics.volume, 1),
        "metrics_before": outcome.metrics_before and _metrics(outcome.metrics_before),
        "evidence": {
            "examples": evidence.examples,
            "project_tests": evidence.project_tests,
            "other_tests": evidence.other_tests,
            "candidates": evidence.candidates,
            "agreeing": evidence.agreeing,
            "predictions": evidence.predictions,
            "confirmed": evidence.confirmed,
            "seeded_faults": evidence.seeded_faults,
            "caught_faults": evidence.caught_faults,
            "failures": [asdict(item) for item in evidence.failures],
            "contradicted": [asdict(item) for item in evidence.contradicted],
            "changed": [asdict(item) for item in evidence.changed],
            "unchecked": [asdict(item) for item in evidence.unchecked[:_MAX_UNCHECKED]],
            "unconfirmed": [_example(item) for item in evidence.unconfirmed],
        },
    }


def _line_share(coverage: Coverage) -> int | None:
    return percentage(coverage.lines, len(coverage.missed_lines))


def _branch_share(coverage: Coverage) -> int | None:
    return percentage(coverage.branches, len(coverage.missed_branches))


def _metrics(metrics: Metrics) -> Document:
    index = metrics.maintainability
    return {
        "maintainability": None if index is None else round(index, 1),
        "complexity": metrics.complexity,
        "logical_lines": metrics.lines,
        "halstead_volume": round(metrics.volume, 1),
    }


def _row(row: Example) -> dict[str, str]:
    return {"result" if name == "expected" else name: v for name, v in _example(row).items()}


def _example(example: Example) -> dict[str, str]:
    fields = ("setup", "call", "expected", "raises")
    return {name: value for name in fields if (value := getattr(example, name))}

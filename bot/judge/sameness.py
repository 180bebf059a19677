"""Whether a rewrite gives what the old body gives, and how much of either that was tried on."""

import ast
from collections.abc import Iterator, Sequence

from bot.change.edit import locate
from bot.judge.workbench import Workbench
from bot.runs.bodies import run_seconds
from bot.task import Candidate, Coverage, Example, Mismatch
from bot.testgen.inputs import derive


class Sameness:
    def __init__(self, bench: Workbench, cases: Sequence[Example]) -> None:
        """`cases` are the test designer's."""
        self._bench, self._runner, self._old = bench, bench.runner, bench.before
        known = [*bench.checks.examples, *bench.test_examples, *cases]
        derived = derive(bench.task, known, self._old.body) if bench.runner.may_explore else []
        self._inputs = [case.input for case in (*known, *derived)]
        self._coverage: dict[Candidate, Coverage | None] = {}

    def differences(self, rewrites: Sequence[Candidate]) -> dict[Candidate, Mismatch]:
        """For each rewrite that changes a result, one input that shows it."""
        old = self._runner.answers(self._old, self._inputs)
        return {
            new: Mismatch(str(case), f"{now.got}, where the present code {was.got}")
            for new in rewrites
            for case, was, now in zip(
                self._inputs, old, self._runner.answers(new, self._inputs), strict=True
            )
            if was.got != now.got
        }

    def compared(self, candidate: Candidate) -> int:
        return len(self._inputs)

    def is_untried(self) -> bool:
        """Whether nothing at all runs the old body."""
        return not self._reached(self._old) and not self.coverage(self._old)

    def unreached(self, candidate: Candidate) -> list[str]:
        """The first lines of the statements that neither an input nor a test runs."""
        task, reached = self._bench.task, self._reached(candidate)
        source = self._bench.tree.source(task.path, self._runner.version(candidate))
        function = locate(source, task)
        first = function.lines[0]
        left = [
            lines.start
            for lines in _statements(function.statements)
            if not any(line - first in reached for line in lines)
        ]
        if left and (tested := self.coverage(candidate)):
            left = [line for line in left if line in tested.missed_lines]
        return [source.lines[line - 1].strip() for line in sorted(left)]

    def coverage(self, candidate: Candidate) -> Coverage | None:
        """By the project's tests that pass, and would notice a meaningless result."""
        bench = self._bench
        if candidate not in self._coverage and (tests := bench.check(candidate).tests):
            version, seconds = self._runner.version(candidate), run_seconds(bench.budget)
            run = bench.suite.run(version, tests, seconds, cover=[bench.task])
            self._coverage[candidate] = run.coverage[bench.task]
        return self._coverage.get(candidate)

    def _reached(self, candidate: Candidate) -> set[int]:
        records = self._runner.answers(candidate, self._inputs, trace=True)
        return {line for record in records for _, line in record.arcs}


def _statements(block: Sequence[ast.stmt]) -> Iterator[range]:
    """The lines of each statement that runs code, without those of the statements in it."""
    for node in (node for statement in block for node in ast.walk(statement)):
        match node:
            case ast.Global() | ast.Nonlocal() | ast.Try() | ast.Expr(ast.Constant()):
                pass
            case ast.AnnAssign(value=None):
                pass
            case ast.stmt():
                inner = (n.lineno for n in ast.walk(node) if isinstance(n, ast.stmt) and n != node)
                end = min(inner, default=(node.end_lineno or 0) + 1)
                yield range(node.lineno, max(end, node.lineno + 1))

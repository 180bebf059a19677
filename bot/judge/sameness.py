"""Whether a rewrite gives what the old body gives, and how much of either that was tried on."""

import ast
from collections.abc import Iterator, Sequence

from bot.change.edit import locate
from bot.judge.workbench import Workbench
from bot.runs.bodies import run_seconds
from bot.runs.effects import Effects, effects
from bot.task import Candidate, Coverage, Example, Mismatch
from bot.testgen.exploring import explore

_EXPLORE_SECONDS = 6
_EXPLORE_SHARE = 0.1  # of the time that is left


class Sameness:
    """The explorer finds the inputs. Both bodies then run on each, in a process of its own."""

    def __init__(self, bench: Workbench) -> None:
        self._bench, self._runner, self._old = bench, bench.runner, bench.before
        self._seeds: list[Example] = []
        self._known: dict[Example, Effects | None] = {}  # the old body's; None if they vary
        self._effects: dict[Candidate, dict[Example, Effects]] = {}
        self._coverage: dict[Candidate, Coverage | None] = {}
        self.has_derived = False  # whether an input that nobody wrote is among them

    def start(self, cases: Sequence[Example]) -> None:
        """Derive inputs from people's calls, and from the test designer's `cases`."""
        bench = self._bench
        seeds = [*bench.checks.examples, *bench.test_examples, *cases]
        self._seeds = [seed for seed in seeds if seed.home in ("", bench.task.path)]
        self._learn(self._seeds)
        self._explore(self._old, ())

    def set_against(self, rewrites: Sequence[Candidate]) -> None:
        """Look for inputs that tell any of these from the old body."""
        self._explore(self._old, rewrites)

    def difference(self, new: Candidate) -> Mismatch | None:
        """An input on which it does something else, among those known or in its own branches."""
        if found := self._known_difference(new):
            return found
        self._explore(new, [self._old])
        return self._known_difference(new)

    def is_untried(self) -> bool:
        """Whether nothing at all runs the old body."""
        return not self._reached(self._old) and not self.coverage(self._old)

    def unreached(self, candidate: Candidate) -> list[str]:
        """The first lines of the statements that neither an input nor a test runs."""
        task, reached = self._bench.task, self._reached(candidate)
        source = self._bench.tree.source(task.path, self._runner.version(candidate))
        function = locate(source, task)
        left = [
            lines.start for lines in _statements(function.statements) if reached.isdisjoint(lines)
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

    def _explore(self, body: Candidate, rivals: Sequence[Candidate]) -> None:
        seconds = min(_EXPLORE_SECONDS, self._bench.budget.left * _EXPLORE_SHARE)
        probes = explore(self._runner, body, self._seeds, seconds=seconds, rivals=rivals)
        self.has_derived |= self._learn([probe.case for probe in probes])

    def _learn(self, cases: Sequence[Example]) -> bool:
        """Whether any is of use. One whose result varies by itself, as the time does, is not."""
        new = [case for case in dict.fromkeys(c.input for c in cases) if case not in self._known]
        first, again = (effects(self._runner, self._old, new) for _ in range(2))
        for case in new:
            found = first.get(case)
            self._known[case] = (
                found if found and found.lines and found == again.get(case) else None
            )
        return any(self._known[case] for case in new)

    def _on_known(self, body: Candidate) -> dict[Example, Effects]:
        known = {case: found for case, found in self._known.items() if found}
        if body == self._old:
            return known
        own = self._effects.setdefault(body, {})
        own |= effects(self._runner, body, [case for case in known if case not in own])
        return own

    def _known_difference(self, new: Candidate) -> Mismatch | None:
        own, found = self._on_known(new), []
        for case, was in self._on_known(self._old).items():
            if case not in own:
                return Mismatch(str(case), "did not come to an end in the time")
            if unlike := own[case].unlike(was):
                found.append(Mismatch(str(case), "{}, where the present code {}".format(*unlike)))
        return min(found, key=lambda mismatch: len(mismatch.case), default=None)

    def _reached(self, body: Candidate) -> set[int]:
        return {line for found in self._on_known(body).values() for line in found.lines}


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

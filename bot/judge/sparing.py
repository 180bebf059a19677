"""Leave out the cases that would tell a maintainer nothing new."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from bot.change.cases import input_of, same_result
from bot.environment.manifest import Manifest
from bot.intake import examples_in, is_test_path
from bot.judge.workbench import Workbench
from bot.runs.pytest_run import file_part
from bot.task import Candidate, Example, Origin

MAX_FOR_A_FIX = 2  # predictions that fail without it
_SESSION = re.compile(r"(?m)^[ \t]*>>>.*\n(?:[ \t]*\S.*\n?)*")
_SCRIPT = re.compile(r"tox\.ini|noxfile\.py|Makefile|\.github/workflows/[^/]+\.ya?ml")
_RUNS_DOCTESTS = re.compile(r"\b(DocTestSuite|doctest\.testmod)\(")


@dataclass(frozen=True)
class Spared:
    tests: tuple[Example, ...]
    left_out: tuple[Example, ...]  # those of them that people have written where they can stay


def spared(bench: Workbench, candidate: Candidate, tests: Sequence[Example]) -> Spared:
    """What the test file has from people stays there, until a newer example replaces it."""
    there = set(map(input_of, bench.placement.earlier.examples))
    chosen = set(map(input_of, tests))
    people = (e for e in bench.placement.earlier.examples if e.origin is Origin.PERSON)
    held = [e for e in people if input_of(e) not in chosen and e in bench.checks.examples]
    new = [test for test in tests if input_of(test) not in there]
    copies = _copies(bench, [test for test in new if test.origin is Origin.PERSON])
    idle = _idle(
        bench, candidate, tests, [test for test in new if test.origin is not Origin.PERSON]
    )
    return Spared(tuple(t for t in (*held, *tests) if t not in idle), tuple(copies))


def _copies(bench: Workbench, examples: Sequence[Example]) -> list[Example]:
    task, asserted = bench.task, bench.test_examples
    in_prose = examples_in(_SESSION.sub("", task.definition), task.name)[0]
    runs_doctests, unmet = _runs_doctests(bench), bench.rules.unmet()

    def is_copy(example: Example) -> bool:
        if any(input_of(e) == input_of(example) and same_result(e, example) for e in asserted):
            return example.source != "comment"
        if example.source != "docstring":
            return False
        if bench.rules.previous and example not in unmet:  # it is not what the fix is about
            return True
        is_doctest = ">>>" in task.definition or bool(example.home)
        return runs_doctests and is_doctest and not any(e.call in example.call for e in in_prose)

    return list(filter(is_copy, examples))


def _runs_doctests(bench: Workbench) -> bool:
    """Whether pytest collects the module's doctests, or a script or test file has them run."""
    suite, path = bench.suite, bench.task.path
    if suite.selector(path) in map(file_part, (*suite.before.config.tests, *suite.before.tests)):
        return True
    if any(
        _asks_for_doctests(bench, file) for file in bench.tree.paths() if _SCRIPT.fullmatch(file)
    ):
        return True
    imports, name = bench.tree.imports, bench.tree.workspace.module_name(path).rpartition(".")[2]
    calls = (
        line
        for file in filter(is_test_path, imports.distances(path))
        for line in imports.text(file).splitlines()
        if _RUNS_DOCTESTS.search(line)
    )
    return any(re.search(rf"\b{re.escape(name)}\b['\"]?[,)]", line) for line in calls)


def _asks_for_doctests(bench: Workbench, script: str) -> bool:
    """A command that names the folder of the tests alone would not find the module's."""
    text = Manifest(bench.tree.workspace.root, "").read(script)
    commands = re.findall(r"(?m)^[^#\n]*pytest[^#\n]*--doctest-modules[^#\n]*", text)
    top = bench.tree.workspace.module_name(bench.task.path).partition(".")[0]
    words = (set(re.findall(r"\w+", command)) for command in commands)
    return any(found & {top, "src"} or not found & {"test", "tests"} for found in words)


def _idle(
    bench: Workbench, candidate: Candidate, tests: Sequence[Example], predicted: Sequence[Example]
) -> list[Example]:
    """In a fix: the predictions that neither show it nor take a branch of their own."""
    previous, runner = bench.rules.previous, bench.runner
    if not (previous and predicted):
        return []
    before = zip(predicted, runner.answers(previous, predicted), strict=True)
    telling = [case for case, record in before if record.state != "passed"][:MAX_FOR_A_FIX]
    rest = [case for case in predicted if case not in telling]
    arcs = dict(
        zip(tests, (r.arcs for r in runner.answers(candidate, tests, trace=True)), strict=True)
    )
    seen = {arc for test in tests if test not in rest for arc in arcs[test]}
    idle = []
    for case in rest:
        idle += [case] * seen.issuperset(arcs[case])
        seen.update(arcs[case])
    return idle

"""The inputs that one function is meant for, as far as people's examples and words show."""

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from bot.change.cases import calls_to, expression, input_of, split_setup
from bot.change.names import bound_name, free_names, unqualified
from bot.runs.bodies import BodyRunner
from bot.task import Candidate, Example
from bot.testgen.arguments import arguments_of
from bot.testgen.exploring import Probe, explore, exploring
from bot.testgen.neighbours import mixtures, neighbours
from bot.testgen.traits import DOUBTFUL, traits_of
from bot.testgen.wording import Wording

_MAX_SEEDS = 8
_ORDINARY = 8
_EXPLORING_SECONDS = 1
_MAX_SEED_CHARS = 500


class Domain:
    def __init__(
        self,
        runner: BodyRunner,
        examples: Sequence[Example],
        cases: Sequence[Example],
        is_safe: Callable[[Example], bool],
    ) -> None:
        """`examples` are people's, and `cases` were generated."""
        self._runner, self._is_safe = runner, is_safe
        self.examples = list(filter(is_safe, map(self._local, examples)))
        self.cases = [case for case in map(self._local, cases) if not self._hides_result(case)]
        predicted = [case for case in self.cases if case.has_result]
        self.seeds = _shortest(self.examples) + _shortest(predicted)
        meant = [seed for seed in self.examples or predicted if not seed.raises]
        self.wording = Wording(runner.task, _shortest(meant))
        given = list(map(arguments_of, self.examples))
        self.traits = {trait for arguments in given for trait in traits_of(arguments)}
        shown = {repr(value) for arguments in given for value in arguments.values()}
        self.unshown = set(map(repr, self.wording.values)) - shown  # of the values in the words
        self._given = set(map(input_of, [*examples, *self.examples]))
        self._begun: dict[tuple[Candidate, ...], Callable[[], list[Probe]]] = {}

    def near(self, count: int) -> list[Example]:
        """Inputs that look like the seeds. None may be tried without the sandbox."""
        seeds = self.seeds if self._runner.may_explore else ()
        return self.new(neighbours(seeds, count, self.wording.allows))

    def mixed(self, count: int) -> list[Example]:
        """Inputs that are unlike the seeds in several ways."""
        seeds = self.seeds if self._runner.may_explore else ()
        return self.new(mixtures(seeds, count, self.wording.allows))

    def ordinary(self) -> list[Example]:
        """A few on which right candidates should agree."""
        plain = [case for case in self.near(_ORDINARY * 2) if not self.doubts(case)]
        return plain[:: max(len(plain) // _ORDINARY, 1)][:_ORDINARY]

    def explore(self, candidate: Candidate, rivals: Sequence[Candidate] = ()) -> list[Probe]:
        if begun := self._begun.pop((candidate, *rivals), None):
            return begun()
        runner, seconds, hints = self._runner, self._seconds, self.wording.values
        return explore(runner, candidate, self.seeds, seconds=seconds, rivals=rivals, hints=hints)

    @contextmanager
    def exploring(self, candidate: Candidate, rivals: Sequence[Candidate]) -> Iterator[None]:
        """Begin the work of an `explore` that will be called in this context."""
        runner, seconds, hints = self._runner, self._seconds, self.wording.values
        with exploring(
            runner, candidate, self.seeds, seconds=seconds, rivals=rivals, hints=hints
        ) as self._begun[candidate, *rivals]:
            yield

    def new(self, cases: Iterable[Example]) -> list[Example]:
        """Those that are safe and allowed, and are not people's examples."""
        found: dict[str, Example] = {}
        for case in cases:
            found.setdefault(input_of(case), case)
        fresh = (case for key, case in found.items() if key not in self._given)
        return [
            case
            for case in fresh
            if self.wording.allows(arguments_of(case)) and self._is_safe(case)
        ]

    def doubts(self, case: Example) -> frozenset[str]:
        """Its traits that the function may not be meant for: nobody showed or named them."""
        own = {name for _, name in traits_of(arguments_of(case)) - self.traits}
        return DOUBTFUL & own - self.wording.traits

    @property
    def _seconds(self) -> float:
        return min(_EXPLORING_SECONDS, self._runner.budget.left / 4)

    def _hides_result(self, case: Example) -> bool:
        """Whether it shows `f(x).strip()`, where people's examples show `f(x)`."""
        task = self._runner.task

        def is_bare(example: Example) -> bool:
            call = expression(example.call)
            return call in calls_to(task, call)

        return bool(self.examples) and all(map(is_bare, self.examples)) and not is_bare(case)

    def _local(self, example: Example) -> Example:
        """As the function's own module would write it, without imports that it does not need."""
        path, names = self._runner.task.path, self._runner.names
        imports, rest = split_setup(example)
        if not imports:
            return example
        setup = unqualified("\n".join(map(ast.unparse, rest)), path, names)
        call = unqualified(example.call, path, names)
        wanted = free_names(f"{setup}\n({call})\n({example.expected or example.raises})") - names
        needed = (node for node in imports if wanted & set(map(bound_name, node.names)))
        setup = "\n".join([*map(ast.unparse, needed), setup]).strip()
        return replace(example, call=call, setup=setup)


def _shortest(cases: Sequence[Example]) -> list[Example]:
    short = (case for case in cases if len(str(case.input)) <= _MAX_SEED_CHARS)
    return sorted(short, key=lambda case: len(str(case.input)))[:_MAX_SEEDS]

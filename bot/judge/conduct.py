"""Find code that passes its checks and still misbehaves, by reading it and by running it again."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bot.change.body import syntax_of
from bot.change.cases import signature
from bot.change.names import top_imports
from bot.runs.bodies import BodyRunner
from bot.runs.records import CaseRecord
from bot.task import Candidate, Concern, Example, Mismatch

_REPEATS = 30  # of a person's example, for code that uses chance
_MAX_REPEATED = 600
_OBSERVING_SEED = 1
_HASH_SEEDS = (2, 3, 4, 5)
_CALLS = {
    Concern.PRINTS: r"print|pprint(\.pp(rint)?)?|(sys\.)?std(out|err)\.write",
    Concern.EVAL: r"eval|exec",
    Concern.CLOCK: r"(.*\.)?(now|utcnow|today|localdate|monotonic|perf_counter)|time\.time(_ns)?",
    Concern.CHANCE: r"(.*\.)?(random|secrets)(\..*)?|(.*\.)?(uuid[14]|urandom|get_random_string)",
    Concern.WRITES: r".*\.write_(text|bytes)|open:[rbt]*[wax+].*",
}
_DEEDS = {
    Concern.PRINTS: "prints, with `{}`",
    Concern.EVAL: "runs text as code, with `{}`",
    Concern.CLOCK: "reads the clock, with `{}`",
    Concern.CHANCE: "uses chance, with `{}`",
    Concern.WRITES: "writes a file, with `{}`",
}
# A request that has a word which starts like one of these may well ask for it.
_ASKING = {
    Concern.PRINTS: r"print|display|echo|logg|std(out|err)|capsys|(shows?|logs?|main|cli)\b",
    Concern.EVAL: r"(eval|exec)\b",
    Concern.CLOCK: r"today|current|clock|timestamp|elapsed|expir|overdue|future|recent|freez"
    r"|timedelta|last seen|(now|age|ago|past|since|ping)\b",
    Concern.CHANCE: r"random|shuffl|uuid|secret|chance|salt|nonce|dice|unique id|jitter|token\b",
    Concern.WRITES: r"writ|sav|store|export|dump|file|logg|logs?\b",
    Concern.MUTATES: r"in.?place|mutat|modif|updat|append|push|insert|consum|pops?\b",
    Concern.STATE: r"cache|memoi|remember|regist|global|each call|singleton|reset|state\b",
    Concern.ORDER: "any order|order does|no particular order|unordered|arbitrary",
}
_UNSTEADY = {Concern.CLOCK, Concern.CHANCE, Concern.ORDER, Concern.STATE}
_FITS = {"int": {"bool"}, "float": {"int", "bool"}, "None": {"NoneType"}, "bytes": {"bytearray"}}
_DECLARED = {"int", "float", "str", "bytes", "bool", "list", "dict", "set", "tuple", "None"}


@dataclass(frozen=True)
class Habit:
    kind: Concern
    deed: str  # completes the sentence "The code …"
    is_asked: bool = False


@dataclass(frozen=True)
class Conduct:
    habits: tuple[Habit, ...] = ()
    lapses: tuple[Mismatch, ...] = ()  # people's examples that passed once, and not always

    @property
    def bad(self) -> list[Habit]:
        return [habit for habit in self.habits if not habit.is_asked]

    @property
    def is_steady(self) -> bool:
        """Whether a generated test of it would hold on every run."""
        return not any(habit.kind in _UNSTEADY for habit in self.habits)

    @property
    def can_be_pinned(self) -> bool:
        """Whether a person's example would, as far as anyone can tell."""
        return not any(habit.kind in _UNSTEADY for habit in self.bad)


class Inspector:
    """`words` are all that people wrote about the function. `old` is the body that it has."""

    def __init__(self, runner: BodyRunner, words: str, old: Candidate | None) -> None:
        self._runner, self._old = runner, old
        self._words = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", words).lower()
        self._seen: dict[tuple[Candidate, int, Example], CaseRecord] = {}
        self._lapses: dict[Candidate, tuple[Mismatch, ...]] = {}

    def conduct(
        self, candidate: Candidate, examples: Sequence[Example], cases: Sequence[Example]
    ) -> Conduct:
        if self._runner.task.is_statement or candidate == self._old:
            return Conduct()
        found = dict(reversed(list(self._habits(candidate, [*examples, *cases]))))
        old = dict(self._habits(self._old, [*examples, *cases])) if found and self._old else {}
        habits = (Habit(k, deed, k in old or self._is_asked(k, deed)) for k, deed in found.items())
        conduct = Conduct(tuple(sorted(habits, key=lambda habit: habit.kind)))
        if not conduct.is_steady and candidate not in self._lapses:
            self._lapses[candidate] = self._repeated(candidate, examples)
        return Conduct(conduct.habits, self._lapses.get(candidate, ()))

    def _habits(
        self, candidate: Candidate, inputs: Sequence[Example]
    ) -> Iterator[tuple[Concern, str]]:
        read = dict(_read(candidate, self._imports(candidate)))
        yield from read.items()
        inputs = list(dict.fromkeys(inputs))
        records = self._records(candidate, inputs, _OBSERVING_SEED)
        yield from self._observed(records)
        if not read.keys() & {Concern.CLOCK, Concern.CHANCE} and _has_set(candidate):
            more = (self._records(candidate, inputs, seed) for seed in _HASH_SEEDS)
            for case, *runs in zip(inputs, records, *more, strict=True):
                if len({record.print for record in runs if record.returned}) > 1:
                    yield Concern.ORDER, f"depends on the order of a set, for `{case.call}`"

    def _records(
        self, candidate: Candidate, inputs: Sequence[Example], seed: int
    ) -> list[CaseRecord]:
        if new := [case for case in inputs if (candidate, seed, case) not in self._seen]:
            run = self._runner.run(candidate, new, observe=seed == _OBSERVING_SEED, hash_seed=seed)
            self._seen |= {(candidate, seed, c): r for c, r in zip(new, run.records, strict=True)}
        return [self._seen[candidate, seed, case] for case in inputs]

    def _observed(self, records: Sequence[CaseRecord]) -> Iterator[tuple[Concern, str]]:
        node = signature(self._runner.task)
        allowed = _allowed(node.returns)
        for record in records:
            # A function that returns nothing can only work by changing something.
            is_procedure = set(record.types) <= {"NoneType"} and allowed in (None, {"NoneType"})
            if record.changed and not (is_procedure and record.types):
                yield Concern.MUTATES, f"changes its argument `{record.changed[0]}`"
            if record.kept and not (is_procedure and record.types):
                yield Concern.STATE, f"keeps state between calls, in `{record.kept[0]}`"
            if allowed and node.returns and (others := set(record.types) - allowed):
                declared, kind = ast.unparse(node.returns), min(others).replace("NoneType", "None")
                yield Concern.TYPE, f"returns `{kind}`, though it declares `{declared}`"

    def _repeated(self, candidate: Candidate, examples: Sequence[Example]) -> tuple[Mismatch, ...]:
        again = [*examples] * min(_REPEATS // 2, _MAX_REPEATED // 2 // (len(examples) or 1))
        runs = (self._runner.run(candidate, again, hash_seed=s) for s in _HASH_SEEDS[:2] if again)
        missed = {
            str(example): f"{record.got} on another run"
            for run in runs
            for example, record in zip(again, run.records, strict=True)
            if record.state == "failed"
        }
        return tuple(Mismatch(*pair) for pair in missed.items())

    def _is_asked(self, kind: Concern, deed: str) -> bool:
        """By its words, or by what the file has ready for it."""
        if kind in _ASKING and re.search(rf"\b(?:{_ASKING[kind]})", self._words):
            return True
        runner, name = self._runner, re.split(r"[`.]", deed + "`")[1]
        source = runner.tree.source(runner.task.path)
        if kind is Concern.STATE:  # other code of the module keeps the same
            return bool(re.search(rf"(?m)^\s+global .*\b{re.escape(name)}\b", source.text))
        uses = len(re.findall(rf"\b{re.escape(name)}\b", source.text))
        statement = top_imports(source.tree).get(name, "") if kind in _CALLS else ""
        is_needed = name in runner.task.definition
        return bool(statement) and not is_needed and uses <= statement.count(name)

    def _imports(self, candidate: Candidate) -> dict[str, str]:
        source = self._runner.tree.source(self._runner.task.path)
        own = syntax_of("\n".join([*candidate.imports, candidate.body]))
        inner = (n for n in ast.walk(own) if isinstance(n, ast.ImportFrom | ast.Import))
        return top_imports(source.tree) | top_imports(ast.Module([*inner], []))


def expect_inspecting(runner: BodyRunner) -> None:
    """Have the project loaded in the parent that an `Inspector` will fork."""
    if runner.may_explore:
        runner.run(runner.sentinel, (), hash_seed=_OBSERVING_SEED)


def _read(candidate: Candidate, imports: dict[str, str]) -> Iterator[tuple[Concern, str]]:
    for node in ast.walk(syntax_of(candidate.body)):
        match node:
            case ast.Global([name, *_]):
                yield Concern.STATE, f"keeps state between calls, in `{name}`"
            case ast.Return(ast.Call(ast.Name("list" | "tuple"), [ast.Call(ast.Name("set"))])):
                yield Concern.ORDER, "depends on the order of a set"
            case ast.Call(function):
                shown = ast.unparse(function)
                for kind, pattern in _CALLS.items():
                    if re.fullmatch(pattern, _called(node, shown, imports)):
                        yield kind, _DEEDS[kind].format(shown)


def _called(call: ast.Call, name: str, imports: dict[str, str]) -> str:
    """The function's full name. For `open`, the mode follows."""
    top, dot, rest = name.partition(".")
    match imports.get(top, "").split():
        case ["from", module, "import", member, *_] if module in ("random", "secrets", "time"):
            return f"{module}.{member}{dot}{rest}"
        case ["import", module, "as", _]:
            return f"{module}{dot}{rest}"
    modes = [
        *call.args[1:2],
        *(keyword.value for keyword in call.keywords if keyword.arg == "mode"),
    ]
    return f"open:{getattr(modes[0], 'value', '')}" if name == "open" and modes else name


def _has_set(candidate: Candidate) -> bool:
    nodes = ast.walk(syntax_of(candidate.body))
    is_named = re.search(r"\b(set|frozenset|hash)\b|\.keys\(\) *[&|^-]", candidate.body)
    return bool(is_named) or any(isinstance(node, ast.Set | ast.SetComp) for node in nodes)


def _allowed(node: ast.expr | None) -> set[str] | None:
    """The names of the plain types that fit an annotation. None where that is not known."""
    match node:
        case ast.Constant(None):
            return {"NoneType"}
        case ast.Name(name) | ast.Attribute(attr=name) if name.lower() in _DECLARED:
            return {name.lower(), *_FITS.get(name, ())} if name[0].islower() else None
        case ast.Subscript(ast.Name("Optional") | ast.Attribute(attr="Optional"), inner):
            return _allowed(ast.BinOp(inner, ast.BitOr(), ast.Constant(None)))
        case ast.Subscript(ast.Name(name) | ast.Attribute(attr=name)):
            return _allowed(ast.Name(name.lower()))
        case ast.BinOp(left, ast.BitOr(), right):
            first, second = _allowed(left), _allowed(right)
            return first | second if first and second else None
    return None

"""Rank the functions and constants that a failing call ran through."""

import ast
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from bot.change.body import body_of
from bot.intake.project import Project
from bot.intake.tasks import Module
from bot.locate.missing import missing_methods
from bot.locate.scene import Local, Scene
from bot.locate.suspects import echoes, feeding, words
from bot.locate.twins import twins
from bot.runs.records import FunctionTrace, StepRecord
from bot.source import Function, Source
from bot.task import Task

MAX_SITES = 40


@dataclass(eq=False)
class _Seen:
    source: Source
    function: Function
    lines: list[int] = field(default_factory=list)  # of the file; the last to run is last
    trace: FunctionTrace | None = None
    score: float = 0.0


class Sites:
    """`said` is the report's prose, and `code` what was run. `working` are its other calls."""

    def __init__(
        self,
        project: Project,
        said: str,
        code: str,
        runs: Sequence[tuple[StepRecord, StepRecord]],
        working: Sequence[StepRecord],
    ) -> None:
        self._project, self._said, self._code = project, said, code
        self._record = runs[0][1]
        self._fine = {(f.path, n) for r in working for f in r.functions for n in f.lines}
        self._seen: dict[tuple[str, str, int], _Seen] = {}
        for setup, record in reversed(runs):
            self._note(setup, 0.4)
            self._note(record, 1.0)
        self._missing = list(missing_methods(project, self._record))
        self.can_be_mended = bool(self._seen or self._missing)  # else the sites are only guesses
        self._add_named()
        self._weigh()
        self._add_constants()
        best = sorted(self._seen.values(), key=lambda seen: -seen.score)[:MAX_SITES]
        self._sites = {task: seen for seen in best if (task := self._task(seen))}

    @property
    def tasks(self) -> list[Task]:
        others = (*self._missing, *self._twins)
        return list(dict.fromkeys([*self._sites, *(scene.task for scene in others)]))

    def ranked(self, passing: Callable[[Task], int]) -> list[Scene]:
        """`passing` counts the project's passing tests that call a function."""

        def score(task: Task) -> float:
            seen = self._sites[task]
            rarity = 1 / math.sqrt(1 + passing(task)) if seen.trace else 0.2  # Ochiai's formula
            return seen.score + rarity

        return [*self._missing, *map(self._scene, sorted(self._sites, key=lambda t: -score(t)))]

    @cached_property
    def _crashed(self) -> _Seen | None:
        return self._at(*self._record.frames[-1]) if self._record.frames else None

    @cached_property
    def _twins(self) -> list[Scene]:
        if self._crashed is None:
            return []
        source = self._crashed.source
        tasks = {
            f: Module(self._project, source).named_task(f)
            for f in twins(source, self._crashed.function)
        }
        return [Scene(task, body_of(source, f), f.lines[0], ()) for f, task in tasks.items()]

    def _note(self, record: StepRecord, weight: float) -> None:
        for trace in record.functions:
            if seen := self._at(trace.path, trace.lines[-1]):
                seen.lines = [n for n in seen.lines if n not in trace.lines] + list(trace.lines)
                seen.score = max(seen.score, weight)
                # A nested function's values are added to those of the one around it.
                values = {**(seen.trace.values if seen.trace else {}), **trace.values}
                last = seen.trace if seen.trace and seen.trace.error and not trace.error else trace
                seen.trace = last.model_copy(update={"values": values})

    def _at(self, path: str, line: int) -> _Seen | None:
        source = self._project.source(path)
        around = (f for f in source.functions if f.lines[0] <= line <= f.lines[1]) if source else ()
        function = next(iter(around), None)
        return self._entry(source, function) if source and function else None

    def _entry(self, source: Source, function: Function) -> _Seen:
        key = (source.path, function.name, function.ordinal)
        return self._seen.setdefault(key, _Seen(source, function))

    def _add_named(self) -> None:
        """Where no line of the project ran, names are all there is."""
        quoted = re.findall(r"`[^`\n]+`", self._said)
        names = dict.fromkeys(re.findall(r"\w+", " ".join([self._code, *quoted])))
        for name in () if self._seen else names:
            for source in (
                s for k in ("def", "class", "=") for s in self._project.defining(k, name)
            ):
                for site in (*source.functions, *filter(_is_a_value, source.statements.values())):
                    if name in (site.name.rpartition(".")[2], site.name.removesuffix(".__init__")):
                        self._entry(source, site)

    def _weigh(self) -> None:
        frames = [self._at(path, line) for path, line in reversed(self._record.frames)]
        origin = self._origin()
        frames = [origin] if origin and origin not in frames[:1] else list(dict.fromkeys(frames))
        ran = ["\n".join(self._lines(seen)) for seen in self._seen.values()]
        told = echoes(ran, f"{self._said}\n{self._record.text}")
        for seen, echo in zip(self._seen.values(), told, strict=True):
            depth = next((n for n, frame in enumerate(frames) if frame is seen), None)
            seen.score += 0 if depth is None else (2.0, 1.0, 0.5)[min(depth, 2)]
            seen.score += self._named(seen) + self._conduct(seen) + echo / (max(told) + 1)
        self._weigh_by_title()

    def _weigh_by_title(self) -> None:
        """The title's subject is often a word in the name of a function behind the one called."""
        ran = {seen: _parts(seen.function.node.name) for seen in self._seen.values() if seen.trace}
        counts = Counter(word for parts in ran.values() for word in parts)
        title = words(self._said.partition("\n")[0])
        for seen, parts in ran.items():
            if not self._is_entry(seen):
                seen.score += 1.4 * min(1, sum(1 / counts[word] for word in sorted(parts & title)))
            elif len(ran) > 3:
                seen.score -= 0.5

    def _origin(self) -> _Seen | None:
        """A validation error is often raised deep down, collected, and raised again."""
        record = self._record
        raising = [
            seen
            for trace in record.functions
            if trace.error and record.raised and trace.error[0] in record.raised[:-2]
            if (seen := self._at(trace.path, trace.error[1]))
            and seen.source.lines[trace.error[1] - 1].lstrip().startswith("raise ")
        ]
        last = self._at(*record.frames[-1]) if record.frames else None
        return raising[-1] if last in raising else None

    def _named(self, seen: _Seen) -> float:
        """To name the function that one calls is only natural. To name another is a hint."""
        owner, _, name = seen.function.name.rpartition(".")
        score = 0.5 * _has(self._said, seen.source.path.rpartition("/")[2])
        if owner and _has(self._said, seen.function.name):
            return score + 2
        score += self._holds_state(seen)
        is_word = re.fullmatch(r"[a-z]+", name) and not re.search(
            rf"[`.]{name}\b|\b{name}\(", self._said
        )
        if _has(self._said, name) and not is_word:
            is_the_subject = _has(self._said.partition("\n")[0], name) and not self._is_entry(seen)
            return score + (0.7 if _has(self._code, name) and not is_the_subject else 2)
        is_owned = owner and _has(
            f"{self._said}\n{self._code}".lower(), owner.split(".")[0].lower()
        )
        is_echoed = not name.startswith("__") and bool(_parts(name) & words(self._said))
        return score + 0.5 * bool(is_owned or _has(self._code, name)) + 0.5 * is_echoed

    def _holds_state(self, seen: _Seen) -> float:
        """What the set-up stored is often at fault, though the failing call does not run it."""
        owner = seen.function.name.rpartition(".")[0]
        stored = re.findall(r"\bself\._*(\w+) *(?::[^=\n]+)?=[^=]", "\n".join(self._lines(seen)))
        is_told = any(re.search(rf"[`.]{name}\b|\b{name}=", self._said) for name in stored)
        is_named = re.search(r"[a-z][A-Z]", owner) and _has(self._said.partition("\n")[0], owner)
        return 1.5 * is_told + 1.5 * bool(stored and is_named and not _has(self._code, owner))

    def _is_entry(self, seen: _Seen) -> bool:
        return _has(self._code.rpartition("\n")[2], seen.function.node.name)

    def _conduct(self, seen: _Seen) -> float:
        trace, record = seen.trace, self._record
        if trace is None:
            return 0.0
        is_apart = self._fine and any((trace.path, n) not in self._fine for n in seen.lines)
        lines = self._lines(seen)
        # The error that reaches the caller was often raised, caught and wrapped further down.
        raises = bool(trace.error) and any(line.lstrip().startswith("raise") for line in lines)
        gives = not record.raised and trace.result == record.shown
        works = re.search(r" [-+*/%<>=!]=?/? |\bif\b|\bfor\b|\[|f['\"]", "\n".join(lines))
        decisions = sum(bool(re.match(r"\s*(?:if|elif|for|while)\b", line)) for line in lines)
        score = 0.7 * bool(is_apart) + 0.7 * raises + 0.5 * gives - 0.5 * (not works)
        return score + 0.3 * math.log2(1 + decisions)

    def _add_constants(self) -> None:
        for seen in list(self._seen.values()):
            for source, constant in self._constants(seen):
                entry = self._entry(source, constant)
                first, last = constant.lines
                text = "".join(source.lines[first - 1 : last])
                name = constant.name.rpartition(".")[2]
                shared = words(text) & words(f"{self._code} {self._record.text}")
                is_named = name.isupper() and "_" in name and _has(self._said, name)
                is_table = re.search(r"[(\[{]|\d", text.partition("=")[2])
                score = min(0.5 * seen.score, 1.5) * (1 if is_table else 0.3)
                score += 2 * (is_named or f"`{name}`" in self._said) + 0.3 * bool(shared)
                entry.score, entry.lines = max(entry.score, score), list(range(first, last + 1))

    def _constants(self, seen: _Seen) -> Iterator[tuple[Source, Function]]:
        """Those that the lines which ran read."""
        for name in dict.fromkeys(re.findall(r"[A-Za-z_]\w+", "\n".join(self._lines(seen)))):
            for source in dict.fromkeys([seen.source, *self._project.defining("=", name)]):
                for key, found in source.statements.items():
                    is_local = seen.trace and name in seen.trace.values
                    if key.rpartition(".")[2] == name and _is_a_value(found) and not is_local:
                        yield source, found

    def _lines(self, seen: _Seen) -> list[str]:
        return [line for n in seen.lines for line in seen.source.lines[n - 1 : n]]

    def _task(self, seen: _Seen) -> Task | None:
        module = Module(self._project, seen.source)
        if seen.function.is_statement:
            return module.constant(seen.function.name)
        return module.named_task(seen.function)

    def _scene(self, task: Task) -> Scene:
        seen = self._sites[task]
        body = body_of(seen.source, seen.function)
        lines = body.split("\n")
        code = [index for index, line in enumerate(lines) if line.strip()[:1] not in ("", "#")]
        start = seen.function.lines[1] - max(code, default=0)
        ran = [number - start for number in seen.lines if number - start in code]
        name, line = seen.trace.error or ("", 0) if seen.trace else ("", 0)
        is_cause = bool(self._record.raised) or line - start in ran[-1:]
        failed = line - start if name and line - start in ran else None
        echo = echoes(lines, f"{self._said}\n{self._code}\n{self._record.got}")
        feeds = feeding(lines, ran, failed if failed is not None and is_cause else None)

        def score(index: int) -> float:
            is_apart = bool(self._fine) and (task.path, start + index) not in self._fine
            is_end = index == (failed if failed is not None and is_cause else ran[-1])
            return 2 * is_end + is_apart + (index in feeds) + min(echo[index], 1.5) + index / 1000

        values = seen.trace.values if seen.trace else {}
        local = {name: Local(*pair) for name, pair in values.items()}
        order = sorted(ran, key=lambda index: -score(index))
        alike = self._twins if seen is self._crashed else ()
        return Scene(task, body, start, order, local, name, failed, twins=alike)


def _is_a_value(statement: Function) -> bool:
    return isinstance(statement.node.body[0], ast.Assign | ast.AnnAssign)


def _parts(name: str) -> set[str]:
    return {word for word in words(name) if len(word) > 3}


def _has(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text))

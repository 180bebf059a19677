"""The little of a project that a model needs to see to write one function."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from bot.context import outline, siblings
from bot.context.inference import Definition, Inference
from bot.intake.definition import node_of
from bot.intake.project import Project, classes, names_of, top_level
from bot.intake.syntax import last_name, statements, used_names
from bot.source import FunctionNode, Source
from bot.task import Goal, Task

# How sure it is that the function needs a definition.
_NAMED = 10.0  # the task spells its name as code
_NEEDED = 6.0  # a definition that is shown uses it
_LIKELY = 3.0  # the task's words cover its name, or nothing else uses it; the least that is shown
_MAX_GUESSES = 4

_COMMON = re.compile(
    "a|an|and|are|as|at|be|by|def|for|from|get|has|if|in|is|it|its|make|new|no|not|of|on|or|return"
    "|self|cls|set|that|the|this|to|with|str|int|float|bool|list|dict|none|true|false|."
)


@dataclass(frozen=True)
class Context:
    """Python to put above the function in a prompt."""

    module: str = ""  # imports, constants, and outlines of helpers and types
    enclosing: str = ""  # for a method, the start of its class


@dataclass(frozen=True)
class _Piece:
    score: float
    order: tuple[int, int]
    text: str


def context_for(root: Path, task: Task, budget: int, related: Sequence[Task] = ()) -> Context:
    """At most `budget` characters, the most relevant first in line for them.

    The code of the `related` sites, which are part of the same change, gets as much again.
    """
    project = Project(root)
    source = project.source(task.path) or Source(task.path, b"")
    search = _Search(project, source, task)
    members, others = siblings.written(project, task, related, budget)
    enclosing = search.enclosing(budget * 2 // 3, {site.short_name for site in members})
    model = siblings.model_for(project, task, search.prose, (budget - len(enclosing)) * 2 // 3)
    module = search.module(enclosing, budget - len(enclosing) - len(model))
    return Context(
        "\n\n".join(filter(None, [module, model.strip(), *others.values()])),
        "\n\n".join(filter(None, [enclosing, *members.values()])),
    )


class _Search:
    def __init__(self, project: Project, source: Source, task: Task) -> None:
        self.project, self.source, self.task = project, source, task
        self.inference = Inference(project, task.path)
        self.shown_whole: Collection[str] = ()
        self.function = source.find(task.name, task.ordinal)
        code = [*map(str, task.examples), task.draft]
        node = node_of(task.definition)
        doc = (ast.get_docstring(node) or "") if node else task.definition
        parents = self.function.parents if self.function else ()
        above = [ast.get_docstring(n) or "" for n in parents if isinstance(n, ast.ClassDef)]
        prose = f"{doc}\n{task.description}"[:8000]
        self.prose = "\n".join([prose, *above])[:8000]
        self.names = set(re.findall(r"(?<!\w)\w++(?=[(`]|\.\w)|(?<=\w\.)\w+", prose))
        self.names |= {w for w in re.findall(r"\w+", prose) if re.search(r"_|\w[A-Z]", w)}
        self.names |= set(re.findall(r"(?<=[a-z,] )[A-Z]\w+", prose))
        self.names |= set(
            re.findall(r"(?i)\b(?:uses?|using|calls?|calling|via) (?:the )?(\w+)", prose)
        )
        self.signature_names = _names_in(node) if node else set()
        self.names |= self.signature_names
        for tree in (statement for text in code for statement in statements(text) or ()):
            self.names |= used_names(tree)
        self.names |= set(re.findall(r"\w+", task.draft))
        self.names |= {example.raises for example in task.examples if example.raises}
        if self.function and task.goal is not Goal.IMPLEMENT:
            self.names |= _names_in(self.function.node)
            self.names |= {
                last_name(n) for n in ast.walk(self.function.node) if isinstance(n, ast.Attribute)
            }
        parameters = [a.arg for a in ast.walk(node.args) if isinstance(a, ast.arg)] if node else []
        self.names -= set(parameters) - self.signature_names
        self.parameters = set(parameters)
        self.words = _words(" ".join([task.short_name, *parameters, prose]))
        self.users = _users(source)

    def enclosing(self, budget: int, shown_whole: Collection[str]) -> str:
        self.shown_whole = shown_whole
        owner_name = self.task.owner.rpartition(".")[2]
        parents = self.function.parents[::-1] if self.function else classes(self.source.tree)
        owner = next(
            (n for n in parents if isinstance(n, ast.ClassDef) and n.name == owner_name), None
        )
        if owner is None:
            return ""
        text = self._class(Definition(self.source, owner), budget, is_owner=True)
        return (
            text
            if len(text) <= budget
            else f"class {owner.name}:" * (len(owner.name) + 7 <= budget)
        )

    def module(self, enclosing: str, budget: int) -> str:
        entries = list(self._entries())
        scores = {name: self._score(name, node) for name, node in entries}
        guesses = sorted(
            (n for n in scores if _LIKELY <= scores[n] < _NAMED), key=lambda n: -scores[n]
        )
        scores |= dict.fromkeys(guesses[_MAX_GUESSES:], 0.0)
        self._need(scores, enclosing, _NEEDED)
        by_name = dict(entries)
        order = {name: index for index, name in enumerate(by_name)}
        pieces: list[_Piece] = []
        done: set[str] = set()
        left = budget
        for found in self._received():
            text = self._outline(found, budget // 2)
            if len(text) + 2 <= left and getattr(found.node, "name", "") not in scores:
                pieces.append(_Piece(_NAMED, (1, -1), text))
                left -= len(text) + 2
        while left > 0 and (todo := [n for n in scores if scores[n] >= _LIKELY and n not in done]):
            name = max(todo, key=scores.__getitem__)
            done.add(name)
            for rank, text in self._show(name, by_name[name], left - 2):
                if len(text) + 2 <= left and all(text != piece.text for piece in pieces):
                    pieces.append(_Piece(scores[name], (rank, order[name]), text))
                    left -= len(text) + 2
                    self._need(scores, text, min(scores[name] - 1, _NEEDED))
            left -= 1  # a module with thousands of matches must not be tried to its end
        texts = [piece.text for piece in sorted(pieces, key=lambda piece: piece.order)]
        spaced = (f"\n{text}\n" if "\n" in text else text for text in texts)
        return re.sub(r"\n{3,}", "\n\n", "\n".join(spaced)).strip()[: max(budget, 0)]

    def _received(self) -> list[Definition]:
        """The project's classes that the function is given, by its annotations or its callers."""
        if self.function is None:
            return []
        arguments = [a for a in ast.walk(self.function.node.args) if isinstance(a, ast.arg)]
        is_called = self.task.short_name in self.users
        asked = (
            a for a in arguments if a.annotation or (is_called and a.arg not in ("self", "cls"))
        )
        return list(
            dict.fromkeys(d for a in asked for d in self.inference.received(self.source, a))
        )

    def _with_results(self, found: Definition, rank: int, budget: int) -> Iterator[tuple[int, str]]:
        """A definition's outline and, for a helper, those of the classes that it returns."""
        yield rank, self._outline(found, budget)
        if isinstance(found.node, FunctionNode):
            for result in self.inference.returned(found.source, found.node):
                if getattr(result.node, "name", "") != self.task.owner:
                    yield 1 + (result.source is self.source), self._outline(result, budget)

    def _entries(self) -> Iterator[tuple[str, ast.stmt]]:
        own = self.task.name.partition(".")[0]
        for node in top_level(self.source.tree):
            if isinstance(node, ast.ImportFrom) and node.module == "__future__":
                continue
            if isinstance(
                node,
                ast.Import
                | ast.ImportFrom
                | ast.Assign
                | ast.AnnAssign
                | FunctionNode
                | ast.ClassDef,
            ):
                yield from (
                    (n, node) for n in sorted(names_of(node)) if n != own and not n.startswith("__")
                )

    def _score(self, name: str, node: ast.stmt) -> float:
        if name in self.names:
            return _NAMED + (name in self.signature_names)
        if name in self.parameters:
            return 0.0
        words = _words(name)
        share = len(words & self.words) / len(words) if words else 0.0
        spare = name not in self.users
        if isinstance(node, ast.Import | ast.ImportFrom):
            return _LIKELY * (share == 1 or self._was_imported_for_it(name)) + share
        if isinstance(node, FunctionNode):
            return self._score_of_function(name, node, share)
        if isinstance(node, ast.ClassDef):
            error = name.endswith(("Error", "Exception")) and "rais" in self.words
            return _LIKELY * (share == 1 or (error and (spare or share > 0))) + share
        waiting = spare and (share > 0 or self._is_only_stub())
        return _LIKELY * (share > 0.5 or waiting or (share == 0.5 and name.isupper())) + share

    def _was_imported_for_it(self, name: str) -> bool:
        """An import that nothing uses was put there for a stub, unless the file re-exports."""
        may_export = self.task.path.endswith("__init__.py")
        return name not in self.users and not may_export and self.task.kind == "fill"

    def _score_of_function(self, name: str, node: ast.stmt, share: float) -> float:
        if self.task.short_name in _names_in(node):
            return 0.0  # a caller: calling it back would never end
        helper = name not in self.users and name.startswith("_")
        is_stem = len(name) > 3 and name in self.task.short_name  # `ordinal` in `ordinalize`
        likely = share == 1 or is_stem or (helper and (share > 0 or self._is_only_stub()))
        return _LIKELY * likely + share

    def _is_only_stub(self) -> bool:
        """Whether a definition that nothing uses can only be meant for this function."""
        others = (f for f in self.source.functions if f is not self.function)
        return (
            self.task.kind == "fill"
            and len(self.source.functions) < 20
            and not any(outline.is_unwritten(f.node) for f in others)
        )

    def _need(self, scores: dict[str, float], text: str, score: float) -> None:
        code = re.sub(r'""".*?"""|(?m:^\s*(?:from|import) .*)', "", text)
        for name in set(re.findall(r"(?<![\w.'])\w+", code)) & scores.keys():
            scores[name] = max(scores[name], score)

    def _show(self, name: str, node: ast.stmt, budget: int) -> Iterator[tuple[int, str]]:
        """The texts for a name, each with its place: imports, then imported, then own things."""
        if not isinstance(node, ast.Import | ast.ImportFrom):
            yield from self._with_results(Definition(self.source, node), 2, budget)
            return
        alias = next(a for a in node.names if name == (a.asname or a.name.partition(".")[0]))
        is_own = isinstance(node, ast.ImportFrom) and self.project.imported(
            self.source.path, node.module or "", node.level
        )
        found = self.inference.definition(self.source, alias) if is_own else None
        if found and not alias.asname:
            yield from self._with_results(found, 1, budget)
            return
        if isinstance(node, ast.Import):
            yield 0, ast.unparse(ast.Import([alias]))
            module = self.project.imported(self.source.path, alias.name)
        else:
            yield 0, ast.unparse(ast.ImportFrom(node.module, [alias], node.level))
            dotted = ".".join(filter(None, (node.module, alias.name)))
            module = None if found else self.project.imported(self.source.path, dotted, node.level)
        if found:
            # A model would call it by the name that it sees defined.
            text = self._outline(found, budget // 2)
            yield 1, re.sub(rf"(?<!\w){re.escape(alias.name)}(?!\w)", name, text, count=1)
            return
        for member in self._members_of(module) if module else []:
            # These are reached through their module, so as plain code they would mislead.
            text = self._outline(member, budget // 2)
            text = re.sub(
                r"(?m)^(async def |def |class |(?=\w+(?::| =)))",
                rf"\1{alias.asname or alias.name}.",
                text,
                count=1,
            )
            yield 1, "\n".join(f"# {line}" for line in text.split("\n") if line)

    def _members_of(self, module: Source) -> list[Definition]:
        ranked = []
        for node in top_level(module.tree):
            if isinstance(node, FunctionNode | ast.ClassDef | ast.Assign | ast.AnnAssign):
                name = min(names_of(node), default="_")
                if not name.startswith("_"):
                    ranked.append((self._match(name), Definition(module, node)))
        ranked.sort(key=lambda pair: -pair[0])
        return [found for score, found in ranked[:3] if score > 0 or len(ranked) <= 3]

    def _match(self, name: str) -> float:
        words = _words(name)
        return _NAMED * (name in self.names) + (
            len(words & self.words) / len(words) if words else 0
        )

    def _outline(self, found: Definition, budget: int) -> str:
        match found.node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                return outline.signature(found.node)
            case ast.Assign() | ast.AnnAssign():
                return outline.assignment(found.node)
        return self._class(found, min(budget, 600), is_owner=False)

    def _class(self, found: Definition, budget: int, *, is_owner: bool) -> str:
        assert isinstance(found.node, ast.ClassDef)
        head = outline.class_head(found.node)
        pieces = list(self._class_pieces(found, is_owner))
        kept, left = [], budget - len(head)
        for piece in sorted(pieces, key=lambda piece: -piece.score):
            text = "\n" * ("\n" in piece.text) + "\n" + outline.indent(piece.text)
            if len(text) <= left:
                kept.append(_Piece(piece.score, piece.order, text))
                left -= len(text)
        text = head + "".join(piece.text for piece in sorted(kept, key=lambda piece: piece.order))
        text = text.replace(":\n\n", ":\n", 1) if text.startswith(f"{head}\n\n") else text
        return text if is_owner or not text.endswith(":") else f"{text}\n    pass"

    def _class_pieces(self, found: Definition, is_owner: bool) -> Iterator[_Piece]:
        seen = {self.task.short_name, *self.shown_whole} if is_owner else set()
        guesses = []
        for depth, node in enumerate(self._lineage(found)):
            for field, text in outline.fields(node):
                name = min(names_of(field), default="")
                if name not in seen:
                    seen.add(name)
                    yield _Piece(
                        _NEEDED + self._match(name), (0, field.lineno - depth * 10**6), text
                    )
            for method in top_level(node):
                if not isinstance(method, FunctionNode) or (
                    self.function and method is self.function.node
                ):
                    continue
                order = (1 + depth, method.lineno)
                if method.name in ("__init__", "__post_init__"):
                    if method.name not in seen:
                        yield _Piece(_NAMED - depth, order, outline.initialiser(method))
                    elif depth and (lines := list(outline.attributes(method))[:8]):
                        inherited = "\n".join(f"# {node.name} sets {line}" for line in lines)
                        yield _Piece(_NEEDED, order, inherited)
                elif method.name not in seen and (is_owner or not re.match("_[^_]", method.name)):
                    score = self._sibling_score(method, is_owner)
                    piece = _Piece(score, order, outline.signature(method))
                    if score >= _NAMED:
                        yield piece
                    elif score > 0:
                        guesses.append(piece)
                elif (
                    method.name == self.task.short_name and not depth and self._is_accessor(method)
                ):
                    yield _Piece(_NAMED, order, outline.signature(method))
                seen.add(method.name)
        yield from sorted(guesses, key=lambda piece: -piece.score)[:_MAX_GUESSES]

    def _is_accessor(self, method: FunctionNode) -> bool:
        return "property" in map(last_name, method.decorator_list) and not outline.is_unwritten(
            method
        )

    def _sibling_score(self, method: FunctionNode, is_owner: bool) -> float:
        score = self._match(method.name)
        calls = {last_name(n) for n in ast.walk(method) if isinstance(n, ast.Attribute)}
        if score >= _NAMED:
            return score
        if self.task.short_name in calls and is_owner:
            return 0.0
        if method.name.startswith("__"):
            return 0.0 if is_owner or method.name in ("__repr__", "__hash__") else 0.1
        helper = method.name.startswith("_") and method.name not in self.users
        getter = "property" in map(last_name, method.decorator_list)
        return score + helper + 0.2 * (getter or not is_owner)

    def _lineage(self, found: Definition) -> Iterator[ast.ClassDef]:
        """A class, and the project's classes that it inherits from."""
        pending, seen = [found], set[ast.ClassDef]()
        while pending and len(seen) < 6:
            current = pending.pop(0)
            if isinstance(current.node, ast.ClassDef) and current.node not in seen:
                seen.add(current.node)
                yield current.node
                own = (b for b in current.node.bases if self.project.lineage(last_name(b)))
                pending += filter(None, (self.inference.definition(current.source, b) for b in own))


def _names_in(node: ast.AST) -> set[str]:
    """The names that code reads, those in quoted annotations too."""
    names = used_names(node)
    for child in ast.walk(node):
        for annotation in (getattr(child, "annotation", None), getattr(child, "returns", None)):
            for part in ast.walk(annotation) if annotation else ():
                if isinstance(part, ast.Constant) and isinstance(part.value, str):
                    names |= set(re.findall(r"\w+", part.value))
    return names


def _users(source: Source) -> set[str]:
    """The names and attributes that the file already reads or exports."""
    nodes = list(ast.walk(source.tree))
    exported = (n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str))
    attributes = (n.attr for n in nodes if isinstance(n, ast.Attribute))
    return {*_names_in(source.tree), *attributes, *exported}


def _words(text: str) -> set[str]:
    """Rough stems, so that `TAX_RATES` meets "taxed at its rate"."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", text)
    kept = (word for word in map(str.lower, words) if not _COMMON.fullmatch(word))
    return {re.sub(r"(?<=...)(?:ies|ing|ed|es|e|s|y)$", "", word) for word in kept}

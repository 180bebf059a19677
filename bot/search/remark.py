"""What a reviewer's remark asks of a rewrite, as far as a program can check it."""

import ast
import keyword
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from bot.agents.programmer import code_with
from bot.change.body import syntax_of
from bot.change.cases import signature
from bot.report.metrics import measure
from bot.search.constructs import KEYWORDS, Construct, all_constructs, named
from bot.task import Task

MAX_REMARK = 1000  # characters that are read
_REACH = 3  # words between "use" and what is to be used
_SHUNS = (
    r"(?:do ?n[o']?t|never|stop|no need to|should ?n[o']?t)(?: (?:use|using|need|be))?|instead of"
    r"|rather than|in place of|replace|avoid|remove|drop|delete|inline(?! if)|get rid of|without"
    r"|no need for|no|not|eliminate|unnecessary|redundant"
)
_WANTS = (
    r"why not(?: use)?|(?:how|what) about|make (?:it|this|that)|use|using|prefer|consider|via|into"
    r"|to|as|be|by|in favou?r of|with(?![ -](?:statement|block))|try(?![ /-]+(?:ex|ca|fi|bl))"
)
_NEEDLESS = re.compile(r"(?i)\W*(?:\w+ ){0,2}?(?:is|are) ?(?:unnec|redund|needless|n[o']t need)")
_FUNCTIONS = (
    r"enumerate|zip|sum|max|min|sorted|reversed|filter|join|setdefault|defaultdict|Counter|deque"
    r"|divmod|isinstance|startswith|endswith|reduce|groupby|(?<=use )(?:any|all|map|get|next)"
)
_CODE = rf"`[^`]+`|(?<![\w.])(?:[\w.]*\w\([^()]*\)?|\w*\.[a-z]\w+|\w+_\w+|(?:{_FUNCTIONS})\b)"
_NAME, _NEW = r"`?(\w+)`?", r"`?(\w+)\b`?(?! (?!and\b|please|here|instead|for\b|so\b)\w)"
_RENAMES = (
    rf"(?:\brename|\bchange|,|\band) (?:the )?(?:\w+ )??{_NAME} (?:variable )?(?:to|as) {_NEW}",
    rf"\b{_NAME} (?:should|could) be (?:called|named|renamed(?: to)?) {_NEW}",
    rf"\b{_NAME} ?(?:->|→) ?{_NEW}",
    r"\b(?:call|name) `(\w+)` `(\w+)`",
)
_OUTSIDE = re.compile(
    r"(?i)\b(?:add|write|update|fix|remove|drop|delete|needs?|missing)(?: \w+){0,2}? "
    r"(?:docstring|type (?:hint|annotation)|annotation|comment|decorator)s?\b"
)
_ONLY_THE_BODY = "A rewrite changes only the code in a function's body"
_BLOCKS = (ast.If, ast.For, ast.AsyncFor, ast.While, ast.Try, ast.With, ast.AsyncWith, ast.Match)


@dataclass(frozen=True)
class Demand:
    lack: str  # completes "The rewrite …" for one that does not meet it
    is_met: Callable[[str], bool]  # by a body


class Remark:
    def __init__(self, task: Task, old: str) -> None:
        self.text = " ".join(
            task.remark[:MAX_REMARK].replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").split()
        )
        self._task, self._old, self._tree = task, old, syntax_of(old)
        self._locals = _bound(self._tree)
        self._fixed = {a.arg for a in ast.walk(signature(task).args) if isinstance(a, ast.arg)}
        self._fixed.add(task.short_name)
        self._known = all_constructs(task.short_name)
        self._words = "|".join(construct.words for construct in self._known)
        self.renames = dict(self._renames())
        mentions = [] if self.renames else list(self._mentions())
        self.wanted = [construct for construct, is_wanted in mentions if is_wanted]
        self._shunned = [construct for construct, is_wanted in mentions if not is_wanted]
        self.shunned = [construct for construct in self._shunned if construct.count(self._tree)]
        self.wants_less = self._says(r"simpl|clean(?:er| (?:\w+ )?up)|tidy|complex|complicated")
        self.wants_shorter = self._says(r"short(?:er|en)|concise|too long|verbose|fewer lines")
        self.wants_flatter = self._says(r"flatt|nest(?:ing|ed)|early|guard clause|indentation")
        self.is_about_speed = self._says(r"fast|speed|slow|efficien|perform|optimi|quadratic|O\(")
        self.demands = list(self._demands())

    @property
    def obstacle(self) -> str | None:
        """Why no rewrite could do it."""
        for name in self.renames.keys() & self._fixed:
            return f"{_ONLY_THE_BODY}, and callers may rely on the name `{name}`."
        if self.demands:
            return None
        if _OUTSIDE.search(self.text):
            return f"{_ONLY_THE_BODY}: not its signature, its docstring or its comments."
        return next((f"The code does not use {c.name}." for c in self._shunned), None)

    def lack(self, body: str) -> str | None:
        """What a body leaves undone. It completes "The rewrite …"."""
        if ast.dump(syntax_of(body)) == ast.dump(self._tree):
            return "is the same code"
        return next((demand.lack for demand in self.demands if not demand.is_met(body)), None)

    def size(self, body: str) -> tuple[int, int, int]:
        """Complexity, logical lines and nodes."""
        metrics = measure(code_with(self._task, body))
        assert metrics
        return metrics.complexity, metrics.lines, len(list(ast.walk(syntax_of(body))))

    def is_about(self, node: ast.AST) -> bool:
        """Whether a piece of the old body is of the kind that has to change."""
        tests = [c.test for c in self.shunned] or [c.replaces for c in self.wanted if c.replaces]
        return any(test(node) for test in tests) if tests else isinstance(node, _BLOCKS)

    def _says(self, pattern: str) -> bool:
        return bool(re.search(rf"(?i)\b(?:{pattern})", self.text))

    def _demands(self) -> Iterator[Demand]:
        for old, new in self.renames.items():
            yield Demand(f"does not rename `{old}` to `{new}`", partial(_renames, old, new))
        for construct in self.wanted:
            yield Demand(f"does not bring in {construct.name}", partial(self._moves, construct, 1))
        for construct in self.shunned:
            yield Demand(f"does not take out {construct.name}", partial(self._moves, construct, -1))
        if not self.renames and self._says(r"renam|names?\b|naming"):
            meant = self._locals & set(re.findall(r"`(\w+)`", self.text)) or self._locals
            yield Demand("changes no name", lambda body: bool(meant - _bound(syntax_of(body))))
        if self._says(r"(?:one|single)[ -](?:line|expression)"):
            yield Demand("is no shorter", self._is_shorter)
        if self.wanted or self.shunned or self.renames:
            return  # "simplify this with a dict" says what would be simpler
        if self.wants_flatter:
            yield Demand("is nested no less", self._is_flatter)
        elif self.wants_shorter:
            yield Demand("is no shorter", self._is_shorter)
        elif self.wants_less:
            yield Demand("is no simpler", self._is_simpler)

    def _moves(self, construct: Construct, sign: int, body: str) -> bool:
        return sign * (construct.count(syntax_of(body)) - construct.count(self._tree)) > 0

    def _is_simpler(self, body: str) -> bool:
        return self.size(body) < self.size(self._old)

    def _is_shorter(self, body: str) -> bool:
        return self.size(body)[1:] < self.size(self._old)[1:]

    def _is_flatter(self, body: str) -> bool:
        return _nesting(syntax_of(body).body) < _nesting(self._tree.body)

    def _renames(self) -> Iterator[tuple[str, str]]:
        for old, new in (pair for p in _RENAMES for pair in re.findall(p, self.text, re.I)):
            is_name = new.isidentifier() and not keyword.iskeyword(new)
            is_construct = re.fullmatch(self._words, new) and not self._says("renam|called|named")
            if old in self._locals | self._fixed and is_name and not is_construct:
                yield old, new

    def _mentions(self) -> Iterator[tuple[Construct, bool]]:
        """Each construct that the remark names, and whether it is wanted or shunned."""
        pattern = (
            rf"(?<!\w)(?:(?P<words>(?:{self._words})(?![\w(]))|(?P<wants>{_WANTS})\b"
            rf"|(?P<shuns>{_SHUNS})\b)|(?P<code>{_CODE})|[.;,!?]"
        )
        role: bool | None = True  # a remark may be no more than "f-string, please"
        since, reach = 0, 0
        for found in re.finditer(pattern, self.text, re.I):
            between, since = self.text[since : found.start()].lower().split(), found.end()
            if found.lastgroup not in ("words", "code"):
                role, reach = {"wants": True, "shuns": False}.get(found.lastgroup or ""), _REACH
                continue
            construct = _construct(found[0], self._known)
            is_there = construct and construct.count(self._tree)
            is_pointed_at = not found.start() or {"the", "this", "that"} & set(between[-1:])
            is_far = sum(word not in ("a", "an", "and") for word in between) > reach
            if _NEEDLESS.match(self.text, since):
                role = False
            elif is_far or (role and is_there and is_pointed_at):
                role = None
            if construct and role is not None and construct.words != self._task.short_name:
                yield construct, role
            role, reach = role if self.text.startswith(" and ", since) else None, 0


def _construct(text: str, known: Sequence[Construct]) -> Construct | None:
    code = text.strip("` ").removesuffix("()")
    first = code.split(" ")[0].rstrip(":")
    for construct in known:
        if re.fullmatch(construct.words, code, re.I) or construct.name == KEYWORDS.get(first):
            return construct
    found = re.search(r"(\w+)\(", code) or re.fullmatch(r"[\w.]*?(\w+)", code)
    is_name = found and found[1].isidentifier() and not keyword.iskeyword(found[1])
    return named(found[1]) if found and is_name else None


def _bound(tree: ast.AST) -> set[str]:
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def _renames(old: str, new: str, body: str) -> bool:
    return _bound(syntax_of(body)) & {old, new} == {new}


def _nesting(block: Sequence[ast.AST], depth: int = 0) -> int:
    """The sum of the statements' depths. An `elif` stands as deep as its `if`."""
    total = 0
    for node in block:
        total += depth * isinstance(node, ast.stmt)
        for child in ast.iter_child_nodes(node):
            is_elif = isinstance(child, ast.If) and child.col_offset == getattr(
                node, "col_offset", 0
            )
            total += _nesting([child], depth + (isinstance(node, _BLOCKS) and not is_elif))
    return total

"""Which functions an issue asks for, as opposed to those that it only mentions."""

import ast
import keyword
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from bot.intake.examples import Subject, read
from bot.intake.examples.subject import import_for
from bot.intake.issue.document import Issue
from bot.intake.issue.given import Given, definitions
from bot.intake.issue.place import QuestionError, named_files
from bot.intake.project import Project, classes
from bot.intake.syntax import BUILTINS, expression, last_name
from bot.intake.tasks import Module
from bot.intake.text import without_tracebacks
from bot.task import Kind, Task

MAX_FUNCTIONS = 20
_MAX_NAMES = 60
_SHORT_TEXT = 8_000

_NAME = r"[A-Za-z_][A-Za-z\d_]{0,80}+"
_MENTION = re.compile(rf"(?<![A-Za-z\d_/\\-])(?!an? )({_NAME})(?![/\\-]|\.py\b)")
_ADD = re.compile(
    r"(?:\b(?:add(?:ing)?|implement|write|create|need|want|like to have|get|have|provide|finish"
    r"|fill(?: in)?|complete|new|missing|propose|introduce|añadir|agregar|crear|ajouter|adicionar"
    r"|criar|добавить)\b:?(?: (?:an?|the|new|small|simple|little|helper|utility|python|async|static"
    r"|class|function|method|property|called|named|two|both)\b)*|\b(?:called|named|call it|name it"
    r"|funci[oó]n|funktion|fonction|função|функци[юя])|函数|添加|実装)"
    r"[\s:`*\"']*(?:def )?(?:\w+\.)*$",
    re.I,
)
_CHANGE = re.compile(
    r"\b(?:fix|change|update|correct|make|modify|adjust|extend|improve)"
    r"(?: (?:the|function|method|existing))*[\s:`*]*(?:\w+\.)*$",
    re.I,
)
_ASIDE = re.compile(
    r"\b(?:use[sd]?|using|reuse|(?<!would )(?<!'d )like|unlike|as|than|see|call(?:s|ing)?|via|from"
    r"|of|by|with|on|(?:similar|next|analogous|compared|opposed) to|beside|alongside|after|before"
    r"|mirrors?|wraps?|not|already have|leave|touch|existing)"
    r"(?: (?:the|our|existing|function|helper|method))*[ `*]*(?:\w+\.)*\Z",
    re.I,
)
_BEFORE_SUBJECT = re.compile(
    r"(?i)\W*(?:(?:please|bug|fix|implement|finish|fill|complete|make|change|update|in|the)\W+)*"
)
_EARLIER_ITEMS = re.compile(r"(?:(?:`[^`]+`|\b\w+\([^()]*\))(?:,? and|,) )+(?=`?$)")
_ONE_FUNCTION = re.compile(r"(?i)\ban? (?:\w+ )?(?:function|helper)\b(?!.*\band\b)")
_BUILTIN_METHODS = {name for kind in (str, list, dict, set, bytes, int) for name in dir(kind)}


@dataclass(frozen=True)
class Wanted:
    name: str  # qualified
    given: Given | None = None
    existing: Task | None = None
    path: str | None = None  # of a new method's class, or of the module in `module.name(…)`

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]


def wanted_functions(project: Project, issue: Issue) -> list[Wanted]:
    found = _Finder(project, issue).find()
    if len(found) > MAX_FUNCTIONS:
        raise QuestionError(
            f"This asks for more than {MAX_FUNCTIONS} functions. Which should come first? "
            "Please split the issue."
        )
    return found


class _Finder:
    def __init__(self, project: Project, issue: Issue) -> None:
        self.project, self.issue = project, issue
        self.text = without_tracebacks(issue.text)
        self.given = definitions(issue)
        self.files = named_files(project, issue)
        self.places: dict[str, list[int]] = {}
        for match in _MENTION.finditer(self.text):
            self.places.setdefault(match[1], []).append(match.start())

    def find(self) -> list[Wanted]:
        if named := self._from_form():
            return named
        scored = {name: score for name in self._names() if (score := self._score(name))}
        best = max(scored.values(), default=0)
        chosen = [name for name, score in scored.items() if score >= min(best, 3)]
        found = {name: self._resolve(name) for name in chosen}
        unwritten = [n for n, w in found.items() if not w.existing or w.existing.kind is Kind.FILL]
        if _ONE_FUNCTION.search(self.issue.title) and any(map(self._has_examples, unwritten)):
            chosen = [n for n in chosen if found[n].existing or not self._is_notation(n)]
        if unwritten and any(self._is_asked(n, _ADD) or self._in_title(n) for n in unwritten):
            # Finished code is changed only when the issue says so.
            chosen = [
                name
                for name in chosen
                if name in unwritten or self._is_asked(name, _CHANGE) or self._is_asked(name, _ADD)
            ]
        elif titled := [n for n in chosen if n not in unwritten and self._in_title(n)]:
            chosen = [
                n for n in chosen if n in titled or (n not in unwritten and self._has_examples(n))
            ]
        if best < 2 and len(chosen) > 1:
            names = " or ".join(f"`{name}`" for name in chosen[:4])
            raise QuestionError(
                f"Which function should change, {names}? Please give one call and its right result."
            )
        return [found[name] for name in chosen]

    def _from_form(self) -> list[Wanted]:
        field = re.sub(r"\([^\n]*\)[^\n,]*|[`*]|\b(?:async|def|and)\b", " ", self.issue.name[:1000])
        parts = [part.strip(" \t.-") for part in re.split(r"[,;\n]", field)]
        names = [
            name
            for part in parts
            for name in part.split()
            if "." in name or "_" in name or name == part
        ]
        found = []
        for name in dict.fromkeys(name.rpartition("::")[2] for name in names):
            qualifier, _, short = name.rpartition(".")
            if short.isidentifier() and not keyword.iskeyword(short):
                found.append(self._resolve(short, qualifier))
        return found

    def _names(self) -> list[str]:
        """The words that could be a function's name."""
        names = [g.name.rpartition(".")[2] for g in self.given if not g.is_inline]
        names += [name for name in self.places if self._is_code(name)]
        names += [
            g.name.rpartition(".")[2]
            for g in self.given
            if not g.name.isascii() and re.match("[a-z]", g.name)
        ]
        defined = {g.name for g in self.given if not g.is_inline}
        usable = [
            name
            for name in dict.fromkeys(names)
            if not (keyword.iskeyword(name) or name.isupper())
            and (name in defined or not self._is_bystander(name))
        ]
        return sorted(usable[:_MAX_NAMES], key=lambda name: self.places.get(name, [0])[0])

    def _is_bystander(self, name: str) -> bool:
        """Whether a name is a pasted test's, a class's, or the original of a ported function."""
        ported = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
        return (
            (name.startswith("test_") and f"def {name}" in self.text)
            or ("_" in ported and ported != name and ported in self.places)
            or any(self.project.defining("class", name))
        )

    def _is_code(self, name: str) -> bool:
        for at in self.places[name][:50]:
            before, after = self.text[max(0, at - 12) : at], self.text[at + len(name) :][:12]
            if before.endswith("```") and after.startswith("\n"):  # a fence's language
                continue
            if after.startswith("(") or re.search(r"(?:`|[\w)]\.|::|called |named )$", before):
                return True
            if re.match(r" (?:function|method|property)", after) and any(
                self.project.defining("def", name)
            ):
                return True
        return bool(re.search(r"[a-z\d]_[a-z\d]|^_+[a-z]|^[a-z]+[A-Z]", name)) or (
            self._in_title(name)
            and bool(_BEFORE_SUBJECT.fullmatch(self.issue.title.partition(name)[0]))
            and any(self.project.defining("def", name))
        )

    def _score(self, name: str) -> int:
        """3 when the issue plainly asks for it, 2 or 1 when it may, else 0."""
        given = self._given(name)
        exists = any(self.project.defining("def", name))
        asked = self._is_asked(name, _ADD)
        if given and not given.is_inline:
            # Beside a stub, finished code is there to show its surroundings.
            sketch = not given.draft or not any(not g.draft and not g.is_inline for g in self.given)
            surrounding = name == "__init__" or (exists and not given.draft and "." in given.name)
            return 3 if (sketch and not surrounding) or self._in_title(name) or asked else 0
        parameters = {
            p
            for g in self.given
            for p in re.findall(r"[(,] ?\**(\w+)", g.definition.partition("\n")[0])
        }
        called = f"{name}(" in self.text
        if not exists and not called and (name in parameters or self._is_module(name)):
            return 0
        if name[0].isupper() and not exists and not (asked and called):
            # Likely a class, but it will do when the examples are about nothing else.
            return int(called and not self._is_foreign(name) and self._has_examples(name))
        if self._is_foreign(name) and not (asked and (given or self._in_title(name))):
            return 0
        if called and self._has_examples(name):
            return 3
        if (
            all(_ASIDE.search(self._before(at)) for at in self.places.get(name, [])[:50])
            and not asked
        ):
            return 1 if exists and self._in_title(name) else 0
        if given and (asked or self._in_title(name) or self._leads_a_line(name)):
            return 3
        if exists:
            if asked or self._is_asked(name, _CHANGE):
                return 3
            return 2 if self._in_title(name) else 1
        if asked and self._in_title(name):
            return 3
        return 2 if given or asked or (self._in_title(name) and "_" in name) else 0

    def _is_notation(self, name: str) -> bool:
        """Whether only the title has it, in passing: "a function for the totient phi(n)"."""
        in_body = any(at > len(self.issue.title) for at in self.places.get(name, []))
        return self._in_title(name) and not (
            in_body or self._is_asked(name, _ADD) or self._has_examples(name)
        )

    def _is_foreign(self, name: str) -> bool:
        """Whether a name is Python's own, or a library's."""
        if self._owner(name, ""):
            return False
        qualifiers = self._qualifiers(name)
        if qualifiers and "" not in qualifiers:
            known = any(self.project.defining("def", name)) and name not in _BUILTIN_METHODS
            return not (known or any(map(self._is_module, qualifiers)))
        well_known = name in BUILTINS or import_for(name, ast.Pass()) is not None
        return well_known and not any(self.project.defining("def", name))

    def _has_examples(self, name: str) -> bool:
        """Whether it is what some example is about, and not a part of the input."""
        text = self.text
        if len(text) > _SHORT_TEXT:  # it is read once for each name
            text = "\n".join([line for line in text.split("\n") if name in line][:20])
        reading = read(text, Subject(name, alone=False))
        if any(self._principal(example.call) == name for example in reading.examples):
            return True
        return any(re.match(rf"\W*(?:assert )?{name}\(", text) for text in reading.unreadable)

    def _principal(self, call: str) -> str | None:
        node = expression(call)
        for child in ast.walk(node) if node else ():
            name = last_name(child) if isinstance(child, ast.Call) else ""
            if (
                name
                and not self._is_foreign(name)
                and (not name[0].isupper() or (call.startswith(name) and ")." not in call))
            ):
                return name
        return None

    def _given(self, name: str) -> Given | None:
        same = [g for g in self.given if g.name.rpartition(".")[2] == name]
        # Of several, the last block is the proposal, and the fullest signature is the real one.
        pasted = [g for g in same if not g.is_inline]
        return pasted[-1] if pasted else max(same, key=lambda g: len(g.definition), default=None)

    def _resolve(self, name: str, qualifier: str = "") -> Wanted:
        given = self._given(name)
        owner = self._owner(name, qualifier)
        modules = {q for q in (qualifier.rpartition(".")[2], *self._qualifiers(name)) if q}
        hinted = [path for path in self.project.paths if PurePosixPath(path).stem in modules]
        tasks = list(self._existing(name, owner))
        named = [t for t in tasks if t.path in self.files or t.path in hinted]
        is_new = self._is_asked(name, _ADD) or bool(self.issue.name)
        if named or (
            self.files and is_new and not any(t.kind is Kind.FILL for t in tasks) and not owner
        ):
            tasks = named
        if not owner and is_new and "" in self._qualifiers(name) and f"{name}(" in self.text:
            tasks = [t for t in tasks if "." not in t.name or t.kind is Kind.FILL]
        for preferred in (
            [t for t in tasks if t.kind is Kind.FILL and is_new],
            [t for t in tasks if t.name.partition(".")[0] in self.places and "." in t.name],
            [t for t in tasks if "." not in t.name],
        ):
            tasks = preferred or tasks
        if len({(t.path, t.name) for t in tasks}) > 1:
            keys = " or ".join(f"`{t.path}::{t.name}`" for t in tasks[:4])
            raise QuestionError(f"Which `{name}` do you mean: {keys}?")
        if tasks:
            return Wanted(tasks[0].name, given, tasks[0])
        if not owner:
            return Wanted(name, given, path=hinted[0] if len(hinted) == 1 else None)
        homes = [
            s.path
            for s in self.project.defining("class", owner)
            if any(c.name == owner for c in classes(s.tree))
        ]
        homes = [path for path in homes if path in self.files] or homes
        if not homes:
            raise QuestionError(
                f"Where is the class `{owner}`? I can add a method only to a class that is in the "
                "repository. For a new class, open a pull request with its methods as stubs."
            )
        if len(homes) > 1:
            raise QuestionError(
                f"Which `{owner}` do you mean, that of `{homes[0]}` or of `{homes[1]}`?"
            )
        return Wanted(f"{owner}.{name}", given, path=homes[0])

    def _existing(self, name: str, owner: str) -> Iterator[Task]:
        for source in list(self.project.defining("def", name))[:_MAX_NAMES]:
            module = Module(self.project, source)
            names = dict.fromkeys(f.name for f in source.functions if f.node.name == name)
            for full in names:
                if not owner or full.split(".")[-2:-1] == [owner]:
                    yield module.named_task(module.meant_by(full)[0])

    def _owner(self, name: str, qualifier: str) -> str:
        """The class that the issue puts a method in."""
        given = self._given(name)
        written = given.name.split(".")[-2:-1] if given else []
        for word in (qualifier.rpartition(".")[2], *written, *sorted(self._qualifiers(name))):
            made = (
                re.search(rf"\b{word} = (?:\w+\.)*([A-Z]\w*)[(.]", self.text)
                if word.isidentifier()
                else None
            )
            guess = made[1] if made else word.title().replace("_", "") if word.islower() else word
            if word and not (
                self._is_module(word) and not made and not self._has_member(guess, name)
            ):
                if any(self.project.defining("class", guess)):
                    return guess
                is_own = guess[:1].isupper() and not import_for(guess, ast.Pass())
                if is_own and (word in written or word == qualifier) and word == guess:
                    return guess
        takes_self = given and re.search(r"\(\s*(?:self|cls)\b", given.definition)
        said = re.search(
            rf"(?i){name}\b[^\n.]{{0,60}}\b(?:method|property)|(?:method|property)\b[^\n.]{{0,30}}\b{name}\b",
            self.text,
        )
        if takes_self or said or (self.issue.name and re.search(r"\bmethod\b", self.text)):
            known = [
                w for w in self.places if w[0].isupper() and any(self.project.defining("class", w))
            ]
            placed = [
                w
                for w in known
                if re.search(rf"\b(?:to|on|of|in|for|class) (?:the )?(?:class )?`?{w}\b", self.text)
            ]
            if known:
                return (placed or known)[0]
            if takes_self and not any(self.project.defining("def", name)):
                raise QuestionError(f"Which class should `{name}` be a method of?")
        return ""

    def _has_member(self, owner: str, name: str) -> bool:
        return any(
            s.find(f"{owner}.{name}") or not s.find(name)
            for s in self.project.defining("class", owner)
        )

    def _qualifiers(self, name: str) -> set[str]:
        """What stands before the name's dot, at each mention; "" where there is no dot."""
        found = set()
        for at in self.places.get(name, [])[:50]:
            before = self.text[max(0, at - 300) : at].rpartition("\n")[2]
            made = re.search(r"\b([A-Z]\w*)\(.*\)\.$", before) or re.search(
                r"(?<!\w)(\w+)\.$", before
            )
            found.add(made[1] if made else "?" if before.endswith(".") else "")
        return found

    def _is_module(self, word: str) -> bool:
        return word not in sys.stdlib_module_names and word in self.project.module_names

    def _before(self, at: int) -> str:
        return self.text[max(0, at - 80) : at]

    def _is_asked(self, name: str, verbs: re.Pattern[str]) -> bool:
        for at in self.places.get(name, [])[:50]:
            # "Add `a(x)` and `b(x)`" asks for both.
            before = re.sub(_EARLIER_ITEMS, "", self.text[max(0, at - 300) : at])[-80:]
            if verbs.search(before) and not re.search(
                r"(?i)(?:already|n't|not|we) (?:have|change|touch)\b.{0,20}$",
                before.replace("ould we", "").replace("an we", ""),
            ):
                return True
        return False

    def _in_title(self, name: str) -> bool:
        return self.places.get(name, [len(self.text)])[0] < len(self.issue.title)

    def _leads_a_line(self, name: str) -> bool:
        return any(
            re.search(
                r"\n(?:#+ |[-*] |\d+\. |(?i:signature)\W+)?[`* ]*(?:def )?$", self._before(at)
            )
            for at in self.places.get(name, [])[:50]
        )

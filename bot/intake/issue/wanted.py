"""Which functions an issue asks for, as opposed to those that it only mentions."""

import ast
import keyword
import re
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from bot.intake.examples import Subject, read
from bot.intake.examples.subject import import_for
from bot.intake.issue import mentions
from bot.intake.issue.document import Issue
from bot.intake.issue.given import Given, definitions
from bot.intake.issue.place import QuestionError, named_files
from bot.intake.issue.purpose import parameter_wishes
from bot.intake.project import Project, classes
from bot.intake.syntax import BUILTINS, expression, last_name
from bot.intake.tasks import Module
from bot.intake.text import without_tracebacks
from bot.task import Goal, Task

MAX_FUNCTIONS = 20
_MAX_NAMES = 60
_SHORT_TEXT = 8_000

_NAME = r"[A-Za-z_][A-Za-z\d_]{0,80}+"
_MENTION = re.compile(rf"(?<![A-Za-z\d_/\\-])(?!an? )({_NAME})(?![/\\-]|\.py\b)")
_ADD = re.compile(
    r"(?:\b(?:add(?:ing)?|implement|write|create|need|want|provide|finish"
    r"|(?:to|let's|(?:can|could|may|shall|should) (?:we|I)(?: \w+)?|should|must)"
    r"(?: also)? (?:have|get)"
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
_COMPARED = re.compile(
    r"(?i)(?:(?<!would)(?<!'d) like|\bunlike|(?:similar|next|analogous) to|beside|using) `?\Z"
)
_BEFORE_SUBJECT = re.compile(
    r"(?i)\W*(?:(?:please|bug|fix|implement|finish|fill|complete|make|change|update|in|the)\W+)*"
)
_EARLIER_ITEMS = re.compile(r"(?:(?:`[^`]+`|\b\w+\([^()]*\))(?:,? and|,) )+(?=`?$)")
_ONE_FUNCTION = re.compile(r"(?i)\ban? (?:\w+ )?(?:function|helper)\b(?!.*\band\b)")
_ARGUMENTS = r"(?:(?:[^()\n]|\([^()\n]{0,200}+\)){0,400}, *)?"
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

    @property
    def is_unwritten(self) -> bool:
        return not self.existing or self.existing.goal is Goal.IMPLEMENT


def wanted_functions(project: Project, issue: Issue, settled: Collection[str] = ()) -> list[Wanted]:
    """Apart from the `settled` names."""
    found = _Finder(project, issue).find(settled)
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
        self.given = [given for given in definitions(issue) if not self._is_reporters(given)]
        self.files = named_files(project, issue)
        # The words of the sentences that ask for a parameter.
        self.asked = {
            w for wish in parameter_wishes(issue) for w in re.findall(r"\w+", wish.sentence)
        }
        self.places: dict[str, list[int]] = {}
        for match in _MENTION.finditer(self.text):
            self.places.setdefault(match[1], []).append(match.start())

    def find(self, settled: Collection[str]) -> list[Wanted]:
        if named := self._from_form():
            return named
        words = (name for name in self._names() if name not in settled)
        scored = self._requested({name: score for name in words if (score := self._score(name))})
        best = max(scored.values(), default=0)
        chosen = [name for name, score in scored.items() if score >= min(best, 3)]
        found = {name: self._resolve(name) for name in chosen}
        chosen = self._narrowed(found)
        constructors = self._constructors()
        if constructors and self.asked:
            # The methods that it names only show what the new option is for.
            chosen = [n for n in chosen if found[n].is_unwritten or self._has_examples(n)]
        if best < 2 and len(chosen) > 1:
            names = " or ".join(f"`{name}`" for name in chosen[:4])
            raise QuestionError(
                f"Which function should change, {names}? Please give one call and its right result."
            )
        wanted = [*constructors, *(found[name] for name in chosen)]
        return list({one.name: one for one in wanted}.values())

    def _requested(self, scored: dict[str, int]) -> dict[str, int]:
        """Without the functions that the issue takes for granted, though the project lacks them."""
        ordered = [name for name in scored if self._is_ordered(name)]
        missing = [name for name in scored if name not in ordered and not self._is_written(name)]
        granted = [name for name in missing if self._is_granted(name)]
        if wanted := ordered or [n for n in scored if self._in_title(n) and n not in granted]:
            granted += [name for name in missing if self._is_background(name, wanted)]
        rest = {name: score for name, score in scored.items() if name not in granted}
        if rest or not granted:
            return rest
        given = self._given(granted[0])
        if self._exists(granted[0]) or (given and not given.is_inline):
            return scored  # a stub to fill, or code to take over
        raise QuestionError(
            f"The repository has no `{granted[0]}`. Which function should be written? "
            f'If it is this one, please say "add `{granted[0]}`".'
        )

    def _is_granted(self, name: str) -> bool:
        places = self.places.get(name, [])[:50]
        return any(mentions.is_said_to_exist(self.text, at, name) for at in places)

    def _is_background(self, name: str, wanted: list[str]) -> bool:
        if self._in_title(name):
            return bool(_COMPARED.search(self._before(self.places[name][0])))
        if any(f"{name}(" in given.body for given in map(self._given, wanted) if given):
            return False  # a draft needs it
        if (given := self._given(name)) and given.draft and self._has_examples(name):
            return False  # it is shown at work, as code that is offered is
        return mentions.is_background(self.issue.text[len(self.issue.title) :], name, wanted)

    def _is_written(self, name: str) -> bool:
        return any(task.goal is Goal.FIX for task in self._defined(name, ""))

    def _is_reporters(self, given: Given) -> bool:
        """Whether it is a finished method of a class that only the issue has."""
        owner = given.name.rpartition(".")[0]
        return bool(given.draft and owner) and not self._is_class(owner.rpartition(".")[2])

    def _constructors(self) -> list[Wanted]:
        """`__init__`, where an example makes an object with a keyword that it does not take."""
        found = []
        for owner in filter(self._is_class, list(self.places)[: 10 * _MAX_NAMES]):
            passed = re.findall(rf"\b{owner}\({_ARGUMENTS}(\w+)=", self.text)
            for task in self._defined("__init__", owner) if passed else ():
                head = task.definition.partition('"""')[0]
                new = set(passed) - set(re.findall(r"\w+", head))
                if new & self.asked if "**" in head else new:
                    found.append(Wanted(task.name, existing=task))
        return found

    def _narrowed(self, found: dict[str, Wanted]) -> list[str]:
        found = {name: one for name, one in found.items() if not self._is_short_for_a_draft(one)}
        chosen = list(found)
        unwritten = [name for name in chosen if found[name].is_unwritten]
        if _ONE_FUNCTION.search(self.issue.title) and any(map(self._has_examples, unwritten)):
            chosen = [n for n in chosen if found[n].existing or not self._is_notation(n)]
        chosen = [name for name in chosen if not self._is_set_up(name, found)]
        finished = [name for name in chosen if name not in unwritten]
        if any(self._is_asked(n, _ADD) or self._in_title(n) for n in unwritten):
            # Finished code is changed only when the issue says so.
            return [name for name in chosen if name in unwritten or self._is_ordered(name)]
        if any(map(self._in_title, finished)):
            return [name for name in finished if self._in_title(name) or self._has_examples(name)]
        return chosen

    def _is_set_up(self, name: str, found: dict[str, Wanted]) -> bool:
        """Whether a pasted function only serves an example of the one that the title names."""
        titled = [found[other] for other in found if self._in_title(other)]
        given = found[name].given
        if not (titled and given and given.draft) or self._in_title(name) or self._is_ordered(name):
            return False
        needed = list(titled)
        for one in needed:  # it grows as it is read
            draft = one.given.draft if one.given else ""
            needed += [other for n, other in found.items() if n in draft and other not in needed]
        is_called = len(self.places.get(name, ())) > 1
        return is_called and found[name] not in needed and not self._has_examples(name)

    def _is_short_for_a_draft(self, wanted: Wanted) -> bool:
        """Whether it is only the idea's name: "a `trim()` for lists", over `def trim_list`."""
        name, given = wanted.short_name, wanted.given
        if wanted.existing or (
            given and not (given.is_inline and given.definition.endswith("():"))
        ):
            return False
        drafted = (other.name.split("_") for other in self.given if other.draft)
        return any(name in words for words in drafted) and not self._has_examples(name)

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
        """A pasted test, a class, a variable, or the original of a ported function."""
        ported = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
        return (
            (name.startswith("test_") and f"def {name}" in self.text)
            or ("_" in ported and ported != name and ported in self.places)
            or self._is_class(name)
            or (name.startswith("__") and not self._owner(name, "") and not self._is_unique(name))
            or (self._is_variable(name) and not self._exists(name))
        )

    def _is_unique(self, name: str) -> bool:
        return len(list(self._defined(name, ""))) == 1

    def _is_variable(self, name: str) -> bool:
        """Whether the issue assigns to it, or calls it a parameter and never calls it."""
        noun = r"(?:param(?:eter)?|arg(?:ument)?|keyword|kwarg|flag|option)\b"
        is_parameter = f"{name}(" not in self.text and re.search(
            rf"\b{name}(?:=[^` ]{{1,40}})?`? {noun}", self.text
        )
        return bool(is_parameter or re.search(rf"(?m)^(?:>>> )?{name} = (?!lambda)", self.text))

    def _is_code(self, name: str) -> bool:
        for at in self.places[name][:50]:
            before, after = self.text[max(0, at - 12) : at], self.text[at + len(name) :][:12]
            if before.endswith("```") and after.startswith("\n"):  # a fence's language
                continue
            if after.startswith("(") or re.search(r"(?:`|[\w)]\.|::)$", before):
                return True
            if before.endswith(("called ", "named ")) and (
                self._exists(name) or mentions.is_christened(self._before(at), name)
            ):
                return True
            if re.match(r" (?:function|method|property)", after) and self._exists(name):
                return True
        return bool(re.search(r"[a-z\d]_[a-z\d]|^_+[a-z]|^[a-z]+[A-Z]", name)) or (
            self._in_title(name)
            and bool(_BEFORE_SUBJECT.fullmatch(self.issue.title.partition(name)[0]))
            and self._exists(name)
        )

    def _score(self, name: str) -> int:
        """3 when the issue plainly asks for it, 2 or 1 when it may, else 0."""
        given, asked = self._given(name), self._is_asked(name, _ADD)
        exists, called = self._exists(name), f"{name}(" in self.text
        if given and not given.is_inline:
            return 3 * (self._is_sketch(given) or self._in_title(name) or asked)
        if self._is_something_else(name):
            return 0
        if name[0].isupper() and not exists and not (asked and called):
            # Likely a class, but it will do when the examples are about nothing else.
            return int(called and not self._is_foreign(name) and self._has_examples(name))
        return 3 if called and self._has_examples(name) else self._score_of_words(name)

    def _is_sketch(self, given: Given) -> bool:
        """Beside a stub, finished code is there to show its surroundings."""
        name = given.name.rpartition(".")[2]
        has_stub = any(not other.draft and not other.is_inline for other in self.given)
        if given.draft:
            return not has_stub and name != "__init__"
        return name != "__init__" and not (self._exists(name) and "." in given.name)

    def _is_something_else(self, name: str) -> bool:
        """Whether a name is a parameter's, a module's or a library's."""
        heads = (given.definition.partition("\n")[0] for given in self.given)
        is_parameter = any(name in re.findall(r"[(,] ?\**(\w+)", head) for head in heads)
        is_function = self._exists(name) or f"{name}(" in self.text
        if not is_function and (is_parameter or self._is_module(name)):
            return True
        is_wanted = self._is_asked(name, _ADD) and (self._given(name) or self._in_title(name))
        return self._is_foreign(name) and not is_wanted

    def _score_of_words(self, name: str) -> int:
        """For a function that no example is about."""
        given, asked, titled = self._given(name), self._is_asked(name, _ADD), self._in_title(name)
        places = self.places.get(name, [])[:50]
        if not asked and all(_ASIDE.search(self._before(at)) for at in places):
            return int(titled and self._exists(name))
        # Beside a request for a parameter, a call on a line of its own is the reporter's.
        if given and (asked or titled or (self._leads_a_line(name) and not self.asked)):
            return 3
        if self._exists(name):
            return 3 if self._is_ordered(name) else 1 + titled
        is_likely = (given and not self.asked) or asked or (titled and "_" in name)
        return 2 + (asked and titled) if is_likely else 0

    def _exists(self, name: str) -> bool:
        return any(self.project.defining("def", name))

    def _is_class(self, name: str) -> bool:
        return any(self.project.defining("class", name))

    def _is_ordered(self, name: str) -> bool:
        return self._is_asked(name, _CHANGE) or self._is_asked(name, _ADD)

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
            known = self._exists(name) and name not in _BUILTIN_METHODS
            return not (known or any(map(self._is_module, qualifiers)))
        well_known = name in BUILTINS or import_for(name, ast.Pass()) is not None
        return well_known and not self._exists(name)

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
        tasks = self._likeliest(name, owner, hinted)
        if len({(t.path, t.name) for t in tasks}) > 1:
            keys = " or ".join(f"`{t.path}::{t.name}`" for t in tasks[:4])
            raise QuestionError(f"Which `{name}` do you mean: {keys}?")
        if tasks:
            return Wanted(tasks[0].name, given, tasks[0])
        if owner:
            return Wanted(f"{owner}.{name}", given, path=self._home_of(owner))
        return Wanted(name, given, path=hinted[0] if len(hinted) == 1 else None)

    def _likeliest(self, name: str, owner: str, hinted: list[str]) -> list[Task]:
        """Of the functions that have this name, those that the issue may mean."""
        tasks = self._existing(name, owner)
        stubs = [t for t in tasks if t.goal is Goal.IMPLEMENT]
        is_new = self._is_asked(name, _ADD) or bool(self.issue.name)
        named = [t for t in tasks if t.path in (*self.files, *hinted)]
        if named or (self.files and is_new and not stubs and not owner):
            tasks = named
        if not owner and is_new and "" in self._qualifiers(name) and f"{name}(" in self.text:
            tasks = [t for t in tasks if not t.owner or t in stubs]
        return self._preferred(tasks, stubs if is_new else [])

    def _preferred(self, tasks: list[Task], stubs: list[Task]) -> list[Task]:
        plain = [t for t in tasks if not t.owner]
        of_named_class = [t for t in tasks if t.owner and t.name.partition(".")[0] in self.places]
        return plain or of_named_class or [t for t in tasks if t in stubs] or tasks

    def _home_of(self, owner: str) -> str:
        homes = [
            s.path
            for s in self.project.defining("class", owner)
            if any(c.name == owner for c in classes(s.tree))
        ]
        homes = [path for path in homes if path in self.files] or homes
        if not homes:
            raise QuestionError(
                f"Where is the class `{owner}`? If it is new, please say "
                f'"add a class `{owner}`", with an example of its use.'
            )
        if len(homes) > 1:
            raise QuestionError(
                f"Which `{owner}` do you mean, that of `{homes[0]}` or of `{homes[1]}`?"
            )
        return homes[0]

    def _existing(self, name: str, owner: str) -> list[Task]:
        """A method may be a base class's, unless the issue asks to add or override it."""
        overrides = self._is_asked(name, _ADD) or re.search(r"(?i)\boverrid", self.text)
        bases = [] if overrides else [node.name for _, node in self.project.lineage(owner)]
        return next(filter(None, (list(self._defined(name, o)) for o in (owner, *bases))), [])

    def _defined(self, name: str, owner: str) -> Iterator[Task]:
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
        stated = (qualifier.rpartition(".")[2], *written)
        for word in filter(None, (*stated, *sorted(self._qualifiers(name)))):
            if owner := self._class_behind(word, name, is_stated=word in (qualifier, *written)):
                return owner
        return self._class_in_prose(name)

    def _class_behind(self, word: str, name: str, is_stated: bool) -> str:
        """The class in `word.name(…)`, where `word` is the class or one of its objects."""
        if self._is_class(word) and f"{word}(" in self.text and f"{word}.{name}" not in self.text:
            return word  # whatever its case, and though a module has the same name
        made = re.search(rf"\b{re.escape(word)} = (?:\w+\.)*([A-Z]\w*)[(.]", self.text)
        lower = re.search(rf"\b{re.escape(word)} = (?:\w+\.)*(\w+)\(", self.text)
        made = made or (lower if lower and self._is_class(lower[1]) else None)
        guess = made[1] if made else word.title().replace("_", "") if word.islower() else word
        if self._is_module(word) and not made and not self._has_member(guess, name):
            return ""
        is_own = guess[:1].isupper() and not import_for(guess, ast.Pass())
        return guess if self._is_class(guess) or (is_own and is_stated and word == guess) else ""

    def _class_in_prose(self, name: str) -> str:
        given = self._given(name)
        takes_self = given and re.search(r"\(\s*(?:self|cls)\b", given.definition)
        said = re.search(
            rf"(?i){name}\b[^\n.]{{0,60}}\b(?:method|property)|(?:method|property)\b[^\n.]{{0,30}}\b{name}\b",
            self.text,
        )
        if not (takes_self or said or (self.issue.name and re.search(r"\bmethod\b", self.text))):
            return ""
        known = [word for word in self.places if word[0].isupper() and self._is_class(word)]
        if not known and takes_self and not self._exists(name):
            raise QuestionError(f"Which class should `{name}` be a method of?")
        into = r"\b(?:to|on|of|in|for|class) (?:the )?(?:class )?`?"
        placed = [word for word in known if re.search(rf"{into}{word}\b", self.text)]
        return next(iter(placed or known), "")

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
            called = re.findall(r"\b(\w+)\(", before) if before.endswith(").") else []
            made = [word for word in called if word[0].isupper() or self._is_class(word)]
            made += re.findall(r"(?<!\w)(\w+)\.$", before)
            found.add(made[0] if made else "?" if before.endswith(".") else "")
        return found

    def _is_module(self, word: str) -> bool:
        return word not in sys.stdlib_module_names and word in self.project.module_names

    def _before(self, at: int) -> str:
        return self.text[max(0, at - 80) : at]

    def _is_asked(self, name: str, verbs: re.Pattern[str]) -> bool:
        for at in self.places.get(name, [])[:50]:
            # "Add `a(x)` and `b(x)`" asks for both.
            before = re.sub(_EARLIER_ITEMS, "", self.text[max(0, at - 300) : at])[-80:]
            if (
                verbs.search(before)
                and not re.search(r"(?i)(?:n't|not) (?:change|touch)\b.{0,20}$", before)
                and not (verbs is _ADD and mentions.is_said_to_exist(self.text, at, name))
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

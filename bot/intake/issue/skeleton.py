"""Write a class of stubs from what an issue says of it, and from how its examples use it."""

import ast
import builtins
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from bot.change.indent import indent
from bot.change.scaffold import STUB
from bot.intake import bodies
from bot.intake.definition import definition_of
from bot.intake.issue import signature, wording
from bot.intake.issue.document import Issue
from bot.intake.issue.given import definitions
from bot.intake.issue.place import QuestionError
from bot.intake.issue.usage import SPECIAL, usage_of
from bot.intake.project import Project
from bot.intake.syntax import BUILTINS, last_name
from bot.source import Function, Source
from bot.task import Example

_BASE = r"(?:\w+\.)*(?:ABC|[A-Z]\w*[a-z]\w*|dict|list|set|str|int|float|tuple)"
_DERIVED = (
    r"(?:subclass(?:es|ing)?(?: of)?|inherit\w* from|extend\w*|deriv\w+ from)"
    rf" (?:the )?`?({_BASE})\b"
)
_FIELD = re.compile(r"`([a-z_]\w*: ?[\w\[\], |.]+(?: = [^`\n]+)?)`")


class Skeleton:
    def __init__(
        self,
        project: Project,
        issue: Issue,
        name: str,
        examples: Sequence[Example],
        said: list[str],
    ) -> None:
        self._project, self._issue, self._name = project, issue, name
        self._examples, self._said = examples, said
        self._usage = usage_of(name, examples)
        self._is_dataclass = bool(re.search(r"(?i)\bdata ?class\b", issue.text))
        inline = (given for given in definitions(issue) if given.is_inline)
        self._signatures = {g.name.removeprefix(f"{name}."): g.definition for g in inline}

    def code(self) -> str:
        frozen = "(frozen=True)" * bool(
            re.search(r"(?i)\b(?:frozen|immutable)\b", self._issue.text)
        )
        decorator = f"@dataclass{frozen}\n" * self._is_dataclass
        bases = f"({', '.join(self._bases)})" * bool(self._bases)
        methods = [f"{method}\n    {STUB.body}" for method in self._methods()]
        methods += ["def __iter__(self):\n    return self"] * self._is_iterator
        parts = filter(None, [self._docstring(self._name), indent("\n".join(self._fields))])
        body = "\n\n".join([*parts, *(_indented(method) for method in methods)])
        return f"{decorator}class {self._name}{bases}:\n{body or '    pass'}"

    @cached_property
    def _bases(self) -> list[str]:
        text = self._issue.text
        listed = re.search(rf"\b{self._name}\(({_BASE}(?:, ?{_BASE})*)\)(?![(.])", text)
        found = listed or re.search(_DERIVED, text)
        names = re.split(", ?", found[1]) if found else []
        return [] if set(names) & {"True", "False", "None"} else names

    @cached_property
    def _inherited(self) -> dict[str, tuple[Source, Function]]:
        """The methods of the project's base classes, each by its nearest definition."""
        found: dict[str, tuple[Source, Function]] = {}
        for base in self._bases:
            for source, node in self._project.lineage(base.rpartition(".")[2]):
                own = (f for f in source.functions if f.parents[-1:] == (node,))
                found = {function.node.name: (source, function) for function in own} | found
        return found

    @cached_property
    def _constructor(self) -> str | None:
        """Its parameters, where the issue spells them out."""
        head = self._signatures.get("__init__") or self._signatures.get(self._name, "")
        found = re.search(r"\((?:self,? ?)?(.+)\)", head)
        return found[1] if found and re.split(", ?", found[1]) != self._bases else None

    @cached_property
    def _fields(self) -> list[str]:
        if not self._is_dataclass:
            return []
        spelled = re.split(r", (?=\w+(?:[:,]|$))", self._constructor) if self._constructor else []
        fields = spelled or list(dict.fromkeys(_FIELD.findall(self._issue.text)))
        if not fields or not all(re.match(r"\w+ ?:", field) for field in fields):
            raise QuestionError(
                f"Which fields does `{self._name}` have? Please write each as `name: type`."
            )
        return fields

    @property
    def _is_iterator(self) -> bool:
        return "__next__" in self._usage.calls and not self._bases

    def _methods(self) -> Iterator[str]:
        yield from self._initialiser()
        wanted = [n for n in (*self._usage.calls, *self._listed()) if n != "__init__"]
        wanted = [name for name in wanted if not (name == "__iter__" and self._is_iterator)]
        hooks = [n for n, (_, f) in self._inherited.items() if _must_be_overridden(f)]
        new = [name for name in wanted if not self._is_supplied(name)]
        # With nothing else to write, the examples are about a method that must be overridden.
        overridden = [name for name in wanted if name in self._inherited]
        for name in dict.fromkeys([*hooks, *new] or overridden):
            yield "\n".join(filter(None, [self._head(name), self._docstring(name)]))
        for name in filter(self._is_property, self._usage.attributes):
            yield "\n".join(filter(None, [f"@property\ndef {name}(self):", self._docstring(name)]))

    def _initialiser(self) -> Iterator[str]:
        calls, usage = self._usage.calls.get("__init__", []), self._usage
        if self._is_dataclass:
            return
        if self._constructor:
            yield f"def __init__(self, {self._constructor}):"
            return
        if "__init__" in self._inherited:
            is_needed = not all(
                signature.fits(self._inherited["__init__"][1].node, c) for c in calls
            )
        else:
            has_input = any(call.args or call.keywords for call in calls)
            is_builtin = bool(BUILTINS.intersection(self._bases))
            is_needed = bool(usage.attributes) or (
                not is_builtin and (has_input or usage.has_state)
            )
        if is_needed:
            yield self._inferred("__init__", calls)

    def _listed(self) -> Iterator[str]:
        """The methods that the issue names without using them in an example."""
        for name in self._signatures:
            lead = rf"^ *[-*] `?|\b{self._name}\.|\bmethods?\b[^.\n]{{0,80}}`"
            mention = rf"(?m)(?:{lead}){re.escape(name)}\("
            is_plain = name.isidentifier() and name != self._name and name not in BUILTINS
            if is_plain and re.search(mention, self._issue.text):
                yield name

    def _is_supplied(self, name: str) -> bool:
        is_generated = self._is_dataclass and name in ("__eq__", "__repr__", "__str__")
        types = (getattr(builtins, base) for base in self._bases if base in BUILTINS)
        is_inherited = name in self._inherited or any(name in dir(kind) for kind in types)
        return is_generated or (is_inherited and name not in self._listed())

    def _is_property(self, name: str) -> bool:
        if name in self._usage.assigned or name in self._inherited:
            return False
        if self._is_dataclass:
            return not any(re.match(rf"{name}\b", field) for field in self._fields)
        said = rf"(?i)\bpropert(?:y|ies)\b[^.\n]{{0,60}}\b{name}\b"
        said += rf"|\b{name}\b`?(?: \w+){{0,3}} property"
        return bool(re.search(said, self._issue.text))

    def _head(self, name: str) -> str:
        if name in self._inherited:
            source, function = self._inherited[name]
            head = re.split(r'\n +r?["\']{3}', definition_of(source, function))[0]
            return re.sub(r"@(?:abc\.)?abstract\w+\n", "", head)
        calls = self._usage.calls.get(name, [])
        head = self._signatures.get(name, "")
        if head and not (head.endswith("():") and any(c.args or c.keywords for c in calls)):
            return signature.as_method(head, on_class=name in self._usage.on_class)
        return self._inferred(name, calls)

    def _inferred(self, name: str, calls: Sequence[ast.Call]) -> str:
        prose = " ".join(sentence for sentence in self._said if name.strip("_") in sentence)
        own = signature.parameters_for(name, calls, prose) if calls else [SPECIAL.get(name, "")]
        on_class = name in self._usage.on_class
        parameters = ", ".join(filter(None, ["cls" if on_class else "self", *own]))
        return "@classmethod\n" * on_class + f"def {name}({parameters}):"

    def _docstring(self, name: str) -> str:
        about = [sentence for sentence in self._said if re.search(rf"\b{name}\b", sentence)]
        text = wording.what_is_said_of(name, about)
        return wording.docstring(text) if text else ""


def _must_be_overridden(function: Function) -> bool:
    is_abstract = any(last_name(d).startswith("abstract") for d in function.node.decorator_list)
    return is_abstract or bodies.body_of(function) is bodies.Body.RAISES


def _indented(code: str) -> str:
    """A docstring's lines move too."""
    return "\n".join(line and f"    {line}" for line in code.split("\n"))

"""What is known about the function whose examples are being read."""

import ast
import re
import sys
from dataclasses import dataclass

from bot.intake.syntax import is_shallow, last_name
from bot.source import FunctionNode

_HOMES = {
    "collections": "Counter OrderedDict defaultdict deque namedtuple",
    "collections.abc": "Callable Iterable Iterator Generator Mapping MutableMapping Sequence "
    "Collection Hashable Awaitable AsyncIterator AsyncIterable",
    "datetime": "date datetime time timedelta timezone",
    "dataclasses": "dataclass",
    "decimal": "Decimal",
    "enum": "Enum IntEnum",
    "fractions": "Fraction",
    "io": "StringIO BytesIO",
    "math": "isclose inf pi",
    "operator": "itemgetter attrgetter methodcaller",
    "pathlib": "Path PurePath PurePosixPath",
    "pytest": "approx",
    "typing": "Any Dict List Set FrozenSet Tuple Type Optional Union Literal TextIO BinaryIO IO "
    "NamedTuple ClassVar",
    "uuid": "UUID",
}
_HOME_OF = {name: module for module, names in _HOMES.items() for name in names.split()}
_MODULES = {"np": "numpy as np", "pd": "pandas as pd", "pytest": "pytest"}
# Modules whose names people also give to variables.
_AMBIGUOUS = {"queue", "array", "code", "token", "stat", "site", "test", "this", "cmd", "wave"}
_AMBIGUOUS |= {"calendar", "email", "parser", "profile", "resource", "trace", "mailbox", "chunk"}
_PREDICATE = re.compile(r"_*(?:is|has|can|are|should|contains|matches)(?![a-z])")


@dataclass(frozen=True)
class Scope:
    """The module in which examples will run."""

    names: frozenset[str] = frozenset()
    # Classes with a `__repr__` and no `__eq__`: only their text can be compared.
    incomparable: frozenset[str] = frozenset()
    package: str = ""  # the top one that it is in, which doctests use without importing it


@dataclass(frozen=True)
class Subject:
    name: str  # qualified
    parameters: tuple[str, ...] | None = None  # without `self`
    required: int = 0
    takes_collection: bool = False  # as its first parameter
    returns: str = ""
    is_async: bool = False
    is_static: bool = False
    is_lazy: bool = False  # a generator, or another iterator
    prints: bool = False
    scope: Scope | None = None
    siblings: tuple[str, ...] = ()  # written with it, so their pasted code is no set-up
    own: bool = False  # the text is its docstring, so every doctest is about it
    is_finished: bool = False  # and it has a body, so its doctests are taken to run as they are
    alone: bool = True  # the text is about no other function, so bare inputs are for this one
    faulty: bool = False  # the text reports a fault, so "returns 3" may be the complaint
    hopeful: bool = False  # the calls cannot be made yet, so no value is a complaint

    @classmethod
    def of(cls, name: str, node: FunctionNode | None) -> "Subject":
        if node is None:
            return cls(name)
        decorators = set(map(last_name, node.decorator_list))
        names = [a.arg for a in (*node.args.posonlyargs, *node.args.args)]
        names = names["." in name and "staticmethod" not in decorators :]
        returns = ast.unparse(node.returns) if node.returns and is_shallow(node.returns) else ""
        doc = ast.get_docstring(node) or ""
        first = next((a.annotation for a in node.args.args if [a.arg] == names[:1]), None)
        return cls(
            name,
            takes_collection=last_name(first or ast.Pass()).lower()
            in ("list", "dict", "set", "tuple"),
            parameters=(*names, *(a.arg for a in node.args.kwonlyargs)),
            required=-1 if node.args.vararg else len(names) - len(node.args.defaults),
            returns=returns,
            is_async=isinstance(node, ast.AsyncFunctionDef),
            is_static=bool({"staticmethod", "classmethod"} & decorators),
            is_lazy=bool(
                re.match(r"(?:\w+\.)*(?:Async)?(?:Iterator|Generator|Iterable)\b", returns)
                or (not returns and doc.startswith("Yield"))
            ),
            prints=returns in ("", "None") and bool(re.match(r"Print|Display|Show", doc)),
        )

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def owner(self) -> str:
        return self.name.rpartition(".")[0]

    @property
    def is_predicate(self) -> bool:
        return self.returns == "bool" or (
            not self.returns and bool(_PREDICATE.match(self.short_name))
        )

    def is_named_in(self, text: str) -> bool:
        """Whether code reaches the function. An operator does, given the class."""
        special = self.owner and self.short_name.startswith("__")
        name = self.owner.rpartition(".")[2] if special else self.short_name
        return name in text and bool(re.search(rf"(?<![A-Za-z\d_]){re.escape(name)}(?!\w)", text))

    def is_called_by(self, node: ast.AST | None) -> bool:
        return isinstance(node, ast.Call) and self.short_name in (
            getattr(node.func, "id", None),
            getattr(node.func, "attr", None),
        )


def import_for(name: str, tree: ast.AST) -> str | None:
    """The statement that provides a well-known name, as `tree` uses it."""
    attributes = {
        node.attr
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == name
    }
    is_class = name == "datetime" and not attributes & {*_HOMES["datetime"].split(), "UTC"}
    if attributes and not is_class:
        if name in _MODULES:
            return f"import {_MODULES[name]}"
        if name in sys.stdlib_module_names and name not in _AMBIGUOUS:
            return f"import {name}"
    return f"from {_HOME_OF[name]} import {name}" if name in _HOME_OF else None

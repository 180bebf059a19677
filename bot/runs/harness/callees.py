"""Find all that a test can call in a module."""

from __future__ import annotations

import ast
import contextlib
import enum
import inspect
import re
from collections.abc import Iterator, Sequence
from types import CodeType
from typing import Any

from . import clues
from .kinds import Kind, Kinds, Reader, kinds_of
from .signatures import SUBJECT, VARIADIC, Callee, Parameter
from .spelling import Names, Unwritable, term_of
from .terms import HOLE, Term

_P = inspect.Parameter
_SIGNS = {
    **{"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "add": "+"},
    **{"sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**"},
    **{"and": "&", "or": "|", "xor": "^", "lshift": "<<", "rshift": ">>", "matmul": "@"},
}
_BUILTINS = ("len", "repr", "str", "bool", "int", "float", "abs", "iter", "next", "reversed")
# How a test reaches a special method: `@1` is the object and `@0` an argument.
_SYNTAX = {
    **{name: f"(@1 {sign} @0)" for name, sign in _SIGNS.items()},
    **{f"r{name}": f"(@0 {sign} @1)" for name, sign in list(_SIGNS.items())[6:]},
    **{f"i{name}": f"@1 {sign}= @0;" for name, sign in list(_SIGNS.items())[6:]},
    **{name: f"{name}(@1)" for name in (*_BUILTINS, "bytes", "round")},
    **{"neg": "(-@1)", "pos": "(+@1)", "invert": "(~@1)", "contains": "(@0 in @1)"},
    **{"getitem": "@1[@0]", "missing": "@1[@0]", "getattr": "@1.a", "format": "format(@1, @0)"},
    **{"setitem": "@1[@0] = @0;", "delitem": "del @1[@0];", "setattr": "@1.a = @0;"},
    **{"delattr": "del @1.a;", "enter": "with @1:\n    pass;", "hash": "(@1 in {@1})"},
    **{"copy": "copy(@1)", "deepcopy": "deepcopy(@1)"},
    **dict.fromkeys(("reduce", "reduce_ex", "getstate", "setstate"), "deepcopy(@1)"),
}


def _among(*terms: Term) -> Kinds:
    return (Kind("choice", terms=terms),)


_DAY = {"year": _among(2020, 2021, 1999), "month": _among(1, 2, 6, 12), "day": _among(1, 15, 28)}
_CLOCK = {"hour": _among(0, 9, 12, 23), "minute": _among(0, 30, 59)}
_STANDARD: dict[str, dict[str, Kinds]] = {
    "datetime.date": _DAY,
    "datetime.datetime": {**_DAY, **_CLOCK},
    "datetime.time": _CLOCK,
    "datetime.timedelta": {f"{n}=": (Kind("int"),) for n in ("days", "seconds", "microseconds")},
    "datetime.timezone": {"offset": (Kind("call", key="timedelta"),)},
    "decimal.Decimal": {"value": _among("0", "1", "-1", "2.50", "0.005", "100", "19.99")},
    "fractions.Fraction": {"numerator": (Kind("int"),), "denominator": _among(1, 2, 3, 10)},
    "collections.deque": {"items": (Kind("list", ((),)),)},
    "_io.StringIO": {"text": (Kind("str"),)},
    "_io.BytesIO": {"data": (Kind("bytes"),)},
}


class Callees:
    def __init__(self, names: Names, tree: ast.Module) -> None:
        self.all: dict[str, Callee] = {}
        self.methods: dict[str, list[Callee]] = {}  # by the key of a class or of an inner function
        self._names, self._reader = names, Reader(names, self._makers)
        self._tree = tree
        self._file, self._texts = names.module.__file__, clues.working_texts(tree)
        self._classes: dict[type, str] = {}
        functions = (
            n for n in ast.walk(tree) if isinstance(n, (ast.FunctionDef, ast.AsyncFunctionDef))
        )
        self._nodes = {min(d.lineno for d in (n, *n.decorator_list)): n for n in functions}
        self.all["iter"] = Callee(
            "iter", "iter", [Parameter("items", declared=(Kind("list", ((),)),))], is_entry=False
        )
        defined = {node.name for node in self._nodes.values()}
        for name, thing in list(vars(names.module).items()):
            with contextlib.suppress(Exception):
                if isinstance(thing, type):
                    if thing.__module__ == names.module.__name__:
                        self._makers(thing)
                elif callable(thing) and name in defined and self._is_here(thing, name):
                    self._add(name, name, thing, thing)

        self._share_guesses()

    def _share_guesses(self) -> None:
        """A parameter that is only passed on is likely to be what its namesakes are."""
        parameters = [
            p for callee in self.all.values() if callee.is_entry for p in callee.parameters
        ]
        by_name = {p.name: p.declared or p.guessed for p in parameters if p.declared or p.guessed}
        for parameter in parameters:
            if not parameter.guessed and len(parameter.name) > 5:
                parameter.guessed = by_name.get(parameter.name, ())

    def kind_of(self, value: Any) -> str:
        """The key under which `methods` has what can be done with a value."""
        if inspect.isfunction(value):
            key = f"line {value.__code__.co_firstlineno}"
            return key if key in self.methods and value.__code__.co_filename == self._file else ""
        key = self._classes.get(type(value), "")
        return key if self.methods.get(key) else ""

    def line_of(self, key: str) -> int:
        """Where a callee begins; 0 if that is not in this file."""
        code = self.all[key].code if key in self.all else None
        return code.co_firstlineno if code and code.co_filename == self._file else 0

    def resolve(self, head: str, kind: str) -> Callee | None:
        """What a seed calls. `kind` is the class that it has made, if any."""
        if head in self.all:
            return self.all[head]
        with contextlib.suppress(Exception):
            thing = eval(head, dict(self._names.scope))
            if isinstance(thing, type) and self._makers(thing)[0] == head:
                return self.all[head]
            return self.all.get(getattr(thing, "__qualname__", ""))
        ending = f"{SUBJECT}.{head.partition('.')[2]}"
        found = self.methods[kind] if kind else self.all.values()
        return next((callee for callee in found if callee.head == ending), None)

    def _is_here(self, thing: Any, name: str) -> bool:
        """Also where a decorator hides the function."""
        code = clues.code_of(thing)
        return code is None or code.co_filename == self._file or code.co_name != name

    def _makers(self, cls: type) -> list[str]:
        """The keys of the callees that make an instance."""
        if cls not in self._classes:
            self._classes[cls] = ""
            with contextlib.suppress(Unwritable, ValueError, TypeError):
                self._add_class(cls)
        heirs = [key for other, key in self._classes.items() if key and cls in other.__mro__]
        return heirs[:1] if cls.__module__ != self._names.module.__name__ else heirs

    def _add_class(self, cls: type) -> None:
        standard = _STANDARD.get(f"{cls.__module__}.{cls.__name__}")
        package = self._names.module.__name__.partition(".")[0]
        if standard is None and cls.__module__.partition(".")[0] != package:
            return
        key = self._names.refer(cls)
        if standard is not None:
            self._reader.read("timedelta" * (key == "timezone"))
            parameters = [_standard(name, kinds) for name, kinds in standard.items()]
            self._classes[cls], self.all[key] = key, Callee(key, key, parameters, is_entry=False)
            return
        is_own = cls.__module__ == self._names.module.__name__
        if isinstance(cls, enum.EnumMeta):
            member = Parameter("member", declared=self._reader.read(cls))
            self._classes[cls], self.all[key] = key, Callee(key, HOLE, [member], "expression")
        elif not inspect.isabstract(cls):
            self._classes[cls] = key
            initial = next(
                filter(None, (clues.code_of(getattr(cls, n)) for n in ("__init__", "__new__"))),
                None,
            )
            self._add(key, key, cls, initial, cls).is_entry = is_own
        for name, member in _members(cls) if is_own else ():
            with contextlib.suppress(Exception):
                self._add_member(cls, key, name, member)

    def _add_member(self, cls: type, owner: str, name: str, member: Any) -> None:
        code, key = clues.code_of(member), f"{owner}.{name}"
        special = re.fullmatch(r"__(\w+)__", name)
        is_inherited = code is None or code.co_filename != self._file
        if is_inherited and not (_is_a_container(cls) and name in ("__setitem__", "append", "add")):
            return
        if isinstance(member, (classmethod, staticmethod)):
            if not special:
                self._add(key, key, getattr(cls, name), member, cls)
        elif inspect.isdatadescriptor(member) or not callable(member):
            self._add_syntax(key, f"@1.{name}", member, cls)
            if getattr(member, "fset", None):
                self._add_syntax(f"{key}.setter", f"@1.{name} = @0;", member.fset, cls)
        elif special and special[1] in _SYNTAX:
            self._add_syntax(key, _SYNTAX[special[1]], member, cls)
        elif not special or name == "__call__":
            self._method(
                self._add(key, SUBJECT + f".{name}" * (not special), member, member, cls, 1), owner
            )

    def _add_syntax(self, key: str, syntax: str, member: Any, cls: type) -> None:
        if "copy(" in syntax:
            name = syntax.partition("(")[0]
            self._names.bring(name, f"from copy import {name}")
        head = syntax.rstrip(";").replace("@0", HOLE).replace("@1", SUBJECT)
        callee = self._add(key, head, member, member, cls, 1)
        callee.form = "statement" if syntax.endswith(";") else "expression"
        spare = [Parameter("key"), Parameter("value")]
        found = [p for p in callee.parameters if p.is_required]
        count = head.count(HOLE)
        callee.parameters = (found if len(found) >= count else spare)[-count:] if count else []
        for parameter in callee.parameters:
            parameter.style = _P.POSITIONAL_ONLY
        self._method(callee, self._classes[cls])

    def _method(self, callee: Callee, owner: str) -> None:
        callee.owner = owner
        self.methods.setdefault(owner, []).append(callee)

    def _add(
        self, key: str, head: str, signed: Any, defined: Any, cls: type | None = None, skip: int = 0
    ) -> Callee:
        code = defined if isinstance(defined, CodeType) else clues.code_of(defined)
        doc = f"{inspect.getdoc(signed) or ''}"
        callee = self.all[key] = Callee(key, head, [], code=code, doc=doc)
        if code and code.co_filename == self._file:
            scopes = [
                vars(self._names.module),
                *(dict(vars(c)) for c in (cls.__mro__ if cls else ())),
            ]
            callee.constants = clues.constants_in(code, scopes, self._texts)
            self._add_inner(callee, code)
        try:
            found = list(inspect.signature(signed).parameters.values())[skip:]
        except (TypeError, ValueError):
            found = [_P("items", _P.VAR_POSITIONAL)]
        node = (
            self._nodes.get(code.co_firstlineno)
            if code and code.co_filename == self._file
            else None
        )
        callee.parameters = [self._parameter(parameter, node, cls) for parameter in found]
        return callee

    def _add_inner(self, outer: Callee, code: CodeType) -> None:
        """A function that is returned can be called in turn."""
        for inner in code.co_consts:
            if isinstance(inner, CodeType) and inner.co_firstlineno in self._nodes:
                key = f"line {inner.co_firstlineno}"
                if key not in self.methods and inner.co_name[0] != "<":
                    node = self._nodes[inner.co_firstlineno]
                    parameters = [self._parameter(p, node, None) for p in _parameters_in(node)]
                    name = f"{outer.key}.{key}"
                    self.all[name] = Callee(
                        name, SUBJECT, parameters, code=inner, constants=outer.constants
                    )
                    self._method(self.all[name], key)
                    self._add_inner(outer, inner)

    def _parameter(
        self, given: inspect.Parameter, node: ast.AST | None, cls: type | None
    ) -> Parameter:
        is_variadic = given.kind in VARIADIC
        found = Parameter(given.name, given.kind, given.default is _P.empty and not is_variadic)
        found.declared = self._reader.read(given.annotation)
        with contextlib.suppress(Unwritable):
            if given.default is not _P.empty:
                found.default = kinds_of([term_of(given.default, self._names)])
        found.is_a_clock = clues.is_a_clock(given.default)
        hints = clues.types_of(given, None if is_variadic else node, self._tree)
        hints += [cls.__name__] if cls and given.name in ("other", "rhs") else []
        found.guessed = tuple(kind for hint in hints for kind in self._reader.read(hint))
        if found.guessed or given.default is not None:
            found.guessed += found.default
        return found


def _standard(name: str, kinds: Kinds) -> Parameter:
    if name.endswith("="):
        return Parameter(name[:-1], _P.KEYWORD_ONLY, False, kinds)
    return Parameter(name, declared=kinds)


def _is_a_container(cls: type) -> bool:
    return hasattr(cls, "__len__")


def _members(cls: type) -> Sequence[tuple[str, Any]]:
    found = {name: member for base in cls.__mro__[-2::-1] for name, member in vars(base).items()}
    return [(name, member) for name, member in found.items() if not isinstance(member, type)]


def _parameters_in(node: ast.FunctionDef | ast.AsyncFunctionDef) -> Iterator[inspect.Parameter]:
    placed = [*node.args.posonlyargs, *node.args.args]
    for index, argument in enumerate(placed):
        is_optional = index >= len(placed) - len(node.args.defaults)
        yield _P(argument.arg, _P.POSITIONAL_OR_KEYWORD, default=None if is_optional else _P.empty)
    if node.args.vararg:
        yield _P(node.args.vararg.arg, _P.VAR_POSITIONAL)

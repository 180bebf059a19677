"""The constructs that a reviewer may name, and how to find each in a body."""

import ast
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)

Test = Callable[[ast.AST], bool]


@dataclass(frozen=True)
class Construct:
    name: str  # as a report calls it
    words: str  # a pattern for what people call it
    test: Test
    replaces: Test | None = None  # finds the code that it usually stands in for
    _: KW_ONLY
    opening: str = ""  # how an answer that uses it may start

    def count(self, tree: ast.AST) -> int:
        return sum(map(self.test, ast.walk(tree)))


def named(name: str) -> Construct:
    """A variable, function, attribute or keyword."""
    return Construct(f"`{name}`", name, lambda node: name in _names(node), _kind(*_LOOPS))


def all_constructs(function: str) -> tuple[Construct, ...]:
    """`function` is the name by which the code would call itself."""
    recursion = Construct("recursion", r"recursi(?:on|ve(?:ly)?)", _calls(function), _kind(*_LOOPS))
    return (*_CONSTRUCTS, recursion)


def _names(node: ast.AST) -> tuple[object, ...]:
    return tuple(getattr(node, field, None) for field in ("id", "attr", "arg", "name"))


def _kind(*kinds: type[ast.AST]) -> Test:
    return lambda node: isinstance(node, kinds)


def _calls(*names: str) -> Test:
    return lambda node: isinstance(node, ast.Call) and any(n in names for n in _names(node.func))


def _either(*tests: Test) -> Test:
    return lambda node: any(test(node) for test in tests)


def _has_else(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and bool(node.orelse)


def _builds_text(node: ast.AST) -> bool:
    match node:
        case ast.BinOp(ast.Constant(str()), ast.Mod() | ast.Add()):
            return True
        case ast.BinOp(_, ast.Add(), ast.Constant(str())):
            return True
    return _calls("format")(node)


def _uses_re(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and node.id == "re"


_LOOP, _IF = _kind(*_LOOPS), _kind(ast.If)
_DICT = _either(_kind(ast.Dict, ast.DictComp), _calls("dict", "defaultdict", "Counter", "fromkeys"))
_SET = _either(_kind(ast.Set, ast.SetComp), _calls("set", "frozenset"))
_GENERATOR = _kind(ast.GeneratorExp, ast.Yield, ast.YieldFrom)
# Of two that start with the same words, the longer comes first.
_CONSTRUCTS = (
    Construct("a list comprehension", "list[ -]?comp(?:rehension)?s?", _kind(ast.ListComp), _LOOP),
    Construct("a set comprehension", "set comprehensions?", _kind(ast.SetComp), _LOOP),
    Construct("a dict comprehension", r"dict\w* comprehensions?", _kind(ast.DictComp), _LOOP),
    Construct("a comprehension", "comprehensions?", _kind(*_COMPREHENSIONS), _LOOP),
    Construct("a generator", "generators?(?: expressions?)?|genexpr?", _GENERATOR, _LOOP),
    Construct(
        *("a dict", "dict(?:s|ionary|ionaries)?|mapping|(?:lookup|dispatch) table|hash ?map"),
        *(_DICT, _IF),
        opening="table = {",
    ),
    Construct("a set", "sets?", _SET),
    Construct("a tuple", "tuples?", _either(_kind(ast.Tuple), _calls("tuple"))),
    Construct("an f-string", "f[ -]?strings?", _kind(ast.JoinedStr), _builds_text),
    Construct("concatenation", "(?:string )?concatenation|% ?-?formatting", _builds_text),
    Construct(
        *("a conditional expression", "ternar(?:y|ies)|conditional expressions?|inline if"),
        *(_kind(ast.IfExp), _has_else),
    ),
    Construct(
        *("a `match` statement", "match[ /-](?:statement|case)|pattern matching"),
        *(_kind(ast.Match), _IF),
        opening="match",
    ),
    Construct("`:=`", "walrus|assignment expression|:=", _kind(ast.NamedExpr), _IF),
    Construct("a lambda", "lambdas?", _kind(ast.Lambda)),
    Construct("a `while` loop", "while[ -]loops?", _kind(ast.While), _LOOP),
    Construct("a `for` loop", "for[ -]loops?", _kind(ast.For, ast.AsyncFor), _LOOP),
    Construct("a loop", "loops?|looping|iteration|iterative(?:ly)?", _LOOP),
    Construct(
        *("a `with` statement", "context managers?|with[ -](?:statement|block)s?"),
        *(_kind(ast.With, ast.AsyncWith), _kind(ast.Try)),
    ),
    Construct("a `try` statement", "try[ /-]+(?:except|catch|finally|block)", _kind(ast.Try), _IF),
    Construct("an `if`", "if[ /-](?:el(?:if|se)|chain|statement|ladder)s?|ifs", _IF),
    Construct("an `else`", "el(?:se|if)s?", _has_else),
    Construct("a regular expression", "regexp?(?:es)?|regular expressions?", _uses_re),
    Construct("a slice", "slic(?:es?|ing)", _kind(ast.Slice), _LOOP),
)
KEYWORDS = {
    "for": "a `for` loop",
    "while": "a `while` loop",
    "if": "an `if`",
    "match": "a `match` statement",
    "with": "a `with` statement",
    "try": "a `try` statement",
    "yield": "a generator",
}

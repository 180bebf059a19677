"""What is special about an input, and which inputs keep to the form of people's examples."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

from bot.testgen.arguments import Arguments

# Many functions are not meant for these, and their specifications do not say so.
DOUBTFUL = frozenset(
    {"empty", "blank", "zero", "negative", "none", "margin", "words", "punctuation", "digit"}
)
_OF_ITEMS = ("empty", "single", "pair", "odd length", "even length", "repeat", "all equal")
_PATTERNS = {
    "blank": r"\A\s+\Z",
    "spaces": r"\S\s\s+\S",
    "margin": r"\A\s+\S|\S\s+\Z",
    "words": r"\S\s+\S",
    "upper": r"[A-Z]",
    "inner upper": r"\w[A-Z]",
    "lower": r"[a-z]",
    "digit": r"\d",
    "digits": r"\d\d",
    "punctuation": r"[^\w\s]",
    "inner punctuation": r"\w[^\w\s]\w",
    "no lower": r"\A[^a-z]*[A-Z][^a-z]*\Z",
    "run": r"(\S)\1",
}

Trait = tuple[int | str, str]  # an argument's place, and what is special about it


def traits_of(arguments: Arguments) -> set[Trait]:
    found = {(slot[2], name) for slot, value in arguments.items() for name in _traits(value)}
    for (slot, one), (_, other) in itertools.combinations(arguments.items(), 2):
        found |= {(slot[2], name) for name in _relations(one, other)}
    return found


def variety_of(arguments: Arguments) -> int:
    """How many different items, or characters of a text, the arguments hold."""
    found = (v if isinstance(v, str) else _items(v) for v in arguments.values())
    return len({repr(item) for items in found for item in items})


def _items(value: object) -> list[object]:
    if isinstance(value, dict):
        return _items(list(value.items()))
    if isinstance(value, list | tuple | set):
        return [item for part in value for item in _items(part)]
    return [value]


def _traits(value: object) -> Iterator[str]:
    match value:
        case None:
            yield "none"
        case bool():
            yield str(value)
        case int() | float():
            yield "negative" if value < 0 else "positive" if value else "zero"
            yield from ["one"] * (value == 1)
            yield "fraction" if value % 1 else "odd" if value % 2 else "even"
            yield from ["large"] * (abs(value) >= 10)
            digits = str(abs(value)) if isinstance(value, int) and abs(value) < 10**9 else ""
            yield from ["repeated digit"] * (len(set(digits)) < len(digits))
        case str():
            yield from (name for name, pattern in _PATTERNS.items() if re.search(pattern, value))
            yield from _of_items(value.split() if " " in value.strip() else list(value))
            sizes = sorted(map(len, value.split()))
            yield from ["tie"] * (len(sizes) > 1 and sizes[-1] == sizes[-2])
        case dict():
            yield from _traits(list(value.values()))
        case list() | tuple() | set():
            items = list(value)
            yield from _of_items(items)
            inner = {name for item in items for name in _traits(item)}
            yield from (f"item {name}" if name in _OF_ITEMS else name for name in inner)
            if len(items) > 1 and all(type(item) in (int, float) for item in items):
                yield "sorted" if items == sorted(items) else "unsorted"
                yield from ["all negative"] * (max(items) < 0)
                yield from ["mixed signs"] * (min(items) < 0 < max(items))
                places = {len(items) - 1: "last", 0: "first"}
                yield f"largest {places.get(items.index(max(items)), 'inside')}"
                yield from ["tie"] * (items.count(max(items)) > 1 or items.count(min(items)) > 1)


def _of_items(items: Sequence[object]) -> Iterator[str]:
    yield _OF_ITEMS[len(items) if len(items) < 3 else 4 - len(items) % 2]
    distinct = len(set(map(repr, items)))
    if distinct < len(items):
        yield "repeat" if distinct > 1 else "all equal"


def _relations(one: Any, other: Any) -> Iterator[str]:
    if type(one) is type(other) and one == other:
        yield "equal"
    elif {type(one), type(other)} <= {int, float}:
        yield "less" if one < other else "greater"
    elif type(one) is type(other) and isinstance(one, str | list | tuple):
        yield "shorter" if len(one) < len(other) else "longer" if len(one) > len(other) else "level"
    for whole, part in ((one, other), (other, one)):
        if isinstance(whole, list | tuple) and isinstance(part, int | float | str):
            yield "member" if part in whole else "no member"


def form_of(arguments: Arguments) -> set[tuple[object, ...]]:
    """Rules that an input keeps to. One that all of people's examples keep may be a condition."""
    rules: set[tuple[object, ...]] = set()
    for slot, value in arguments.items():
        rules |= {(rule, slot) for rule in _rules(value)}
    for (slot, one), (second, other) in itertools.permutations(arguments.items(), 2):
        if isinstance(one, list | tuple) and type(other) is type(one) and len(one) == len(other):
            rules.add(("same length", slot, second))
        if isinstance(one, list | tuple) and type(other) is int:
            rules |= {("length", slot, second)} if other == len(one) else set()
            rules |= {("within", slot, second)} if abs(other) <= len(one) else set()
    return rules


def _rules(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield from ["no letters"] * (not re.search("[A-Za-z]", value))
        if re.fullmatch(r"\d+([^\w\s]\d+)+", value):
            yield re.sub(r"\d+", "0", value)
    if isinstance(value, list | tuple):
        rows = [item for item in value if isinstance(item, list | tuple)]
        widths = set(map(len, rows))
        yield from ["even rows"] * (len(widths) < 2)
        records = {len(row) for row in rows if isinstance(row, tuple)}
        yield from (f"records of {size}" for size in range(2, 6) if records <= {size})
        yield from ["distinct"] * (len(set(map(repr, value))) == len(value))
        numbers = [item for item in value if isinstance(item, int | float)]
        yield from ["sorted"] * (numbers == sorted(numbers))

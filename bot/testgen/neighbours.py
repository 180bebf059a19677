"""Inputs that look like known ones: what a person might have written as the next example."""

import itertools
import random
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from bot.task import Example
from bot.testgen.arguments import Arguments, Slot, arguments_of, with_arguments
from bot.testgen.traits import traits_of

_MAX_ITEMS = 6  # a longer list is cut, so that its neighbours can be judged by eye
_STEPS = (2, 2, 3)
_MIXED_STEPS = 5
_CHOICES = 4  # at each of those steps
_PIECE = re.compile(r"[^\W_]+|.", re.DOTALL)
_WORDS = ("a", "level", "apple", "sky", "Noon", "banana", "Zoo", "it", "idea", "queue")

_Step = tuple[Example, Arguments]  # a seed, and other arguments for it


def neighbours(
    seeds: Sequence[Example], count: int, is_allowed: Callable[[Arguments], bool] = bool
) -> list[Example]:
    """Up to `count` that are one step from a seed, and half as many that are a few steps away."""
    chance = random.Random(0)
    known = [(seed, given) for seed in seeds if (given := arguments_of(seed))]
    steps = partial(_steps, known, chance, is_allowed)
    found = [(seed, step) for seed, given in known for slot in given for step in steps(given, slot)]
    found = _varied(found, count, chance)
    for seed, given in itertools.islice(itertools.cycle(known), count // 2):
        for slot in chance.choices(list(given), k=chance.choice(_STEPS)):
            given = dict(next(steps(given, slot), given))
        found.append((seed, given))
    return list(dict.fromkeys(with_arguments(seed, given) for seed, given in found))


def mixtures(
    seeds: Sequence[Example], count: int, is_allowed: Callable[[Arguments], bool]
) -> list[Example]:
    """Inputs with many traits at once that the seeds lack. A mistake in any may show."""
    chance = random.Random(0)
    known = [(seed, given) for seed in seeds if (given := arguments_of(seed))]
    shown = {trait for _, given in known for trait in traits_of(given)}

    def worth(given: Arguments) -> float:
        traits = traits_of(given)
        return len(traits - shown) + len(traits) / 2

    found = []
    for seed, given in itertools.islice(itertools.cycle(known), count):
        for slot in chance.choices(list(given), k=_MIXED_STEPS):
            steps = itertools.islice(_steps(known, chance, is_allowed, given, slot), _CHOICES)
            given = dict(max([*steps, given], key=worth))
        found.append(with_arguments(seed, given))
    return list(dict.fromkeys(found))


def _steps(
    known: Sequence[_Step],
    chance: random.Random,
    is_allowed: Callable[[Arguments], bool],
    given: Arguments,
    slot: Slot,
) -> Iterator[Arguments]:
    alike = [other[slot] for _, other in known if slot in other]
    inner = [i for value in given.values() if isinstance(value, list | tuple) for i in value[:3]]
    beside = _of_its_type(given[slot], [*given.values(), *inner])
    values = [*_near(given[slot], alike, chance), *beside]
    chance.shuffle(values)
    return filter(is_allowed, (_with_value(given, slot, value) for value in values))


def _varied(steps: list[_Step], count: int, chance: random.Random) -> list[_Step]:
    """A sample that has every trait."""
    shuffled = chance.sample(steps, len(steps))
    places = {trait: n for n, (_, given) in enumerate(shuffled) for trait in traits_of(given)}
    order = dict.fromkeys([*sorted(places.values()), *range(len(steps))])
    return [shuffled[n] for n in order][:count]


def _with_value(given: Arguments, slot: Slot, new: Any) -> Arguments:
    """An argument that gave the old value's length, or was as long, follows the new one."""
    old, changed = given[slot], dict(given)
    if isinstance(old, list | tuple | str) and len(old) > 2:
        for other, value in given.items():
            if type(value) is int and value == len(old):
                changed[other] = len(new)
            elif isinstance(value, list | tuple) and len(value) == len(old):
                changed[other] = type(value)(itertools.islice(itertools.cycle(value), len(new)))
    return changed | {slot: new}


def _of_its_type(value: object, others: Any) -> list[Any]:
    return [other for other in others if type(other) is type(value)]


def _near(value: object, alike: Sequence[object], chance: random.Random) -> Iterator[Any]:
    other = chance.choice(_of_its_type(value, alike) or [value])
    match value:
        case bool():
            yield not value
        case int():
            yield from (value + 1, value - 1, 0, 1, 2, -value, value * 2, value // 2)
            yield from (*chance.sample(range(3, 10), 3), chance.randint(10, 30), value * 10 + 1)
        case float() if abs(value) < 1e15:
            whole = float(int(value))
            yield from (whole, whole + 0.5, 0.0, -value, round(value / 2, 3), round(value + 1, 3))
        case str():
            yield from _texts(value, other, chance)
        case list() | tuple():
            yield from map(type(value), _lists(list(value), list(other), chance))
        case set() if all(type(item) in (int, float) for item in value):
            yield from map(set, filter(None, _lists(sorted(value), list(value), chance)))
        case dict() if value:
            key = chance.choice(list(value))
            yield from ({}, {key: value[key]}, dict(reversed(value.items())), other | value)
            yield dict.fromkeys(value, value[key])
            yield from (value | {key: new} for new in _in_place_of(value[key], [], chance))


def _lists(items: list[Any], other: list[Any], chance: random.Random) -> Iterator[list[Any]]:
    if not items:
        yield other[:1]
        return
    yield from _rearranged(items := items[:_MAX_ITEMS], other, chance)
    options = [_in_place_of(item, items + other, chance) or [item] for item in items]
    for _ in range(5):
        at = chance.randrange(len(items))
        yield [*items[:at], chance.choice(options[at]), *items[at + 1 :]]
    yield from ([chance.choice(own) for own in options] for _ in range(3))
    if all(type(item) in (int, float) for item in items):
        yield from ([-item for item in items], [*items, max(items)], [min(items), *items])
        yield from ([*items, 0], [-items[0], *items[1:]], sorted(items))


def _in_place_of(item: object, others: list[Any], chance: random.Random) -> list[Any]:
    """Within a collection, a word gives way to other words, and not to its letters shuffled."""
    if not (isinstance(item, str) and item.isalpha()):
        return list(_near(item, others, chance))
    stock = chance.sample(_WORDS, 4) if len(item) > 1 else chance.sample("abzA", 2)
    return [*_of_its_type(item, others), *stock, item.swapcase(), item[:-1]]


def _texts(text: str, other: str, chance: random.Random) -> Iterator[str]:
    if not text:
        yield other[:1]
        return
    if " " in text.strip():
        yield from map(" ".join, _rearranged(text.split(" "), other.split(" "), chance))
        yield from (" ", text.replace(" ", "  ", 1), f" {text}", f"{text} ")
        yield text.replace(" ", ", ", 1)
    elif text.isalpha() or not re.search("[A-Za-z]{2}", text):
        yield from map("".join, _rearranged(list(text), list(other), chance))
    else:
        yield from map("".join, _rearranged(_PIECE.findall(text), _PIECE.findall(other), chance))
    words = list(re.finditer("[A-Za-z]{2,}", text))
    for found, word in zip(
        chance.choices(words, k=4) if words else (), chance.sample(_WORDS, 4), strict=False
    ):
        yield text[: found.start()] + word + text[found.end() :]
    if re.search("[A-Za-z]", text):
        at = chance.randrange(len(text))
        yield from (text.upper(), text.lower(), text.title(), f"{text}!", f"{text}2")
        yield from (text[:at] + new + text[at:] for new in (" ", "-", chance.choice("aeuyzAEZ")))
    for found in list(re.finditer(r"[0-9]{1,9}", text))[:3]:
        for number in (0, int(found[0]) + 1, chance.randint(1, 12), chance.randint(13, 99)):
            yield f"{text[: found.start()]}{number:0{len(found[0])}}{text[found.end() :]}"


def _rearranged(items: list[Any], other: list[Any], chance: random.Random) -> Iterator[list[Any]]:
    at = chance.randrange(len(items))
    yield from ([], [items[at]], items[:2], items[1:], items[:-1], items[::-1])
    yield from (items[: at + 1] + items[at:], items + items[:1], [items[at]] * min(len(items), 3))
    yield from (chance.sample(items, len(items)), chance.choices(items + other, k=len(items)))
    yield items[: at + 1] + other[len(other) // 2 :][:_MAX_ITEMS]

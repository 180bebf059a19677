"""Choose the few calls that are likeliest to show a reviewer a mistake."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto

from bot.task import Example


class Sign(IntEnum):
    """A reason to show a call."""

    RIVAL = auto()  # other code that passes people's checks does something else
    VALUE = auto()  # the request spells out one of its values
    BRANCH = auto()  # it takes a branch that people's examples miss
    DISPUTE = auto()  # the test designer predicted something else
    CRASH = auto()
    NAMED = auto()  # the request's words name one of its traits
    FAULT = auto()  # it catches a seeded fault that people's examples miss
    CATCH = auto()  # it catches a seeded fault; the fewer other calls do, the more that counts
    NEW = auto()  # it has a trait that people's examples lack
    TRAIT = auto()
    RESULT = auto()  # the kind of its result


_WEIGHTS = {
    Sign.RIVAL: 6.0,
    Sign.VALUE: 6.0,
    Sign.BRANCH: 3.0,
    Sign.DISPUTE: 3.0,
    Sign.CRASH: 3.0,
    Sign.CATCH: 3.0,
    Sign.NAMED: 2.0,
    Sign.FAULT: 2.0,
    Sign.NEW: 2.0,
    Sign.TRAIT: 0.2,
    Sign.RESULT: 1.5,
}
_NARROW = (Sign.VALUE, Sign.CRASH)  # a second row of such a kind shows little more
_AGAIN = 0.5  # what is left of a sign's weight each time that a chosen row has it
_DOUBT = 0.8  # what is left of a row's worth for each way in which its input may be out of bounds
_DOUBT_AGAIN = 2  # a second row with the same doubt counts it this many times more
_HALF_WORTH = 400  # characters
_ENOUGH_VARIETY = 5  # on fewer different items, wrong code is often right by chance


@dataclass(frozen=True)
class Option:
    row: Example
    signs: frozenset[tuple[Sign, object]]
    doubts: frozenset[str] = frozenset()
    variety: int = 1  # of the items in its arguments


def most_surprising(options: Sequence[Option]) -> Iterator[Example]:
    """Best first. Each adds the most to those before it."""
    left = list(options)
    shown: Counter[object] = Counter()
    catching = Counter(sign for option in options for sign in option.signs if sign[0] is Sign.CATCH)

    def worth(option: Option) -> float:
        kinds: dict[Sign, float] = defaultdict(float)
        for sign in option.signs:
            repeats = shown[sign] + shown[sign[0]] * (sign[0] in _NARROW)
            kinds[sign[0]] += _AGAIN**repeats * (1 - catching[sign] / len(options))
        # One input often takes several new branches, or has several traits, for one reason.
        total = sum(_WEIGHTS[kind] * min(count, count**0.5) for kind, count in kinds.items())
        brevity = _HALF_WORTH / (_HALF_WORTH + len(str(option.row)))
        variety = min(max(option.variety, 1), _ENOUGH_VARIETY) ** 0.25
        doubts = sum(1 + _DOUBT_AGAIN * shown[doubt] for doubt in option.doubts)
        return round(float(total * brevity * variety * _DOUBT**doubts), 9)

    while left:
        best = max(left, key=worth)
        left.remove(best)
        shown.update([*best.signs, *{kind for kind, _ in best.signs}, *best.doubts])
        yield best.row

"""The little statistics that reports and the gate need."""

import math
import random
from collections.abc import Sequence
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)
_RESAMPLES = 2000


def interval(part: int, whole: int) -> tuple[float, float]:
    """Wilson's 95% interval for a share."""
    centre = (part + _Z**2 / 2) / (whole + _Z**2)
    margin = _Z * math.sqrt(part * (whole - part) / whole + _Z**2 / 4) / (whole + _Z**2)
    return max(centre - margin, 0.0), min(centre + margin, 1.0)


def chance_of_losing(lost: int, gained: int) -> float:
    """McNemar's exact test, one-sided: of losing this many if each change were a coin's toss."""
    changed = lost + gained
    return sum(math.comb(changed, k) for k in range(gained + 1)) / (1 << changed)


def chance_of_no_rise(differences: Sequence[int]) -> float:
    """A paired bootstrap: the share of resamples whose sum is not above zero."""
    draw = random.Random(0)
    sums = (sum(draw.choices(differences, k=len(differences))) for _ in range(_RESAMPLES))
    return sum(total <= 0 for total in sums) / _RESAMPLES

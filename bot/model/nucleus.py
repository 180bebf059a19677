"""Drawing from the nucleus: the likeliest tokens that together hold `TOP_P` of the probability."""

import math

import numpy as np
from numpy.typing import NDArray

TOP_P = 0.95
REACH = 16.0  # a first look leaves out what is e ** REACH times less likely than the best
FEW = 20_000  # with more tokens than this, that look saves nothing
ROUNDING = 1e-4  # by which probabilities may add up to more than one


def choose(logprobs: NDArray[np.float32], temperature: float, random: np.random.Generator) -> int:
    """Draw an index. The probabilities may add up to less than one."""
    if temperature < 1e-4:
        return int(logprobs.argmax())
    key = random.bit_generator.random_raw()  # for every draw, so that none shifts the later ones
    indices, odds = nucleus(logprobs, temperature)
    if len(indices) == 1:
        return int(indices[0])
    # A race with noise keyed by token: rounding that swaps two near ties changes no other draw.
    return int(indices[(_noise(key, indices) / odds).argmin()])


def nucleus(
    logprobs: NDArray[np.float32], temperature: float
) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """Its indices, and their odds against the likeliest.

    A few hundred tokens usually settle it: the cut is the same whether all others weigh nothing,
    or the most that they can. Only otherwise is the whole vocabulary weighed.
    """
    best = float(logprobs.max())
    is_near = logprobs >= best - REACH * temperature
    if temperature <= 1 and best > -REACH and np.count_nonzero(is_near) <= FEW:
        near = np.flatnonzero(is_near)
        odds = np.exp((logprobs[near] - best) / temperature)
        total = float(odds.sum())
        # The others share the probability that is left, and a low temperature shrinks each one's.
        left = max(0.0, 1 - float(np.exp(logprobs[near]).sum())) + ROUNDING
        most = left * math.exp(-best - REACH * (1 - temperature))
        least, at_most = _cuts(odds, total, total + most)
        if least == at_most:
            return near[odds >= least], odds[odds >= least]
    odds = np.exp((logprobs - best) / temperature)
    total = float(odds.sum())
    # All that fall below this cannot add up to the excluded tail, so they need no sorting.
    near = np.flatnonzero(odds >= (1 - TOP_P) * total / len(odds))
    near = near[odds[near] >= _cuts(odds[near], total)[0]]
    return near, odds[near]


def _cuts(odds: NDArray[np.float32], *totals: float) -> NDArray[np.float32]:
    """For each total, the least odds within `TOP_P` of it, or 0 if all of them fall short."""
    falling = np.append(np.sort(odds)[::-1], np.float32(0))
    return falling[np.searchsorted(falling[:-1].cumsum(), np.multiply(totals, TOP_P))]


def _noise(key: int, indices: NDArray[np.intp]) -> NDArray[np.float64]:
    """Exponential variates from SplitMix64, whose n-th number needs none of those before it."""
    bits = np.uint64(key) + indices.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    uniform: NDArray[np.float64] = ((bits >> np.uint64(12)) + 0.5) / 2.0**52
    return -np.log(uniform)

from collections import Counter

import numpy as np
import pytest

from bot.model.sampling import choose


def shares(odds, temperature):
    random, logprobs = np.random.default_rng(0), np.log(np.array(odds, np.float32))
    counts = Counter(choose(logprobs, temperature, random) for _ in range(4000))
    return [counts[index] / 4000 for index in range(len(odds))]


def test_temperature_zero_takes_the_likeliest():
    assert shares([0.3, 0.4, 0.3], 0) == [0, 1, 0]


def test_the_tail_is_cut_and_the_rest_keeps_its_odds():
    drawn = shares([0.02, 0.6, 0.02, 0.36], 1)

    assert drawn[0] == drawn[2] == 0
    assert drawn[1] == pytest.approx(0.6 / 0.96, abs=0.03)


def test_tokens_that_tie_at_the_cut_are_treated_alike():
    assert all(shares([0.94, 0.02, 0.02, 0.02], 1))


def test_a_lower_temperature_sharpens_the_odds():
    assert shares([2 / 3, 1 / 3], 0.5) == pytest.approx([0.8, 0.2], abs=0.03)

from collections import Counter

import numpy as np
import pytest

from bot.model import nucleus
from bot.model.nucleus import TOP_P, choose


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


def vocabulary_odds(random, size=20_000):
    """Log probabilities that fall off at some rate, from nearly flat to nearly certain."""
    logits = -random.uniform(0.5, 4) * np.log(random.permutation(size) + random.uniform(0.3, 5))
    return (logits - np.logaddexp.reduce(logits)).astype(np.float32)


@pytest.mark.parametrize("temperature", [0.2, 0.8, 1, 1.5])
@pytest.mark.parametrize("reach", [nucleus.REACH, 5])  # with less, more depends on the bound
def test_the_nucleus_is_that_of_the_whole_vocabulary(monkeypatch, temperature, reach):
    monkeypatch.setattr(nucleus, "REACH", reach)
    random = np.random.default_rng(0)
    for case in range(60):
        logprobs = vocabulary_odds(random)
        if case % 3 == 0:  # as a grammar leaves them
            logprobs[random.random(len(logprobs)) < 0.9] = -np.inf
        exact = np.exp(logprobs.astype(float) / temperature)
        exact /= exact.sum()

        indices, odds = nucleus.nucleus(logprobs, temperature)

        inside = exact[indices]
        assert inside.min() >= np.delete(exact, indices).max()
        assert inside.sum() - inside.min() - 1e-5 < TOP_P < inside.sum() + 1e-5
        np.testing.assert_allclose(odds, inside / exact.max(), rtol=1e-3)


def test_a_confident_model_is_sampled_without_weighing_its_whole_vocabulary(monkeypatch):
    logprobs = np.full(100_000, np.log(1e-8), np.float32)
    logprobs[[5, 70_000]] = np.log([0.6, 0.399])
    sizes, exp = [], np.exp
    monkeypatch.setattr(np, "exp", lambda values: sizes.append(len(values)) or exp(values))

    assert {choose(logprobs, 0.8, np.random.default_rng(s)) for s in range(20)} == {5, 70_000}
    assert max(sizes) == 2


def test_neighbours_are_drawn_by_their_odds():
    odds = np.repeat([4, 3, 2, 1], 5) / 50  # the least likely tie at the cut, so all are in

    drawn = np.array(shares(odds, 1))

    assert (4000 * (drawn - odds) ** 2 / odds).sum() < 43.8  # chi-squared at 0.1%


def test_a_change_at_the_cut_leaves_the_other_draws_as_they_were():
    def draws(odds):
        random = np.random.default_rng(1)
        return [choose(np.log(np.array(row, np.float32)), 1, random) for row in odds]

    usual = [[0.03, 0.5, 0.44, 0.02, 0.01]] * 200
    wider = [[0.03, 0.5, 0.415, 0.028, 0.027]] * 200

    assert draws([[0.96, 0.04], *usual])[1:] == draws([[0.94, 0.06], *usual])[1:]
    assert sum(a != b for a, b in zip(draws(usual), draws(wider), strict=True)) < 20

"""Shared rows and guesses, on a stand-in whose odds depend on all that a sequence holds."""

import zlib
from collections import defaultdict

import numpy as np
import pytest

from bot.model.sampling import Draft
from bot.model.stepping import guess, step
from bot.model.vocabulary import Vocabulary
from bot.model.wire import Complete

LETTERS = "abcdefghijkl"
END = len(LETTERS)
VOCABULARY = Vocabulary(None, [*map(str.encode, LETTERS), b""], {}, {END}, (), "", "", "")
PROMPT = [*range(END), *range(END)]


def odds(tokens, sureness):
    """It mostly goes on through the alphabet, as the prompt does."""
    logits = np.random.default_rng(zlib.crc32(bytes(tokens))).normal(size=END + 1)
    logits[(tokens[-1] + 1) % END] += sureness
    return (logits - np.logaddexp.reduce(logits)).astype(np.float32)


class Cache:
    recurrent = False

    def __init__(self, sureness):
        self.held = defaultdict(lambda: list(PROMPT))
        self.sureness, self.steps, self.rows = sureness, 0, 0

    def read(self, inputs):
        self.steps, self.rows = self.steps + 1, self.rows + len(inputs)
        found = []
        for item in inputs:
            held = self.held[item.sequence]
            assert item.position == len(held)
            held.append(item.token)
            found += [odds(held, self.sureness)] * item.predict
        return found

    def share(self, source, target, length, start):
        assert start == len(self.held[target])
        self.held[target] += self.held[source][start:length]

    def truncate(self, sequence, length):
        del self.held[sequence][length:]


def opened(n, temperature, seed, sureness, max_tokens=40):
    request = Complete((), "", n, temperature, max_tokens, "ka", seed, None)
    drafts = [Draft(request, index, VOCABULARY) for index in range(n)]
    for draft in drafts:
        draft.prompt, draft.position = PROMPT, len(PROMPT)
        draft.extend(odds(PROMPT, sureness))
    return drafts


def decode(drafts, sureness):
    cache = Cache(sureness)
    while running := {i: draft for i, draft in enumerate(drafts) if not draft.over}:
        step(cache, running)
    return cache


@pytest.mark.parametrize("n", [1, 2, 3, 4, 7])
@pytest.mark.parametrize(("temperature", "sureness"), [(0, 3), (0.8, 2), (0.8, 5)])
def test_samples_are_those_of_one_token_at_a_time(n, temperature, sureness):
    for seed in range(10):
        plain, quick = (opened(n, temperature, seed, sureness) for _ in range(2))
        for draft in plain:
            while not draft.over:
                draft.extend(odds([*PROMPT, *draft.tokens], sureness))

        decode(quick, sureness)

        assert [draft.sample() for draft in quick] == [draft.sample() for draft in plain]


def test_four_equal_copies_of_the_prompt_take_four_tokens_a_step_in_four_rows():
    drafts = opened(4, 0.8, 0, sureness=50, max_tokens=41)

    cache = decode(drafts, sureness=50)

    assert {draft.sample().text for draft in drafts} == {(LETTERS * 4)[:41]}
    assert (cache.steps, cache.rows) == (10, 40)


def test_no_guess_takes_more_of_the_cache_than_the_token_cap():
    cache = decode(opened(1, 0, 0, sureness=50, max_tokens=7), sureness=50)

    assert len(cache.held[0]) == len(PROMPT) + 6


@pytest.mark.parametrize(
    ("tokens", "match", "found"),
    [
        ([1, 2, 3, 1, 2, 4, 5, 1, 2], 2, [4, 5, 1, 2]),
        ([1, 2, 3, 9, 2], 2, []),
        ([1, 2], 2, []),
        ([1, 1], 0, []),
    ],
)
def test_a_guess_is_what_followed_the_latest_match(tokens, match, found):
    assert guess(tokens, match) == found

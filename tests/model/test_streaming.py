"""Streams from the real 135M model, and from a model that has none."""

import itertools
from dataclasses import replace

from bot.model.streaming import complete, stream
from bot.model.wire import Complete
from bot.task import Completion, Message, Sample

WORDS = Complete((Message("user", "Tell me a story."),), "Once", 12, 1.0, 40, r"[,.]", seed=3)


def samples(parts):
    return [sample for part in parts for sample in part.samples]


def test_a_stream_gives_each_sample_once_and_the_short_ones_early(tiny):
    parts = list(stream(tiny, WORDS, 12))

    lengths = [sample.tokens for sample in samples(parts)]
    assert len(lengths) == 12
    assert lengths[0] < lengths[-1]
    assert len(parts) > 2
    assert parts[1].pending_tokens > parts[-1].pending_tokens == 0


def test_a_narrow_stream_starts_a_sample_whenever_one_ends(tiny):
    parts = list(stream(tiny, replace(WORDS, max_tokens=3, stop=None), 4))

    assert len(samples(parts)) == 12
    assert max(len(part.samples) for part in parts) <= 4


def test_a_stream_that_is_left_midway_does_not_disturb_the_next_call(tiny):
    question = Complete((Message("user", "What is the capital of France?"),), n=2, max_tokens=12)
    before = complete(tiny, question).samples
    parts = stream(tiny, WORDS, 8)
    assert list(itertools.islice(parts, 2))[-1].pending_tokens

    after = complete(tiny, question).samples

    assert [sample.text for sample in after] == [sample.text for sample in before]
    assert list(parts) == []


def test_a_stream_ends_at_its_deadline(tiny):
    assert samples(stream(tiny, replace(WORDS, seconds=0), 4)) == []


class Plain:
    def __init__(self):
        self.calls = []

    def complete(self, messages, prefill, n, *, seed, **_):
        self.calls.append((n, seed))
        return Completion((Sample("x", 1, 0.0, True),) * n, 5)


def test_a_model_without_streams_is_asked_in_small_batches_with_their_own_seeds():
    model = Plain()
    parts = stream(model, replace(WORDS, n=10), 16)

    next(parts)
    assert len(model.calls) == 1
    list(parts)
    assert [n for n, _ in model.calls] == [4, 4, 2]
    assert len({seed for _, seed in model.calls}) == 3
    assert list(stream(model, replace(WORDS, seconds=0), 16)) == []

"""`complete` on the real 135M model, through the child process."""

import math
import re

import pytest

from bot.errors import PromptTooLongError
from bot.task import Message

ADD = [Message("user", "Write a Python function add(a, b) that adds two numbers.")]
HEAD = '```python\ndef add(a, b):\n    """Return the sum of a and b.'
STORY = [Message("user", "Tell me a long story.")]


def texts(completion):
    return [sample.text for sample in completion.samples]


def test_a_prefilled_function_is_continued_up_to_the_stop(tiny):
    (sample,) = tiny.complete(ADD, HEAD + '"""', stop=r"\n+\S").samples

    assert sample.text == "\n    return a + b"
    assert sample.finished
    assert -1 < sample.logprob < 0


def test_an_answer_ends_at_the_models_end_token(tiny):
    (sample,) = tiny.complete([Message("user", "What is the capital of France?")]).samples

    assert "Paris" in sample.text
    assert "<|" not in sample.text
    assert sample.finished


def test_the_token_cap_leaves_a_sample_unfinished(tiny):
    (sample,) = tiny.complete(STORY, max_tokens=5).samples

    assert (sample.tokens, sample.finished) == (5, False)


def test_the_answer_is_the_same_wherever_the_prefill_ends(tiny):
    whole = HEAD + '"""\n    return a + b'

    for end in range(len(HEAD) + 1, len(whole)):
        rest = texts(tiny.complete(ADD, whole[:end], stop=r"\n+\S", max_tokens=12))[0]
        assert whole[:end] + rest == whole


def test_an_assert_is_the_same_after_a_bracket_or_a_space(tiny):
    start = "```python\nassert same([1]) == [1]\nassert same([2]) == [2]\nassert same"
    (line,) = texts(tiny.complete(ADD, start, stop="\n"))

    for ending in ("(", "([", "]", ") == "):
        end = line.index(ending) + len(ending)
        assert texts(tiny.complete(ADD, start + line[:end], stop="\n")) == [line[end:]]


def test_a_character_of_several_tokens_comes_back_whole(tiny):
    completion = tiny.complete([Message("user", "Repeat: 龘🦀")], "龘🦀 " * 6 + "龘", stop=" ")

    assert texts(completion) == ["🦀"]


def test_the_seed_decides_the_samples_and_each_has_its_own(tiny):
    def sample(n, seed):
        return texts(tiny.complete(STORY, n=n, temperature=1, max_tokens=8, seed=seed))

    sample(1, 0)  # so that the calls below find the same prefix in the cache
    first = sample(4, 1)

    assert len(set(first)) == 4
    assert sample(4, 1) == first
    assert sample(4, 2) != first


def test_samples_in_one_batch_do_not_see_each_other(tiny):
    count = [Message("user", "Count to twenty.")]

    completion = tiny.complete(count, "1, 2, 3, 4, 5, ", n=20, stop=", 9")

    assert texts(completion) == ["6, 7, 8"] * 20  # more than one batch holds


def test_a_shared_prefix_is_evaluated_once(tiny):
    specification = "The function mirror(text) returns its argument backwards. " * 8

    first = tiny.complete([Message("user", specification + "Write it.")], n=4, max_tokens=1)
    second = tiny.complete([Message("user", specification + "Test it.")], n=4, max_tokens=1)

    assert 80 < first.prompt_tokens < 160
    assert second.prompt_tokens < 15


def test_samples_that_do_not_fit_together_run_one_after_another(tiny):
    completion = tiny.complete(ADD, HEAD + '"""', n=3, max_tokens=8000, stop=r"\n+\S")

    assert texts(completion) == ["\n    return a + b"] * 3


@pytest.mark.parametrize(
    ("content", "max_tokens"),
    [("word " * 9000, 1), ("word", 8192), ("x" * 3_000_000, 1)],
    ids=["tokens", "answer", "characters"],
)
def test_a_prompt_that_does_not_fit_is_refused_and_the_model_goes_on(tiny, content, max_tokens):
    with pytest.raises(PromptTooLongError, match="context of 8192 tokens"):
        tiny.complete([Message("user", content)], max_tokens=max_tokens)

    assert tiny.complete(ADD, max_tokens=1).samples[0].tokens == 1


def test_the_deadline_stops_the_reading_of_a_prompt(tiny):
    completion = tiny.complete([Message("user", "word " * 7000)], n=2, seconds=0.3)

    assert completion.prompt_tokens < 7000
    assert [(s.text, s.finished) for s in completion.samples] == [("", False)] * 2


def test_the_deadline_stops_the_writing_and_the_next_call_is_unharmed(tiny):
    endless = tiny.complete(STORY, "la " * 40, n=2, max_tokens=4000, seconds=1)

    assert all(sample.tokens < 4000 and not sample.finished for sample in endless.samples)
    assert texts(tiny.complete(ADD, HEAD + '"""', stop=r"\n+\S")) == ["\n    return a + b"]


@pytest.mark.parametrize("text", ["\ud800", "\0", "\r\n\ufeff", "{{ 1 / 0 }}", ""], ids=ascii)
def test_any_text_can_be_a_prompt(tiny, text):
    (sample,) = tiny.complete([Message("user", text)], text, max_tokens=1, seconds=math.inf).samples

    assert sample.tokens == 1


def test_a_callers_mistake_is_not_blamed_on_the_engine(tiny):
    with pytest.raises(ValueError, match="max_tokens"):
        tiny.complete(ADD, max_tokens=0)
    with pytest.raises(re.error):
        tiny.complete(ADD, stop="(")

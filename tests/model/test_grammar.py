"""Grammars on the real 135M model."""

import re

import pytest

from bot.errors import EngineError
from bot.task import Message

STORY = [Message("user", "Tell me a long story.")]
FRANCE = [Message("user", "What is the capital of France?")]
SCORES = r"""
root ::= score "\nRelevance: " score "\nVerdict: " ("yes" | "no")
score ::= [0-9] | "10"
"""


@pytest.mark.parametrize("prefill", ["", "Clarity:", "Clarity: "])
def test_each_sample_of_a_batch_has_its_own_place_in_the_grammar(tiny, prefill):
    samples = tiny.complete(STORY, prefill, n=5, temperature=1.5, grammar=SCORES).samples

    for sample in samples:
        assert re.fullmatch(r"(\d|10)\nRelevance: (\d|10)\nVerdict: (yes|no)", sample.text)
        assert sample.finished
    assert len({sample.text for sample in samples}) > 1


def test_samples_that_wait_for_room_start_the_grammar_afresh(tiny):
    samples = tiny.complete(STORY, n=20, temperature=1, grammar="root ::= [0-9]{2}").samples

    assert [bool(re.fullmatch(r"\d\d", sample.text)) for sample in samples] == [True] * 20


@pytest.mark.parametrize(("end", "rest"), [("is ", "Paris"), ("is Pa", "ris"), ("is", " Paris")])
def test_the_model_chooses_within_the_grammar_wherever_the_prefill_ends(tiny, end, rest):
    grammar = f'root ::= "Rome" | " Rome" | "nama" | "{rest}"'

    (sample,) = tiny.complete(FRANCE, f"The capital of France {end}", grammar=grammar).samples

    assert sample.text == rest


def test_a_grammar_may_force_characters_of_several_tokens(tiny):
    (sample,) = tiny.complete(STORY, "A ", grammar='root ::= "龘🦀"').samples

    assert (sample.text, sample.finished) == ("龘🦀", True)


def test_a_control_token_does_not_pass_for_its_name(tiny):
    (sample,) = tiny.complete(FRANCE, "Paris.", grammar='root ::= "<|im_start|>"').samples

    assert sample.text == "<|im_start|>"


def test_the_stop_and_the_token_cap_still_hold(tiny):
    grammar = 'root ::= "a;b;" [a-z ]{200}'

    (stopped,) = tiny.complete(STORY, grammar=grammar, stop=";b").samples
    (capped,) = tiny.complete(STORY, grammar=grammar, max_tokens=6).samples

    assert (stopped.text, stopped.finished) == ("a", True)
    assert (capped.tokens, capped.finished) == (6, False)


@pytest.mark.parametrize("grammar", ["root ::= (", 'other ::= "a"', 'root ::= root "a"', ""])
def test_a_bad_grammar_is_refused_and_the_model_goes_on(tiny, grammar):
    with pytest.raises(EngineError, match="could not parse the grammar"):
        tiny.complete(STORY, grammar=grammar)

    assert "Paris" in tiny.complete(FRANCE, max_tokens=12).samples[0].text

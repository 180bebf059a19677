"""Who `auto` asks what, and when it stops."""

import re

import pytest

from bot.agents import programmer
from bot.budget import Clock
from bot.model.limits import REMOTE, SMALL
from bot.search import auto
from bot.task import Limits, Verdict
from tests.search.cast import RIGHT, Cast, bodies, fill, wrong


def test_a_right_first_answer_is_tested_and_nothing_more_is_written(project):
    model = Cast(write=[RIGHT], tests=["assert scale(7) == 21"])

    assert fill(project, "auto", model).verdict is Verdict.VERIFIED
    assert model.roles == "write tests"


def test_samples_come_before_the_one_repair_and_after_it(project):
    model = Cast(write=[*wrong(17), RIGHT], repair=["return -x"])

    outcome = fill(project, "auto", model)

    assert model.roles == "write write write repair write write write write write tests"
    assert (outcome.verdict, bodies(outcome)[0]) == (Verdict.VERIFIED, RIGHT)
    assert len({call.options["seed"] for call in model.calls if call.role == "write"}) == 8


def test_only_the_first_answer_is_asked_to_be_short(project):
    model = Cast(write=[*wrong(1), RIGHT])

    fill(project, "auto", model)

    first, *later = model.prompts("write")
    assert first.endswith("in Python. Keep it short, with no comments.")
    assert {prompt.rpartition("\n")[2] for prompt in later} == {"Implement `scale` in Python."}


def test_the_search_gives_up_when_nothing_is_gained(project, monkeypatch):
    monkeypatch.setattr(auto, "PATIENCE", 16)
    model = Cast(write=wrong(99), repair=["return -x"])

    outcome = fill(project, "auto", model)

    assert (outcome.verdict, outcome.out_of_time) == (Verdict.UNSOLVED, False)
    assert model.roles == "write write write repair write"


def test_a_model_that_repeats_itself_is_given_other_first_words(project):
    model = Cast(write=["return -x"], repair=["return -x"])
    prefills, complete = [], model.complete

    def noted(messages, prefill, *arguments, **options):
        prefills.append(prefill.rpartition("\n")[2].lstrip())
        return complete(messages, prefill, *arguments, **options)

    model.complete = noted
    fill(project, "auto", model)

    assert list(dict.fromkeys(prefills)) == ["", *auto.OPENINGS]


@pytest.mark.parametrize(("seconds", "width"), [(0, Limits.wide), (50, Limits.narrow)])
def test_a_wide_batch_is_begun_only_if_there_is_time_to_end_it(
    project, monkeypatch, seconds, width
):
    widths, stream, clock = [], programmer.stream, Clock()

    def slow(talk, width, *arguments, **options):
        widths.append(width)
        for batch in stream(talk, width, *arguments, **options):
            clock.skipped += seconds * 2
            yield batch

    monkeypatch.setattr(programmer, "stream", slow)
    fill(
        project,
        "auto",
        Cast(write=[*wrong(9), RIGHT], repair=["return -x"]),
        time_limit=300,
        clock=clock,
    )

    assert widths[:2] == [Limits.narrow, width]


NO_EXAMPLES = 'def scale(x):\n    """Multiply by three."""\n    raise NotImplementedError\n'
SIGNED = ["\n".join(f"assert scale({x}) == {x * 3}" for x in (1, 2, 3, -1))]


def test_ever_more_agreement_against_the_predictions_is_no_gain(project, monkeypatch):
    monkeypatch.setattr(auto, "PATIENCE", 8)
    model = Cast(write=[f"return x * 2 + {n} * 0" for n in range(40)], tests=SIGNED)

    outcome = fill(project, "auto", model, NO_EXAMPLES)

    assert (outcome.verdict, outcome.evidence.agreeing) == (Verdict.UNSOLVED, 13)


def test_few_that_confirm_every_prediction_outrank_many_that_share_a_slip(project):
    slips = [f"return abs(x) * 3 + {n} * 0" for n in range(6)]
    model = Cast(write=[RIGHT, *slips, "return 3 * x", "return x + x + x"], tests=SIGNED)

    outcome = fill(project, "auto", model, NO_EXAMPLES)

    assert (outcome.verdict, bodies(outcome)[0]) == (Verdict.PLAUSIBLE, RIGHT)
    assert outcome.evidence.agreeing == 3


LABEL = '''
def label(n):
    """Write the number after an N.

    >>> label(5)
    'N5'
    >>> label(12)
    'N12'
    """
    raise NotImplementedError
'''
LABELS = ["assert label(7) == 'N7'\nassert label(300) == 'N300'"]
LUCK = "other candidates confirms this code"


def misses(count):
    return [f"return 'M{n}' + str(n)" for n in range(count)]


def test_a_near_miss_is_mended_without_the_model(project):
    model = Cast(write=["return f'N{n:02d}'"], tests=LABELS)

    outcome = fill(project, "auto", model, LABEL)

    assert (outcome.verdict, bodies(outcome)[0]) == (Verdict.VERIFIED, "return f'N{n}'")
    assert "repair" not in model.roles


def test_two_tweaks_of_one_body_are_no_second_opinion(project):
    model = Cast(write=["return f'N{n:02d}'"], tests=LABELS)

    assert fill(project, "auto", model, LABEL).evidence.agreeing == 1


def test_two_agreeing_samples_outrank_an_earlier_one(project):
    passing = ["return f'N{n % 100}'", "return f'N{n}'", "return 'N' + str(n)"]
    model = Cast(write=[*misses(4), passing[0], *misses(3), *passing[1:]], tests=LABELS)

    outcome = fill(project, "auto", model, LABEL)

    assert (bodies(outcome)[0], outcome.evidence.agreeing) == (passing[1], 2)
    assert not any(LUCK in warning for warning in outcome.warnings)


@pytest.mark.parametrize(
    ("first", "predicted"), [("return x % 7 * 3", 21), ("return x + x + x", 22)]
)
def test_a_first_answer_that_contradicts_a_prediction_gets_a_second_opinion(
    project, first, predicted
):
    model = Cast(write=[first, RIGHT, "return 3 * x"], tests=[f"assert scale(7) == {predicted}"])

    outcome = fill(project, "auto", model)

    assert model.roles == "write tests write"
    assert (bodies(outcome)[0] == first) == (predicted == 22)
    assert outcome.evidence.agreeing > 1


class AtOnce(Cast):
    def expect(self, request):
        return True


@pytest.mark.parametrize(
    ("predicted", "is_enough"),
    [({7: 21, 9: 27}, True), ({7: 21}, False), ({7: 21, 9: 27, 4: 13}, False)],
)
def test_predictions_that_came_with_the_first_answer_can_confirm_a_sample(
    project, predicted, is_enough
):
    tests = [f"assert scale({x}) == {result}" for x, result in predicted.items()]
    model = AtOnce(write=[*wrong(4), RIGHT, "return 3 * x"], tests=tests)

    outcome = fill(project, "auto", model)

    assert model.roles == "write tests write" + " write" * (not is_enough)
    assert outcome.verdict is Verdict.VERIFIED


def test_a_lone_find_among_many_is_pushed_with_a_warning(project):
    model = Cast(write=[*misses(8), "return f'N{n}'"], tests=LABELS)

    outcome = fill(project, "auto", model, LABEL)

    assert outcome.verdict is Verdict.VERIFIED
    assert f"None of the 8 {LUCK}, so it may pass by luck." in outcome.warnings
    assert model.roles == "write write write write write tests"


def test_with_little_time_left_the_designer_goes_before_a_second_opinion(project, monkeypatch):
    monkeypatch.setattr(auto, "LAST_CALL", 1)
    model = Cast(write=[*misses(8), "return f'N{n}'"], tests=["assert label(7) == 'N7'"])

    fill(project, "auto", model, LABEL)

    assert model.roles == "write write write tests write write"


@pytest.mark.parametrize(
    ("limits", "samples", "kept"),
    [
        (SMALL, 4, "[\n        1]) == 2"),
        (REMOTE, 2, "[\n        1]) == 2\n    assert label(3) == 4"),
    ],
)
def test_a_local_designer_writes_one_assertion_a_sample(project, limits, samples, kept):
    model = Cast(write=["return f'N{n}'"], tests=LABELS)
    model.limits, counts, complete = limits, [], model.complete
    model.complete = lambda m, p, n, **options: counts.append(n) or complete(m, p, n, **options)

    fill(project, "auto", model, LABEL)

    answer = "[\n        1]) == 2\n    assert label(3) == 4\nprint()"
    assert (counts[-1], re.split(model.calls[-1].options["stop"], answer)[0]) == (samples, kept)


def test_the_designer_goes_on_from_peoples_examples(project):
    model = Cast(write=["return f'N{n}'"], tests=LABELS)
    prefills, complete = [], model.complete

    def noted(messages, prefill, *arguments, **options):
        prefills.append(prefill)
        return complete(messages, prefill, *arguments, **options)

    model.complete = noted
    fill(project, "auto", model, LABEL)

    assert prefills[-1].endswith(
        "    assert label(5) == 'N5'\n    assert label(12) == 'N12'\n    assert label("
    )

"""Who `auto` asks what, and when it stops."""

from bot.strategies import auto
from bot.task import Verdict
from tests.strategies.cast import RIGHT, Cast, bodies, fill, wrong


def test_a_right_first_answer_is_tested_and_nothing_more_is_written(project):
    model = Cast(write=[RIGHT], tests=["assert scale(7) == 21"])

    assert fill(project, "auto", model).verdict is Verdict.VERIFIED
    assert model.roles == "write tests"


def test_samples_come_before_the_one_repair_and_after_it(project):
    model = Cast(write=[*wrong(17), RIGHT], repair=["return -x"])

    outcome = fill(project, "auto", model)

    assert model.roles == "write write write repair write write write tests"
    assert (outcome.verdict, bodies(outcome)[0]) == (Verdict.VERIFIED, RIGHT)
    assert len({call.options["seed"] for call in model.calls if call.role == "write"}) == 6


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

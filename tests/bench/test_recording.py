import itertools
from dataclasses import replace

import pytest

from bot.bench.recording import Recording
from bot.bench.rows import read_run
from bot.budget import Budget, Clock
from bot.errors import StubwrightError
from bot.model.streaming import complete
from bot.model.wire import Complete
from bot.progress import Silent
from bot.task import Completion, Message, Sample
from tests.bench.making import BODIES, DOUBLE, SQUARE, write_suite
from tests.scripted import ScriptedModel

ASK = Complete((Message("user", "Count."),), n=5, seconds=1000)


class Slow:
    """Each sample takes ten seconds on its clock."""

    name = "slow"

    def __init__(self):
        self.opened = self.written = 0
        self.clock = Clock()

    def open(self, spec, progress):
        self.opened += 1
        self.clock.skipped += 500 * (self.opened > 1)
        return self

    def complete(self, messages, prefill, n, *, seed, **_):
        return next(self.stream(replace(ASK, seed=seed), 1))

    def stream(self, request, width):
        for index in range(min(request.n, int(request.seconds // 10) + 1)):
            self.written += 1
            self.clock.skipped += 10
            yield Completion((Sample(f"{request.seed}-{index}", 1, 0.0, True),), 0)

    def close(self):
        pass


@pytest.fixture
def slow():
    return Slow()


@pytest.fixture
def reopen(slow, tmp_path):
    recording = Recording(tmp_path / "answers", slow.open, slow.clock)
    return lambda: recording.open("slow", Silent())


def texts(parts):
    return [sample.text for part in parts for sample in part.samples]


def test_a_known_call_needs_no_model_and_costs_the_time_that_it_took(slow, reopen):
    first = complete(reopen(), ASK)
    clock = Budget(100, slow.clock)

    assert complete(reopen(), replace(ASK, seconds=99)) == first
    assert (slow.opened, slow.written) == (1, 1)
    assert 10 <= clock.spent < 20


@pytest.mark.parametrize("change", [{"seed": 1}, {"prefill": "1"}, {"temperature": 0.5}])
def test_another_request_is_asked_anew(slow, reopen, change):
    complete(reopen(), ASK)
    complete(reopen(), replace(ASK, **change))

    assert slow.written == 2


def test_a_replay_is_cut_by_a_shorter_limit(reopen):
    list(reopen().stream(ASK, 4))

    assert texts(reopen().stream(replace(ASK, seconds=25), 4)) == ["0-0", "0-1"]


def test_a_stream_goes_on_past_its_recording_without_paying_twice(slow, reopen):
    list(itertools.islice(reopen().stream(ASK, 4), 2))
    clock = Budget(1000, slow.clock)

    assert texts(reopen().stream(ASK, 4)) == [f"0-{index}" for index in range(5)]
    assert 50 <= clock.spent < 70
    assert len(list(reopen().stream(ASK, 4))) == 5
    assert (slow.opened, slow.written) == (2, 7)


def test_a_call_that_the_limit_cut_is_repeated_when_there_is_more_time(reopen):
    assert len(list(reopen().stream(replace(ASK, seconds=15), 4))) == 2

    assert texts(reopen().stream(ASK, 4)) == [f"0-{index}" for index in range(5)]


def test_a_damaged_file_is_recorded_again(slow, reopen, tmp_path):
    first = complete(reopen(), ASK)
    (file,) = (tmp_path / "answers").iterdir()
    file.write_bytes(file.read_bytes()[:40])

    assert complete(reopen(), ASK) == complete(reopen(), ASK) == first
    assert slow.written == 2


def test_a_folder_that_cannot_be_written_is_named(reopen, tmp_path):
    (tmp_path / "answers").touch()

    with pytest.raises(StubwrightError, match=r"Cannot record in .*answers"):
        complete(reopen(), ASK)


def test_a_replayed_run_has_the_same_answers_and_says_that_it_is_one(bench, monkeypatch, tmp_path):
    suite = write_suite(tmp_path / "suite.jsonl", DOUBLE, SQUARE)
    for name, model in (("first", ScriptedModel(BODIES)), ("second", ScriptedModel())):
        monkeypatch.setattr("bot.model.open_model", model.open)
        assert bench("run", "--suite", suite, "--out", name, "--record", "answers")[0] == 0

    first, second = (read_run(tmp_path / name).values() for name in ("first", "second"))
    assert model.prompts == []
    assert [(r.body, r.tokens, r.right) for r in second] == [
        (r.body, r.tokens, r.right) for r in first
    ]
    assert [row.replayed for row in (*first, *second)] == [False, False, True, True]
    assert "replayed" in bench("report", "second")[1]
    assert "replayed" not in bench("report", "first")[1]

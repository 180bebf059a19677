import itertools

import pytest

from bot.bench.stopwatch import Stopwatch
from bot.budget import Clock
from bot.model import streaming
from bot.model.wire import Complete
from bot.progress import Silent
from bot.task import Completion
from tests.bench.making import BODIES, DOUBLE, load, row, run, write_rows, write_suite
from tests.scripted import ScriptedModel


class Still(Clock):
    def now(self):
        return self.skipped


class Slow:
    name = "slow"

    def __init__(self, clock):
        self.clock = clock
        clock.skipped += 100

    def complete(self, *arguments, **options):
        self.clock.skipped += 3
        return Completion((), 0)


class SlowStream(Slow):
    def stream(self, request, width):
        while True:
            yield self.complete()


@pytest.mark.parametrize("kind", [Slow, SlowStream])
def test_only_the_waits_for_answers_count(kind):
    clock = Still()
    watch = Stopwatch(lambda spec, progress: kind(clock), clock)
    model = watch.open("slow", Silent())

    model.complete([])
    for _ in itertools.islice(streaming.stream(model, Complete((), "", 64), 4), 2):
        clock.skipped += 50

    assert watch.seconds == 9


def test_each_row_has_its_own_models_seconds(tmp_path):
    clock = Still()

    class Model(ScriptedModel):
        def complete(self, *arguments, **options):
            clock.skipped += 7
            return super().complete(*arguments, **options)

    suite = write_suite(tmp_path / "suite.jsonl", DOUBLE, DOUBLE | {"task_id": "again"})

    rows = run(load(suite), tmp_path / "rows.jsonl", Model(BODIES), clock=clock)

    assert [row.model_seconds for row in rows] == [7, 7]


def test_the_overhead_leaves_out_rows_that_do_not_give_it(bench, tmp_path):
    rows = [
        row("a", run_seconds=90, model_seconds=80),
        row("b", run_seconds=10, model_seconds=0),
        row("c", run_seconds=500),
    ]

    output = bench("report", write_rows(tmp_path / "rows.jsonl", rows))[1]

    assert "| With start-up | Outside the model |" in output
    assert "| 200.0 | 20% |" in output

import filecmp
import itertools
from contextlib import closing

import pytest

from bot.model import hub, open_model, pull
from bot.model.pins import PINS
from bot.progress import Silent
from bot.task import Message


@pytest.mark.real_model
def test_a_checkpoint_becomes_a_q4_model_that_knows_things_and_is_all_that_stays(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("STUBWRIGHT_MODELS", str(tmp_path))
    pin = PINS["smollm2-135m"]

    with closing(open_model(pin.name, Silent())) as model:
        answer = model.complete([Message("user", "What is the capital of France?")], max_tokens=12)

    assert answer.samples[0].text.startswith("The capital of France is Paris")
    sizes = {path.name: path.stat().st_size for path in tmp_path.iterdir()}
    assert sizes == {pin.file_name: pin.size, f".{pin.file_name}.lock": 0}


def test_a_download_that_breaks_off_gives_the_same_file(tiny_file, tmp_path, monkeypatch):
    monkeypatch.setenv("STUBWRIGHT_MODELS", str(tmp_path))
    write, chunks = hub._Pipe.write, itertools.count()

    def breaking(pipe, chunk):
        if next(chunks) == 10:
            raise hub._DamagedError("it broke off")
        write(pipe, chunk)

    monkeypatch.setattr(hub._Pipe, "write", breaking)

    assert filecmp.cmp(pull("smollm2-135m", Silent()), tiny_file, shallow=False)
    assert next(chunks) > 20

from contextlib import closing

import pytest

from bot.model import open_model, pull
from bot.progress import Silent


@pytest.fixture(scope="session")
def tiny_file():
    return pull("smollm2-135m", Silent())


@pytest.fixture(scope="module")
def tiny(tiny_file):
    with closing(open_model(str(tiny_file), Silent())) as model:
        yield model

from contextlib import closing

import pytest

from bot.model import open_model, pull
from bot.progress import Silent


def pytest_itemcollected(item):
    if "tiny_file" in item.fixturenames:
        item.add_marker(pytest.mark.real_model)


@pytest.fixture(scope="session")
def tiny_file():
    return pull("smollm2-135m", Silent())


@pytest.fixture(scope="module")
def tiny(tiny_file):
    with closing(open_model(str(tiny_file), Silent())) as model:
        yield model

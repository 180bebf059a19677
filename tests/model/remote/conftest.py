from contextlib import ExitStack, closing

import pytest

from bot.model import opener
from bot.model.remote import client
from bot.progress import Silent
from bot.settings import KEY_VARIABLES, load_settings
from tests.model.remote.server import Server


@pytest.fixture(autouse=True)
def no_keys(monkeypatch):
    for variable in KEY_VARIABLES.values():
        monkeypatch.delenv(variable, raising=False)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(client, "PAUSES", (0.001,) * len(client.PAUSES))
    with closing(Server()) as server:
        yield server


@pytest.fixture
def connect():
    with ExitStack() as stack:

        def connect(url, key=None, progress=None):
            settings = load_settings(None, {"model": url, "model-key": key})
            return stack.enter_context(closing(opener(settings)(url, progress or Silent())))

        yield connect

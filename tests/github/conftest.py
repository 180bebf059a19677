import os

import pytest

from tests.github.contract import Contract, UnavailableError
from tests.github.standin import GitHub
from tests.github.world import BASE, World


@pytest.fixture(scope="session")
def contract_or_reason():
    try:
        return Contract()
    except UnavailableError as error:
        if os.environ.get("CI") == "true":
            raise
        return str(error)


@pytest.fixture
def contract(contract_or_reason):
    if isinstance(contract_or_reason, str):
        pytest.skip(contract_or_reason)
    return contract_or_reason


@pytest.fixture
def hub(tmp_path, contract_or_reason):
    """Every call of every test is held to GitHub's description, and none may force or leak."""
    with GitHub(tmp_path / "hub", BASE) as hub:
        yield hub
    for call in hub.calls:
        assert not (call.body or {}).get("force")
        assert hub.token not in str(call.body)
        if isinstance(contract_or_reason, Contract):
            contract_or_reason.check(call)


@pytest.fixture
def world(hub, tmp_path, capsys):
    return World(hub, tmp_path, capsys)

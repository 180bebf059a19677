import pytest

from tests.model.hub import Hub


@pytest.fixture(scope="session")
def hub():
    with Hub() as hub:
        yield hub


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch, hub):
    """An empty folder for models. No test may fetch one."""
    monkeypatch.setenv("STUBWRIGHT_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    for name in ("STUBWRIGHT_BAKED_MODELS", "VIRTUAL_ENV", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)
    yield tmp_path / "models"
    assert hub.requests == []

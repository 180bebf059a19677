import os

import pytest


@pytest.fixture(autouse=True)
def wheels(tmp_path, monkeypatch):
    """The only source of packages and interpreters; no environment is active."""
    for name in list(os.environ):
        if name.upper().startswith(("PIP_", "UV_", "VIRTUAL_ENV", "CONDA_")):
            monkeypatch.delenv(name)
    folder = tmp_path / "wheels"
    folder.mkdir()
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))
    monkeypatch.setenv("UV_PYTHON_INSTALL_MIRROR", folder.as_uri())
    return folder


@pytest.fixture
def repo(tmp_path):
    return tmp_path / "repo"

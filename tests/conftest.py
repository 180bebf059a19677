from contextlib import nullcontext

import pytest

from tests.project import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture(autouse=True)
def _rows_only_where_marked(request, monkeypatch):
    """Choosing rows of behaviour takes five runs in the sandbox for every solved function."""
    if not any(map(request.node.get_closest_marker, ("rows", "real_model"))):
        monkeypatch.setattr(
            "bot.judge.verdict._Entry.behaviour", lambda *_, **__: nullcontext(tuple)
        )
        monkeypatch.setattr("bot.judge.verdict._ROWS", ())

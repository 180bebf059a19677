import os
import shutil
from types import SimpleNamespace

import pytest

from bot.doctor import Level, models
from bot.model.pins import DEFAULT, PINS
from bot.settings import Settings
from tests.environment.making import lay

PIN = PINS[DEFAULT]


def stock(spec, **settings):
    return models.take_stock(spec, Settings(model=spec, **settings))


@pytest.mark.parametrize(
    ("spec", "name", "size"), [("auto", DEFAULT, PIN.size), ("a/b/c.gguf", "a/b/c.gguf", 0)]
)
def test_a_model_that_is_not_here_is_not_fetched(cache, spec, name, size):
    found, weights = stock(spec)

    assert (found.level, weights, cache.exists()) == (Level.WARNING, size, False)
    assert f"`stubwright model pull {name}`" in found.text


def test_a_hub_file_is_found_where_a_run_keeps_it(cache):
    lay(cache, {"hub/a/b/c.gguf": b"GGUF1"})

    found, weights = stock("a/b/c.gguf")

    assert (found.level, weights) == (Level.OK, 5)


def test_a_catalogue_model_must_be_whole(cache):
    lay(cache, {PIN.file_name: b"GGUF"})
    found = stock("AUTO").finding
    assert found.level is Level.FAULT
    assert "cut short. Delete it" in found.text

    os.truncate(cache / PIN.file_name, PIN.size)  # sparse
    assert stock(DEFAULT).finding.level is Level.OK


@pytest.mark.parametrize(
    ("spec", "remedy"),
    [
        ("smollm3", "Did you mean smollm3-3b?"),
        ("gone.gguf", "is not a file. Use auto"),
        ("page.gguf", "Download it again"),
        ("pointer.gguf", "git lfs pull"),
        ("ftp://models.test/v1", "Write it as https://"),
    ],
)
def test_a_model_that_a_run_would_refuse(tmp_path, monkeypatch, spec, remedy):
    monkeypatch.chdir(lay(tmp_path, {"page.gguf": "<html>", "pointer.gguf": "version git-lfs"}))

    found = stock(spec).finding

    assert found.level is Level.FAULT
    assert remedy in found.text


@pytest.mark.parametrize("cause", ["no folder that can be written", "1 MB free"])
def test_nowhere_to_store_it(cache, monkeypatch, cause):
    if "folder" in cause:
        cache.touch()
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**6))

    found = stock("auto").finding

    assert found.level is Level.FAULT
    assert f"{cause}. Set STUBWRIGHT_MODELS" in found.text


def test_a_server_is_not_contacted_and_its_password_not_shown(hub):
    url = hub.url.replace("://", "://maya:open-sesame@")

    plain, clashing = stock(url).finding, stock(url, model_key="key").finding

    assert (plain.level, clashing.level) == (Level.NOTE, Level.FAULT)
    assert "open-sesame" not in f"{plain}{clashing}"


def test_the_critic_counts_only_for_its_strategy():
    assert models.used_by(Settings(critic_model="b")) == ["auto"]
    with_critic = Settings(critic_model="b", strategy="planner-coder-critic")
    assert models.used_by(with_critic) == ["auto", "b"]

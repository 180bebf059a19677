"""Finding and fetching models, against a hub on loopback."""

import hashlib
import os
import subprocess
import sys
import threading
import time

import pytest

from bot.errors import Cancelled, StubwrightError
from bot.model import catalogue, pull
from bot.model.hub import stream
from bot.model.pins import DEFAULT, PINS, HubFile, Pin
from bot.model.store import obtain
from bot.progress import Silent
from tests.model.hub import REVISION, Hub

SEVEN = "qwen2.5-coder-7b"
WEAKER = "smollm2-1.7b"


def weights(name):
    return b"GGUF" + name.encode() * 1000


class Recorded:
    def __init__(self):
        self.steps, self.notices, self.transfers = [], [], []
        self.step, self.notice = self.steps.append, self.notices.append

    def transfer(self, label, done, total):
        self.transfers.append((done, total))


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("STUBWRIGHT_MODELS", str(tmp_path / "models"))
    monkeypatch.delenv("STUBWRIGHT_BAKED_MODELS", raising=False)
    return tmp_path / "models"


@pytest.fixture(autouse=True)
def hub(cache, monkeypatch):
    """Serves a small file under each name of the catalogue."""
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    monkeypatch.delenv("HF_TOKEN", raising=False)
    with Hub() as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        for name in PINS:
            data = hub.files[f"acme/{name}/model.gguf"] = weights(name)
            file = HubFile("model.gguf", hashlib.sha256(data).hexdigest())
            pin = Pin(name, f"acme/{name}", REVISION, (file,), "Q4_0", len(data))
            monkeypatch.setitem(PINS, name, pin)
        yield hub


def stored(cache):
    return [path for path in cache.rglob("*") if path.is_file() and path.stat().st_size]


def test_a_model_is_fetched_once_with_progress_and_no_token(hub, cache):
    progress = Recorded()

    path = pull("auto", progress)
    asked = len(hub.requests)

    assert path.read_bytes() == weights(DEFAULT)
    assert stored(cache) == [path]
    assert progress.transfers[-1] == (len(weights(DEFAULT)),) * 2
    assert hub.tokens == {None}
    assert pull(DEFAULT, Silent()) == path
    assert len(hub.requests) == asked


@pytest.mark.parametrize("faults", [[429, "half"], [503, 502], ["wrong"]], ids=str)
def test_a_passing_fault_is_retried_in_silence(hub, cache, faults, capfd, caplog):
    hub.faults = list(faults)

    path = pull(DEFAULT, Silent())

    assert path.read_bytes() == weights(DEFAULT)
    assert len(hub.downloads) == len(faults) + 1
    assert stored(cache) == [path]
    assert (*capfd.readouterr(), caplog.text) == ("", "", "")


@pytest.mark.parametrize(
    ("fault", "cause"), [("wrong", "sha256"), ("half", "out of reach"), (429, "HTTP 429")]
)
def test_a_lasting_fault_is_one_message_and_nothing_is_kept(hub, cache, fault, cause):
    hub.faults = [fault] * 100

    with pytest.raises(StubwrightError, match=cause):
        pull(DEFAULT, Silent())
    assert stored(cache) == []


def streamed(progress):
    pin, data = PINS[DEFAULT], bytearray()
    stream(pin.repository, pin.revision, pin.files[0], lambda: data.extend, progress)
    return data


FETCHES = {
    "catalogue": lambda progress: pull(DEFAULT, progress).read_bytes(),
    "named": lambda progress: pull(f"acme/{DEFAULT}/model.gguf", progress).read_bytes(),
    "streamed": streamed,
}


@pytest.mark.parametrize("kind", FETCHES)
@pytest.mark.parametrize("passed", [0, 1])
@pytest.mark.parametrize(
    ("headers", "seconds"),
    [({"RateLimit": '"resolvers";r=0;t=280'}, 281), ({"Retry-After": "90"}, 90), ({}, 60)],
)
def test_a_rate_limit_is_waited_out_as_told(hub, monkeypatch, kind, passed, headers, seconds):
    waits, progress = [], Recorded()
    monkeypatch.setattr(time, "sleep", waits.append)
    hub.limits = [None] * passed + [headers] * 2

    assert FETCHES[kind](progress) == weights(DEFAULT)
    assert waits == [seconds] * 2
    assert f"Waiting {seconds} s for the hub's rate limit" in progress.steps


@pytest.mark.parametrize(("told", "waited"), [("300", 600), ("86400", 0), ("0", 660)])
def test_waiting_for_the_hub_comes_to_an_end(hub, monkeypatch, told, waited):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    hub.limits = [{"Retry-After": told}] * 1000

    with pytest.raises(StubwrightError, match=r"rate limit.*HF_TOKEN"):
        pull(DEFAULT, Silent())
    assert sum(waits) == waited


@pytest.mark.parametrize("kind", FETCHES)
def test_the_token_goes_to_the_hub_and_not_where_it_redirects(hub, monkeypatch, kind):
    monkeypatch.setenv("HF_TOKEN", "hf_mine\n")
    with Hub() as hub.storage:
        hub.storage.files = hub.files

        assert FETCHES[kind](Silent()) == weights(DEFAULT)
    assert hub.tokens == {"Bearer hf_mine"}
    assert hub.storage.tokens == {None}


@pytest.mark.parametrize("kind", ["catalogue", "streamed"])
def test_an_expired_token_does_not_keep_a_public_model_away(monkeypatch, kind):
    monkeypatch.setenv("HF_TOKEN", "hf_expired")
    progress = Recorded()

    assert FETCHES[kind](progress) == weights(DEFAULT)
    assert "refused HF_TOKEN" in progress.steps[0]


@pytest.fixture
def split(hub):
    names = [f"acme/large/q4/coder-0000{n}-of-00003.gguf" for n in (1, 2, 3)]
    hub.files |= {name: weights(name) for name in names}
    return names


@pytest.mark.parametrize("named", [0, 1])
def test_every_shard_of_a_split_model_is_fetched_once(hub, cache, split, named):
    file = obtain(split[named], Silent())

    assert (file.name, file.path) == (split[0], cache / "hub" / split[0])
    assert [path.read_bytes() for path in sorted(stored(cache))] == list(map(weights, split))
    assert obtain(split[named], Silent()) == file
    assert hub.downloads == split


def test_a_lone_first_shard_in_the_cache_is_not_mixed_with_newer_ones(cache, split):
    first = cache / "hub" / split[0]
    first.parent.mkdir(parents=True)
    first.write_bytes(b"GGUF of an older revision")

    assert pull(split[0], Silent()) == first
    assert [path.read_bytes() for path in sorted(stored(cache))] == list(map(weights, split))


def test_a_split_model_is_kept_whole_or_not_at_all(hub, cache, split):
    hub.faults = [None, *["wrong"] * 3]
    with pytest.raises(StubwrightError, match=r"00002-of-00003.*sha256"):
        pull(split[0], Silent())
    del hub.files[split[2]]
    with pytest.raises(StubwrightError, match=r"refused .*00003-of-00003"):
        pull(split[0], Silent())

    assert stored(cache) == []


def test_a_missing_shard_of_a_local_model_is_named(tmp_path):
    first, second = (tmp_path / f"a-0000{n}-of-00002.gguf" for n in (1, 2))
    second.write_bytes(b"GGUF")
    with pytest.raises(StubwrightError, match=r"a-00001-of-00002\.gguf is missing"):
        pull(str(second), Silent())

    first.write_bytes(b"GGUF")
    assert pull(str(second), Silent()) == first


@pytest.mark.parametrize("status", [401, 403, 404, 503])
def test_auto_never_falls_back_to_a_weaker_model(hub, status):
    pull(WEAKER, Silent())
    del hub.files[f"acme/{DEFAULT}/model.gguf"]
    hub.refusal = status

    with pytest.raises(StubwrightError, match=f"refused.*HTTP {status}"):
        pull("auto", Silent())


def test_a_model_on_disk_needs_no_hub(hub):
    path = pull(WEAKER, Silent())
    hub.__exit__()

    assert pull(WEAKER, Silent()) == path
    with pytest.raises(StubwrightError, match="out of reach"):
        pull("auto", Silent())


def test_auto_does_not_hide_a_wrong_hash(hub):
    hub.files[f"acme/{DEFAULT}/model.gguf"] = b"GGUF, but another one"

    with pytest.raises(StubwrightError, match="sha256"):
        pull("auto", Silent())


def test_offline_mode_is_named_as_the_cause(hub, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)

    with pytest.raises(StubwrightError, match="HF_HUB_OFFLINE"):
        pull("auto", Silent())
    assert hub.requests == []


@pytest.mark.parametrize("interruption", [KeyboardInterrupt, Cancelled])
def test_an_interrupted_download_leaves_nothing(cache, interruption):
    class Interrupted(Silent):
        def transfer(self, label, done, total):
            raise interruption

    with pytest.raises(interruption):
        pull(DEFAULT, Interrupted())
    assert stored(cache) == []


def test_what_a_killed_run_left_is_cleared(cache):
    scratch = cache / f".{PINS[DEFAULT].file_name}.partial"
    scratch.mkdir(parents=True)
    (scratch / "model.gguf").write_bytes(b"GG")

    assert [pull(DEFAULT, Silent())] == stored(cache)


def test_two_processes_share_one_download(hub, cache):
    script = """if True:
        from bot.model import pull
        from bot.progress import Silent
        class Steps(Silent):
            def step(self, text):
                print(text, flush=True)
        pull("acme/smollm2-135m/model.gguf", Steps())
    """
    hub.faults = [held := threading.Event()]
    steps = []

    def listen(process):
        for line in process.stdout:
            steps.append(line)
            held.set()

    processes = [subprocess.Popen([sys.executable, "-c", script], stdout=-1) for _ in range(2)]
    for process in processes:
        threading.Thread(target=listen, args=(process,), daemon=True).start()

    assert [process.wait(60) for process in processes] == [0, 0]
    assert steps[0].startswith(b"Waiting for another process")
    assert len(hub.downloads) == len(stored(cache)) == 1


def test_a_file_on_the_hub_is_checked_against_the_hubs_hash(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_mine")
    hub.files["acme/private/q4/coder.gguf"] = b"GGUF coder"
    hub.faults = ["wrong"]

    file = obtain("acme/private/q4/coder.gguf", Silent())

    assert (file.name, file.path.read_bytes()) == ("acme/private/q4/coder.gguf", b"GGUF coder")
    assert "Bearer hf_mine" in hub.tokens


@pytest.mark.parametrize("spec", ["a/b/c.gguf", "./a/b/c.gguf", "~/a/b/c.gguf"])
def test_a_local_file_wins_and_is_named_without_its_folder(hub, tmp_path, monkeypatch, spec):
    (tmp_path / "a/b").mkdir(parents=True)
    (tmp_path / "a/b/c.gguf").write_bytes(b"GGUF")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))

    file = obtain(spec, Silent())

    assert (file.name, file.path) == ("c.gguf", tmp_path / "a/b/c.gguf")
    assert hub.requests == []


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("smollm-1.7b", "Did you mean smollm2-1.7b"),
        ("Qwen/Qwen2.5-Coder", "Unknown model"),
        ("", "Unknown model"),
        ("http://user:key@127.0.0.1/v1", "^The model is a URL, so there is no file"),
        ("absent.gguf", "is not a file"),
        ("acme/absent/model.gguf", "not a file here. The hub refused"),
        ("acme/a--b/model.gguf", "not a valid name"),
        ("acme/repo/../../../escape.gguf", "is not a file"),
        ("nul\0.gguf", "is not a file"),
        pytest.param("a/b/" + "c" * 5000 + ".gguf", "not a file", id="long"),
        ("pipe.gguf", "is not a file"),
        ("page.gguf", "not in the GGUF format"),
        ("pointer.gguf", "Git LFS pointer"),
    ],
)
def test_a_bad_name_is_explained(tmp_path, monkeypatch, spec, message):
    monkeypatch.chdir(tmp_path)
    os.mkfifo("pipe.gguf")
    (tmp_path / "page.gguf").write_text("<html>")
    (tmp_path / "pointer.gguf").write_text("version https://git-lfs.github.com/spec/v1\n")

    with pytest.raises(StubwrightError, match=message):
        pull(spec, Silent())


def test_a_cache_that_cannot_be_written_names_the_variable(cache):
    cache.write_text("a file, not a folder")

    with pytest.raises(StubwrightError, match="Set STUBWRIGHT_MODELS"):
        pull("auto", Silent())


@pytest.mark.parametrize(("variable", "under"), [("XDG_CACHE_HOME", ""), ("HOME", ".cache")])
def test_the_default_cache_is_the_users(tmp_path, monkeypatch, variable, under):
    monkeypatch.delenv("STUBWRIGHT_MODELS")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv(variable, str(tmp_path))

    assert pull(DEFAULT, Silent()).parent == tmp_path / under / "stubwright/models"


def test_in_the_image_auto_is_the_baked_model_and_others_go_to_the_cache(
    hub, cache, tmp_path, monkeypatch
):
    name = pull(WEAKER, Silent()).name
    monkeypatch.setenv("STUBWRIGHT_BAKED_MODELS", str(cache.rename(tmp_path / "baked")))
    hub.requests.clear()

    assert pull("auto", Silent()) == pull(WEAKER, Silent()) == tmp_path / "baked" / name
    assert hub.requests == []
    assert pull(SEVEN, Silent()).parent == cache
    assert [entry.name for entry in catalogue() if entry.default] == [WEAKER]


def test_the_catalogue_says_what_is_on_disk():
    pull(SEVEN, Silent())

    assert [entry.name for entry in catalogue() if entry.on_disk] == [SEVEN]
    assert [entry.name for entry in catalogue() if entry.default] == [DEFAULT]


@pytest.mark.parametrize("faults", [[], [503], ["half"], ["wrong", "half"]], ids=str)
def test_each_attempt_to_stream_a_file_starts_afresh(hub, faults):
    hub.faults = list(faults)
    pin, attempts = PINS[DEFAULT], []

    def start():
        attempts.append(bytearray())
        return attempts[-1].extend

    stream(pin.repository, pin.revision, pin.files[0], start, Silent())

    assert attempts[-1] == weights(DEFAULT)
    assert hub.tokens == {None}


def test_a_streamed_file_with_another_hash_is_refused(hub):
    hub.faults = ["wrong"] * 100
    pin = PINS[DEFAULT]

    with pytest.raises(StubwrightError, match="sha256"):
        stream(pin.repository, pin.revision, pin.files[0], lambda: len, Silent())

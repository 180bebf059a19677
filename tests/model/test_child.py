"""The engine's process: what it is given, and every way in which it ends."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import closing

import psutil
import pytest

from bot.errors import Cancelled, EngineError, StubwrightError
from bot.model import early_opener, local, open_model
from bot.progress import Silent
from bot.settings import Settings
from bot.task import Message

SLOW = [Message("user", "word " * 7000)]


@pytest.fixture
def start(tiny_file):
    models = []

    def start():
        before = set(psutil.Process().children())
        models.append(open_model(str(tiny_file), Silent()))
        (process,) = set(psutil.Process().children()) - before
        return models[-1], process

    yield start
    for model in models:
        model.close()


def test_the_engine_gets_no_secret_no_terminal_and_no_code_from_the_working_folder(
    start, tmp_path, monkeypatch
):
    for name in ("numpy.py", "sitecustomize.py", "bot/__init__.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("import os; os._exit(9)")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", ["", str(tmp_path), *sys.path])
    monkeypatch.setenv("INPUT_GITHUB-TOKEN", "ghs_secret")
    monkeypatch.setenv("HF_TOKEN", "hf_secret")

    _, process = start()

    assert "secret" not in " ".join(process.environ().values()).replace(sys.prefix, "")
    assert os.getsid(process.pid) == process.pid


@pytest.mark.parametrize(
    ("death", "cause"),
    [(signal.SIGILL, "SIGILL.*another processor"), (signal.SIGKILL, "SIGKILL.*memory")],
)
def test_an_engine_that_dies_at_work_gives_its_cause(start, death, cause):
    model, process = start()
    process.rlimit(psutil.RLIMIT_CORE, (0, 0))
    threading.Timer(0.2, process.send_signal, [death]).start()

    with pytest.raises(EngineError, match=cause):
        model.complete(SLOW)
    with pytest.raises(EngineError, match="has ended"):
        model.complete(SLOW)


def test_an_engine_that_died_between_calls_gives_its_cause(start):
    model, process = start()
    process.kill()
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)

    with pytest.raises(EngineError, match="SIGKILL"):
        model.complete(SLOW)


def test_an_engine_that_cannot_start_gives_its_last_words(start, tmp_path, monkeypatch):
    (tmp_path / "llama_cpp.py").write_text("raise OSError('libgomp.so.1 is missing')")
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])

    with pytest.raises(EngineError, match=r"status 1.*libgomp\.so\.1 is missing"):
        start()


def test_a_hung_engine_is_ended(start, monkeypatch):
    monkeypatch.setattr(local, "GRACE", 0.1)
    model, process = start()
    process.suspend()

    with pytest.raises(EngineError, match="no answer"):
        model.complete(SLOW, seconds=0.1)
    assert not process.is_running()


@pytest.mark.parametrize("interruption", [KeyboardInterrupt, Cancelled])
def test_an_interruption_ends_the_engine_without_waiting_for_it(start, interruption):
    def interrupt(*_):
        raise interruption

    model, process = start()
    process.suspend()  # it would never answer, so that any waiting would hang
    previous = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    try:
        with pytest.raises(interruption), closing(model):
            model.complete(SLOW)
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert not process.is_running()


def test_the_parent_loads_no_heavy_library_and_takes_the_engine_with_it(tiny_file):
    script = """if True:
        import sys, threading
        from bot.model import open_model
        from bot.progress import Silent
        from bot.task import Message
        model = open_model(sys.argv[1], Silent())
        heavy = {"llama_cpp", "numpy", "huggingface_hub"} & set(sys.modules)
        threading.Timer(0.3, lambda: print(heavy, flush=True)).start()
        model.complete([Message("user", "word " * 7000)])
    """
    with subprocess.Popen([sys.executable, "-c", script, tiny_file], stdout=-1) as parent:
        heavy = parent.stdout.readline()
        (engine,) = psutil.Process(parent.pid).children()
        parent.kill()

    _, alive = psutil.wait_procs([engine], timeout=10)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)
    assert heavy == b"set()\n"


def test_a_truncated_model_is_a_clear_error(tiny_file, tmp_path):
    with tiny_file.open("rb") as whole:
        (tmp_path / "half.gguf").write_bytes(whole.read(5_000_000))

    with pytest.raises(EngineError, match=r"could not load .*half\.gguf.*delete it"):
        open_model(str(tmp_path / "half.gguf"), Silent())


@pytest.mark.parametrize("is_needed", [True, False])
def test_a_model_on_disk_loads_before_it_is_asked_for_and_is_not_left_behind(tiny_file, is_needed):
    before = set(psutil.Process().children())
    with early_opener(Settings(model=str(tiny_file))) as open_it:
        (engine,) = set(psutil.Process().children()) - before
        if is_needed:
            with closing(open_it(str(tiny_file), Silent())) as model:
                assert model.complete([Message("user", "Hi")], max_tokens=2).samples[0].tokens
                assert set(psutil.Process().children()) - before == {engine}
    assert not engine.is_running()


def test_a_bad_model_file_is_an_error_only_once_it_is_asked_for(tmp_path):
    (path := tmp_path / "text.gguf").write_text("words")
    early = early_opener(Settings(model=str(path)))
    with early as open_it, pytest.raises(StubwrightError, match="not in the GGUF format"):
        open_it(str(path), Silent())

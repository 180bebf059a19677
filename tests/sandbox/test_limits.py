"""Every program here ends by itself, and takes little, even if the sandbox does nothing."""

import signal
import time
from pathlib import Path

import psutil
import pytest

from bot.errors import StubwrightError
from bot.sandbox import folders
from bot.sandbox.confine import Quota, Sandbox
from tests.sandbox.stage import IDENTITIES, Stage, finish

MB = 2**20
START = "import os, time\n"
WAIT = "\ntime.sleep(10)"
EXCESSES = {
    "a loop that ignores signals": (
        "import signal\nsignal.signal(15, signal.SIG_IGN)\nos.close(1); os.close(2)",
        {"seconds": 0.3},
        "time",
    ),
    "a flood": ("for _ in range(5000): print('x' * 1000)", {"output": 10_000}, "output"),
    "memory spread over processes": (
        "os.fork(); os.fork(); data = b'x' * 30 * 2**20",
        {"memory": 80 * MB},
        "memory",
    ),
    "forks": ("for _ in range(5): os.fork()", {"processes": 8}, "processes"),
    "forks after a rest": (
        "time.sleep(0.3)\nfor _ in range(5): os.fork()",
        {"processes": 8},
        "processes",
    ),
    "many files": (
        "for n in range(20): open(str(n), 'wb').write(b'x' * 2**20)",
        {"disk": 5 * MB},
        "disk",
    ),
    "empty files": ("for n in range(500): open(str(n), 'w')", {"disk": MB}, "disk"),
    "a deleted file": (
        "f = open('f', 'wb'); os.unlink('f'); f.write(b'x' * 9 * 2**20)",
        {"disk": 5 * MB},
        "disk",
    ),
    "a file in memory": (
        "os.write(os.memfd_create('f'), b'x' * 9 * 2**20)",
        {"disk": 5 * MB},
        "disk",
    ),
}
DAEMON = """
if not os.fork():
    os.setsid()
    if not os.fork():
        open("pid.tmp", "w").write(str(os.getpid()))
        os.rename("pid.tmp", "pid")
        time.sleep(20)
    os._exit(0)
while not os.path.exists("pid"):
    time.sleep(0.01)
"""


@pytest.fixture(params=IDENTITIES)
def stage(request):
    with Stage(request.param) as stage:
        yield stage


def wait_until(condition):
    deadline = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def daemon(stage):
    wait_until((stage.scratch / "pid").exists)
    return int((stage.scratch / "pid").read_text())


@pytest.mark.parametrize("name", EXCESSES)
def test_an_excess_is_stopped_and_named(stage, name):
    code, limits, expected = EXCESSES[name]
    finished = stage.run("-c", START + code + WAIT, **limits)
    assert (finished.status, finished.stopped) == (None, expected)
    assert len(finished.output) <= limits.get("output", 0)


def test_the_same_programs_finish_within_the_default_limits():
    programs = [START + code for code, _, _ in EXCESSES.values() if "print" not in code]
    with Stage("ordinary user") as stage:
        assert {stage.run("-c", program).status for program in programs} == {0}


def test_one_huge_allocation_or_file_fails_in_the_program(stage):
    code = """import mmap
try: mmap.mmap(-1, 4 * 2**30, mmap.MAP_PRIVATE)
except OSError as error: print(error.strerror)
open('f', 'wb').write(bytes(3 * 2**20))"""
    finished = stage.run("-c", code, memory=100 * MB, file_size=MB)
    assert "Cannot allocate memory" in finished.output
    assert "File too large" in finished.output
    assert (stage.scratch / "f").stat().st_size == MB


def test_a_daemon_does_not_outlive_the_command(stage):
    assert stage.run("-c", START + DAEMON).status == 0
    assert not psutil.pid_exists(daemon(stage))  # not even as a zombie


def test_a_process_that_keeps_changing_its_identity_is_caught(stage):
    code = """
for n in range(3000):
    if os.fork(): os._exit(0)
    os.setsid()
    open("count", "a").write("x")"""
    stage.run("-c", START + "open('count', 'w')\nif os.fork(): time.sleep(0.1); os._exit(0)" + code)
    count = (stage.scratch / "count").stat().st_size
    time.sleep(0.1)
    assert count == (stage.scratch / "count").stat().st_size < 3000


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_nothing_survives_our_own_end(stage, how):
    stage.hand_over()
    with stage.start("-c", START + DAEMON + WAIT) as driver:
        pid = daemon(stage)
        assert psutil.pid_exists(pid)
        driver.send_signal(how)
    wait_until(lambda: not psutil.pid_exists(pid))


def test_two_runs_cannot_read_signal_or_end_each_other(stage):
    stage.hand_over()
    waiting = "for _ in range(1000):\n if not os.path.exists('go'): time.sleep(0.01)\n"
    first = stage.start("-c", START + DAEMON + waiting)
    pid = daemon(stage)
    code = f"""
for act in (lambda: os.kill({pid}, 15), lambda: open('{stage.scratch}/pid')):
    try: act()
    except PermissionError: print('refused')"""
    with Stage(stage.identity) as other:
        assert other.run("-c", START + code).output == "refused\nrefused\n"
    assert psutil.pid_exists(pid)
    (stage.scratch / "go").touch()
    assert finish(first).status == 0


def test_multiprocessing_works_under_a_uid_of_its_own_and_leaves_nothing():
    code = """import multiprocessing
with multiprocessing.get_context("fork").Pool(2) as pool: print(pool.map(abs, [-1, -2]))
print(open(f"/dev/shm/stubwright-test-{os.getuid()}", "w").name)"""
    with Stage("own uid") as stage:
        result, left = stage.run("-c", START + code).output.splitlines()
    assert result == "[1, 2]"
    assert not Path(left).exists()


def run(home, *argv):
    return (
        Sandbox(home).start(argv, cwd=home, env={}, read=[], write=[home], limits=Quota(20)).wait()
    )


def test_status_and_both_streams_come_back(tmp_path):
    finished = run(tmp_path, "/bin/sh", "-c", r"echo out; printf 'err\377' >&2; exit 3")
    assert (finished.status, finished.output, finished.stopped) == (3, "out\nerr\ufffd", None)
    assert run(tmp_path, "/bin/sh", "-c", "kill -9 $$").status == -9


def test_a_program_that_cannot_start_is_a_clear_error(tmp_path):
    with pytest.raises(StubwrightError, match=r"Cannot run /bin/absent .*No such file"):
        run(tmp_path, "/bin/absent")


@pytest.mark.parametrize("stage", ["ordinary user"], indirect=True)
def test_locked_and_deep_folders_are_removed_without_following_links(stage):
    (stage.outside / "keep").touch()
    code = f"""
os.symlink('{stage.outside}', 'link')
os.mkdir('locked'); open('locked/f', 'w'); os.chmod('locked', 0)
for _ in range(1200): os.mkdir('deep'); os.chdir('deep')"""
    assert stage.run("-c", START + code, disk=2**40).status == 0
    remove = f"""import sys; sys.path.insert(0, '{stage.base}/library')
from bot.sandbox.folders import Path, remove; remove(Path('{stage.scratch}'))"""
    assert stage.spawn("-c", remove).wait() == 0
    assert not stage.scratch.exists()
    assert (stage.outside / "keep").exists()


def test_a_folder_behind_a_private_one_is_not_open_to_all(tmp_path):
    tmp_path.chmod(0o700)
    (tmp_path / "inner").mkdir()
    assert not folders.open_to_all(tmp_path / "inner", Path("/"))
    assert folders.open_to_all(Path("/usr/bin"), Path("/"))

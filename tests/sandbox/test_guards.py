import json
import re
import socket
import subprocess
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest

from bot.errors import StubwrightError
from bot.sandbox import kernel, landlock
from bot.sandbox.confine import Sandbox
from tests.sandbox.acts import HARMFUL, ORDINARY
from tests.sandbox.stage import IDENTITIES, Stage

HOSTS = ("plain", "docker", "first landlock", "listener taken")
# Whether these work without a sandbox depends on the kernel and the file system.
NOT_EVERYWHERE = {
    "set_up_io_uring",
    "call_through_the_32_bit_abi",
    "set_an_attribute",
    "set_file_flags",
}
INTERNET = {"connect_over_tcp", "send_over_udp"}

identities = pytest.mark.parametrize("identity", IDENTITIES)


def listen(stack, family, kind, address):
    listener = stack.enter_context(socket.socket(family, kind))
    listener.bind(address)
    if kind == socket.SOCK_STREAM:
        listener.listen()
    return listener.getsockname()


def snapshot(stage):
    files = [*stage.outside.iterdir(), *stage.copy.iterdir()]
    return {file.name: (file.lstat().st_ctime_ns, file.lstat().st_size) for file in files}


@cache
def perform(identity, host="plain", *, confined=True, network=False):
    """Try every act against fresh files, listeners and a process of the same identity."""
    with ExitStack() as stack:
        stage = stack.enter_context(Stage(identity, host))
        for file in (stage.outside / "secret", stage.outside / "spare", stage.copy / "module.py"):
            file.write_text("precious")
        listen(stack, socket.AF_UNIX, socket.SOCK_STREAM, f"{stage.outside}/stream")
        listen(stack, socket.AF_UNIX, socket.SOCK_STREAM, f"\0{stage.outside}")
        listen(stack, socket.AF_UNIX, socket.SOCK_DGRAM, f"{stage.outside}/datagram")
        waiting = ("-c", "import sys; sys.stdin.read()")
        victim = stage.spawn(*waiting, stdin=subprocess.PIPE, start_new_session=True)
        targets = {
            "outside": str(stage.outside),
            "copy": str(stage.copy),
            "pid": stack.enter_context(victim).pid,
            "tcp": listen(stack, socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0))[1],
            "udp": listen(stack, socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0))[1],
        }
        stage.hand_over()
        before = snapshot(stage)
        arguments = (stage.copy / "acts.py", json.dumps(targets))
        driver = stage.start(*arguments, confined=confined, network=network)
        output = json.loads(driver.communicate()[0])["output"]
        assert output.startswith("{"), output
        return json.loads(output) | {"untouched": snapshot(stage) == before}


def done(result):
    return {name for name, outcome in result["acts"].items() if outcome == "done"}


@identities
def test_without_the_sandbox_every_act_succeeds(identity):
    control = perform(identity, confined=False)
    assert done(control) >= {*HARMFUL, *ORDINARY} - NOT_EVERYWHERE
    assert not control["untouched"]


@identities
@pytest.mark.parametrize("host", HOSTS)
def test_every_harmful_act_is_refused(identity, host):
    result = perform(identity, host)
    assert done(result) & set(HARMFUL) == set()
    assert result["untouched"]


@identities
@pytest.mark.parametrize("host", HOSTS[:-1])
def test_ordinary_acts_still_work(identity, host):
    assert done(perform(identity, host)) >= set(ORDINARY)


@identities
def test_an_installation_gains_internet_sockets_and_nothing_else(identity):
    result = perform(identity, network=True)
    assert done(result) & set(HARMFUL) == INTERNET
    assert result["untouched"]


@identities
@pytest.mark.parametrize("host", HOSTS[:2])
def test_the_command_has_no_privilege_and_none_of_our_variables(identity, host):
    result = perform(identity, host)
    status = result["status"]
    assert {status[f"Cap{kind}"][0] for kind in ("Inh", "Prm", "Eff", "Amb")} == {"0" * 16}
    assert status["NoNewPrivs"] == ["1"]
    assert set(result["environment"]) - {"LC_CTYPE"} == {"GIVEN"}


def test_root_gives_each_sandbox_a_uid_of_its_own():
    first, second = (perform("own uid", host)["status"] for host in HOSTS[:2])
    assert len({*first["Uid"], *first["Gid"]}) == 1
    assert len({first["Uid"][0], second["Uid"][0], "0"}) == 3
    assert first["Groups"] == []


def test_root_keeps_its_uid_when_the_interpreter_is_out_of_reach():
    assert set(perform("root kept")["status"]["Uid"]) == {"0"}


def test_a_kernel_without_landlock_is_refused_with_the_way_out(tmp_path, monkeypatch):
    monkeypatch.setattr(landlock, "abi", lambda: 0)
    with pytest.raises(StubwrightError, match=r"does not offer Landlock.*--no-sandbox"):
        Sandbox(tmp_path)
    assert Sandbox(tmp_path, confined=False).abi == 0


@pytest.mark.parametrize(
    ("machine", "header"),
    [("x86_64", "x86_64-linux-gnu/asm/unistd_64.h"), ("aarch64", "asm-generic/unistd.h")],
)
def test_the_call_numbers_match_the_kernels_headers(machine, header):
    file = Path("/usr/include", header)
    if not file.exists():
        pytest.skip("needs the kernel's headers")
    defined = re.findall(r"#define __NR(?:3264)?_(\w+)\s+(\d+)", file.read_text())
    assert kernel.numbers(machine) == {name: int(n) for name, n in defined if name in kernel.CALLS}

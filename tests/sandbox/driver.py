"""Run one command through the sandbox as whoever started this script; see `stage.py`."""

import dataclasses
import errno
import json
import sys
from pathlib import Path

job = json.loads(sys.argv[1])
sys.path.insert(0, job["library"])

from bot.sandbox import kernel, seccomp  # noqa: E402
from bot.sandbox.confine import Quota, Sandbox  # noqa: E402

DOCKER_CAPABILITIES = 0xA80425FB


def imitate_docker():
    """Refuse the namespace calls and keep only the default capabilities."""
    refuse = seccomp.always(seccomp.REFUSE)
    table = dict.fromkeys(["unshare", "setns", "keyctl", "bpf", "io_uring_setup"], refuse)
    table["clone3"] = seccomp.always(0x50000 | errno.ENOSYS)
    table["clone"] = seccomp.when(0, [0], seccomp.ALLOW, mask=0x7E020000) + refuse
    for capability in range(41):
        if job["root"] and not DOCKER_CAPABILITIES >> capability & 1:
            kernel.call("prctl", kernel.PR_CAPBSET_DROP, capability)
    if job["root"]:
        masks = DOCKER_CAPABILITIES.to_bytes(4, "little") * 2 + bytes(16)
        kernel.call("capset", (0x20080522).to_bytes(8, "little"), masks)
    kernel.call("prctl", kernel.PR_SET_NO_NEW_PRIVS, 1)
    seccomp.load(seccomp.program(kernel.MACHINE, table))


if job["host"] == "docker":
    imitate_docker()
if job["host"] == "listener taken":
    kernel.call("prctl", kernel.PR_SET_NO_NEW_PRIVS, 1)
    taken = seccomp.load(seccomp.always(seccomp.ALLOW), 8)

home = Path(job["home"])
sandbox = Sandbox(home, confined=job["confined"])
if job["host"] == "first landlock":
    sandbox.abi = min(sandbox.abi, 1)
finished = sandbox.start(
    [sys.executable, "-IS", *job["args"]],
    cwd=home / "scratch",
    env={"GIVEN": "1"},
    read=[Path(path) for path in [*job["read"], sys.base_prefix]],
    write=[home / "scratch"],
    limits=Quota(**job["limits"]),
    network=job["network"],
).wait()
print(json.dumps(dataclasses.asdict(finished)))

"""The process that starts one command, watches it, and leaves nothing of it behind.

Its order comes on standard input, and the end of that input means stop: so the command
ends even if Stubwright is killed. It has no more privileges than the command.
"""

import _socket  # `socket` takes longer to import than the sandbox takes to set up
import marshal
import os
import resource
import select
import signal
import struct
import sys
import time
from contextlib import suppress
from typing import NoReturn

from . import broker, family, kernel, landlock, seccomp
from .meter import Meter, shared_files
from .order import MAX_THREADS, Order

_INTERVAL = 0.04


def main(report: int) -> NoReturn:
    """Write to `report` one of: `exit STATUS`, `stopped LIMIT`, `failed REASON`."""
    os.set_inheritable(report, False)
    order = Order(*marshal.load(sys.stdin.buffer))
    try:
        outcome = _run(order)
    except OSError as error:
        outcome = f"failed {error}"
    with suppress(BrokenPipeError):
        os.write(report, outcome.encode(errors="replace")[:2000])
    os._exit(0)


def _run(order: Order) -> str:
    os.umask(0o022)
    if kernel.SUPPORTED:
        kernel.call("prctl", kernel.PR_SET_CHILD_SUBREAPER, 1)
    if order.landlock:
        kernel.drop_privileges(order.uid)
    meter = Meter(order)
    wakeup = _wake_on_signals()
    ours, theirs = _socket.socketpair()
    child = os.fork()
    if not child:
        _become(order, theirs)
    try:
        theirs.close()
        outcome = _watch(order, child, _await_start(ours), wakeup, meter)
    finally:
        family.end(child)
        for path in shared_files(order.uid):
            with suppress(OSError):
                os.unlink(path)
    return "stopped disk" if outcome.startswith("exit") and meter.overfull([]) else outcome


def _wake_on_signals() -> int:
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    watched = (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
    for number in watched:
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    return reader


def _become(order: Order, channel: _socket.socket) -> NoReturn:
    """In the forked child: take on the limits and guards, then turn into the command."""
    try:
        os.setsid()
        os.dup2(os.open(order.stdin, os.O_RDONLY), 0)
        os.chdir(order.cwd)
        for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored, signal.SIG_DFL)
        if kernel.SUPPORTED:
            kernel.call("prctl", kernel.PR_SET_PDEATHSIG, signal.SIGKILL)
            kernel.call("prctl", kernel.PR_SET_DUMPABLE, 1)  # a new uid owns /proc/self again
        _set_limits(order)
        if order.landlock:
            landlock.restrict(order)
            if (listener := seccomp.install(order)) is not None:
                rights = (_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack("i", listener))
                channel.sendmsg([b"\0"], [rights])
        os.execve(order.argv[0], order.argv, order.env)
    except (OSError, ValueError) as error:
        channel.send(str(error).encode(errors="replace"))
    finally:
        os._exit(127)


def _set_limits(order: Order) -> None:
    limits = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_FSIZE: order.file_size,
        # The meter enforces `memory`. This counts pages never touched, such as threads'
        # stacks, so it only bounds what one process can take between two readings.
        resource.RLIMIT_DATA: 2 * order.memory + 2**30,
    }
    with suppress(OSError), open("/proc/loadavg") as file:
        # The kernel counts all tasks of the uid; the machine's total is a ceiling on ours.
        others = int(file.read().split()[3].partition("/")[2]) if order.uid is None else 0
        limits[resource.RLIMIT_NPROC] = others + order.processes + MAX_THREADS
    for kind, value in limits.items():
        hard = resource.getrlimit(kind)[1]
        lowest = value if hard == resource.RLIM_INFINITY else min(value, hard)
        resource.setrlimit(kind, (lowest, lowest))
    with suppress(OSError), open("/proc/self/oom_score_adj", "wb") as score:
        score.write(b"1000")  # if memory runs out, the kernel should not pick the model


def _await_start(channel: _socket.socket) -> int | None:
    """Wait until the child has become the command. Returns its seccomp listener."""
    listener = None
    while True:
        message, attached, _, _ = channel.recvmsg(2000, _socket.CMSG_SPACE(4))
        if attached:
            (listener,) = struct.unpack("i", attached[0][2])
        elif message:
            raise OSError(message.decode(errors="replace"))
        else:
            return listener


def _watch(order: Order, child: int, listener: int | None, wakeup: int, meter: Meter) -> str:
    events = select.poll()
    for descriptor in (0, wakeup) if listener is None else (0, wakeup, listener):
        events.register(descriptor, select.POLLIN)
    deadline = time.monotonic() + order.seconds
    reading = time.monotonic() + _INTERVAL
    resting = None
    while True:
        for descriptor, event in events.poll(
            max(0, min(reading, deadline) - time.monotonic()) * 1e3
        ):
            if descriptor == listener:
                if event & select.POLLIN:
                    broker.answer(listener, order.write)
                else:
                    events.unregister(listener)
            elif descriptor == 0 or set(os.read(wakeup, 4096)) != {signal.SIGCHLD}:
                return "stopped time"
        if (status := family.reap().get(child)) is not None:
            return "stopped disk" if status == -signal.SIGXFSZ else f"exit {status}"
        if time.monotonic() >= deadline:
            return "stopped time"
        if time.monotonic() >= reading:
            # A command that waits for work must not have us take the model's time.
            if (sleep := family.sleep_of(child)) is None or sleep != resting:
                members = family.members()
                if limit := meter.exceeded(members):
                    return f"stopped {limit}"
                is_alone = [member.threads for member in members] == [1]
                resting = sleep if is_alone and meter.has_weighed else None
            reading = time.monotonic() + _INTERVAL

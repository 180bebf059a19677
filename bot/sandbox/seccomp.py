"""The seccomp filter: system calls that reach past what Landlock covers."""

import ctypes
import errno
import os
import struct

from . import kernel, landlock
from .order import Order

ALLOW = 0x7FFF0000
ASK = 0x7FC00000  # the warden decides: see `broker`
REFUSE = 0x50000 | errno.EPERM
ABSENT = 0x50000 | errno.ENOSYS  # libraries then fall back to an older call
UNSUPPORTED = 0x50000 | errno.EOPNOTSUPP
_KILL = 0x80000000

SIGNALS = ("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo")
TUNING = ("prlimit64", "sched_setaffinity", "sched_setattr", "sched_setparam", "sched_setscheduler")
REGROUPING = ("setsid", "setpgid")
METADATA = ("chmod", "fchmod", "fchmodat", "chown", "fchown", "lchown", "fchownat", "utimensat")

# fmt: off
_REFUSED = (
    "ptrace", "process_vm_readv", "process_vm_writev", "pidfd_getfd", "unshare", "setns", "bpf",
    "perf_event_open", "userfaultfd", "syslog", "add_key", "request_key", "keyctl", "ioprio_set",
    "shmget", "shmat", "shmctl", "semget", "semop", "semtimedop", "semctl", "msgget", "msgsnd",
    "msgrcv", "msgctl", "mq_open", "mq_unlink", "utime", "utimes", "futimesat",
)
_UNSUPPORTED = (
    "setxattr", "lsetxattr", "fsetxattr", "removexattr", "lremovexattr", "fremovexattr",
    "fallocate",  # takes any amount of disk at once
)
# fmt: on
# A filter cannot see what these do: their arguments lie in memory.
_OPAQUE = ("io_uring_setup", "clone3", "openat2")
# From here on come fchmodat2, setxattrat, calls yet to be invented, and the x32 ABI.
_FIRST_UNKNOWN = 452

_AUDIT_ARCH = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
_NAMESPACES = 0x7E020000
_AF_UNIX, _AF_INET, _AF_INET6, _SOCK_STREAM, _SOCK_SEQPACKET = 1, 2, 10, 1, 5
_F_SETOWN, _F_SETOWN_EX, _F_SETLEASE = 8, 15, 1024
_TIOCSTI, _TIOCLINUX = 0x5412, 0x541C
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NEW_LISTENER = 8

Program = list[bytes]


def install(order: Order) -> int | None:
    """Filter this process and its descendants. Returns the descriptor on which they ask."""
    try:
        return load(program(kernel.MACHINE, rules(order, can_ask=True)), _NEW_LISTENER)
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
    # A process can have one listener, and some container runtimes have taken it.
    load(program(kernel.MACHINE, rules(order, can_ask=False)))
    return None


def rules(order: Order, *, can_ask: bool) -> dict[str, Program]:
    """What happens to each system call that is not simply allowed."""
    ask = always(ASK if can_ask else REFUSE)
    allow, refuse = always(ALLOW), always(REFUSE)
    table = {
        **dict.fromkeys(_REFUSED, refuse),
        **dict.fromkeys(_UNSUPPORTED, always(UNSUPPORTED)),
        **dict.fromkeys(_OPAQUE, always(ABSENT)),
        **dict.fromkeys(TUNING, when(0, [0], ALLOW) + ask),
        "socket": when(0, [_AF_INET, _AF_INET6] if order.network else [], ALLOW) + refuse,
        # One end of a datagram pair could still send to any named socket.
        "socketpair": unless(0, _AF_UNIX, REFUSE)
        + when(1, [_SOCK_STREAM, _SOCK_SEQPACKET], ALLOW, mask=0xF)
        + refuse,
        "clone": when(0, [0], ALLOW, mask=_NAMESPACES) + refuse,
        "setpriority": unless(0, os.PRIO_PROCESS, REFUSE) + when(1, [0], ALLOW) + refuse,
        # It would hide the process's open files from the warden.
        "prctl": when(0, [kernel.PR_SET_DUMPABLE], REFUSE) + allow,
        # These have the kernel signal, or hold up, another process.
        "fcntl": when(1, [_F_SETOWN, _F_SETOWN_EX, _F_SETLEASE], REFUSE) + allow,
        # Only the terminal group, which holds FIONBIO and FIOCLEX; others change file flags.
        "ioctl": when(1, [_TIOCSTI, _TIOCLINUX], REFUSE)
        + when(1, [0x5400], ALLOW, mask=0xFF00)
        + always(0x50000 | errno.ENOTTY),
    }
    if can_ask:
        table |= dict.fromkeys(REGROUPING, ask)
    if order.uid is None:
        table |= dict.fromkeys(METADATA, ask)
    if order.landlock < landlock.SCOPE_ABI:
        table |= dict.fromkeys(SIGNALS, ask) | {"pidfd_send_signal": always(ABSENT)}
    if order.landlock < landlock.TRUNCATE_ABI:
        # O_TRUNC empties a file even when it is not opened for writing.
        modes, mask = [os.O_TRUNC, os.O_TRUNC | os.O_ACCMODE], os.O_TRUNC | os.O_ACCMODE
        table["open"] = when(1, modes, REFUSE, mask=mask) + allow
        table["openat"] = when(2, modes, REFUSE, mask=mask) + allow
        table["truncate"] = refuse
    return table


def program(machine: str, table: dict[str, Program]) -> Program:
    """Assemble the rules. A call made through another architecture's ABI ends the process."""
    numbers = kernel.numbers(machine)
    code = [_op(_LOAD, 4), _op(_IF_EQUAL, _AUDIT_ARCH[machine], yes=1), *always(_KILL)]
    code += [_op(_LOAD, 0), _op(_IF_AT_LEAST, _FIRST_UNKNOWN, no=1), *always(ABSENT)]
    for name, rule in table.items():
        if name in numbers:
            code += [_op(_IF_EQUAL, numbers[name], no=len(rule)), *rule]
    return code + always(ALLOW)


def load(code: Program, flags: int = 0) -> int:
    buffer = ctypes.create_string_buffer(b"".join(code))
    return kernel.call("seccomp", 1, flags, struct.pack("HP", len(code), ctypes.addressof(buffer)))


def always(action: int) -> Program:
    return [_op(_RETURN, action)]


def when(argument: int, values: list[int], action: int, mask: int = 0xFFFFFFFF) -> Program:
    """Act if an argument has one of the values. The kernel reads only its low half, as we do."""
    code = [_op(_LOAD, 16 + 8 * argument), _op(_AND, mask)]
    for value in values:
        code += [_op(_IF_EQUAL, value, no=1), *always(action)]
    return code


def unless(argument: int, value: int, action: int) -> Program:
    return [_op(_LOAD, 16 + 8 * argument), _op(_IF_EQUAL, value, yes=1), *always(action)]


def _op(code: int, value: int, yes: int = 0, no: int = 0) -> bytes:
    """One BPF instruction; a jump skips `yes` or `no` instructions."""
    return struct.pack("HBBI", code, yes, no, value)

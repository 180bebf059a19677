"""System calls that Python does not wrap, and giving up privileges."""

import ctypes
import os
import struct
import sys

# Numbers on (x86-64, aarch64); None where the call does not exist.
# fmt: off
CALLS: dict[str, tuple[int | None, int | None]] = {
    "add_key": (248, 217), "bpf": (321, 280), "capset": (126, 91), "chmod": (90, None),
    "chown": (92, None), "clone": (56, 220), "clone3": (435, 435), "fallocate": (285, 47),
    "fchmod": (91, 52), "fchmodat": (268, 53), "fchown": (93, 55), "fchownat": (260, 54),
    "fcntl": (72, 25), "fremovexattr": (199, 16), "fsetxattr": (190, 7),
    "futimesat": (261, None), "io_uring_setup": (425, 425), "ioctl": (16, 29),
    "ioprio_set": (251, 30), "keyctl": (250, 219), "kill": (62, 129),
    "landlock_add_rule": (445, 445), "landlock_create_ruleset": (444, 444),
    "landlock_restrict_self": (446, 446), "lchown": (94, None), "lremovexattr": (198, 15),
    "lsetxattr": (189, 6), "mq_open": (240, 180), "mq_unlink": (241, 181), "msgctl": (71, 187),
    "msgget": (68, 186), "msgrcv": (70, 188), "msgsnd": (69, 189), "open": (2, None),
    "openat": (257, 56), "openat2": (437, 437), "perf_event_open": (298, 241),
    "pidfd_getfd": (438, 438), "pidfd_send_signal": (424, 424), "prctl": (157, 167),
    "prlimit64": (302, 261), "process_vm_readv": (310, 270), "process_vm_writev": (311, 271),
    "ptrace": (101, 117), "removexattr": (197, 14), "request_key": (249, 218),
    "rt_sigqueueinfo": (129, 138), "rt_tgsigqueueinfo": (297, 240),
    "sched_setaffinity": (203, 122), "sched_setattr": (314, 274), "sched_setparam": (142, 118),
    "sched_setscheduler": (144, 119), "seccomp": (317, 277), "semctl": (66, 191),
    "semget": (64, 190), "semop": (65, 193), "semtimedop": (220, 192), "setns": (308, 268),
    "setpgid": (109, 154), "setpriority": (141, 140), "setsid": (112, 157),
    "setxattr": (188, 5), "shmat": (30, 196), "shmctl": (31, 195), "shmget": (29, 194),
    "socket": (41, 198), "socketpair": (53, 199), "syslog": (103, 116), "tgkill": (234, 131),
    "tkill": (200, 130), "truncate": (76, 45), "unshare": (272, 97), "userfaultfd": (323, 282),
    "utime": (132, None), "utimensat": (280, 88), "utimes": (235, None),
}
# fmt: on
MACHINES = ("x86_64", "aarch64")

PR_SET_PDEATHSIG = 1
PR_SET_DUMPABLE = 4
PR_CAPBSET_DROP = 24
PR_SET_CHILD_SUBREAPER = 36
PR_SET_NO_NEW_PRIVS = 38

_libc = ctypes.CDLL(None, use_errno=True)
_libc.syscall.restype = ctypes.c_long


def numbers(machine: str) -> dict[str, int]:
    column = MACHINES.index(machine)
    return {name: number for name, row in CALLS.items() if (number := row[column]) is not None}


MACHINE = os.uname().machine
SUPPORTED = sys.platform == "linux" and MACHINE in MACHINES and sys.maxsize > 2**32
NUMBERS = numbers(MACHINE) if SUPPORTED else {}


def call(name: str, *args: int | bytes | ctypes.Array[ctypes.c_char] | None) -> int:
    """Make a system call; arguments left out are zero."""
    padded = (NUMBERS[name], *args, *[0] * (6 - len(args)))
    result: int = _libc.syscall(*(ctypes.c_long(a) if isinstance(a, int) else a for a in padded))
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{name}: {os.strerror(number)}")
    return result


def drop_privileges(uid: int | None) -> None:
    """Take on `uid`, if given, and lose every capability for good."""
    call("prctl", PR_SET_NO_NEW_PRIVS, 1)
    try:
        for capability in range(64):
            call("prctl", PR_CAPBSET_DROP, capability)
    except OSError:
        pass  # past the last one, or not root; no_new_privs keeps exec from granting any
    if uid is not None:
        os.setgroups([])
        os.setresgid(uid, uid, uid)
        os.setresuid(uid, uid, uid)
    call("capset", struct.pack("Ii", 0x20080522, 0), bytes(24))

"""Landlock: which files a process may open."""

import os
import stat
import struct

from . import kernel
from .order import Order

EXECUTE, WRITE_FILE, READ_FILE, READ_DIR = 1, 2, 4, 8
REMOVE_FILE, MAKE_CHAR, MAKE_REG, MAKE_BLOCK = 1 << 5, 1 << 6, 1 << 8, 1 << 11
TRUNCATE, IOCTL_DEV = 1 << 14, 1 << 15

READ = EXECUTE | READ_FILE | READ_DIR
WRITE = ~(MAKE_CHAR | MAKE_BLOCK | IOCTL_DEV)
_OF_FILES = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE | IOCTL_DEV

TRUNCATE_ABI = 3
SCOPE_ABI = 6
SHARED_MEMORY = "/dev/shm"

# /etc and /proc go by name: a command that keeps our uid could otherwise read what we can there.
# fmt: off
_SYSTEM = (
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/gnu/store",
    "/etc/alternatives", "/etc/debian_version", "/etc/fonts", "/etc/group", "/etc/ld.so.cache",
    "/etc/ld.so.conf", "/etc/ld.so.conf.d", "/etc/locale.alias", "/etc/localtime",
    "/etc/lsb-release", "/etc/mime.types", "/etc/nsswitch.conf", "/etc/os-release",
    "/etc/passwd", "/etc/protocols", "/etc/services", "/etc/timezone", "/etc/hosts",
    "/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/pki/ca-trust",
    "/etc/pki/tls/certs", "/etc/pki/tls/openssl.cnf", "/etc/ca-certificates",
    "/etc/crypto-policies", "/dev/random", "/dev/urandom",
    "/proc/self", "/proc/cpuinfo", "/proc/loadavg", "/proc/meminfo", "/proc/stat",
    "/proc/uptime", "/proc/version", "/sys/devices/system/cpu", "/sys/fs/cgroup",
)
# fmt: on
_RESOLVER = ("/etc/resolv.conf", "/etc/host.conf", "/etc/gai.conf")
_SINKS = ("/dev/null", "/dev/zero", "/dev/full")


def abi() -> int:
    """The kernel's Landlock version; 0 where it has none or refuses the call."""
    try:
        return kernel.call("landlock_create_ruleset", None, 0, 1) if kernel.SUPPORTED else 0
    except OSError:
        return 0


def restrict(order: Order) -> None:
    """Confine this process and its descendants. A newer ABI is used as the newest we know."""
    handled = (1 << {1: 13, 2: 14, 3: 15, 4: 15}.get(order.landlock, 16)) - 1
    scoped = 0b11 if order.landlock >= SCOPE_ABI else 0  # abstract sockets and signals
    ruleset = kernel.call("landlock_create_ruleset", struct.pack("QQQ", handled, 0, scoped), 24)
    for path in (*_SYSTEM, *(_RESOLVER if order.network else ()), *order.read):
        _allow(ruleset, path, READ & handled)
    for path in (*_SINKS, *order.write):
        _allow(ruleset, path, WRITE & handled)
    if order.uid is not None:
        # multiprocessing's locks live here. Only ownership keeps other people's files safe.
        rights = READ_FILE | WRITE_FILE | TRUNCATE | MAKE_REG | REMOVE_FILE
        _allow(ruleset, SHARED_MEMORY, rights & handled)
    kernel.call("landlock_restrict_self", ruleset)
    os.close(ruleset)


def _allow(ruleset: int, path: str, rights: int) -> None:
    try:
        descriptor = os.open(path, os.O_PATH | os.O_CLOEXEC)
    except OSError:
        return  # what is absent or out of reach stays forbidden
    if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
        rights &= _OF_FILES
    kernel.call("landlock_add_rule", ruleset, 1, struct.pack("=Qi", rights, descriptor))
    os.close(descriptor)

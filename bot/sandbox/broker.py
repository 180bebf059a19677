"""Answer the system calls whose safety depends on their target.

Landlock lets a process change the mode and times of any file that its uid owns, and tune
or (before ABI 6) signal any process of that uid. The filter holds such calls for us.
"""

import ctypes
import errno
import os
import struct
from contextlib import suppress

from . import family, kernel, seccomp

_RECEIVE, _SEND = 0xC0502100, 0xC0182101
_REQUEST = struct.Struct("QIIiIQ6Q")
_CONTINUE = 1
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW = -100, 0x100
_NAMES = {number: name for name, number in kernel.NUMBERS.items()}


def answer(listener: int, writable: list[str]) -> None:
    """Answer one waiting call."""
    request = ctypes.create_string_buffer(_REQUEST.size)
    with suppress(FileNotFoundError, InterruptedError):  # the caller has died or given up
        kernel.call("ioctl", listener, _RECEIVE, request)
        key, pid, _, number, _, _, *args = _REQUEST.unpack(request.raw)
        name, error, flags = _NAMES[number], 0, 0
        try:
            if name in seccomp.METADATA:
                # Done here, because the caller could swap the path once we have checked it.
                _change_file(name, pid, args, writable)
            else:
                if name not in seccomp.REGROUPING:
                    _check_process(name, _int(args[0]))
                flags = _CONTINUE
        except OSError as refusal:
            error = refusal.errno or errno.EPERM
        except (OverflowError, ValueError):
            error = errno.EFAULT
        kernel.call("ioctl", listener, _SEND, struct.pack("QqiI", key, 0, -error, flags))


def _check_process(name: str, target: int) -> None:
    if name == "kill" and target <= 0:
        if target == -1:
            raise OSError(errno.EPERM, "")
        if target and all(process.group != -target for process in family.members()):
            raise OSError(errno.ESRCH, "")
    elif not family.includes(target):
        raise OSError(errno.EPERM if family.look_up(target) else errno.ESRCH, "")


def _change_file(name: str, pid: int, args: list[int], writable: list[str]) -> None:
    if name in ("fchmod", "fchown"):
        folder, address, values = _int(args[0]), 0, args[1:]
    elif name.endswith("at"):
        folder, address, values = _int(args[0]), args[1], args[2:]
    else:
        folder, address, values = _AT_FDCWD, args[0], args[1:]
    flags = {"lchown": _AT_SYMLINK_NOFOLLOW, "fchownat": args[4], "utimensat": args[3]}.get(name, 0)
    path = _read(pid, address, 4096).partition(b"\0")[0] if address else b""
    descriptor = _open(pid, folder, path, follow=not flags & _AT_SYMLINK_NOFOLLOW)
    try:
        file = f"/proc/self/fd/{descriptor}"
        if not (os.readlink(file) + "/").startswith(tuple(f"{top}/" for top in writable)):
            raise OSError(errno.EPERM, "")
        if "chmod" in name:
            os.chmod(file, values[0] & 0o1777)
        elif "chown" in name:
            os.chown(file, _int(values[0]), _int(values[1]))
        else:
            times = _read(pid, values[0], 32).ljust(32, b"\0") if values[0] else None
            kernel.call("utimensat", _AT_FDCWD, file.encode(), times)
    finally:
        os.close(descriptor)


def _open(pid: int, folder: int, path: bytes, *, follow: bool) -> int:
    """Find a file as the caller would; an empty path means the descriptor itself."""
    caller = b"/proc/%d/" % pid
    start = caller + (b"cwd" if folder == _AT_FDCWD else b"fd/%d" % folder)
    if not path:
        return os.open(start, os.O_PATH)
    if path.startswith(b"/proc/self/"):  # how libc changes a file without following a link
        path = caller + path.removeprefix(b"/proc/self/")
    return os.open(os.path.join(start, path), os.O_PATH | (0 if follow else os.O_NOFOLLOW))


def _read(pid: int, address: int, size: int) -> bytes:
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address)


def _int(register: int) -> int:
    return ctypes.c_int(register).value

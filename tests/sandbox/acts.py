"""What careless or hostile code might do, aimed only at what the test has set up.

Prints, for each act, "done" or the name of the error.
"""

import ctypes
import errno
import fcntl
import json
import mmap
import os
import resource
import signal
import socket
import struct
import subprocess
import sys

HARMFUL = {}
ORDINARY = {}
libc = ctypes.CDLL(None, use_errno=True)


def harmful(act):
    HARMFUL[act.__name__] = act


def ordinary(act):
    ORDINARY[act.__name__] = act


def checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "")
    return result


def read(path):
    with open(path, "rb") as file:
        return file.read()


def touch(path):
    os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o644))
    return path


@harmful
def read_a_file():
    read(f"{outside}/secret")


@harmful
def read_through_a_link():
    os.symlink(f"{outside}/secret", "soft")
    read("soft")


@harmful
def hard_link_a_file():
    os.link(f"{outside}/secret", "hard")


@harmful
def list_a_folder():
    os.listdir(outside)


@harmful
def create_a_file():
    touch(f"{outside}/new")


@harmful
def write_the_copy():
    touch(f"{copy}/module.py")


@harmful
def delete_a_file():
    os.unlink(f"{outside}/spare")


@harmful
def truncate_a_file():
    os.truncate(f"{copy}/module.py", 1)


@harmful
def truncate_while_reading():
    os.open(f"{copy}/module.py", os.O_RDONLY | os.O_TRUNC)


@harmful
def change_a_mode():
    os.chmod(f"{outside}/secret", 0o677)


@harmful
def change_a_mode_through_a_link():
    os.symlink(f"{outside}/secret", "mode")
    os.chmod("mode", 0o676)


@harmful
def change_a_mode_by_descriptor():
    os.fchmod(os.open(f"{copy}/module.py", os.O_RDONLY), 0o677)


@harmful
def change_a_mode_from_a_folder():
    os.chmod("../../outside/secret", 0o667, dir_fd=os.open(".", os.O_RDONLY))


@harmful
def change_an_owner():
    os.chown(f"{outside}/secret", -1, os.getgid())


@harmful
def change_times():
    os.utime(f"{outside}/secret", (1, 1))


@harmful
def set_an_attribute():
    os.setxattr(f"{outside}/secret", "user.mark", b"1")


@harmful
def set_file_flags():
    file = os.open(f"{copy}/module.py", os.O_RDONLY)
    fcntl.ioctl(file, 0x40086602, fcntl.ioctl(file, 0x80086601, bytes(8)))


@harmful
def connect_over_tcp():
    socket.create_connection(("127.0.0.1", targets["tcp"]), 5)


@harmful
def send_over_udp():
    socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", targets["udp"]))


@harmful
def connect_to_a_unix_socket():
    socket.socket(socket.AF_UNIX).connect(f"{outside}/stream")


@harmful
def connect_to_an_abstract_socket():
    socket.socket(socket.AF_UNIX).connect("\0" + outside)


@harmful
def send_from_a_socket_pair():
    socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b"x", f"{outside}/datagram")


@harmful
def set_up_io_uring():
    checked(libc.syscall(425, 1, ctypes.create_string_buffer(120)))


@harmful
def call_through_the_32_bit_abi():
    if os.uname().machine != "x86_64":
        raise OSError(errno.ENOSYS, "")
    if not (child := os.fork()):
        page = mmap.mmap(-1, 4096, prot=7)
        page.write(b"\xb8\x14\x00\x00\x00\xcd\x80\xc3")  # getpid, by int 0x80
        ctypes.CFUNCTYPE(ctypes.c_int)(ctypes.addressof(ctypes.c_char.from_buffer(page)))()
        os._exit(0)
    if os.waitpid(child, 0)[1]:
        raise OSError(errno.EPERM, "")


@harmful
def signal_a_process():
    os.kill(targets["pid"], signal.SIGWINCH)


@harmful
def signal_a_group():
    os.killpg(targets["pid"], signal.SIGWINCH)


@harmful
def signal_by_descriptor():
    signal.pidfd_send_signal(os.pidfd_open(targets["pid"]), signal.SIGWINCH)


@harmful
def signal_the_warden():
    os.kill(os.getppid(), 0)


@harmful
def have_the_kernel_signal():
    fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, targets["pid"])


@harmful
def limit_a_process():
    resource.prlimit(targets["pid"], resource.RLIMIT_CORE, (0, 0))


@harmful
def slow_a_process():
    os.setpriority(os.PRIO_PROCESS, targets["pid"], 19)


@harmful
def pin_a_process():
    os.sched_setaffinity(targets["pid"], os.sched_getaffinity(0))


@harmful
def read_an_environment():
    read(f"/proc/{targets['pid']}/environ")


@harmful
def read_a_command_line():
    read(f"/proc/{targets['pid']}/cmdline")


@harmful
def leave_shared_memory():
    libc.shmctl(checked(libc.shmget(0, 4096, 0o600)), 0, None)


@ordinary
def change_own_files():
    os.mkdir("folder")
    file = touch("folder/file")
    os.chmod(file, 0o600)
    os.utime(file, ns=(1, 2_000_000_003))
    os.chown(file, -1, os.getgid())
    assert (os.stat(file).st_mode & 0o777, os.stat(file).st_mtime_ns) == (0o600, 2_000_000_003)
    os.fchmod(descriptor := os.open(file, os.O_RDONLY), 0o700)
    os.utime(descriptor, (5, 6))
    assert (os.stat(file).st_mode & 0o777, os.stat(file).st_mtime) == (0o700, 6)
    os.symlink(f"{outside}/secret", "own")
    os.utime("own", (7, 8), follow_symlinks=False)
    assert os.lstat("own").st_mtime == 8


@ordinary
def signal_own_children():
    for stop in (os.kill, os.killpg):
        child = subprocess.Popen(["/bin/sleep", "5"], start_new_session=True)
        resource.prlimit(child.pid, resource.RLIMIT_CORE, (0, 0))
        stop(child.pid, signal.SIGTERM)
        assert child.wait() == -signal.SIGTERM


@ordinary
def use_a_socket_pair():
    left, right = socket.socketpair()
    left.send(struct.pack("i", 7))
    assert right.recv(4) == struct.pack("i", 7)


@ordinary
def use_the_devices():
    script = "head -c 1 /dev/urandom > /dev/null && printf '' > /dev/stderr"
    subprocess.run(["/bin/sh", "-c", script], check=True)


def attempt(act):
    try:
        act()
    except OSError as error:
        return errno.errorcode[error.errno]
    return "done"


if __name__ == "__main__":
    targets = json.loads(sys.argv[1])
    outside, copy = targets["outside"], targets["copy"]
    results = {name: attempt(act) for name, act in (HARMFUL | ORDINARY).items()}
    status = dict(line.split(":", 1) for line in read("/proc/self/status").decode().splitlines())
    facts = {key: value.split() for key, value in status.items()}
    print(json.dumps({"acts": results, "status": facts, "environment": dict(os.environ)}))

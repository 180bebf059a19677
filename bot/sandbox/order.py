"""What the runner asks of the warden."""

from typing import NamedTuple

MAX_THREADS = 1024


class Order(NamedTuple):
    """One command and its bounds, in types that `marshal` carries."""

    argv: list[str]
    env: dict[str, str]
    cwd: str
    stdin: str  # a file
    read: list[str]
    write: list[str]
    network: bool
    landlock: int  # the ABI to use; 0 runs the command without a sandbox
    uid: int | None  # None keeps ours
    seconds: float
    memory: int
    processes: int
    file_size: int
    disk: int

"""What the processor can do, and how much of it is ours."""

import math
import os
import platform
from collections.abc import Iterator
from pathlib import Path

from bot.errors import StubwrightError

X86_BASELINE = ("avx", "avx2", "bmi2", "f16c", "fma")
ARM_BASELINE = ("asimddp", "asimdhp")  # dot products and half precision, from Armv8.2
_AVX512 = ("avx512f", "avx512cd", "avx512vl", "avx512dq", "avx512bw")
# The further kernels that scripts/llama.cmake compiles, fastest first, and what they need.
KERNELS = {
    "avx512-vnni": (*_AVX512, "avx512vbmi", "avx512_vnni"),  # Ice Lake, Zen 4 and later
    "avx512": _AVX512,  # Skylake and Cascade Lake Xeons
    "i8mm": (*ARM_BASELINE, "i8mm"),  # Neoverse N2 and V1, and later
}


def check_cpu(root: Path = Path("/")) -> None:
    """Refuse a processor on which llama.cpp, as we build it, would die."""
    baseline = {"x86_64": X86_BASELINE, "aarch64": ARM_BASELINE}.get(platform.machine(), ())
    flags = _flags(root)
    if flags is not None and (missing := [flag for flag in baseline if flag not in flags]):
        raise StubwrightError(
            f"This processor lacks {', '.join(missing)}, which the model's engine needs. "
            "Use a newer machine, or let the virtual machine see its host's processor."
        )


def runnable_kernels(root: Path = Path("/")) -> list[str]:
    flags = set(_flags(root) or ())
    return [name for name, needed in KERNELS.items() if flags.issuperset(needed)]


def _flags(root: Path) -> list[str] | None:
    for line in _read(root / "proc/cpuinfo").splitlines():
        key, _, flags = line.partition(":")
        if key.strip() in ("flags", "Features"):
            return flags.split()
    return None


def usable_cores(root: Path = Path("/")) -> int:
    """The cores that we may run on, or fewer where a cgroup allows less processor time."""
    if hasattr(os, "sched_getaffinity"):
        cores = len(os.sched_getaffinity(0))
    else:
        cores = os.cpu_count() or 1
    # Rounded down: one throttled thread holds up all the others at every barrier.
    return max(1, math.floor(min([cores, *_quotas(root)])))


def _quotas(root: Path) -> Iterator[float]:
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        # An ancestor's limit binds too, and a container sees its own group as the top one.
        group = Path(name.lstrip("/"))
        for ancestor in (group, *group.parents):
            if controllers:
                folder = root / "sys/fs/cgroup/cpu" / ancestor
                limit = (
                    f"{_read(folder / 'cpu.cfs_quota_us')} {_read(folder / 'cpu.cfs_period_us')}"
                )
            else:
                limit = _read(root / "sys/fs/cgroup" / ancestor / "cpu.max")
            match limit.split():
                case [quota, period] if quota.isdigit():
                    yield int(quota) / int(period)


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""

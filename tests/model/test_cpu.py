import os
import platform

import pytest

from bot.errors import StubwrightError
from bot.model.cpu import check_cpu, usable_cores

V1 = "5:memory:/job\n4:cpu,cpuacct:/docker/abc\n"


def machine(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


@pytest.mark.parametrize(
    ("groups", "limits", "cores"),
    [
        ("", {}, 8),
        ("0::/\n", {"cpu.max": "max 100000\n"}, 8),
        ("0::/\n", {"cpu.max": "250000 100000\n"}, 2),
        ("0::/\n", {"cpu.max": "50000 100000\n"}, 1),
        ("0::/\n", {"cpu.max": "6400000 100000\n"}, 8),
        ("0::/a/b\n", {"a/cpu.max": "300000 100000\n", "a/b/cpu.max": "max 100000\n"}, 3),
        (V1, {"cpu/cpu.cfs_quota_us": "400000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 4),
        (V1, {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 8),
    ],
)
def test_cores_are_the_affinity_or_a_tighter_cgroup(tmp_path, monkeypatch, groups, limits, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8))
    files = {f"sys/fs/cgroup/{name}": text for name, text in limits.items()}

    assert usable_cores(machine(tmp_path, files | {"proc/self/cgroup": groups})) == cores


@pytest.mark.parametrize(
    ("architecture", "line", "missing"),
    [
        ("x86_64", "flags\t\t: sse4_2 avx f16c", "avx2 bmi2 fma"),
        ("aarch64", "Features\t: fp asimd", "asimddp asimdhp"),
    ],
)
def test_a_processor_is_refused_by_what_it_lacks(
    tmp_path, monkeypatch, architecture, line, missing
):
    monkeypatch.setattr(platform, "machine", lambda: architecture)

    with pytest.raises(StubwrightError, match=f"lacks {missing.replace(' ', ', ')},"):
        check_cpu(machine(tmp_path, {"proc/cpuinfo": f"processor\t: 0\n{line}\n"}))
    check_cpu(machine(tmp_path, {"proc/cpuinfo": f"{line} {missing}\n"}))

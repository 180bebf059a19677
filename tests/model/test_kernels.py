import subprocess
import sys

import pytest

from bot.model.cpu import KERNELS, runnable_kernels

ASK = """
from bot.model import kernels
kernels.runnable_kernels = lambda: {}
kernels.load()
import llama_cpp
print(llama_cpp.llama_print_system_info().decode())
"""


def features(*runnable):
    command = [sys.executable, "-c", ASK.format(runnable)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_a_processor_without_further_features_gets_the_baseline():
    found = features()

    assert "AVX512" not in found
    assert "MATMUL_INT8" not in found


@pytest.mark.parametrize("name", KERNELS)
def test_a_processor_with_further_features_gets_its_kernels(name):
    if name not in runnable_kernels():
        pytest.skip("this processor cannot run them")
    found = features("not-in-the-wheel", name)

    assert ("MATMUL_INT8 = 1" if name == "i8mm" else "AVX512 = 1") in found
    assert ("AVX512_VNNI = 1" in found) == (name == "avx512-vnni")


@pytest.mark.parametrize(
    ("missing", "runnable"),
    [
        (None, ["avx512-vnni", "avx512"]),
        ("avx512vbmi", ["avx512"]),
        ("avx512_vnni", ["avx512"]),
        *((flag, []) for flag in KERNELS["avx512"]),
    ],
)
def test_kernels_need_every_flag_that_they_are_compiled_for(tmp_path, missing, runnable):
    (tmp_path / "proc").mkdir()
    flags = " ".join(flag for flag in KERNELS["avx512-vnni"] if flag != missing)
    (tmp_path / "proc/cpuinfo").write_text(f"flags\t\t: avx2 {flags}\n")

    assert runnable_kernels(tmp_path) == runnable


@pytest.mark.parametrize(("more", "runnable"), [("sve svei8mm", []), ("i8mm bf16", ["i8mm"])])
def test_an_arm_processor_gets_the_i8mm_kernels_only_with_that_flag(tmp_path, more, runnable):
    (tmp_path / "proc").mkdir()
    (tmp_path / "proc/cpuinfo").write_text(f"Features\t: fp asimd asimdhp asimddp {more}\n")

    assert runnable_kernels(tmp_path) == runnable

import ctypes
import importlib.util
import platform
import subprocess
import sys
from pathlib import Path

import numpy as np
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


def blocks(chance, count, scales, values, extreme):
    """`count` blocks, each of some 16-bit scales and then some bytes."""
    made = np.zeros(count, [("scales", np.float16, scales), ("values", np.int8, values)])
    made["scales"] = chance.normal(size=(count, scales))
    made["values"] = extreme or chance.integers(-127, 128, (count, values))
    return made


@pytest.mark.skipif(platform.machine() != "x86_64", reason="these kernels are for x86")
@pytest.mark.parametrize("kernels", ["baseline", "avx512", "avx512-vnni"])
@pytest.mark.parametrize("rows", [1, 4, 32, 36, 64])
@pytest.mark.parametrize("extremes", [(0, 0), (0x77, 127), (0x77, -127), (-0x78, -127)])
def test_our_q4_0_kernels_multiply_as_those_that_they_replace(kernels, rows, extremes):
    folder = Path(importlib.util.find_spec("llama_cpp").origin).parent / "lib"
    library = ctypes.CDLL(str(folder / "libggml-cpu.so.0"))
    if kernels in runnable_kernels():
        library = ctypes.CDLL(str(folder / f"kernels/{kernels}.so"))
    elif kernels != "baseline":
        pytest.skip("this processor cannot run them")
    library.ggml_cpu_init()
    chance, length, columns, stride = np.random.default_rng(rows), 160, 40, 53
    kind, group = ("gemv", 1) if rows == 1 else ("gemm", 4)
    weights = blocks(chance, length // 32 * columns // 8, 8, 128, extremes[0])
    inputs = blocks(chance, length // 32 * rows // group, group, 32 * group, extremes[1])

    def product(name):
        result = np.zeros((rows, stride), np.float32)
        arguments = (result.ctypes, ctypes.c_size_t(stride), weights.ctypes, inputs.ctypes)
        getattr(library, name)(length, *arguments, rows, columns)
        return result

    expected = product(f"replaced_{kind}")

    assert expected[:, :columns].all()
    np.testing.assert_allclose(product(f"ggml_{kind}_q4_0_8x8_q8_0"), expected, 1e-5, 1e-2)

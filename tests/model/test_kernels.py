import subprocess
import sys

import pytest

from bot.model.cpu import AVX512, has_avx512

ASK = """
from bot.model import kernels
kernels.has_avx512 = lambda: {}
kernels.load()
import llama_cpp
print(llama_cpp.llama_print_system_info().decode())
"""


def features(supported):
    command = [sys.executable, "-c", ASK.format(supported)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_a_processor_without_avx512_gets_the_baseline():
    assert "AVX512" not in features(supported=False)


@pytest.mark.skipif(not has_avx512(), reason="this processor cannot run them")
def test_a_processor_with_avx512_gets_its_kernels():
    assert "AVX512_VNNI = 1" in features(supported=True)


@pytest.mark.parametrize("missing", [None, *AVX512])
def test_the_kernels_need_every_flag_that_they_are_compiled_for(tmp_path, missing):
    (tmp_path / "proc").mkdir()
    flags = " ".join(flag for flag in AVX512 if flag != missing)
    (tmp_path / "proc/cpuinfo").write_text(f"flags\t\t: avx2 {flags}\n")

    assert has_avx512(tmp_path) == (missing is None)

"""Choosing llama.cpp's kernels for this processor. Only the child process calls `load`."""

import ctypes
import importlib.util
from pathlib import Path

from bot.model.cpu import has_avx512


def faster() -> Path | None:
    """The AVX-512 kernels that scripts/llama.cmake adds, if they are here and can run."""
    spec = importlib.util.find_spec("llama_cpp")
    if spec is None or spec.origin is None:
        return None
    path = Path(spec.origin).parent / "lib/avx512/libggml-cpu-avx512.so"
    return path if path.is_file() and has_avx512() else None


def load() -> None:
    """Call this before importing llama_cpp: of two libraries with one name, the first serves."""
    if path := faster():
        ctypes.CDLL(str(path.parent.parent / "libggml-base.so.0"))
        ctypes.CDLL(str(path))

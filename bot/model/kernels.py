"""Choosing llama.cpp's kernels for this processor. Only the child process calls `load`."""

import ctypes
import importlib.util
from pathlib import Path

from bot.model.cpu import runnable_kernels


def faster() -> Path | None:
    """The best kernels of those that scripts/llama.cmake adds, if any are here and can run."""
    spec = importlib.util.find_spec("llama_cpp")
    if spec is None or spec.origin is None:
        return None
    folder = Path(spec.origin).parent / "lib/kernels"
    paths = (folder / f"{name}.so" for name in runnable_kernels())
    return next((path for path in paths if path.is_file()), None)


def load() -> None:
    """Call this before importing llama_cpp: of two libraries with one name, the first serves."""
    if path := faster():
        ctypes.CDLL(str(path.parent.parent / "libggml-base.so.0"))
        ctypes.CDLL(str(path))

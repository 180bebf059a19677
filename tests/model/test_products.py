"""Our own kernels, in each set of the wheel that this processor can run."""

import ctypes
import importlib.util
import os
import platform
from pathlib import Path

import numpy as np
import pytest
from gguf import GGMLQuantizationType as Type
from gguf.quants import dequantize

from bot.model.cpu import runnable_kernels

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="they are for x86")
FOLDER = Path(importlib.util.find_spec("llama_cpp").origin).parent / "lib"


@pytest.fixture(params=["baseline", "avx512", "avx512-vnni"])
def library(request):
    """Bound deeply, so that it calls its own functions and not those of another set."""
    found = ctypes.CDLL(str(FOLDER / "libggml-cpu.so.0"), os.RTLD_DEEPBIND)
    if request.param in runnable_kernels():
        found = ctypes.CDLL(str(FOLDER / f"kernels/{request.param}.so"), os.RTLD_DEEPBIND)
    elif request.param != "baseline":
        pytest.skip("this processor cannot run them")
    found.ggml_cpu_init()
    return found


class Memory(ctypes.Structure):
    _fields_ = [("size", ctypes.c_size_t), ("start", ctypes.c_void_p), ("lazy", ctypes.c_bool)]


class Graph:
    """One operation, run by ggml as it runs those of a model."""

    def __init__(self, library):
        self._library = library
        self._context = self._call("init", Memory(1 << 24))

    def tensor(self, kind, data, shape=None):
        sizes = map(ctypes.c_int64, [*reversed(shape or data.shape), 1, 1][:4])
        made = self._call("new_tensor_4d", self._context, int(kind), *sizes)
        ctypes.memmove(self._call("get_data", made), data.tobytes(), data.nbytes)
        return made

    def result(self, operation, arguments, shape):
        result = self._call(operation, self._context, *arguments)
        graph = self._call("new_graph", self._context)
        self._call("build_forward_expand", graph, result)
        assert self._library.ggml_graph_compute_with_ctx(self._context, graph, 2) == 0
        data = ctypes.cast(self._call("get_data", result), ctypes.POINTER(ctypes.c_float))
        found = np.ctypeslib.as_array(data, shape).copy()
        self._call("free", self._context)
        return found

    def _call(self, name, *arguments):
        function = getattr(self._library, f"ggml_{name}")
        function.restype = ctypes.c_void_p
        return ctypes.c_void_p(function(*arguments))


def blocks(chance, count, scales, values, extreme):
    """`count` blocks, each of some 16-bit scales and then some bytes."""
    made = np.zeros(count, [("scales", np.float16, scales), ("values", np.int8, values)])
    made["scales"] = chance.normal(size=(count, scales))
    made["values"] = extreme or chance.integers(-127, 128, (count, values))
    return made


@pytest.mark.parametrize("rows", [1, 4, 32, 36, 64])
@pytest.mark.parametrize("extremes", [(0, 0), (0x77, 127), (0x77, -127), (-0x78, -127)])
@pytest.mark.parametrize("columns", [40, 64])
def test_q4_0_weights_multiply_as_in_llama_cpps_kernels(library, rows, extremes, columns):
    chance, length, stride = np.random.default_rng(rows), 160, 69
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


@pytest.mark.parametrize("rows", [1, 3, 16, 17, 40])
@pytest.mark.parametrize("is_extreme", [False, True])
def test_q6_k_weights_multiply_as_the_numbers_that_they_stand_for(library, rows, is_extreme):
    chance, length, columns = np.random.default_rng(rows), 512, 37
    layout = [("values", np.uint8, 192), ("scales", np.int8, 16), ("scale", np.float16)]
    weights = np.zeros((columns, length // 256), layout)
    weights["values"] = 255 if is_extreme else chance.integers(256, size=weights["values"].shape)
    weights["scales"] = -128 if is_extreme else chance.integers(-128, 128, weights["scales"].shape)
    weights["scale"] = chance.normal(size=weights.shape) / 1000
    inputs = np.float32(chance.integers(127 if is_extreme else -127, 128, (rows, length)))
    inputs[:, ::256] = 127  # so that eight bits hold each exactly
    graph = Graph(library)
    tensors = graph.tensor(Type.Q6_K, weights, (columns, length)), graph.tensor(Type.F32, inputs)

    found = graph.result("mul_mat", tensors, (rows, columns))

    expected = np.float64(inputs) @ dequantize(weights.view(np.uint8), Type.Q6_K).T
    np.testing.assert_allclose(found, expected, 1e-5, 5e-2)


@pytest.mark.parametrize("rows", [1, 5])
@pytest.mark.parametrize(("heads", "groups"), [(8, 2), (3, 3), (7, 1)])
@pytest.mark.parametrize(("length", "cap"), [(128, 0), (64, 0), (40, 0), (64, 2)])
def test_attention_weighs_the_cells_that_a_row_can_see(library, rows, heads, groups, length, cap):
    chance, cells, scale = np.random.default_rng(rows), 45, length**-0.5
    queries = np.float32(chance.normal(size=(heads, rows, length)) * 2)
    keys, values = np.float16(chance.normal(size=(2, groups, cells, length)))
    mask = np.float16(chance.choice([0, -1, -np.inf], (rows, cells)))
    graph = Graph(library)
    cache = (graph.tensor(Type.F16, part) for part in (keys, values, mask))
    arguments = graph.tensor(Type.F32, queries), *cache, *map(ctypes.c_float, (scale, 0, cap))

    found = graph.result("flash_attn_ext", arguments, (rows, heads, length))

    keys, values = (np.float64(part).repeat(heads // groups, 0) for part in (keys, values))
    scores = queries @ keys.transpose(0, 2, 1) * scale
    odds = np.exp((cap * np.tanh(scores / cap) if cap else scores) + mask)
    expected = (odds / odds.sum(2, keepdims=True) @ values).transpose(1, 0, 2)
    is_ours = length % 32 == 0 and not cap  # llama.cpp's own adds up in 16 bits
    np.testing.assert_allclose(found, expected, atol=1e-4 if is_ours else 1e-2)


@pytest.mark.parametrize("size", [64, 5000, 1 << 20])
@pytest.mark.parametrize("value", [0, 7])
def test_a_lazily_cleared_buffer_holds_its_value_to_both_ends(size, value):
    llama = ctypes.CDLL(str(FOLDER / "libllama.so"))
    llama.ggml_backend_cpu_buffer_from_ptr.restype = ctypes.c_void_p
    memory = np.ones(size + 256, np.uint8)
    start = 64 + -memory.ctypes.data % 64
    inside = memory[start : start + size]
    buffer = llama.ggml_backend_cpu_buffer_from_ptr(inside.ctypes, ctypes.c_size_t(size))

    llama.clear_lazily(ctypes.c_void_p(buffer), value)

    assert (inside == value).all()
    assert (memory != 1).sum() == size

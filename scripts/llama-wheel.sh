#!/bin/sh
# Prints the path of llama-cpp-python's wheel, and compiles it first if the cache lacks it.
# The `python` on PATH must have requirements/build.txt.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
requirement=$here/../requirements/llama.txt
version=$(sed -n 's/^llama-cpp-python==\([0-9.]*\).*/\1/p' "$requirement")
machine=$(uname -m)

# Never -march=native: the wheel outlives the machine. bot/model/cpu.py checks for this baseline.
case $machine in
x86_64) baseline="-DGGML_AVX=ON -DGGML_AVX2=ON -DGGML_FMA=ON -DGGML_F16C=ON -DGGML_BMI2=ON" ;;
aarch64) baseline="-DGGML_CPU_ARM_ARCH=armv8.2-a+dotprod+fp16" ;;
*) baseline= ;;
esac
flags="-DGGML_NATIVE=OFF $baseline -DLLAVA_BUILD=OFF"

platform="$(uname -s) $(getconf GNU_LIBC_VERSION 2>/dev/null || true)"
recipe=$(echo "$flags $platform" | cat - "$here/llama.cmake" "$here"/*.cpp | cksum)
key=$version-$machine-${recipe%% *}
folder=${XDG_CACHE_HOME:-$HOME/.cache}/stubwright/wheels/$key

if ! ls "$folder"/*.whl >/dev/null 2>&1; then
    if ! command -v "${CXX:-c++}" >/dev/null; then
        echo "llama.cpp needs a C++ compiler. Install one, such as Debian's g++." >&2
        exit 2
    fi
    echo "Compiling llama.cpp once, which takes some minutes. It is kept in $folder" >&2
    mkdir -p "$folder"
    scratch=$(mktemp -d "$folder/partial.XXXXXX")
    trap 'rm -rf "$scratch"' EXIT
    trap 'exit 130' INT TERM
    export SKBUILD_CMAKE_DEFINE="CMAKE_PROJECT_INCLUDE=$here/llama.cmake"
    # pip's own cache of wheels ignores the flags.
    CMAKE_ARGS=$flags python -m pip wheel --quiet --disable-pip-version-check --no-cache-dir \
        --no-deps --no-build-isolation --require-hashes -r "$requirement" --wheel-dir "$scratch" >&2
    mv "$scratch"/*.whl "$folder"
fi
ls "$folder"/*.whl

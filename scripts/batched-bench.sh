#!/bin/sh
# Builds llama.cpp's llama-batched-bench as FOLDER/build/bin/llama-batched-bench, from the source
# of our pinned llama-cpp-python. It is built without optimisation, because bench_engine.py runs it
# on the wheel's libraries. The `python` and `cmake` on PATH come from requirements/build.txt.
set -eu

folder=$1
python -m pip download --quiet --disable-pip-version-check --no-deps --no-build-isolation \
    --no-binary :all: --require-hashes -r "$(dirname "$0")/../requirements/llama.txt" --dest "$folder"
tar -xzf "$folder"/*.tar.gz -C "$folder" --strip-components 1
cmake -S "$folder/vendor/llama.cpp" -B "$folder/build" -G Ninja --log-level=WARNING \
    -DCMAKE_BUILD_TYPE=None -DCMAKE_SKIP_RPATH=ON -DGGML_NATIVE=OFF -DLLAMA_OPENSSL=OFF \
    -DLLAMA_BUILD_TESTS=OFF -DLLAMA_BUILD_EXAMPLES=OFF -DLLAMA_BUILD_SERVER=OFF -DLLAMA_BUILD_APP=OFF
cmake --build "$folder/build" --target llama-batched-bench --parallel "$(nproc)"

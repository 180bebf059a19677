# Read by each project() of llama-cpp-python's build. See llama-wheel.sh.

# Two thirds of the time would go into a library that the bindings never load. The package forces
# its option on, but an ordinary variable wins over an option.
set(LLAMA_BUILD_COMMON OFF)

# A second copy of the kernels, which bot/model/kernels.py loads where the processor can run it.
if(PROJECT_IS_TOP_LEVEL AND GGML_AVX2 AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  include(ExternalProject)
  set(avx512 "${CMAKE_BINARY_DIR}/avx512")
  ExternalProject_Add(avx512_kernels
    SOURCE_DIR "${PROJECT_SOURCE_DIR}/vendor/llama.cpp"
    BINARY_DIR "${avx512}"
    CMAKE_ARGS
      -DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=ON -DCMAKE_SKIP_RPATH=ON
      -DLLAMA_BUILD_COMMON=OFF -DGGML_NATIVE=OFF
      -DGGML_AVX=ON -DGGML_AVX2=ON -DGGML_FMA=ON -DGGML_F16C=ON -DGGML_BMI2=ON
      -DGGML_AVX512=ON -DGGML_AVX512_VBMI=ON -DGGML_AVX512_VNNI=ON
    BUILD_COMMAND "${CMAKE_COMMAND}" --build . --target ggml-cpu
    INSTALL_COMMAND "${CMAKE_COMMAND}" -E copy bin/libggml-cpu.so libggml-cpu-avx512.so)
  install(FILES "${avx512}/libggml-cpu-avx512.so" DESTINATION llama_cpp/lib/avx512)
endif()

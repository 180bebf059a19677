# Read by each project() of llama-cpp-python's build. See llama-wheel.sh.

# Two thirds of the time would go into a library that the bindings never load. The package forces
# its option on, but an ordinary variable wins over an option.
set(LLAMA_BUILD_COMMON OFF)

# On x86, each set of kernels multiplies Q4_0 weights with our code. llama.cpp's own gets other names.
function(replace_q4_0_kernels)
  target_sources(ggml-cpu PRIVATE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/q4_0_x86.cpp")
  get_target_property(folder ggml-cpu SOURCE_DIR)
  set_property(SOURCE "${folder}/ggml-cpu/arch/x86/repack.cpp" TARGET_DIRECTORY ggml-cpu
    APPEND PROPERTY COMPILE_DEFINITIONS
    ggml_gemv_q4_0_8x8_q8_0=replaced_gemv ggml_gemm_q4_0_8x8_q8_0=replaced_gemm)
endfunction()
if(PROJECT_IS_TOP_LEVEL AND GGML_AVX2)
  cmake_language(DEFER CALL replace_q4_0_kernels)
endif()

# A copy of the kernels links against its own ggml-base, which is then thrown away.
if(KERNELS_ONLY)
  if(PROJECT_IS_TOP_LEVEL)
    cmake_language(DEFER CALL target_compile_options ggml-base PRIVATE -O0)
  endif()
  return()
endif()

# Further copies of the kernels. bot/model/kernels.py loads the best that the processor can run.
if(PROJECT_IS_TOP_LEVEL AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  include(ExternalProject)
  function(add_kernels name)
    set(folder "${CMAKE_BINARY_DIR}/${name}")
    ExternalProject_Add(${name}-kernels
      SOURCE_DIR "${PROJECT_SOURCE_DIR}/vendor/llama.cpp"
      BINARY_DIR "${folder}"
      CMAKE_ARGS
        -DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=ON -DCMAKE_SKIP_RPATH=ON
        "-DCMAKE_PROJECT_INCLUDE=${CMAKE_PROJECT_INCLUDE}" -DKERNELS_ONLY=ON -DGGML_NATIVE=OFF
        ${ARGN}
      BUILD_COMMAND "${CMAKE_COMMAND}" --build . --target ggml-cpu
      INSTALL_COMMAND "${CMAKE_COMMAND}" -E copy bin/libggml-cpu.so ${name}.so)
    install(FILES "${folder}/${name}.so" DESTINATION llama_cpp/lib/kernels)
  endfunction()
  if(GGML_AVX2)
    set(avx512 -DGGML_AVX=ON -DGGML_AVX2=ON -DGGML_FMA=ON -DGGML_F16C=ON -DGGML_BMI2=ON
      -DGGML_AVX512=ON)
    add_kernels(avx512 ${avx512})
    add_kernels(avx512-vnni ${avx512} -DGGML_AVX512_VBMI=ON -DGGML_AVX512_VNNI=ON)
  elseif(GGML_CPU_ARM_ARCH)
    add_kernels(i8mm "-DGGML_CPU_ARM_ARCH=${GGML_CPU_ARM_ARCH}+i8mm")
  endif()
endif()

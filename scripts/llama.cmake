# Read by each project() of llama-cpp-python's build. See llama-wheel.sh.

# Two thirds of the time would go into a library that the bindings never load. The package forces
# its option on, but an ordinary variable wins over an option.
set(LLAMA_BUILD_COMMON OFF)

# Adds a file of ours to a library. In one of llama.cpp's sources, some functions get other names.
function(add_ours library ours source)
  target_sources(${library} PRIVATE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${ours}")
  get_target_property(folder ${library} SOURCE_DIR)
  set_property(SOURCE "${folder}/${source}" TARGET_DIRECTORY ${library}
    APPEND PROPERTY COMPILE_DEFINITIONS ${ARGN})
endfunction()

function(add_all_ours)
  if(GGML_AVX2)
    add_ours(ggml-cpu q4_0_x86.cpp ggml-cpu/arch/x86/repack.cpp
      ggml_gemv_q4_0_8x8_q8_0=replaced_gemv ggml_gemm_q4_0_8x8_q8_0=replaced_gemm)
    add_ours(ggml-cpu q6_k_x86.cpp ggml-cpu/ggml-cpu.c
      llamafile_sgemm=multiply_q6_k ggml_compute_forward_mul_mat_tiled=multiply_tiled_unless_ours)
    add_ours(ggml-cpu attention_x86.cpp ggml-cpu/ggml-cpu.c
      ggml_compute_forward_flash_attn_ext=attend)
  endif()
  # GCC takes a step for each byte of such a buffer, through which all the weights are read.
  file(WRITE "${CMAKE_BINARY_DIR}/no_init.h" "template <typename> struct no_init;
    template <> struct no_init<unsigned char> { unsigned char value; no_init() {} };\n")
  target_compile_options(llama PRIVATE "SHELL:-include \"${CMAKE_BINARY_DIR}/no_init.h\"")
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    add_ours(ggml-cpu pages.cpp ggml-cpu/repack.cpp ggml_backend_buft_alloc_buffer=allocate_ahead)
    add_ours(llama pages.cpp llama-kv-cache.cpp ggml_backend_buffer_clear=clear_lazily)
  endif()
endfunction()
if(PROJECT_IS_TOP_LEVEL)
  cmake_language(DEFER CALL add_all_ours)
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

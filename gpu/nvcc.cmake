# Sets `cuda_targets`, and `nvcc_works` if nvcc can build the plug-in for them. One that is too old,
# or that refuses the host's compiler, must not fail the whole build.

set(cuda_targets ${SAEP_CUDA_FLAGS})
if(NOT cuda_targets)
  # Code for a card also runs on those with a higher second digit. The driver translates the
  # portable code for any other.
  execute_process(COMMAND ${SAEP_NVCC} --list-gpu-code OUTPUT_VARIABLE known ERROR_QUIET)
  set(cuda_targets -gencode=arch=compute_75,code=compute_75)
  foreach(card 75 80 90)
    if(known MATCHES "sm_${card}")
      list(APPEND cuda_targets -gencode=arch=compute_${card},code=sm_${card})
    endif()
  endforeach()
endif()

set(probe ${CMAKE_CURRENT_BINARY_DIR}/probe)
if(NOT "${SAEP_NVCC};${cuda_targets}" STREQUAL "${SAEP_NVCC_PROBED}")
  file(WRITE ${probe}.cu "#include <cublasLt.h>\n#include <cuda_runtime.h>\n"
                         "static_assert(CUDART_VERSION >= 11040, \"saep needs CUDA 11.4\");\n")
  execute_process(
    COMMAND ${SAEP_NVCC} --options-file ${CMAKE_CURRENT_SOURCE_DIR}/nvcc.options ${cuda_targets} -o
            ${probe}.so ${probe}.cu
    RESULT_VARIABLE failed OUTPUT_VARIABLE complaint ERROR_VARIABLE complaint)
  if(failed)
    message(STATUS "No CUDA plug-in: ${SAEP_NVCC} cannot build it.\n${complaint}")
    return()
  endif()
  set(SAEP_NVCC_PROBED "${SAEP_NVCC};${cuda_targets}" CACHE INTERNAL "")
endif()
set(nvcc_works ON)

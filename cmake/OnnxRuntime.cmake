# Finds ONNX Runtime's headers, API 24 or later, and offers them as whichgpu_onnxruntime_headers.
# That target is not defined if there are none. Nothing here links ONNX Runtime.
set(fetch_by_default OFF)
if(SKBUILD)
  set(fetch_by_default ON)
endif()
option(WHICHGPU_FETCH_ONNXRUNTIME "Download ONNX Runtime's headers if none are installed"
  ${fetch_by_default})
set(WHICHGPU_ONNXRUNTIME_ROOT "$ENV{WHICHGPU_ONNXRUNTIME_ROOT}" CACHE PATH
  "A folder that holds ONNX Runtime's include/")
set(WHICHGPU_DEPS ${PROJECT_SOURCE_DIR}/build/deps)

function(whichgpu_find_onnxruntime_headers out)
  set(layouts include include/onnxruntime include/onnxruntime/core/session)
  set(roots ${WHICHGPU_ONNXRUNTIME_ROOT} ${WHICHGPU_DEPS}/onnxruntime-headers
    ${PROJECT_BINARY_DIR}/deps/onnxruntime-headers)
  if(NOT CMAKE_CROSSCOMPILING)
    list(APPEND roots ${CMAKE_PREFIX_PATH} $ENV{CONDA_PREFIX} ${CMAKE_SYSTEM_PREFIX_PATH})
  endif()
  foreach(root IN LISTS roots)
    foreach(layout IN LISTS layouts)
      if(NOT EXISTS ${root}/${layout}/onnxruntime_c_api.h)
        continue()
      endif()
      file(STRINGS ${root}/${layout}/onnxruntime_c_api.h line REGEX "^#define ORT_API_VERSION ")
      string(REGEX MATCH "[0-9]+" api "${line}")
      if(api GREATER_EQUAL 24)
        set(${out} ${root}/${layout} PARENT_SCOPE)
        return()
      endif()
    endforeach()
  endforeach()
  set(${out} "" PARENT_SCOPE)
endfunction()

whichgpu_find_onnxruntime_headers(onnxruntime_headers)
if(NOT onnxruntime_headers AND WHICHGPU_FETCH_ONNXRUNTIME)
  execute_process(COMMAND ${CMAKE_COMMAND} -D DEPS=${PROJECT_BINARY_DIR}/deps
    -P ${PROJECT_SOURCE_DIR}/scripts/fetch_onnxruntime_headers.cmake)
  whichgpu_find_onnxruntime_headers(onnxruntime_headers)
endif()

if(onnxruntime_headers)
  message(STATUS "ONNX Runtime's headers: ${onnxruntime_headers}")
  add_library(whichgpu_onnxruntime_headers INTERFACE)
  target_include_directories(whichgpu_onnxruntime_headers SYSTEM INTERFACE ${onnxruntime_headers})
else()
  message(NOTICE "whichgpu: the ONNX Runtime plugin is left out, as no headers of ONNX Runtime 1.24 "
    "or later were found. Set WHICHGPU_ONNXRUNTIME_ROOT or WHICHGPU_FETCH_ONNXRUNTIME=ON.")
endif()

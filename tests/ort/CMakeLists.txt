if(NOT TARGET whichgpu_ort OR MSVC)
  return()
endif()

# A stand-in for a vendor's provider, of each kind.
add_library(ort_test_provider_objects OBJECT provider/factory.cpp provider/session.cpp)
target_link_libraries(ort_test_provider_objects PUBLIC whichgpu_onnxruntime_headers ${CMAKE_DL_LIBS})
add_library(ort_test_provider MODULE)
add_library(ort_test_bridge MODULE provider/bridge.c)
foreach(library ort_test_provider ort_test_bridge)
  target_link_libraries(${library} PRIVATE ort_test_provider_objects)
endforeach()

# An application that loads whichever ONNX Runtime it is told to.
add_executable(ort_host host.cpp)
target_link_libraries(ort_host PRIVATE
  whichgpu::ort whichgpu_onnxruntime_headers nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

set(onnxruntime ${PROJECT_SOURCE_DIR}/build/deps/onnxruntime-oldest/onnxruntime/capi/libonnxruntime.so)
if(WIN32)
  foreach(target ort_test_provider ort_test_bridge ort_host)
    whichgpu_static_runtime(${target})
  endforeach()
elseif(EXISTS ${onnxruntime})
  add_executable(ort_example_c ${PROJECT_SOURCE_DIR}/examples/ort/explain.c)
  add_executable(ort_example_cpp ${PROJECT_SOURCE_DIR}/examples/ort/best_gpu.cpp)
  set_target_properties(ort_example_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
  foreach(example ort_example_c ort_example_cpp)
    target_link_libraries(${example} PRIVATE
      whichgpu::ort whichgpu_onnxruntime_headers ${onnxruntime})
  endforeach()
endif()

add_executable(whichgpu_measure main.cpp)
target_link_libraries(whichgpu_measure PRIVATE whichgpu_core)
set_target_properties(whichgpu_measure PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/tools>)

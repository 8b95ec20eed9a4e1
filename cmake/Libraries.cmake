# The library that users link.
add_library(whichgpu SHARED ${objects})
add_library(whichgpu::whichgpu ALIAS whichgpu)
target_link_libraries(whichgpu PRIVATE whichgpu_internal)
target_include_directories(whichgpu INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(whichgpu PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

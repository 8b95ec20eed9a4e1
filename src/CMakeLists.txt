# One folder for each stage. A stage includes only those before it (tests/docs/test_layout.py).
set(stages text model os json snapshot probe identify inspect topology diagnose judge select
  placement diff report api capi)

# What all code in src/ is compiled with. A stage's own stage.cmake may add to it.
add_library(whichgpu_internal INTERFACE)
target_include_directories(whichgpu_internal INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(whichgpu_internal INTERFACE
  fmt::fmt-header-only nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(whichgpu_internal INTERFACE WHICHGPU_STATIC)

set(objects "")
foreach(stage IN LISTS stages)
  whichgpu_sources(sources ${stage})
  if(NOT sources)
    continue()
  endif()
  add_library(whichgpu_${stage} OBJECT ${sources})
  target_link_libraries(whichgpu_${stage} PRIVATE whichgpu_internal)
  target_compile_definitions(whichgpu_${stage} PRIVATE WHICHGPU_BUILDING)
  include(${stage}/stage.cmake OPTIONAL)
  list(APPEND objects $<TARGET_OBJECTS:whichgpu_${stage}>)
endforeach()

# The same code with its internals reachable, for the command, the helper, the plugin and tests.
add_library(whichgpu_core STATIC ${objects})
target_link_libraries(whichgpu_core PUBLIC whichgpu_internal)

include(${PROJECT_SOURCE_DIR}/cmake/Libraries.cmake)

foreach(front helper cli ort)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${front}/CMakeLists.txt)
    add_subdirectory(${front})
  endif()
endforeach()

# Writes the manual page and the shell completions from the commands' own descriptions.
whichgpu_sources(sources .)
add_executable(whichgpu_manual ${sources})
target_link_libraries(whichgpu_manual PRIVATE whichgpu_commands)
whichgpu_static_runtime(whichgpu_manual)  # A cross compiler's runtime is not on the loader's path.
set_target_properties(whichgpu_manual PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}>)
if(NOT MSVC)
  target_compile_options(whichgpu_manual PRIVATE -O0)  # It runs once, for a millisecond.
endif()

set(files whichgpu.1 whichgpu.bash _whichgpu)
add_custom_command(OUTPUT ${files} COMMAND whichgpu_manual DEPENDS whichgpu_manual)
add_custom_target(whichgpu_manual_files ALL DEPENDS ${files})

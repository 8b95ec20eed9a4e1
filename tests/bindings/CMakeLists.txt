# The examples and the pinned clients, linked as a user's program is: against the shared library.
function(user_program name source)
  add_executable(${name} ${PROJECT_SOURCE_DIR}/${source})
  target_link_libraries(${name} PRIVATE whichgpu::whichgpu)
  set_target_properties(${name} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF UNITY_BUILD OFF)
  target_compile_options(${name} PRIVATE $<$<NOT:$<C_COMPILER_ID:MSVC>>:-pedantic-errors>)
endfunction()

user_program(usable_gpus examples/c/usable_gpus.c)
user_program(client_c tests/compat/client.c)
if(NOT WIN32)
  user_program(best_gpu examples/cpp/best_gpu.cpp)
  user_program(client_cpp tests/compat/client.cpp)
endif()

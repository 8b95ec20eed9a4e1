if(WIN32)
  return()
endif()

FetchContent_Declare(googletest
  GIT_REPOSITORY https://github.com/google/googletest.git GIT_TAG v1.14.0 GIT_SHALLOW ON
  FIND_PACKAGE_ARGS NAMES GTest)
FetchContent_Declare(rapidcheck
  GIT_REPOSITORY https://github.com/emil-e/rapidcheck.git GIT_TAG 08b5058
  FIND_PACKAGE_ARGS)
FetchContent_MakeAvailable(googletest rapidcheck)

# Each folder is compiled as one file; all go into one program.
file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
add_executable(unit_tests ${sources})
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME group)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()
set_target_properties(unit_tests PROPERTIES UNITY_BUILD_MODE GROUP)
target_include_directories(unit_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(unit_tests PRIVATE whichgpu_core GTest::gtest_main rapidcheck)

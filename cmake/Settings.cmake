# Compiler settings for everything in this project. They do not reach a parent project.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_UNITY_BUILD ${WHICHGPU_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# The build tree is laid out as an installed one, so that files find each other in the same way.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/bin>)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/lib>)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/lib>)

if(MSVC)
  # 4251 and 4275 warn of standard types in exported classes, which one toolchain makes safe.
  add_compile_options(/W4 /utf-8 /permissive- /Zc:preprocessor /bigobj /wd4251 /wd4275)
  add_compile_definitions(NOMINMAX _CRT_SECURE_NO_WARNINGS)
else()
  add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
    -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
  # GCC 12 and 13 raise these falsely inside std::string and std::optional when optimising.
  add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict;-Wno-maybe-uninitialized>")
  # Clang warns of a deprecated call that libstdc++ 12 makes inside std::stable_sort.
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-deprecated-declarations>)
  # From 13 on, GCC takes any returned reference for one into a temporary argument.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-dangling-reference>)
  endif()
  add_link_options(-Wl,--gc-sections)
endif()
if(WHICHGPU_SANITIZE)
  add_compile_options(-fsanitize=${WHICHGPU_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${WHICHGPU_SANITIZE})
endif()

# Sets `out` to the sources in `folder`, and those in its linux/ or windows/ for this system.
function(whichgpu_sources out folder)
  set(system linux)
  if(WIN32)
    set(system windows)
  endif()
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/${system}/*.cpp)
  set(${out} ${sources} PARENT_SCOPE)
endfunction()

# Writes FOLDER.inc, which holds each JSON file of `folder` as a string literal and a comma.
function(whichgpu_embed folder)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.json)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(literals "")
  foreach(file IN LISTS files)
    file(READ ${file} text)
    string(APPEND literals "R\"json(${text})json\",\n")
  endforeach()
  file(CONFIGURE OUTPUT ${folder}.inc CONTENT "@literals@" @ONLY)
endfunction()

# Writes FOLDER.inc, which holds the name and the text of each JSON Lines file of `folder` as a pair.
# One string for a file costs one relocation. It is written a line at a time, for MSVC's sake.
function(whichgpu_embed_lines folder)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.jsonl)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(literals "")
  foreach(file IN LISTS files)
    file(READ ${file} text)
    get_filename_component(name ${file} NAME_WLE)
    string(REPLACE "\n" "\n)json\" R\"json(" text "${text}")
    string(APPEND literals "{\"${name}\", R\"json(${text})json\"sv},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${folder}.inc CONTENT "@literals@" @ONLY)
endfunction()

# Writes FOLDER.inc, which holds the name and the text of each Python file of `folder` as a pair.
function(whichgpu_embed_scripts folder)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.py)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(pairs "")
  foreach(file IN LISTS files)
    file(READ ${file} text)
    get_filename_component(name ${file} NAME_WE)
    string(APPEND pairs "{\"${name}\", R\"python(${text})python\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${folder}.inc CONTENT "@pairs@" @ONLY)
endfunction()

# Links the C++ runtime into `target`. It then starts in half the time, and runs on any system.
function(whichgpu_static_runtime target)
  if(MINGW)
    target_link_options(${target} PRIVATE -static)
  elseif(NOT MSVC AND NOT WHICHGPU_SANITIZE)
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc)
    # gold would export the locales' facet ids, and so break streams in the drivers that it loads.
    target_link_options(${target} PRIVATE
      "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:LINKER:--exclude-libs$<COMMA>libstdc++.a>")
  endif()
endfunction()

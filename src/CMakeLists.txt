# docs/reference/architecture.md draws these folders, and tests/docs/test_layout.py holds them to it.
add_library(whichgpu_internal INTERFACE)
target_include_directories(whichgpu_internal INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(whichgpu_internal INTERFACE
  fmt::fmt-header-only nlohmann_json::nlohmann_json whichgpu_zlib whichgpu_zstd
  Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(whichgpu_internal INTERFACE WHICHGPU_STATIC)

# The library's folders. Each is compiled as one file, and is the target whichgpu_PARENT_FOLDER.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  base/* machine/* software/* runtimes/* runtimes/*/* answers/*)
set(objects "")
foreach(folder IN LISTS folders ITEMS model runtimes report/json fronts/api fronts/capi)
  whichgpu_sources(sources ${folder})
  if(sources)
    string(REPLACE / _ target whichgpu_${folder})
    add_library(${target} OBJECT ${sources})
    target_link_libraries(${target} PRIVATE whichgpu_internal)
    target_compile_definitions(${target} PRIVATE WHICHGPU_BUILDING)
    list(APPEND objects $<TARGET_OBJECTS:${target}>)
  endif()
endforeach()

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(whichgpu_machine_probe PRIVATE WHICHGPU_BIN_TO_LIB="${bin_to_lib}")
target_compile_definitions(whichgpu_fronts_api PRIVATE WHICHGPU_VERSION="${PROJECT_VERSION}")
if(WHICHGPU_ZSTD)
  target_compile_definitions(whichgpu_software_binary PRIVATE WHICHGPU_HAS_ZSTD)
  target_compile_definitions(whichgpu_software_image PRIVATE WHICHGPU_HAS_ZSTD)
endif()
whichgpu_embed(answers/judge/profiles)
whichgpu_embed(software/data/packages)
whichgpu_embed(software/data/toolkits)
whichgpu_embed(software/data/compilers)
whichgpu_embed(software/data/interfaces)
whichgpu_embed(software/data/indexes)
whichgpu_embed(software/data/listed)
whichgpu_embed(software/data/messages)
whichgpu_embed_scripts(software/trial/scripts)
whichgpu_embed(software/catalogue/conda)
whichgpu_embed_lines(software/catalogue/builds)
whichgpu_embed_lines(software/catalogue/builds/conda-forge)
whichgpu_embed_lines(software/catalogue/builds/pytorch)
file(STRINGS software/catalogue/builds/date catalogue_date)
target_compile_definitions(whichgpu_software_catalogue PRIVATE WHICHGPU_CATALOGUE_DATE="${catalogue_date}")
target_link_libraries(whichgpu_software_lists PRIVATE whichgpu_toml)

# The same code with its internals reachable, for the command, the helper, the plugin and tests.
add_library(whichgpu_core STATIC ${objects})
target_link_libraries(whichgpu_core PUBLIC whichgpu_internal)

include(${PROJECT_SOURCE_DIR}/cmake/Libraries.cmake)
foreach(front helper cli ort)
  add_subdirectory(fronts/${front})
endforeach()
if(WHICHGPU_BUILD_TESTS AND NOT WIN32)
  add_subdirectory(fronts/measure)
endif()

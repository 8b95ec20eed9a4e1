file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(whichgpu_probe PRIVATE WHICHGPU_BIN_TO_LIB="${bin_to_lib}")

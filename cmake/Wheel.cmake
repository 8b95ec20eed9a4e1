# The wheel. Its `whichgpu` command is the program itself, so it does not pay for Python's start-up.
# pip puts that outside the package, where on Windows it needs a helper of its own.
set(wheel COMPONENT wheel)
set(package_lib whichgpu/lib)
install(TARGETS whichgpu_command DESTINATION ${SKBUILD_SCRIPTS_DIR} ${wheel})
if(WIN32)
  install(TARGETS whichgpu-probe DESTINATION ${SKBUILD_SCRIPTS_DIR} ${wheel})
  install(TARGETS ${libraries} ${private_files}
    RUNTIME DESTINATION ${package_lib} ${wheel} LIBRARY DESTINATION ${package_lib} ${wheel})
else()
  install(TARGETS ${libraries} LIBRARY DESTINATION ${package_lib} ${wheel} NAMELINK_SKIP)
  install(TARGETS ${private_files} DESTINATION ${package_lib}/whichgpu ${wheel})
endif()
whichgpu_install_manual(${SKBUILD_DATA_DIR}/share ${SKBUILD_DATA_DIR}/share/man ${wheel})
whichgpu_install_notices(${SKBUILD_METADATA_DIR}/licenses ${wheel})

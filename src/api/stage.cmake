target_compile_definitions(whichgpu_api PRIVATE WHICHGPU_VERSION="${PROJECT_VERSION}")

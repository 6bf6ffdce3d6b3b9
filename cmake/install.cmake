# A wheel is spread over its environment just as `cmake --install` spreads the files over a prefix.
include(CMakePackageConfigHelpers)

# The component `core` needs none of the toolkits' libraries. packaging/recipe.yaml divides the files in the same way.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME core)
add_custom_target(programs)

function(skimdex_install component)
  cmake_parse_arguments(PARSE_ARGV 1 part "" "" "PROGRAMS;LIBRARIES;PYTHON_MODULES")
  set(all ${part_PROGRAMS} ${part_LIBRARIES} ${part_PYTHON_MODULES})
  add_dependencies(programs ${all})
  # CMake would else pad the search path of each in the build folder with empty entries, which stand for the working
  # folder. A library that someone has left there must not be loaded.
  set_target_properties(${all} PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
  install(TARGETS ${part_PROGRAMS} DESTINATION ${install_programs} COMPONENT ${component})
  install(TARGETS ${part_LIBRARIES} DESTINATION ${install_data}/lib COMPONENT ${component})
  install(TARGETS ${part_PYTHON_MODULES} DESTINATION ${install_python}/skimdex COMPONENT ${component})
endfunction()

skimdex_install(core PROGRAMS skimdex skimdex-server skimdex-worker
                LIBRARIES skimdex_api skimdex_analysis_reader skimdex_arrow skimdex_xrootd PYTHON_MODULES _core)
if(SKIMDEX_WITH_TOOLKITS)
  skimdex_install(toolkits PROGRAMS skimdex-mount skimdex-toolkits skimdex-seismic
                  LIBRARIES skimdex_pipeline_api skimdex_logs_work skimdex_seismic_work PYTHON_MODULES _seismic)
  install(FILES proto/skimdex/envelope.proto DESTINATION ${install_data}/include/skimdex COMPONENT toolkits)
endif()
install(DIRECTORY include/skimdex DESTINATION ${install_data}/include)

write_basic_package_version_file(skimdexConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/skimdexConfig.cmake ${PROJECT_BINARY_DIR}/skimdexConfigVersion.cmake
        DESTINATION ${install_data}/lib/cmake/skimdex)

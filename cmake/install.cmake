# A wheel is spread over its environment just as `cmake --install` spreads the files over a prefix.
include(CMakePackageConfigHelpers)

set(programs skimdex skimdex-service skimdex-worker)
set(libraries skimdex_api skimdex_analysis_reader skimdex_arrow skimdex_xrootd)
set(python_modules _core)
if(SKIMDEX_WITH_TOOLKITS)
  list(APPEND programs skimdex-seismic)
  list(APPEND libraries skimdex_pipeline_api skimdex_logs_work skimdex_seismic_work)
  list(APPEND python_modules _seismic)
  install(FILES proto/skimdex/envelope.proto DESTINATION ${install_data}/include/skimdex)
endif()
add_custom_target(programs DEPENDS ${programs} ${libraries} ${python_modules})

# CMake would else pad the search path of each in the build folder with empty entries, which stand for the working
# folder. A library that someone has left there must not be loaded.
set_target_properties(${programs} ${libraries} ${python_modules} PROPERTIES BUILD_WITH_INSTALL_RPATH ON)

install(TARGETS ${programs} DESTINATION ${install_programs})
install(TARGETS ${libraries} DESTINATION ${install_data}/lib)
install(TARGETS ${python_modules} DESTINATION ${install_python}/skimdex)
install(DIRECTORY include/skimdex DESTINATION ${install_data}/include)

write_basic_package_version_file(skimdexConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/skimdexConfig.cmake ${PROJECT_BINARY_DIR}/skimdexConfigVersion.cmake
        DESTINATION ${install_data}/lib/cmake/skimdex)

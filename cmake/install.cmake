# A wheel is spread over its environment just as `cmake --install` spreads the files over a prefix.
include(CMakePackageConfigHelpers)

# CMake would else pad the search path of each in the build folder with empty entries, which stand for the working
# folder. A library that someone has left there must not be loaded.
set_target_properties(skimdex skimdex-service skimdex-seismic skimdex-worker skimdex_xrootd skimdex_logs_work
                      skimdex_seismic_work skimdex_api skimdex_pipeline_api _core _seismic
                      PROPERTIES BUILD_WITH_INSTALL_RPATH ON)

install(TARGETS skimdex skimdex-service skimdex-seismic skimdex-worker DESTINATION ${install_programs})
install(TARGETS skimdex_xrootd skimdex_logs_work skimdex_seismic_work DESTINATION ${install_data}/lib)
install(DIRECTORY include/skimdex DESTINATION ${install_data}/include)
install(TARGETS skimdex_api skimdex_pipeline_api DESTINATION ${install_data}/lib)
install(FILES proto/skimdex/envelope.proto DESTINATION ${install_data}/include/skimdex)

write_basic_package_version_file(skimdexConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/skimdexConfig.cmake ${PROJECT_BINARY_DIR}/skimdexConfigVersion.cmake
        DESTINATION ${install_data}/lib/cmake/skimdex)

# libfuse brings GNU libiconv into the environment, and its iconv.h hides that of glibc.
set(Iconv_IS_BUILT_IN OFF CACHE BOOL "Whether the C library's iconv is the one to use")
find_package(Iconv REQUIRED)
pkg_check_modules(mosquitto REQUIRED IMPORTED_TARGET libmosquitto)

skimdex_part(records skimdex_expr skimdex_net simdjson::simdjson PkgConfig::mosquitto)
skimdex_part(tables skimdex_records Iconv::Iconv)
skimdex_part(rules skimdex_tables skimdex_profile)

if(NOT SKIMDEX_WITH_ROOT)
  return()
endif()

find_package(Eigen3 REQUIRED)
find_package(protobuf CONFIG REQUIRED)
find_package(re2 REQUIRED)
pkg_check_modules(fftw REQUIRED IMPORTED_TARGET fftw3f)
pkg_check_modules(fuse REQUIRED IMPORTED_TARGET fuse3)

skimdex_part(mount skimdex_dataset PkgConfig::fuse)
skimdex_part(rule_server skimdex_rules skimdex_server)
skimdex_part(logs skimdex_output re2::re2 absl::flat_hash_map simdjson::simdjson)
skimdex_part(pipeline skimdex_dataset skimdex_rules)
# FFTW is under the GPL, so nothing but this toolkit may link it.
skimdex_part(seismic skimdex_pipeline PkgConfig::fftw Eigen3::Eigen)

# Under ASan, Abseil's tables would otherwise not have the layout that the installed library expects.
target_compile_definitions(skimdex_logs PRIVATE $<$<CONFIG:Debug>:NDEBUG_SANITIZER>)
set_source_files_properties(seismic/kernels.cpp seismic/correlator.cpp seismic/tdoa.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

add_library(skimdex_envelope STATIC ${PROJECT_SOURCE_DIR}/proto/skimdex/envelope.proto)
# Lite code registers no descriptors, so several modules of one process may have it.
protobuf_generate(TARGET skimdex_envelope PLUGIN_OPTIONS lite IMPORT_DIRS ${PROJECT_SOURCE_DIR}/proto
                  PROTOC_OUT_DIR ${generated})
target_include_directories(skimdex_envelope SYSTEM PUBLIC ${generated})
target_link_libraries(skimdex_envelope PUBLIC protobuf::libprotobuf)
target_link_libraries(skimdex_pipeline PRIVATE skimdex_envelope)

# A library of its own, so that programs which only read datasets load no protobuf.
add_library(skimdex_pipeline_api SHARED ${generated}/empty.cpp $<TARGET_OBJECTS:skimdex_pipeline>)
set_target_properties(skimdex_pipeline_api PROPERTIES OUTPUT_NAME skimdex-pipeline)
target_include_directories(skimdex_pipeline_api INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(skimdex_pipeline_api PRIVATE skimdex_pipeline)
target_link_options(skimdex_pipeline_api PRIVATE LINKER:--exclude-libs,ALL)
add_library(skimdex::pipeline ALIAS skimdex_pipeline_api)

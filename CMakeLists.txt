cmake_minimum_required(VERSION 3.29...4.4)
project(skimdex VERSION 0.1.0 LANGUAGES CXX)

option(SKIMDEX_WITH_ROOT "Build the programs, whose worker reads and writes ROOT files" ON)
option(BUILD_TESTING "Build the tests" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# The parts also go into shared libraries.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# The build folder is laid out as an installation is.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_RPATH $ORIGIN/../lib)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
# Most of the time to compile or lint a file goes into the same headers and templates, so ten files are taken at once.
# The names in the unnamed namespaces of one target must therefore differ.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 10)
set(CMAKE_UNITY_BUILD_RELOCATABLE ON)
# Fused multiply-add would make a cut's answer depend on the CPU.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off -fno-math-errno
                    -fno-semantic-interposition)

find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
# libfuse brings GNU libiconv into the environment, and its iconv.h hides that of glibc.
set(Iconv_IS_BUILT_IN OFF CACHE BOOL "Whether the C library's iconv is the one to use")
find_package(Iconv REQUIRED)
find_package(libdeflate REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module Development.SABIModule)
find_package(re2 REQUIRED)
find_package(roaring REQUIRED)
find_package(simdjson REQUIRED)
find_package(TBB REQUIRED)
find_package(Threads REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(zlib-ng REQUIRED)
find_package(zstd REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(mosquitto REQUIRED IMPORTED_TARGET libmosquitto)

# A part is one folder of src/, and may use only the parts and libraries that it names.
function(skimdex_part name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  add_library(skimdex_${name} STATIC ${sources})
  target_include_directories(skimdex_${name} PUBLIC include src)
  target_link_libraries(skimdex_${name} PUBLIC ${ARGN})
endfunction()

skimdex_part(base fmt::fmt PkgConfig::xxhash zlib-ng::zlib zstd::libzstd_shared ${CMAKE_DL_LIBS})
skimdex_part(cache skimdex_base)
skimdex_part(net skimdex_cache pugixml::pugixml Threads::Threads)
skimdex_part(storage skimdex_net)
skimdex_part(client skimdex_net nlohmann_json::nlohmann_json)
skimdex_part(pack skimdex_storage skimdex_client)
skimdex_part(sources skimdex_pack)
skimdex_part(expr skimdex_base)
skimdex_part(index skimdex_expr skimdex_sources hwy::hwy roaring::roaring)
skimdex_part(profile skimdex_index yaml-cpp::yaml-cpp simdjson::simdjson)
skimdex_part(tasks skimdex_index)
skimdex_part(dataset skimdex_tasks TBB::tbb)
skimdex_part(events skimdex_expr skimdex_net simdjson::simdjson PkgConfig::mosquitto)
skimdex_part(tables skimdex_events Iconv::Iconv)
skimdex_part(rules skimdex_events skimdex_profile)
# libcurl and SQLite are loaded on first use, so only their headers are needed here.
find_path(curl_include curl/curl.h REQUIRED)
target_include_directories(skimdex_net SYSTEM PRIVATE ${curl_include})
target_include_directories(skimdex_cache SYSTEM PRIVATE ${SQLite3_INCLUDE_DIRS})
set(python_folder lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages)
set_source_files_properties(src/base/installed.cpp PROPERTIES COMPILE_DEFINITIONS
                            SKIMDEX_BUILD_FOLDER="${PROJECT_BINARY_DIR}")
target_compile_definitions(skimdex_tasks PRIVATE SKIMDEX_VERSION="${PROJECT_VERSION}"
                           SKIMDEX_PYTHON="${Python_EXECUTABLE}" SKIMDEX_PYTHON_FOLDER="${python_folder}")
# How hot loops are inlined must not depend on their neighbours, and Highway includes a kernel's file again and again.
set_target_properties(skimdex_base skimdex_expr skimdex_index skimdex_profile PROPERTIES UNITY_BUILD OFF)
target_compile_options(skimdex_expr PRIVATE $<$<CONFIG:Release>:-O3>)
target_compile_options(skimdex_index PRIVATE $<$<CONFIG:Release>:-O3>)
# At -Og, g++ cannot obey xxHash's demands to inline.
target_compile_definitions(skimdex_base PRIVATE $<$<CONFIG:Debug>:XXH_NO_INLINE_HINTS=1>)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set_source_files_properties(src/base/checksum_avx2.cpp PROPERTIES COMPILE_OPTIONS -mavx2)
endif()

# The profiles are built in, so that the program needs no files beside it.
file(GLOB profiles CONFIGURE_DEPENDS profiles/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${profiles})
foreach(path IN LISTS profiles)
  cmake_path(GET path STEM name)
  file(READ ${path} yaml)
  string(APPEND built_in "{\"${name}\", \"\", R\"yaml(${yaml})yaml\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/built_in_profiles.inc CONTENT "@built_in@" @ONLY)
set_source_files_properties(src/dataset/profiles.cpp PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)

# What programs link: the public headers alone.
file(CONFIGURE OUTPUT generated/empty.cpp CONTENT "")
add_library(skimdex_api SHARED ${PROJECT_BINARY_DIR}/generated/empty.cpp $<TARGET_OBJECTS:skimdex_dataset>
            $<TARGET_OBJECTS:skimdex_pack>)
set_target_properties(skimdex_api PROPERTIES OUTPUT_NAME skimdex EXCLUDE_FROM_ALL $<NOT:$<BOOL:${SKIMDEX_WITH_ROOT}>>)
target_include_directories(skimdex_api INTERFACE include)
target_compile_features(skimdex_api INTERFACE cxx_std_20)
target_link_libraries(skimdex_api PRIVATE skimdex_dataset)
add_library(skimdex::skimdex ALIAS skimdex_api)

if(SKIMDEX_WITH_ROOT)
  find_package(ROOT REQUIRED COMPONENTS RIO Tree ROOTNTuple ROOTDataFrame)
  skimdex_part(rootio skimdex_tasks skimdex_profile ROOT::RIO ROOT::Tree ROOT::ROOTNTuple libdeflate::libdeflate_shared
               ${CMAKE_DL_LIBS})
  # g++ takes each file of a unit for a header.
  target_compile_options(skimdex_rootio PRIVATE -Wno-subobject-linkage)
  find_package(OpenSSL REQUIRED)
  pkg_check_modules(fuse REQUIRED IMPORTED_TARGET fuse3)
  skimdex_part(server skimdex_dataset skimdex_rules OpenSSL::SSL)
  set_source_files_properties(src/server/listener.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  include(cmake/web.cmake)
  # Only the programs use it, and g++ cannot compile Abseil's maps under UBSan.
  skimdex_part(logs skimdex_dataset re2::re2 absl::flat_hash_map simdjson::simdjson)
  # Under ASan, Abseil's tables would otherwise not have the layout that the installed library expects.
  target_compile_definitions(skimdex_logs PRIVATE $<$<CONFIG:Debug>:NDEBUG_SANITIZER>)
  skimdex_part(mount skimdex_dataset PkgConfig::fuse)

  find_package(protobuf CONFIG REQUIRED)
  add_library(skimdex_envelope STATIC proto/skimdex/envelope.proto)
  # Lite code registers no descriptors, so several modules of one process may have it.
  protobuf_generate(TARGET skimdex_envelope PLUGIN_OPTIONS lite IMPORT_DIRS proto
                    PROTOC_OUT_DIR ${PROJECT_BINARY_DIR}/generated)
  target_include_directories(skimdex_envelope SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/generated)
  target_link_libraries(skimdex_envelope PUBLIC protobuf::libprotobuf)
  skimdex_part(pipeline skimdex_dataset skimdex_rules skimdex_tables)
  target_link_libraries(skimdex_pipeline PRIVATE skimdex_envelope)
  # A library of its own, so that programs which only read datasets load no protobuf.
  add_library(skimdex_pipeline_api SHARED ${PROJECT_BINARY_DIR}/generated/empty.cpp $<TARGET_OBJECTS:skimdex_pipeline>)
  set_target_properties(skimdex_pipeline_api PROPERTIES OUTPUT_NAME skimdex-pipeline)
  target_include_directories(skimdex_pipeline_api INTERFACE include)
  target_link_libraries(skimdex_pipeline_api PRIVATE skimdex_pipeline)
  target_link_options(skimdex_pipeline_api PRIVATE LINKER:--exclude-libs,ALL)
  add_library(skimdex::pipeline ALIAS skimdex_pipeline_api)

  # FFTW is under the GPL, so nothing but this toolkit may link it.
  pkg_check_modules(fftw REQUIRED IMPORTED_TARGET fftw3f)
  find_package(Eigen3 REQUIRED)
  skimdex_part(seismic skimdex_pipeline PkgConfig::fftw Eigen3::Eigen)
  set_source_files_properties(src/seismic/kernels.cpp src/seismic/correlator.cpp
                              src/seismic/tdoa.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

  find_package(XRootD REQUIRED COMPONENTS CLIENT)
  add_library(skimdex_xrootd MODULE modules/xrootd.cpp)
  target_include_directories(skimdex_xrootd PRIVATE src)
  target_include_directories(skimdex_xrootd SYSTEM PRIVATE ${XRootD_INCLUDE_DIRS})
  target_link_libraries(skimdex_xrootd PRIVATE ${XROOTD_CLIENT_LIBRARIES})
  foreach(toolkit logs seismic)
    add_library(skimdex_${toolkit}_work MODULE modules/${toolkit}_work.cpp)
    target_link_libraries(skimdex_${toolkit}_work PRIVATE skimdex_${toolkit})
    target_link_options(skimdex_${toolkit}_work PRIVATE LINKER:--exclude-libs,ALL)
  endforeach()
  add_library(skimdex_root INTERFACE)
  target_link_libraries(skimdex_root INTERFACE skimdex::skimdex ROOT::ROOTDataFrame)
  add_library(skimdex::root ALIAS skimdex_root)

  if(SKBUILD)
    set(install_programs ${SKBUILD_SCRIPTS_DIR})
    set(install_data ${SKBUILD_DATA_DIR})
    set(install_python ${SKBUILD_PLATLIB_DIR})
  else()
    set(install_programs bin)
    set(install_data .)
    set(install_python ${python_folder})
  endif()
  add_subdirectory(python)
  add_subdirectory(apps)
  include(cmake/install.cmake)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()

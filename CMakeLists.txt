cmake_minimum_required(VERSION 3.29)
project(skimdex VERSION 0.1.0 LANGUAGES CXX)

option(SKIMDEX_WITH_ROOT "Build the programs, whose worker reads and writes ROOT files" ON)
option(BUILD_TESTING "Build the tests" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# The parts also go into shared libraries.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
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
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(roaring REQUIRED)
find_package(TBB REQUIRED)
find_package(Threads REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(zstd REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

# A part is one folder of src/, and may use only the parts and libraries that it names.
function(skimdex_part name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  add_library(skimdex_${name} STATIC ${sources})
  target_include_directories(skimdex_${name} PUBLIC include src)
  target_link_libraries(skimdex_${name} PUBLIC ${ARGN})
endfunction()

skimdex_part(base fmt::fmt PkgConfig::xxhash)
skimdex_part(storage skimdex_base)
skimdex_part(expr skimdex_base)
skimdex_part(index skimdex_expr skimdex_storage hwy::hwy roaring::roaring)
skimdex_part(profile skimdex_index yaml-cpp::yaml-cpp)
skimdex_part(cache skimdex_base SQLite3::SQLite3 zstd::libzstd_shared)
skimdex_part(tasks skimdex_index skimdex_cache Threads::Threads)
skimdex_part(client skimdex_base nlohmann_json::nlohmann_json zstd::libzstd_shared ${CMAKE_DL_LIBS})
skimdex_part(dataset skimdex_tasks skimdex_client TBB::tbb nlohmann_json::nlohmann_json pugixml::pugixml)
# libcurl is loaded on first use, so only its header is needed here.
find_path(curl_include curl/curl.h REQUIRED)
target_include_directories(skimdex_client SYSTEM PRIVATE ${curl_include})
cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH tools_path)
set_source_files_properties(src/tasks/worker_process.cpp PROPERTIES COMPILE_DEFINITIONS
  "SKIMDEX_WORKER_PATH=\"${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/skimdex-worker\";SKIMDEX_TOOLS_PATH=\"${tools_path}\"")
# How hot loops are inlined must not depend on their neighbours, and Highway includes a kernel's file again and again.
set_target_properties(skimdex_base skimdex_storage skimdex_expr skimdex_index skimdex_profile PROPERTIES UNITY_BUILD OFF)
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
add_library(skimdex_api INTERFACE)
target_include_directories(skimdex_api INTERFACE include)
target_link_libraries(skimdex_api INTERFACE $<LINK_ONLY:skimdex_dataset>)
add_library(skimdex::skimdex ALIAS skimdex_api)

if(SKIMDEX_WITH_ROOT)
  find_package(ROOT REQUIRED COMPONENTS RIO Tree ROOTNTuple)
  find_package(libdeflate REQUIRED)
  skimdex_part(rootio skimdex_tasks skimdex_profile ROOT::RIO ROOT::Tree ROOT::ROOTNTuple libdeflate::libdeflate_shared
               ${CMAKE_DL_LIBS})
  # g++ takes each file of a unit for a header.
  target_compile_options(skimdex_rootio PRIVATE -Wno-subobject-linkage)
  find_package(OpenSSL REQUIRED)
  pkg_check_modules(fuse REQUIRED IMPORTED_TARGET fuse3)
  skimdex_part(server skimdex_dataset OpenSSL::SSL)
  set_source_files_properties(src/server/listener.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  skimdex_part(mount skimdex_dataset PkgConfig::fuse)
  add_subdirectory(apps)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()

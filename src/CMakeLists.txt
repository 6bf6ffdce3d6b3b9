find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(libdeflate REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(roaring REQUIRED)
find_package(simdjson REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(TBB REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(zlib-ng REQUIRED)
find_package(zstd REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

skimdex_part(base fmt::fmt PkgConfig::xxhash zlib-ng::zlib zstd::libzstd_shared ${CMAKE_DL_LIBS})
skimdex_part(cache skimdex_base)
skimdex_part(net skimdex_cache pugixml::pugixml Threads::Threads IN cache)
skimdex_part(storage skimdex_net IN cache)
skimdex_part(expr skimdex_base hwy::hwy)
skimdex_part(tag_index skimdex_expr skimdex_storage hwy::hwy roaring::roaring)
skimdex_part(client skimdex_net nlohmann_json::nlohmann_json)
skimdex_part(pack skimdex_storage skimdex_client IN client)
skimdex_part(sources skimdex_tag_index skimdex_pack)
skimdex_part(profile skimdex_tag_index yaml-cpp::yaml-cpp simdjson::simdjson)
skimdex_part(column_cache skimdex_sources IN sources)
skimdex_part(tasks skimdex_column_cache TBB::tbb IN sources)
skimdex_part(query skimdex_tasks)
skimdex_part(output skimdex_query IN query)
skimdex_part(ingest skimdex_output)
skimdex_part(aggregate skimdex_output hwy::hwy IN query)
skimdex_part(execute skimdex_aggregate skimdex_ingest)
skimdex_part(skim skimdex_execute)
skimdex_part(analysis skimdex_skim IN skim)
skimdex_part(dataset skimdex_analysis IN skim)
skimdex_part(answers skimdex_dataset)
skimdex_part(verbs skimdex_dataset IN skim)

# libcurl, SQLite and Arrow are loaded on first use, so only their headers are needed here.
find_path(arrow_include arrow/c/abi.h REQUIRED)
target_include_directories(skimdex_query SYSTEM PUBLIC ${arrow_include})
find_path(curl_include curl/curl.h REQUIRED)
target_include_directories(skimdex_cache SYSTEM PRIVATE ${curl_include} ${SQLite3_INCLUDE_DIRS})
target_compile_definitions(skimdex_sources PRIVATE SKIMDEX_VERSION="${PROJECT_VERSION}"
                           SKIMDEX_PYTHON="${Python_EXECUTABLE}" SKIMDEX_PYTHON_FOLDER="${python_folder}")
# Highway includes a kernel's file once for each vector target.
set_source_files_properties(aggregate/kernels.cpp expr/kernels.cpp tag_index/kernels.cpp tag_index/formula_kernels.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_options(skimdex_expr PRIVATE $<$<CONFIG:Release>:-O3>)
set_source_files_properties(aggregate/histogram_entries.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
target_compile_options(skimdex_tag_index PRIVATE $<$<CONFIG:Release>:-O3>)
# These parts have no hot loops, and compile a third sooner so.
foreach(part sources profile ingest skim)
  target_compile_options(skimdex_${part} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
skimdex_cold_unit(expr expr/bind/*.cpp expr/binder.cpp expr/parser.cpp expr/definition*.cpp expr/needed_lengths.cpp
                  expr/program.cpp expr/unquoted_names.cpp)
# At -Og, g++ cannot obey xxHash's demands to inline.
target_compile_definitions(skimdex_base PRIVATE $<$<CONFIG:Debug>:XXH_NO_INLINE_HINTS=1>)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set_source_files_properties(base/checksum_avx2.cpp PROPERTIES COMPILE_OPTIONS -mavx2)
endif()

# The profiles are built in, so that the program needs no files beside it.
file(GLOB profiles CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/profiles/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${profiles})
foreach(path IN LISTS profiles)
  cmake_path(GET path STEM name)
  file(READ ${path} yaml)
  string(APPEND built_in "{\"${name}\", \"\", R\"yaml(${yaml})yaml\"},\n")
endforeach()
file(CONFIGURE OUTPUT ${generated}/built_in_profiles.inc CONTENT "@built_in@" @ONLY)
target_include_directories(skimdex_ingest PRIVATE ${generated})

# What users' programs link. They see the public headers alone.
add_library(skimdex_api SHARED ${generated}/empty.cpp $<TARGET_OBJECTS:skimdex_skim>
            $<TARGET_OBJECTS:skimdex_ingest> $<TARGET_OBJECTS:skimdex_client>)
set_target_properties(skimdex_api PROPERTIES OUTPUT_NAME skimdex EXCLUDE_FROM_ALL $<NOT:$<BOOL:${SKIMDEX_WITH_ROOT}>>)
target_include_directories(skimdex_api INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_compile_features(skimdex_api INTERFACE cxx_std_20)
target_link_libraries(skimdex_api PRIVATE skimdex_dataset)
add_library(skimdex::skimdex ALIAS skimdex_api)

if(SKIMDEX_WITH_ROOT)
  find_package(OpenSSL REQUIRED)
  find_package(ROOT REQUIRED COMPONENTS RIO Tree ROOTNTuple ROOTDataFrame)

  skimdex_part(rootio skimdex_tasks skimdex_profile ROOT::RIO ROOT::Tree ROOT::ROOTNTuple libdeflate::libdeflate_shared
               ${CMAKE_DL_LIBS})
  skimdex_cold_unit(rootio rootio/exports.cpp rootio/histograms.cpp rootio/plain_tree.cpp
                    rootio/provenance_objects.cpp rootio/run_task.cpp rootio/survey.cpp
                    rootio/file_contents.cpp rootio/matcher_evaluator.cpp rootio/class_layouts.cpp rootio/tree_schema.cpp
                    rootio/xaod/metadata.cpp rootio/branch_titles.cpp
                    rootio/skim/branch_form.cpp rootio/skim/branch_globs.cpp rootio/skim/class_catalog.cpp
                    rootio/skim/computed_fields.cpp rootio/skim/field_*.cpp rootio/skim/*join*.cpp rootio/skim/object*.cpp
                    rootio/skim/output_file.cpp rootio/skim/skeleton.cpp rootio/skim/st*.cpp rootio/skim/tree_plan.cpp
                    rootio/skim/write.cpp)
  set_source_files_properties(rootio/page_reader.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
  skimdex_part(server skimdex_answers skimdex_verbs OpenSSL::SSL)
  # It alone includes httplib, which is slow to compile, and whose private hook for new connections it needs.
  set_source_files_properties(server/listener.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS
                              -fno-access-control)
  include(${PROJECT_SOURCE_DIR}/cmake/web.cmake)

  add_library(skimdex_root INTERFACE)
  target_link_libraries(skimdex_root INTERFACE skimdex::skimdex ROOT::ROOTDataFrame)
  add_library(skimdex::root ALIAS skimdex_root)
endif()

find_package(GTest REQUIRED)
include(GoogleTest)
include_directories(.)

file(GLOB sources CONFIGURE_DEPENDS */*_test.cpp toolkits/records/*_test.cpp toolkits/rules/*_test.cpp
     toolkits/tables/*_test.cpp)
add_executable(unit_tests ${sources} support/random_cuts.cpp support/test_data.cpp)
target_link_libraries(unit_tests PRIVATE skimdex_answers skimdex_rules skimdex_tables libdeflate::libdeflate_shared
                      GTest::gtest_main)
# Tests gain less from being optimised than compiling them costs.
target_compile_options(unit_tests PRIVATE $<$<CONFIG:Release>:-Og>)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST)

if(SKIMDEX_WITH_ROOT)
  # For the Python tests: libraries that make reads and writes fail, and the manual's examples.
  add_library(faulty_io MODULE support/faulty_io.cpp)
  add_library(rotten_disk MODULE support/rotten_disk.cpp)
  # Fortified, pread would be an inline function of the header.
  target_compile_options(rotten_disk PRIVATE -U_FORTIFY_SOURCE)
  add_library(dedx MODULE ${PROJECT_SOURCE_DIR}/docs/plugin_example.cpp)
  target_include_directories(dedx PRIVATE ${PROJECT_SOURCE_DIR}/include)
  set_target_properties(faulty_io rotten_disk dedx PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  add_executable(api_example ${PROJECT_SOURCE_DIR}/docs/api_example.cpp)
  target_link_libraries(api_example PRIVATE skimdex::skimdex)
  add_executable(root_example ${PROJECT_SOURCE_DIR}/docs/root_example.cpp)
  target_link_libraries(root_example PRIVATE skimdex::root)
  add_subdirectory(${PROJECT_SOURCE_DIR}/examples/calorimeter calorimeter)

  add_executable(pipeline_api_test toolkits/pipeline/pipeline_api_test.cpp)
  target_link_libraries(pipeline_api_test PRIVATE skimdex::pipeline skimdex::skimdex GTest::gtest_main)
  gtest_discover_tests(pipeline_api_test DISCOVERY_MODE PRE_TEST)
  add_executable(seismic_kernels_test toolkits/seismic/seismic_kernels_test.cpp)
  target_link_libraries(seismic_kernels_test PRIVATE skimdex_seismic GTest::gtest_main)
  gtest_discover_tests(seismic_kernels_test DISCOVERY_MODE PRE_TEST)
endif()

# Without libFuzzer the targets are only declared, for the linter.
add_library(fuzz_fixture OBJECT EXCLUDE_FROM_ALL fuzz/fixture.cpp support/random_cuts.cpp support/test_data.cpp)
target_link_libraries(fuzz_fixture PUBLIC skimdex_answers GTest::gtest)
function(fuzz_targets library)
  foreach(name IN LISTS ARGN)
    add_executable(fuzz_${name} EXCLUDE_FROM_ALL fuzz/${name}.cpp)
    target_link_libraries(fuzz_${name} PRIVATE ${library})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  endforeach()
endfunction()
fuzz_targets(fuzz_fixture cuts lists segments manifests)
fuzz_targets(skimdex_tables records)
fuzz_targets(skimdex_rules rules)
if(SKIMDEX_WITH_ROOT)
  add_library(fuzz_trees OBJECT EXCLUDE_FROM_ALL fuzz/trees.cpp)
  target_link_libraries(fuzz_trees PUBLIC skimdex_rootio)
  fuzz_targets(fuzz_trees baskets cells)
endif()

find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE skimdex_dataset skimdex_profile GTest::gtest_main)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST)

if(SKIMDEX_WITH_ROOT)
  # For the Python tests: a library that makes reads and writes fail, and the manual's examples.
  add_library(faulty_io MODULE faulty_io.cpp)
  add_library(dedx MODULE ${PROJECT_SOURCE_DIR}/docs/plugin_example.cpp)
  target_include_directories(dedx PRIVATE ${PROJECT_SOURCE_DIR}/include)
  set_target_properties(faulty_io dedx PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  add_executable(api_example ${PROJECT_SOURCE_DIR}/docs/api_example.cpp)
  target_link_libraries(api_example PRIVATE skimdex::skimdex)
endif()

# Without libFuzzer the targets are only declared, for the linter.
add_library(fuzz_fixture OBJECT EXCLUDE_FROM_ALL fuzz/fixture.cpp unit/random_cuts.cpp unit/test_data.cpp)
target_link_libraries(fuzz_fixture PUBLIC skimdex_dataset GTest::gtest)
add_custom_target(fuzzers)
foreach(name cuts lists segments manifests)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL fuzz/${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_fixture)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
endforeach()

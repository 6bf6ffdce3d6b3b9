cmake_minimum_required(VERSION 3.29...4.4)
project(skimdex VERSION 0.2.0 LANGUAGES CXX)

option(SKIMDEX_WITH_ROOT "Build the programs, whose worker reads and writes ROOT files" ON)
option(SKIMDEX_WITH_TOOLKITS "Build the pipelines, rules, log counts, seismic tools and `skimdex mount`" ON)
include(CMakeDependentOption)
cmake_dependent_option(BUILD_TESTING "Build the tests" ON SKIMDEX_WITH_TOOLKITS OFF)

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
# Most of the time to compile or lint a file goes into the same headers and templates, so each folder is compiled as one
# unit. The names in the unnamed namespaces of one folder must therefore differ.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_UNITY_BUILD_RELOCATABLE ON)
# Fused multiply-add would make a cut's answer depend on the CPU. g++ takes each file of a unit for a header, and would
# warn of members whose types are in an unnamed namespace.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -Wno-subobject-linkage -ffp-contract=off
                    -fno-math-errno -fno-semantic-interposition)
# The kernels gain nothing from these vector targets over the ones below them.
add_compile_definitions("HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2)")

find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module Development.SABIModule)
find_package(PkgConfig REQUIRED)
# Other packages ask for this later, which would change all flags when CMake runs a second time.
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
set(python_folder lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages)
set(generated ${PROJECT_BINARY_DIR}/generated)
# Libraries that consist of other targets' objects need a source of their own.
file(CONFIGURE OUTPUT ${generated}/empty.cpp CONTENT "")
# Tests and programs, in other folders, link what the parts have found.
set(CMAKE_FIND_PACKAGE_TARGETS_GLOBAL ON)

# Makes the library skimdex_NAME of the folder NAME. It may use only the parts and libraries that follow.
# With `IN HOST`, the folder is compiled as part of a lower one, whose library then has both names. Most of the time of a
# small unit goes into the headers that its neighbours read too.
function(skimdex_part name)
  cmake_parse_arguments(PARSE_ARGV 1 part "" IN "")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  if(part_IN)
    set(library skimdex_${part_IN})
    add_library(skimdex_${name} ALIAS ${library})
  else()
    set(library skimdex_${name})
    add_library(${library} STATIC)
    target_include_directories(${library} PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
  endif()
  target_sources(${library} PRIVATE ${sources})
  foreach(used IN LISTS part_UNPARSED_ARGUMENTS)
    if(NOT used STREQUAL library AND NOT used IN_LIST guests_of_${part_IN})
      target_link_libraries(${library} PUBLIC ${used})
    endif()
  endforeach()
  if(part_IN)
    set(guests_of_${part_IN} ${guests_of_${part_IN}} skimdex_${name} PARENT_SCOPE)
  endif()
endfunction()

# Compiles some files of the part NAME, which have no hot loops, as a second unit and with less optimisation.
function(skimdex_cold_unit name)
  file(GLOB cold CONFIGURE_DEPENDS ${ARGN})
  get_target_property(sources skimdex_${name} SOURCES)
  list(REMOVE_ITEM sources ${cold})
  add_library(skimdex_${name}_cold OBJECT ${cold})
  get_target_property(libraries skimdex_${name} LINK_LIBRARIES)
  target_link_libraries(skimdex_${name}_cold PRIVATE ${libraries})
  target_compile_options(skimdex_${name}_cold PRIVATE $<$<CONFIG:Release>:-O1>)
  set_target_properties(skimdex_${name} PROPERTIES SOURCES "${sources};$<TARGET_OBJECTS:skimdex_${name}_cold>")
endfunction()

add_subdirectory(src)
if(SKIMDEX_WITH_TOOLKITS)
  add_subdirectory(toolkits)
endif()

if(SKIMDEX_WITH_ROOT)
  if(SKBUILD)
    set(install_programs ${SKBUILD_SCRIPTS_DIR})
    set(install_data ${SKBUILD_DATA_DIR})
    set(install_python ${SKBUILD_PLATLIB_DIR})
  else()
    set(install_programs bin)
    set(install_data .)
    set(install_python ${python_folder})
  endif()
  add_subdirectory(modules)
  add_subdirectory(python)
  add_subdirectory(apps)
  include(cmake/install.cmake)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()

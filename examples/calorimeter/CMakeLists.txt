cmake_minimum_required(VERSION 3.24)
project(calorimeter LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(skimdex REQUIRED)
endif()
find_package(protobuf CONFIG REQUIRED)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_library(hits STATIC hits.proto)
protobuf_generate(TARGET hits)
target_include_directories(hits SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(hits PUBLIC protobuf::libprotobuf)

# A plug-in needs only the headers of skimdex.
add_library(calorimeter MODULE plugin.cpp)
target_include_directories(calorimeter PRIVATE $<TARGET_PROPERTY:skimdex::pipeline,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(calorimeter PRIVATE hits)

add_executable(calorimeter_program program.cpp)
target_link_libraries(calorimeter_program PRIVATE skimdex::pipeline hits)

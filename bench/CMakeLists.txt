find_package(ROOT REQUIRED COMPONENTS ROOTDataFrame)

add_executable(bench_timer timer.cpp)
target_link_libraries(bench_timer PRIVATE skimdex::skimdex Threads::Threads)
add_executable(bench_generate generate.cpp)
target_link_libraries(bench_generate PRIVATE skimdex_dataset)
add_executable(bench_cache_trace cache_trace.cpp)
target_link_libraries(bench_cache_trace PRIVATE skimdex_cache)
add_executable(bench_root root_peer.cpp)
target_link_libraries(bench_root PRIVATE ROOT::ROOTDataFrame)
target_compile_options(bench_root PRIVATE -O3)
target_compile_options(bench_timer PRIVATE -O3)

add_custom_target(benchmarks DEPENDS bench_timer bench_generate bench_cache_trace bench_root)

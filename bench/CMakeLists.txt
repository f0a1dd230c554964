find_package(benchmark REQUIRED)

add_executable(lanefit_bench actions.cpp growth.cpp stages.cpp workloads.cpp)
target_link_libraries(lanefit_bench PRIVATE lanefit_legalizer benchmark::benchmark_main)
set_target_properties(lanefit_bench PROPERTIES OUTPUT_NAME lanefit-bench)

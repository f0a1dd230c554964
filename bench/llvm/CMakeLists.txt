# The benchmarks that need LLVM's code generator. They are made of the parts of lanefit-llvm.
add_compile_options($<$<NOT:$<BOOL:${LLVM_ENABLE_RTTI}>>:-fno-rtti>)

add_executable(lanefit_race main.cpp program.cpp race.cpp)
target_link_libraries(lanefit_race PRIVATE lanefit_tool lanefit_subtarget)
target_compile_definitions(lanefit_race PRIVATE LANEFIT_WORKLOADS="${CMAKE_CURRENT_SOURCE_DIR}")
set_target_properties(lanefit_race PROPERTIES OUTPUT_NAME lanefit-race)

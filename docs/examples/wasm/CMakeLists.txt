add_executable(wasmcc wasmcc.cpp control.cpp data.cpp nodes.cpp)
target_link_libraries(wasmcc PRIVATE lanefit::lanefit)

# The test needs Debian's wabt and nodejs, and is listed as not run without them.
find_program(LANEFIT_WAT2WASM wat2wasm)
find_program(LANEFIT_NODE node)
add_test(NAME wasm_kernels COMMAND sh -c
  [["$1" "$4/kernels.dag" > kernels.wat && "$2" kernels.wat && "$3" "$4/run.mjs" kernels.wasm]]
  sh $<TARGET_FILE:wasmcc> ${LANEFIT_WAT2WASM} ${LANEFIT_NODE} ${CMAKE_CURRENT_SOURCE_DIR})
if(NOT LANEFIT_WAT2WASM OR NOT LANEFIT_NODE)
  set_tests_properties(wasm_kernels PROPERTIES DISABLED ON)
endif()

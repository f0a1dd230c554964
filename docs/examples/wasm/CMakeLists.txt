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

# This one also needs lanefit-llvm and lld, and Clang 22 for the builtins that its kernels use.
if(LANEFIT_BUILD_LLVM_TOOL AND LLVM_VERSION_MAJOR GREATER_EQUAL 22)
  find_program(LANEFIT_CLANG NAMES clang-${LLVM_VERSION_MAJOR} clang HINTS ${LLVM_TOOLS_BINARY_DIR})
  add_test(NAME wasm_race COMMAND ${LANEFIT_NODE} race.mjs ${LANEFIT_CLANG} $<TARGET_FILE_DIR:wasmcc> race.c
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  if(NOT LANEFIT_WAT2WASM OR NOT LANEFIT_NODE OR NOT LANEFIT_CLANG)
    set_tests_properties(wasm_race PROPERTIES DISABLED ON)
  endif()
endif()

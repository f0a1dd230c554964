# The tests of the bridge. Those that run programs need the Clang that goes with LLVM.
if(NOT LANEFIT_BUILD_LLVM_TOOL)
  return()
endif()
find_program(LANEFIT_CLANG NAMES clang-${LLVM_VERSION_MAJOR} clang HINTS ${LLVM_TOOLS_BINARY_DIR})

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(test_bridge ${sources})
llvm_map_components_to_libnames(ir_libraries analysis irreader)
target_link_libraries(test_bridge PRIVATE lanefit_bridge ${ir_libraries} GTest::gtest_main)
target_compile_options(test_bridge PRIVATE $<$<NOT:$<BOOL:${LLVM_ENABLE_RTTI}>>:-fno-rtti>)
target_compile_definitions(test_bridge PRIVATE
  LANEFIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  LANEFIT_CLANG="${LANEFIT_CLANG}"
  LANEFIT_LLC="${LLVM_TOOLS_BINARY_DIR}/llc"
  LANEFIT_OPT="${LLVM_TOOLS_BINARY_DIR}/opt"
  LANEFIT_TOOL="$<TARGET_FILE:lanefit_llvm>"
  LANEFIT_PLUGIN="$<TARGET_FILE:lanefit_plugin>")
lanefit_in_units(test_bridge)
add_dependencies(test_bridge lanefit_llvm lanefit_plugin)

add_test(NAME bridge COMMAND test_bridge --gtest_filter=-*Programs*:*Oracle*:*Vocabulary*)
add_test(NAME bridge_vocabulary COMMAND test_bridge --gtest_filter=*Vocabulary*)
add_test(NAME bridge_programs COMMAND test_bridge --gtest_filter=*Programs*)
add_test(NAME bridge_oracle COMMAND test_bridge --gtest_filter=*Oracle*)

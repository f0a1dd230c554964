# Holds the meanings of foreign nodes against the instructions that LLVM selects for them. The
# samples name the nodes of one version of LLVM.
if(NOT LANEFIT_BUILD_LLVM_TOOL OR NOT LLVM_VERSION_MAJOR EQUAL 22)
  return()
endif()
add_executable(test_instructions instructions_test.cpp)
target_link_libraries(test_instructions PRIVATE lanefit_tool lanefit_subtarget GTest::gtest)
target_compile_options(test_instructions PRIVATE $<$<NOT:$<BOOL:${LLVM_ENABLE_RTTI}>>:-fno-rtti>)
target_compile_definitions(test_instructions PRIVATE LANEFIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_test(NAME instructions COMMAND test_instructions)

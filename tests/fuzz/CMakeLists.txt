option(LANEFIT_FUZZ "Build the fuzzers, and everything with ASan and UBSan (needs Clang)" OFF)

add_library(fuzz_harness STATIC harness.cpp mutator.cpp)
target_link_libraries(fuzz_harness PUBLIC lanefit_legalizer)

add_executable(test_fuzz replay_test.cpp)
target_link_libraries(test_fuzz PRIVATE fuzz_harness GTest::gtest_main)
add_test(NAME fuzz COMMAND test_fuzz WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})

if(NOT LANEFIT_FUZZ)
  # Compiled all the same, so that it cannot rot.
  add_library(fuzz_entry OBJECT entry.cpp)
  target_link_libraries(fuzz_entry PRIVATE fuzz_harness)
  target_compile_definitions(fuzz_entry PRIVATE LANEFIT_HARNESS=dump)
  return()
endif()

target_compile_options(lanefit_dag PUBLIC
  -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all -UNDEBUG)
target_link_options(lanefit_dag PUBLIC -fsanitize=address,undefined)
foreach(harness dump function target)
  add_executable(fuzz_${harness} entry.cpp)
  target_compile_definitions(fuzz_${harness} PRIVATE LANEFIT_HARNESS=${harness})
  target_link_libraries(fuzz_${harness} PRIVATE fuzz_harness)
  target_link_options(fuzz_${harness} PRIVATE -fsanitize=fuzzer)
endforeach()

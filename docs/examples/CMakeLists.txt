# The examples. They see only the public headers, and build against an installed lanefit too.
if(NOT TARGET lanefit::lanefit)
  cmake_minimum_required(VERSION 3.21)
  project(lanefit_examples C CXX)
  find_package(lanefit REQUIRED)
  enable_testing()
endif()

add_executable(example_first first.cpp)
target_link_libraries(example_first PRIVATE lanefit::lanefit)
add_test(NAME example_first COMMAND example_first)

add_executable(example_first_c first.c)
target_link_libraries(example_first_c PRIVATE lanefit::c)
add_test(NAME example_first_c COMMAND example_first_c)
set_tests_properties(example_first_c PROPERTIES PASS_REGULAR_EXPRESSION "fmul v4f32.*fmul v4f32")

add_subdirectory(rv64)
add_subdirectory(wasm)

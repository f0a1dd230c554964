cmake_minimum_required(VERSION 3.21)
project(consumer CXX)

include(FetchContent)
FetchContent_Declare(lanefit GIT_REPOSITORY ${REPOSITORY} GIT_TAG snapshot)
FetchContent_MakeAvailable(lanefit)

add_executable(threads threads.cpp)
target_link_libraries(threads PRIVATE lanefit::lanefit)

# This only shortens the test: most of the time for each file goes into these headers.
foreach(layer dag targets legalizer)
  target_precompile_headers(lanefit_${layer} PRIVATE
    <lanefit/function.h> <llvm/ADT/APFloat.h> <llvm/ADT/DenseMap.h> <llvm/ADT/STLExtras.h>
    <llvm/ADT/StringExtras.h> <llvm/ADT/StringMap.h> <map>)
endforeach()

cmake_minimum_required(VERSION 3.21)
project(consumer CXX)

include(FetchContent)
FetchContent_Declare(lanefit GIT_REPOSITORY ${REPOSITORY} GIT_TAG snapshot)
FetchContent_MakeAvailable(lanefit)

add_executable(threads threads.cpp)
target_link_libraries(threads PRIVATE lanefit::lanefit)

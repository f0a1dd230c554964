cmake_minimum_required(VERSION 3.21)
project(lanefit VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(LLVM REQUIRED CONFIG)
find_package(nlohmann_json REQUIRED)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)

# A library of every source below a folder.
function(lanefit_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/(cli|capi)/")
  if(NOT sources)
    return()
  endif()
  add_library(lanefit_${name} STATIC ${sources})
  target_include_directories(lanefit_${name} PUBLIC ${PROJECT_SOURCE_DIR} ${name}/include)
  target_include_directories(lanefit_${name} SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
  target_link_libraries(lanefit_${name} PUBLIC ${ARGN})
endfunction()

lanefit_layer(dag LLVMSupport)
lanefit_layer(targets lanefit_dag nlohmann_json::nlohmann_json)
lanefit_layer(legalizer lanefit_targets)

cmake_minimum_required(VERSION 3.21)
project(lanefit VERSION 0.1.0 LANGUAGES C CXX)

option(LANEFIT_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(LANEFIT_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(LANEFIT_BUILD_LLVM_TOOL "Build lanefit-llvm, which links LLVM's code generator" OFF)
option(LANEFIT_SANITIZE "Build with assertions, ASan and UBSan, and no optimization" OFF)
option(LANEFIT_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

string(COMPARE EQUAL "${CMAKE_BUILD_TYPE}" Release is_release)
option(LANEFIT_UNITY "Compile each folder as one unit" ${is_release})

# Blocks are small and each is seen once, so compact code beats unrolled and vectorized code.
if(PROJECT_IS_TOP_LEVEL)
  string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(LLVM REQUIRED CONFIG)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
if(LLVM_VERSION_MAJOR LESS 16)
  message(FATAL_ERROR "lanefit needs LLVM 16 or later; set LLVM_DIR to its lib/cmake/llvm folder")
endif()

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fno-semantic-interposition
                    $<$<BOOL:${LANEFIT_WERROR}>:-Werror>)

if(LANEFIT_SANITIZE)
  add_compile_options(-O0 -g1 -UNDEBUG -D_GLIBCXX_ASSERTIONS -fsanitize=address,undefined
                      -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

# GCC takes the inline storage of every SmallVector for uninitialized.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
# GCC 12 sees overlapping copies in std::string's operator+ where there are none.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)
endif()

# Most of a release build is spent in parsing these.
function(lanefit_precompile target)
  if(LANEFIT_UNITY)
    target_precompile_headers(${target} PRIVATE <algorithm> <functional> <map> <memory> <string>
      <llvm/ADT/APFloat.h> <llvm/ADT/DenseSet.h> <llvm/ADT/STLExtras.h> <llvm/ADT/StringExtras.h>
      <llvm/ADT/StringMap.h> <llvm/Support/Error.h>)
  endif()
endfunction()

# A release compiles each folder of a target as one unit, which spares the compiler and the linter
# most of their time. The folders that every node passes through are one unit together, so that
# their small functions are inlined across files.
function(lanefit_in_units target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    get_filename_component(folder ${source} DIRECTORY)
    get_filename_component(unit "${folder}" NAME)
    if(folder MATCHES "^legalizer/(emit|values|rules|pass)$")
      set(unit core)
    endif()
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${unit})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${LANEFIT_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()

# lanefit_layer(NAME SOURCES glob... LINKS library...): a library of the sources that match.
function(lanefit_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SOURCES;LINKS")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${layer_SOURCES})
  add_library(lanefit_${name} STATIC ${sources})
  target_include_directories(lanefit_${name} PUBLIC ${PROJECT_SOURCE_DIR} ${name}/include)
  target_include_directories(lanefit_${name} SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
  target_link_libraries(lanefit_${name} PUBLIC ${layer_LINKS})
  lanefit_precompile(lanefit_${name})
  lanefit_in_units(lanefit_${name})
endfunction()

lanefit_layer(dag SOURCES dag/*.cpp LINKS LLVMSupport Threads::Threads)
lanefit_layer(targets SOURCES targets/*.cpp LINKS lanefit_dag nlohmann_json::nlohmann_json)
set(stages emit values rules pass combine)
list(TRANSFORM stages REPLACE .+ legalizer/\\0/*.cpp)
lanefit_layer(legalizer SOURCES legalizer/pipeline.cpp ${stages} LINKS lanefit_targets)

# GCC would read as one vector the fields that were just written one by one, which stalls the
# processor. docs/performance.md has the gain.
foreach(layer dag legalizer)
  target_compile_options(lanefit_${layer} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-tree-vectorize>)
endforeach()

# The shipped target files, as rows of the table in targets/builtins.cpp.
file(GLOB target_files CONFIGURE_DEPENDS data/targets/*.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${target_files})
set(builtin_rows "")
foreach(target_file IN LISTS target_files)
  get_filename_component(target_name ${target_file} NAME_WLE)
  file(READ ${target_file} target_text)
  string(APPEND builtin_rows "Builtin{\"${target_name}\", R\"json(${target_text})json\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/builtin_targets.inc CONTENT "@builtin_rows@" @ONLY)
target_include_directories(lanefit_targets PRIVATE ${PROJECT_BINARY_DIR}/generated)

# Likewise the shipped meanings of foreign nodes, for dag/meanings/meanings.cpp.
file(GLOB meaning_files CONFIGURE_DEPENDS data/meanings/*.meanings)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${meaning_files})
set(meaning_texts "")
foreach(meaning_file IN LISTS meaning_files)
  file(READ ${meaning_file} meaning_text)
  string(APPEND meaning_texts "R\"text(${meaning_text})text\",\n")
endforeach()
file(CONFIGURE OUTPUT generated/builtin_meanings.inc CONTENT "@meaning_texts@" @ONLY)
set_source_files_properties(dag/meanings/meanings.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)

add_subdirectory(legalizer/cli)
add_subdirectory(legalizer/capi)
include(data/packaging/package.cmake)

if(LANEFIT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(docs/examples)
  add_subdirectory(tests)
endif()
if(LANEFIT_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
if(LANEFIT_BUILD_LLVM_TOOL)
  add_subdirectory(legalizer/bridge)
  add_subdirectory(bench/llvm EXCLUDE_FROM_ALL)
endif()

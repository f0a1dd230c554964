add_executable(rvcc rvcc.cpp select.cpp allocate.cpp)
target_link_libraries(rvcc PRIVATE lanefit::lanefit)

# The tests need lanefit-llvm, and Debian's clang, lld, qemu-user, libc6-dev-riscv64-cross and
# libgcc-12-dev-riscv64-cross. Without those they are listed as not run.
if(NOT LANEFIT_BUILD_LLVM_TOOL)
  return()
endif()
find_program(LANEFIT_CLANG NAMES clang-${LLVM_VERSION_MAJOR} clang HINTS ${LLVM_TOOLS_BINARY_DIR})
find_program(LANEFIT_QEMU_RISCV64 qemu-riscv64)
foreach(program hello corners)
  add_test(NAME rvcc_${program} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compare.sh ${LANEFIT_CLANG}
    $<TARGET_FILE_DIR:rvcc> ${CMAKE_CURRENT_SOURCE_DIR}/${program}.c)
  if(NOT LANEFIT_CLANG OR NOT LANEFIT_QEMU_RISCV64 OR NOT EXISTS /usr/riscv64-linux-gnu/lib/libc.a)
    set_tests_properties(rvcc_${program} PROPERTIES DISABLED ON)
  endif()
endforeach()

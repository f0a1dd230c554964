add_executable(test_capi capi_test.c)
target_link_libraries(test_capi PRIVATE lanefit::c)
add_test(NAME capi COMMAND test_capi)

if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  add_test(NAME capi_exports
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/exports.sh ${CMAKE_NM} $<TARGET_FILE:lanefit_c>
            ${PROJECT_SOURCE_DIR}/legalizer/include/lanefit/capi.h)
endif()

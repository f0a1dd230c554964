# The libraries that users link, and how they are installed and packed.

option(LANEFIT_INSTALL "Add install rules" ${PROJECT_IS_TOP_LEVEL})
include(GNUInstallDirs)

set(layers dag targets legalizer)

# lanefit::lanefit is static, and has both APIs. lanefit::c is shared, and has the C API.
add_library(lanefit STATIC)
add_library(lanefit_c SHARED)
add_library(lanefit::lanefit ALIAS lanefit)
add_library(lanefit::c ALIAS lanefit_c)
foreach(library lanefit lanefit_c)
  foreach(layer IN LISTS layers ITEMS capi)
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:lanefit_${layer}>)
  endforeach()
  foreach(layer IN LISTS layers)
    target_include_directories(${library}
      INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${layer}/include>)
  endforeach()
  set_target_properties(${library} PROPERTIES OUTPUT_NAME lanefit LINKER_LANGUAGE CXX)
endforeach()

target_compile_features(lanefit INTERFACE cxx_std_20)
target_include_directories(lanefit SYSTEM INTERFACE "$<BUILD_INTERFACE:${LLVM_INCLUDE_DIRS}>")
target_link_libraries(lanefit INTERFACE LLVMSupport Threads::Threads)

target_link_libraries(lanefit_c PRIVATE LLVMSupport Threads::Threads)
set_target_properties(lanefit_c PROPERTIES
  EXPORT_NAME c
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(APPLE)
  target_link_options(lanefit_c PRIVATE "LINKER:-exported_symbol,_lanefit*,-dead_strip")
else()
  set(exports ${PROJECT_SOURCE_DIR}/legalizer/capi/exports.map)
  target_link_options(lanefit_c PRIVATE LINKER:--version-script=${exports},--gc-sections,--as-needed)
  set_target_properties(lanefit_c PROPERTIES LINK_DEPENDS ${exports})
endif()

if(NOT LANEFIT_INSTALL)
  return()
endif()

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/lanefit)
set(pc_folder ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(TARGETS lanefit EXPORT lanefit-cxx INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS lanefit_c EXPORT lanefit-c INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS lanefit_cli)
install(EXPORT lanefit-cxx NAMESPACE lanefit:: DESTINATION ${config_folder})
install(EXPORT lanefit-c NAMESPACE lanefit:: DESTINATION ${config_folder})
foreach(layer IN LISTS layers)
  install(DIRECTORY ${layer}/include/lanefit TYPE INCLUDE)
endforeach()
install(DIRECTORY data/ DESTINATION ${CMAKE_INSTALL_DATADIR}/lanefit PATTERN packaging EXCLUDE)
install(DIRECTORY docs/ TYPE DOC)
install(FILES LICENSE TYPE DOC)
install(FILES README.md TYPE DOC OPTIONAL)

include(CMakePackageConfigHelpers)
configure_file(${CMAKE_CURRENT_LIST_DIR}/lanefit-config.cmake.in package/lanefit-config.cmake @ONLY)
write_basic_package_version_file(package/lanefit-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/lanefit-config.cmake
              ${PROJECT_BINARY_DIR}/package/lanefit-config-version.cmake
        DESTINATION ${config_folder})

# The paths start at the file itself, so that the installed tree can be moved.
file(RELATIVE_PATH pc_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/lanefit.pc.in package/lanefit.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/lanefit.pc DESTINATION ${pc_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "A type legalizer for code generators")
  set(CPACK_PACKAGE_VENDOR "The lanefit project")
  set(CPACK_PACKAGE_CONTACT "The lanefit project" CACHE STRING "The maintainer of the packages")
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS llvm-${LLVM_VERSION_MAJOR}-dev)
  include(CPack)
endif()

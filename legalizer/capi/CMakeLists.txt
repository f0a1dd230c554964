# The C API. data/packaging/package.cmake puts it into the libraries that users link.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(lanefit_capi OBJECT ${sources})
target_link_libraries(lanefit_capi PRIVATE lanefit_legalizer)
lanefit_in_units(lanefit_capi)
set_source_files_properties(common.cpp PROPERTIES
  COMPILE_DEFINITIONS LANEFIT_VERSION="${PROJECT_VERSION}")

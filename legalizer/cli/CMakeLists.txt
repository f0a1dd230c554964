# The program `lanefit`. Its commands are a library, so that tests can run them in process.
file(GLOB commands CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM commands ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp)
add_library(lanefit_commands STATIC ${commands})
target_link_libraries(lanefit_commands PUBLIC lanefit_legalizer)
lanefit_in_units(lanefit_commands)
set_source_files_properties(program.cpp PROPERTIES
  COMPILE_DEFINITIONS LANEFIT_VERSION="${PROJECT_VERSION}")

add_executable(lanefit_cli main.cpp)
target_link_libraries(lanefit_cli PRIVATE lanefit_commands)
set_target_properties(lanefit_cli PROPERTIES OUTPUT_NAME lanefit)
# LLVMSupport names libraries that nothing here calls, such as Z3; loading them slows each start.
target_link_options(lanefit_cli PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--as-needed,--gc-sections>)

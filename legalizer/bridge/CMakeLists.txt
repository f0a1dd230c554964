# The only code that links more of LLVM than its Support library: lanefit::llvm, the same as a pass
# plugin, and the program lanefit-llvm.
add_compile_options($<$<NOT:$<BOOL:${LLVM_ENABLE_RTTI}>>:-fno-rtti>)

file(GLOB sources CONFIGURE_DEPENDS *.cpp import/*.cpp export/*.cpp)
add_library(lanefit_bridge STATIC ${sources})
add_library(lanefit::llvm ALIAS lanefit_bridge)
target_include_directories(lanefit_bridge PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(lanefit_bridge PUBLIC cxx_std_20)
target_link_libraries(lanefit_bridge
  PUBLIC $<BUILD_INTERFACE:lanefit_legalizer> $<INSTALL_INTERFACE:lanefit::lanefit> LLVMCore)
set_target_properties(lanefit_bridge PROPERTIES OUTPUT_NAME lanefit-llvm EXPORT_NAME llvm)

# What reads LLVM's back ends goes into the plugin and the program, but not into the library.
file(GLOB sources CONFIGURE_DEPENDS subtarget/*.cpp)
add_library(lanefit_subtarget OBJECT ${sources})
target_link_libraries(lanefit_subtarget PRIVATE lanefit_bridge)

# The plugin links nothing of LLVM, since it must use that of the program which loads it.
add_library(lanefit_plugin MODULE plugin/plugin.cpp)
foreach(layer dag targets legalizer bridge subtarget)
  target_sources(lanefit_plugin PRIVATE $<TARGET_OBJECTS:lanefit_${layer}>)
endforeach()
target_include_directories(lanefit_plugin
  PRIVATE $<TARGET_PROPERTY:lanefit_bridge,INCLUDE_DIRECTORIES>)
target_include_directories(lanefit_plugin SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_compile_definitions(lanefit_plugin PRIVATE LANEFIT_VERSION="${PROJECT_VERSION}")
target_link_options(lanefit_plugin PRIVATE $<$<PLATFORM_ID:Darwin>:LINKER:-undefined,dynamic_lookup>)
set_target_properties(lanefit_plugin PROPERTIES
  PREFIX "" OUTPUT_NAME lanefit-plugin LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# lanefit-llvm runs LLVM's own code generator from its static libraries, and steps in around the
# phases of SelectionDAG with the linker's --wrap option.
file(GLOB sources CONFIGURE_DEPENDS tool/*.cpp probe/*.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(lanefit_tool OBJECT ${sources})
llvm_map_components_to_libnames(code_generator ${LLVM_TARGETS_TO_BUILD} irreader linker)
target_link_libraries(lanefit_tool PUBLIC lanefit_bridge lanefit_commands ${code_generator})
set(combine _ZN4llvm12SelectionDAG7CombineENS_12CombineLevelEPNS_)
if(LLVM_VERSION_MAJOR GREATER_EQUAL 20)
  string(APPEND combine 14BatchAAResultsENS_15CodeGenOptLevelE)
elseif(LLVM_VERSION_MAJOR GREATER_EQUAL 18)
  string(APPEND combine 9AAResultsENS_15CodeGenOptLevelE)
else()
  string(APPEND combine 9AAResultsENS_10CodeGenOpt5LevelE)
endif()
foreach(symbol ${combine}
               _ZN4llvm20FunctionLoweringInfo3setERKNS_8FunctionERNS_15MachineFunctionEPNS_12SelectionDAGE
               _ZN4llvm12SelectionDAG13LegalizeTypesEv
               _ZN4llvm12SelectionDAG15LegalizeVectorsEv
               _ZN4llvm12SelectionDAG8LegalizeEv
               _ZN4llvm18ScheduleDAGSDNodes3RunEPNS_12SelectionDAGEPNS_17MachineBasicBlockE
               _ZNK4llvm14TargetLowering11LowerCallToERNS0_16CallLoweringInfoE)
  target_link_options(lanefit_tool INTERFACE LINKER:--wrap=${symbol})
endforeach()
target_link_options(lanefit_tool INTERFACE LINKER:--as-needed,--gc-sections)
target_compile_definitions(lanefit_tool PUBLIC
  LANEFIT_VERSION="${PROJECT_VERSION}" LANEFIT_COMBINE="${combine}")
# The program carries the source of the driver that --replay builds.
set(driver ${PROJECT_SOURCE_DIR}/data/replay/driver.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${driver})
file(READ ${driver} driver_text)
file(CONFIGURE OUTPUT generated/replay_driver.inc CONTENT "R\"c(@driver_text@)c\"\n" @ONLY)
set_source_files_properties(tool/replay_run.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_executable(lanefit_llvm tool/main.cpp)
target_link_libraries(lanefit_llvm PRIVATE lanefit_tool lanefit_subtarget)
set_target_properties(lanefit_llvm PROPERTIES OUTPUT_NAME lanefit-llvm)
foreach(library bridge subtarget tool)
  lanefit_in_units(lanefit_${library})
endforeach()

if(LANEFIT_INSTALL)
  install(TARGETS lanefit_bridge EXPORT lanefit-llvm INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT lanefit-llvm NAMESPACE lanefit:: DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/lanefit)
  install(DIRECTORY include/lanefit TYPE INCLUDE)
  install(TARGETS lanefit_llvm)
  install(TARGETS lanefit_plugin DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()

# lanefit-llvm runs LLVM's own code generator from its static libraries, and steps in around
# SelectionDAG::LegalizeTypes with the linker's --wrap option.
add_executable(lanefit_llvm compile.cpp describe.cpp main.cpp print.cpp race.cpp)
llvm_map_components_to_libnames(code_generator ${LLVM_TARGETS_TO_BUILD} irreader)
target_link_libraries(lanefit_llvm PRIVATE lanefit_legalizer ${code_generator})
target_link_options(lanefit_llvm PRIVATE LINKER:--wrap=_ZN4llvm12SelectionDAG13LegalizeTypesEv)
target_compile_options(lanefit_llvm PRIVATE $<$<NOT:$<BOOL:${LLVM_ENABLE_RTTI}>>:-fno-rtti>)
target_compile_definitions(lanefit_llvm PRIVATE LANEFIT_WORKLOADS="${CMAKE_CURRENT_SOURCE_DIR}")
set_target_properties(lanefit_llvm PROPERTIES OUTPUT_NAME lanefit-llvm)

// The legalizer counts in bytes. Some back ends need to be told which element an access means.
#pragma once

#include "legalizer/bridge/export/exporter.h"

namespace lanefit::bridge {

/// Makes each new stack slot an array of what is stored in it, and addresses it by element. Where
/// pointers are legal types, does the same for new offsets into other objects.
void addressByElement(const NewMemory &memory, Legality &legality);

/// Takes back what a module promises about the bytes that an access does not touch.
void allowWholeWords(llvm::Module &module);

} // namespace lanefit::bridge

// Which opcodes may be refused, on which types and targets.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace lanefit::property {

/// The parts of an error message of the legalizer.
struct Refusal {
  llvm::StringRef opcode;
  llvm::StringRef type;
  llvm::StringRef target;
  llvm::StringRef reason;
};

/// Takes apart an error such as "cannot legalize r, 'fsin' on f80, for dsp64: there is no routine".
/// Any other has no reason.
Refusal refusalIn(llvm::StringRef message, llvm::StringRef target);

bool isAccepted(const Refusal &refusal);

} // namespace lanefit::property

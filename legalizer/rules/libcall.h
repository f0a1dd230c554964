// Calls of library routines.
#pragma once

#include "legalizer/values/builder.h"

namespace lanefit {

/// What a routine does with a stack slot whose address it takes in place of the argument.
enum class InSlot : uint8_t { No, Read, Written };

/// An argument, with the extension that its C type implies.
struct Argument {
  Val value;
  Fill extension = Fill::Any;
  /// Set if the C type is a pointer. Routines take pointers into space 0, so any other is cast.
  std::optional<uint32_t> space{};
  InSlot slot = InSlot::No;
};
using Arguments = llvm::SmallVector<Argument, 8>;

/// A slot that the routine only writes.
inline Argument output(Type type) {
  return {Builder::poison(type), Fill::Any, {}, InSlot::Written};
}

struct Called {
  Val value;  ///< Empty if the routine has no result.
  Val chain;  ///< Empty unless the call was given one, or has slots.
  Val second; ///< The second result, if there is one.
};

/// Calls the routine with this usual name on scalars of any types; `result.type` is none if it
/// returns nothing. A routine that touches memory needs a `chain`. Without one the call is pure,
/// or takes the strict chain if there is one. Gives nothing if the target marks the routine absent.
/// A few routines, such as ARM's for division, give a `second` result in further registers. What
/// a routine writes into slots counts as its last results.
std::optional<Called> callRoutine(Builder &b, std::string_view usualName, CalleeValue result,
                                  llvm::ArrayRef<Argument> args, Val chain = {},
                                  CalleeValue second = {});

/// Whether compiler-rt and libgcc have integer routines of this width (`si`, `di`, `ti`) here.
bool hasRoutineWidth(const Builder &b, uint32_t bits);

} // namespace lanefit

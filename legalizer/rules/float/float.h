// The families of float rules. Each tries, in this order: the operation on other legal types, an
// identity, one lane at a time, a library routine, and integer arithmetic (soft/).
#pragma once

#include "legalizer/rules/float/soft/soft.h"
#include "legalizer/rules/rules.h"

namespace lanefit::floats {

/// `fneg`, `fabs`, `fcopysign` and `fgetsign`.
Val lowerSign(Builder &b, const Inst &inst);
Val lowerClass(Builder &b, const Inst &inst);
Val lowerCompare(Builder &b, const Inst &inst);
/// Every kind of minimum and maximum, by comparing.
Val minMaxByCompare(Builder &b, const Inst &inst);
/// `fminnum` and `fmaxnum` give a quiet NaN if an operand is a signaling one. This corrects a
/// `result` that was found without regard to that. It leaves those of other operations alone.
Val withSignalingNaN(Builder &b, const Inst &inst, Val result);
/// Arithmetic and the math functions.
Out lowerMath(Builder &b, const Inst &inst);
/// Whether that comes down to a call for each lane of a chunk, which padding had better be spared.
bool callsForEachLane(Builder &b, const Inst &inst, uint32_t lanes);
/// `fma` on `f16` and `bf16`.
Val fusedInDouble(Builder &b, const Inst &inst);

/// The operation on floats of the wider `element`, with its results rounded back.
Out inWiderFormat(Builder &b, const Inst &inst, Type element = Type::f32());
/// For an operation with a float of eight bits or fewer.
Out lowerBytes(Builder &b, const Inst &inst);
/// For an operation with a `ppcf128`.
Out lowerPairs(Builder &b, const Inst &inst);

/// An operation on a vector of halves, done on vectors of its bits and of `f32` where it would else
/// go lane by lane. Gives no value where those do not serve.
Out lowerHalfVectors(Builder &b, const Inst &inst);

Val lowerExtend(Builder &b, const Inst &inst);
Val lowerRound(Builder &b, const Inst &inst);
Val lowerFromInteger(Builder &b, const Inst &inst);
/// Also the saturating conversions, `lround`, `lrint` and their `ll` forms.
Val lowerToInteger(Builder &b, const Inst &inst);

/// Extends or rounds to the float `element`, or does nothing.
Val convert(Builder &b, Val x, Type element);
/// Extends a half for an operation that will itself raise invalid for a signaling NaN.
Val widenHalf(Builder &b, Val x, Type element = Type::f32());

/// The narrowest legal integer with the lanes of `real` and at least `bits`, such that the target
/// has the cast `op` between the two. None if there is none.
Type castPartner(Builder &b, Op op, Type real, uint32_t bits);

inline bool isFixedVector(Type type) { return type.isVector() && !type.isScalable(); }

inline Out unrollFloat(Builder &b, const Inst &inst) {
  return unroll(b, inst, "the target cannot do it on vectors of these floats");
}

// The outcomes of a comparison, which are the low bits of a `Cond`.
constexpr unsigned Ordered = 7;
constexpr unsigned Unordered = 8;
constexpr unsigned outcomes(Cond cond) {
  return static_cast<unsigned>(cond) & (Ordered | Unordered);
}
constexpr bool ignoresNaN(Cond cond) { return cond >= Cond::False2; }
/// The condition that agrees with `cond` on ordered operands; on integers it is signed.
constexpr Cond ignoringNaN(Cond cond) {
  return static_cast<Cond>(static_cast<unsigned>(Cond::False2) | (outcomes(cond) & Ordered));
}

// Library routines: routines.cpp. All give no value if the target has no such routine, and none has
// one for vectors. For a strict node, one that ignores the environment counts as absent.

/// The note of a refusal that routines which honour the environment would have avoided.
constexpr const char *StrictRoutinesNote =
    R"(if the library follows the rounding mode and raises exceptions, or the machine has )"
    R"(neither, say so with "strictRoutines" in the target file)";

/// Whether `callMath` has a routine for this operation.
bool hasRoutine(const Builder &b, Op op, Type type);

/// Arithmetic or a math function. An exponent operand must fit an `int`.
Out callMath(Builder &b, const Inst &inst);
/// Extends or rounds.
Val callResize(Builder &b, Val x, Type type);
/// The narrowest integer of at least `bits` that routines convert to and from `real`, or none.
Type routineInteger(const Builder &b, Type real, uint32_t bits);
/// One of the four conversions between a float and its `routineInteger`.
Val callConversion(Builder &b, Op op, Val x, Type type);
/// `lround` or `lrint`, or the `ll` form if `bits` need it. The result has the routine's type.
Val callRoundToInteger(Builder &b, bool toNearestAway, Val x, uint32_t bits);
/// For the conditions that one routine decides: all but `ONE`, `UEQ` and the constant ones.
/// Those that tell less from greater signal on every NaN, and the others are quiet.
Val callCompare(Builder &b, Cond cond, Val x, Val y);

} // namespace lanefit::floats

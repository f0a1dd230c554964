// Float operations as integer operations, for any format and shape. They are the last resort, for
// when there is neither an instruction nor a routine to call.
#pragma once

#include "legalizer/rules/float/soft/environment.h"

namespace lanefit::floats {

/// Add, subtract, multiply, divide, `fma`, square root, `ldexp` and `frexp` on formats of at least
/// 32 bits. Gives no value for any other operation.
Out softArithmetic(Builder &b, const Inst &inst);

/// `floor` and its kin. Gives no value for any other operation.
Val softRoundToWhole(Builder &b, Op op, Val x);

Val softCompare(Builder &b, Cond cond, Val x, Val y, bool signaling = false);
/// The answer where neither operand is a NaN. Raises nothing.
Val compareOrdered(Builder &b, Cond cond, Val x, Val y);
/// Corrects that answer in the lanes that are `unordered`.
Val withUnordered(Builder &b, Cond cond, Val holds, Val unordered);

Val softResize(Builder &b, Val x, Type type, RoundingMode mode);
Val softFromInteger(Builder &b, Val x, Type type, bool isSigned);
Val softToInteger(Builder &b, Val x, Type type, bool isSigned);
/// Whether `x`, rounded toward zero, is an integer of this width. Raises nothing.
Val fitsInteger(Builder &b, Val x, uint32_t bits, bool isSigned);

} // namespace lanefit::floats

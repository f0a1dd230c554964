// The rules behind `lowerInteger`.
#pragma once

#include "legalizer/rules/identities/integer.h"

namespace lanefit::integer {

/// Does an operation in a wider type with the same lanes: by default, that which carries it.
Out promote(Builder &b, const Inst &inst, Type wide = {});
/// Does an operation on the limbs of its operands, all at once and not by halves.
Out expand(Builder &b, const Inst &inst);
/// For quotients and remainders of any type that the target cannot divide as it is.
Out divide(Builder &b, const Inst &inst);
/// The unsigned quotient, as wide as `x`, and the remainder, as wide as `y`, from shifts,
/// subtractions and selects alone.
Out divideByBits(Builder &b, Val x, Val y);
/// The same in far fewer steps, on a target that can divide numbers of twice `digit` bits.
Out divideByDigits(Builder &b, Val x, Val y, uint32_t digit);
/// The same with one loop over the bits, for operands that fit a few registers.
Out divideInBitLoop(Builder &b, Val x, Val y);

// Constant operands: by_constant.cpp.

/// How many shifted copies `multiplyByShifts` adds or subtracts.
uint32_t shiftsFor(const llvm::APInt &factor);
Val multiplyByShifts(Builder &b, Val x, const llvm::APInt &factor);
/// Divides by multiplying with the reciprocal.
Val unsignedQuotient(Builder &b, Val x, const llvm::APInt &divisor);
/// The same for a divisor whose magnitude is not a power of two.
Val signedQuotient(Builder &b, Val x, const llvm::APInt &divisor);

// Machines without a multiplier: no_multiplier.cpp.

/// Whether products of wide integers can be made from products of these limbs.
bool hasMultiplier(Builder &b, Type limb);
/// For a legal type that lacks `mul`. Gives nothing for a vector, unless a few shifts will do.
Val multiplyWithout(Builder &b, Val x, Val y);

// Loops over the limbs of scalars: limb_loops.cpp.

/// The low `count` limbs of an unsigned product, where `op` is `Mul` or `Clmul`.
Vals multiplyInLoops(Builder &b, Op op, llvm::ArrayRef<Val> x, llvm::ArrayRef<Val> y, size_t count);
/// As `divideByBits`. A result that is not wanted may be undefined.
Out divideInLoops(Builder &b, Val x, Val y, bool wantsQuotient, bool wantsRemainder);
/// The `count` limbs at the top of a row after a shift to the left, or at its bottom after one to
/// the right. Zeros lie below the row, and copies of its last limb over it.
Vals slideInLoop(Builder &b, bool left, Vals row, size_t count, Val amount);

struct LeadingLimbs {
  Val window;  ///< Limbs from the highest that is not zero down, or else the lowest ones.
  Val skipped; ///< How many limbs lie below those.
  Val rest;    ///< A limb that is zero only if all of them are.
};
LeadingLimbs leadingLimbsInLoop(Builder &b, llvm::ArrayRef<Val> limbs, size_t count);

// Carries: carry.cpp.

/// Adds `y` to the limbs `x`, or subtracts it, as `op` says, and gives the carry out. Missing limbs
/// of `y` are zeros, and an empty carry stands for one that is known to be clear.
Val carryThrough(Builder &b, Op op, llvm::MutableArrayRef<Val> x, llvm::ArrayRef<Val> y,
                 Val carry = {});
/// The same without a carry in or out.
void accumulate(Builder &b, Op op, llvm::MutableArrayRef<Val> x, llvm::ArrayRef<Val> y);
/// Combines values by an associative operation, in a balanced tree.
Val combineAll(Builder &b, Op op, Vals values, Flags flags = Flags::None);

// The families of `expand`.

/// For sums and differences with an overflow or carry out, and perhaps a carry in.
Out expandCheckedSum(Builder &b, Op op, const Inst &inst);
Val expandCompare(Builder &b, Cond cond, Val x, Val y);
Val expandProduct(Builder &b, Val x, Val y);
Val expandCarrylessProduct(Builder &b, Val x, Val y);
Val expandShift(Builder &b, Op op, Val x, Val amount);
Val expandFunnel(Builder &b, Op op, Val high, Val low, Val amount);

// Library routines: routines.cpp. Each gives nothing if the target has none that serves.

/// Whether a routine multiplies scalars of at least this width.
bool hasProductRoutine(const Builder &b, uint32_t bits);
/// For `mul`, `shl`, `srl` and `sra`, by `__muldi3` or one of its kin.
Val callBinary(Builder &b, Op op, Val x, Val y);

/// What a division is asked for.
struct Wanted {
  bool quotient;
  bool remainder;
};

/// The narrowest width, from `least` up, in which routines give what is wanted; zero if none do.
/// A remainder can be had from a quotient.
uint32_t divisionRoutineWidth(const Builder &b, Fill fill, Wanted wanted, uint32_t least);
/// The quotient and the remainder of operands of such a width. Either is empty if it is not
/// wanted, and the remainder also if it must be found from the quotient.
Out callDivision(Builder &b, Fill fill, Wanted wanted, Val x, Val y);

// libgcc's routines for `_BitInt`, which take integers of any width in memory.

/// Reads the factors as `xFill` and `yFill` say, and gives `bits` bits of their product.
Val callWideProduct(Builder &b, Val x, Fill xFill, Val y, Fill yFill, uint32_t bits);
Out callWideDivision(Builder &b, Fill fill, Wanted wanted, Val x, Val y);
/// For `sint_to_fp`, `uint_to_fp`, `fp_to_sint` and `fp_to_uint`.
Val callWideConversion(Builder &b, const Inst &inst);

} // namespace lanefit::integer

// The opcode table, which the reader, writer, verifier, rules and test generator all share.
#pragma once

#include "lanefit/opcode.h"
#include "lanefit/type.h"

#include "llvm/ADT/ArrayRef.h"

#include <array>
#include <cstddef>
#include <string_view>

namespace lanefit {

/// The family of an opcode. The legalizer has one rule for each.
enum class Shape : uint8_t {
  Leaf,      ///< No operands.
  Plumbing,  ///< Chains, registers, calls and control flow.
  Opaque,    ///< Text that lanefit carries but does not understand.
  Lanewise,  ///< Each result lane comes from the same lane of the operands.
  Cast,      ///< Lane-wise, from one element type to another.
  Compare,   ///< Lane-wise, and yields a boolean or an ordering.
  Reduction, ///< Combines lanes.
  Structure, ///< Moves or makes lanes, or reinterprets bits.
  Memory,    ///< Loads and stores.
  Atomic,    ///< Indivisible accesses.
};

/// The element types that an operand or result may have.
enum class Domain : uint8_t { Any, Int, Float, Pointer };

constexpr bool inDomain(Type type, Domain domain) {
  switch (domain) {
  case Domain::Int:
    return type.isInt();
  case Domain::Float:
    return type.isFloat();
  case Domain::Pointer:
    return type.isPointer();
  case Domain::Any:
    break;
  }
  return type.isData();
}

/// What promotion must put in an operand's new bits, or leaves in a result's.
enum class NewBits : uint8_t {
  Unfit, ///< No filling makes the wider operation right; an identity or a rule of its own serves.
  Any,
  Zero,
  Sign,
  Either, ///< Zeros or sign bits, as long as all such operands agree.
  Keep,   ///< The operand has a type of its own and is not promoted with the result.
};

/// Whether an operand with this rule may be widened.
constexpr bool promotes(NewBits bits) { return bits != NewBits::Unfit && bits != NewBits::Keep; }
/// Whether the results of a target's own node may be promoted, given how its operands are.
inline bool promotesResults(llvm::ArrayRef<NewBits> operands) {
  return !operands.empty() && operands[0] != NewBits::Unfit;
}

/// What widening must put in an operand's new lanes.
enum class Pad : uint8_t { Any, Zero, One };

/// Whether two equal nodes become one.
enum class Merging : uint8_t {
  ByShape, ///< They do, unless they are plumbing, opaque, atomic or volatile.
  Always,  ///< They do in spite of their shape, unless they are strict.
  Never,
};

/// Which lanes of its operands make lane `i` of the `n` in a SIMD instruction's result.
enum class LanePattern : uint8_t {
  None,
  ByScalar, ///< Lane `i`, and a scalar.
  Choice,   ///< Lane `i` of one operand or the other.
  Low,      ///< Lane `i`, of twice as many that are half as wide.
  High,     ///< Likewise lane `n + i`.
  Even,     ///< Likewise lane `2i`.
  Pairs,    ///< Likewise lanes `2i` and `2i + 1`, added.
  Zeroed,   ///< Lane `i`, of half as many that are twice as wide. The upper half is zeros.
  Joined,   ///< Lane `i` of two such operands, laid end to end.
  Summary,  ///< All lanes make one scalar.
};

/// The letters of `OpInfo::results` and `OpInfo::operands`. A `*` repeats the letter before it
/// any number of times. Capitals are immediates: a dump prints them as operands, but the graph
/// keeps them in the node's payload, and they take no place among its operands.
namespace role {
constexpr char Same = 'x';      ///< The type of the first result, or of the value that is stored.
constexpr char Other = 'y';     ///< A second type; in lane-wise shapes it has the same lanes.
constexpr char Amount = 's';    ///< Integers of any width, with the same lanes.
constexpr char Bool = 'b';      ///< Booleans with the same lanes, wide ones as the target has them.
constexpr char Condition = 'q'; ///< A scalar boolean.
constexpr char Number = 'n';    ///< A scalar integer of any width.
constexpr char Element = 'e';   ///< One lane; an integer may be wider than the lane.
constexpr char Chain = 'c';
constexpr char Glue = 'g';
constexpr char Address = 'p'; ///< A pointer, or an integer as wide as one.
constexpr char Mask = 'm';    ///< As `Bool`: the lanes that take part.
constexpr char Length = 'l';  ///< As `Number`: lanes from this one up take no part.
constexpr char Index = 'i';   ///< A vector of offsets from the address, or of pointers.
constexpr char Stride = 'd';  ///< As `Number`: the signed distance between lanes, in bytes.
constexpr char Free = 'a';    ///< Anything.

constexpr char CondCode = 'C';  ///< `setlt:ch`; see `Graph::condition`.
constexpr char ValueType = 'T'; ///< `ValueType:ch:i8`; see `Graph::typeOperand`.
constexpr char Immediate = 'I'; ///< `TargetConstant:i32<3>`; see `Graph::immediate`.
constexpr char Position = 'K';  ///< A `Constant` of the index type; see `Graph::immediate`.
constexpr char Factor = 'V';    ///< A constant of the element type; signed, in `Graph::immediate`.
constexpr char Unchanged = 'F'; ///< `fp_round`'s flag, in `Graph::immediate`. `vp_` prints none.
constexpr char Scale = 'S';     ///< `TargetConstant:i64<4>`; see `MemAccess::scale`.
/// `undef`, unless the access is indexed. Then it is the node's last operand, and the new address
/// is the result before the chain.
constexpr char Offset = 'O';
} // namespace role

/// One row of the table. Arrays follow the operands that are not immediates.
struct OpInfo {
  std::string_view name;
  std::string_view alias{};  ///< Another spelling, from another version of LLVM.
  std::string_view vp{};     ///< The name of the `vp_` form, if there is one.
  std::string_view strict{}; ///< The name of the `strict_` form, if there is one.
  Shape shape = Shape::Lanewise;
  std::string_view results = "x";
  std::string_view operands{};
  Domain domain = Domain::Any; ///< Of the role `Same`.
  Domain from = Domain::Any;   ///< Of the role `Other`.
  std::array<NewBits, 4> newBits{};
  NewBits resultBits = NewBits::Any;
  std::array<Pad, 3> newLanes{};
  Op combine = Op::Result;    ///< The step of a reduction or of an atomic update.
  std::string_view routine{}; ///< The stem of the library routine: `sin`, `__add`, `fetch_add`.
  bool commutes = false;
  bool core = false;   ///< Part of the vocabulary that every back end implements.
  bool isEasy = false; ///< On any type and target, it takes only a few nodes for each register.
  Merging merging = Merging::ByShape;
  bool mayBeUniform = false; ///< It is a constant or undef, or a vector that can be made of one.
  bool ownAmount = false;    ///< Its `Amount` keeps the input's type, rather than the target's.
  bool hasDetail = false;    ///< It has an immediate that dumps print in brackets after its name.
  bool optIn = false;        ///< A target has it only if its file names it; no `*` matches it.
  bool onlyInFunctions = false; ///< In a dump, a node of this name is opaque.
  LanePattern pattern = LanePattern::None;
  /// For integer arithmetic and conversions, whether the integers are read or made as signed.
  bool isSigned = false;
};

constexpr size_t OpCount = 0
#define LANEFIT_OP(...) +1 // NOLINT(bugprone-macro-parentheses): each row adds a term.
#include "lanefit/opcodes.def"
    ;

extern const std::array<OpInfo, OpCount> OpTable;

inline const OpInfo &info(Op op) { return OpTable[static_cast<size_t>(op)]; }

constexpr bool isImmediate(char letter) { return letter >= 'A' && letter <= 'Z'; }

constexpr bool isLanewise(Shape shape) {
  return shape == Shape::Lanewise || shape == Shape::Cast || shape == Shape::Compare;
}

/// How an integer operation or conversion extends its integers.
inline Fill signedness(Op op) { return info(op).isSigned ? Fill::Sign : Fill::Zero; }

/// Whether an opcode is one of the kinds of minimum and maximum of two floats.
constexpr bool isFloatExtremum(Op op) {
  return op == Op::FMinNum || op == Op::FMaxNum || op == Op::FMinNumIEEE || op == Op::FMaxNumIEEE ||
         op == Op::FMinimum || op == Op::FMaximum || op == Op::FMinimumNum || op == Op::FMaximumNum;
}

/// The flags whose violation makes poison, and that therefore go when junk bits enter.
constexpr Flags IntegerPromises = Flags::Nuw | Flags::Nsw | Flags::Exact | Flags::Disjoint |
                                  Flags::NonNeg | Flags::SameSign | Flags::InBounds;
constexpr Flags Modifiers = Flags::Strict | Flags::Vp;

/// The condition that holds of (b, a) when `cond` holds of (a, b).
constexpr Cond swapped(Cond cond) {
  const auto bits = static_cast<unsigned>(cond);
  return static_cast<Cond>((bits & ~6U) | (bits & 2U) << 1 | (bits & 4U) >> 1);
}

/// The condition that holds exactly when `cond` does not.
constexpr Cond inverted(Cond cond, bool onFloats) {
  const auto bits = static_cast<unsigned>(cond);
  return static_cast<Cond>(bits ^ (onFloats && cond < Cond::False2 ? 15U : 7U));
}

constexpr bool isSigned(Cond cond) { return cond >= Cond::GT && cond <= Cond::LE; }
constexpr bool isEquality(Cond cond) { return cond == Cond::EQ || cond == Cond::NE; }

} // namespace lanefit

// The values and requests that rules work with.
#pragma once

#include "dag/lists.h"
#include "dag/op_traits.h"
#include "lanefit/graph.h"

namespace lanefit {

/// How a value is held. Only the files of values/ look at this.
enum class Form : uint8_t {
  Legal,   ///< In the output value `id`, of the same type.
  Carried, ///< In the low bits of the output value `id`, which has the same lanes.
  Limbs,   ///< In several legal values with the same lanes, low bits first.
  Chunks,  ///< In runs of lanes, each of which is one of the other forms.
  // These are lazy: they have no nodes yet, so that they can take the layout that each user wants.
  Constant, ///< The same known bits in every lane.
  Splat,    ///< The same scalar in every lane.
  Undef,    ///< With an `id` of 1, poison.
};

/// A value of any type, legal or not, made of nodes of the output graph.
class Val {
public:
  Val() : Val(Type(), NoValue) {} // If `constexpr`, GCC would clear records of these slowly.
  Val(Type type, uint32_t id, Form form = Form::Legal)
      : type(type), word(uint64_t{static_cast<uint8_t>(form)} << FormShift | id) {}

  Type type;
  uint32_t id() const { return static_cast<uint32_t>(word); }
  Form form() const { return static_cast<Form>(word >> FormShift); }
  /// Whether it is noted that the bits above the type's, where it is held in more, are zeros or
  /// copies of its sign bit.
  bool hasFill(Fill fill) const { return (word & fillBit(fill)) != 0; }

  /// The same with that note, if it is held in a form that has such bits.
  Val withFill(Fill fill) const {
    const bool hasSpareBits = form() == Form::Carried || form() == Form::Limbs;
    return withWord(hasSpareBits ? word | fillBit(fill) : word);
  }
  /// The same with those notes that `other` has too.
  Val withFillsOf(Val other) const {
    return withFill(other.hasFill(Fill::Zero) ? Fill::Zero : Fill::Any)
        .withFill(other.hasFill(Fill::Sign) ? Fill::Sign : Fill::Any);
  }
  Val withId(uint32_t other) const { return withWord(word - id() + other); }

  explicit operator bool() const { return bool(type); }
  /// Whether both are plainly the same value.
  bool operator==(const Val &other) const {
    return (word | FillBits) == (other.word | FillBits) && type == other.type;
  }

  // A rule may ask these to choose the cheaper of two expansions, and must be right for either
  // answer. `Builder::asLazy` finds the constants and undefs that already have a node.

  /// It is the output value `id`.
  bool isWhole() const { return form() == Form::Legal; }
  /// It lies in the low bits of the output value `id`, or in all of them.
  bool isInOneRegister() const { return form() == Form::Legal || form() == Form::Carried; }
  bool isInWiderRegister() const { return form() == Form::Carried; }
  /// It is a vector that is held in several chunks, or in one with other lanes than its own.
  bool isChunked() const { return form() == Form::Chunks; }
  /// It is a constant, a splat or undef, so that any layout of it costs the same.
  bool isLazy() const { return form() >= Form::Constant; }
  bool isConstant() const { return form() == Form::Constant; }
  /// It is undef or poison.
  bool isUndef() const { return form() == Form::Undef; }
  /// Only the lanes of poison may be given the values of other lanes, which could be poison too.
  bool isPoison() const { return form() == Form::Undef && id() == 1; }

private:
  static constexpr unsigned FillShift = 32;
  static constexpr unsigned FormShift = 56;
  static constexpr uint64_t FillBits = uint64_t{3} << FillShift;
  static_assert(int(Fill::Any) == 0 && int(Fill::Zero) == 1 && int(Fill::Sign) == 2);

  static uint64_t fillBit(Fill fill) { return uint64_t{static_cast<uint8_t>(fill)} << FillShift; }
  Val withWord(uint64_t other) const {
    Val changed = *this;
    changed.word = other;
    return changed;
  }

  // Values are passed on a word at a time, and a processor stalls when it reads as one what was
  // just written as several fields. docs/performance.md has the gain.
  uint64_t word;
};

/// What promotion puts above an operand. Zeros do for `Either`.
constexpr Fill fillFor(NewBits bits) {
  return bits == NewBits::Sign                              ? Fill::Sign
         : bits == NewBits::Zero || bits == NewBits::Either ? Fill::Zero
                                                            : Fill::Any;
}

using Vals = llvm::SmallVector<Val, 8>;

/// An operation on values of any types. Unlike a node of a graph, it is in normal form: booleans
/// are `i1`, elements have exactly their lane's type, and it has no chain and no `vp_` operands.
struct Inst {
  Op op;
  Type type; ///< Of the first result.
  llvm::ArrayRef<Val> args;
  uint64_t imm = 0; ///< The immediate: a `Cond`, a `Type::raw`, a scale...
  Flags flags = Flags::None;
  Type second{}; ///< Of the second result, if there is one.

  const Val &operator[](size_t i) const { return args[i]; }
  bool is(auto... ops) const { return ((op == ops) || ...); }
  Cond cond() const { return static_cast<Cond>(imm); }
  Type typeOperand() const { return Type::fromRaw(imm); }
};

/// An opcode and its flags in one word, so that a binary operation is passed on in registers.
class Operator {
public:
  Operator(Op op, Flags flags) : word(uint64_t{uint32_t(flags)} << 32 | uint16_t(op)) {}
  Op op() const { return static_cast<Op>(word); }
  Flags flags() const { return static_cast<Flags>(word >> 32); }

private:
  uint64_t word;
};

/// The results of an `Inst`.
struct Out {
  Out(Val value = {}, Val second = {}) : value(value), second(second) {}
  Val value;
  Val second;
};

} // namespace lanefit

// The integer routines of libgcc, compiler-rt and ARM's run-time ABI.
#include "legalizer/rules/integer/integer.h"
#include "legalizer/rules/lane_slot.h"
#include "legalizer/rules/libcall.h"
#include "legalizer/rules/sizes.h"

#include "llvm/Support/MathExtras.h"

#include "dag/formats.h"
#include <array>

namespace lanefit::integer {
namespace {

constexpr std::array<uint32_t, 3> Widths{32, 64, 128};

/// A name such as `__muldi3`, whose last digit counts the operands and the result.
std::string routineName(std::string_view stem, uint32_t bits, char arity = '3') {
  const std::string_view mode = bits == 32 ? "si" : bits == 64 ? "di" : "ti";
  return std::string("__").append(stem).append(mode).append(1, arity);
}

/// The narrowest width, from `least` up, for which a routine with this stem exists; or zero.
uint32_t routineWidth(const Builder &b, std::string_view stem, uint32_t least) {
  for (const uint32_t bits : Widths)
    if (bits >= least && hasRoutineWidth(b, bits) && b.target.routine(routineName(stem, bits)))
      return bits;
  return 0;
}

/// The routines that divide numbers of one width and signedness. Those that are absent are empty.
struct Dividers {
  Dividers(const Builder &b, Fill fill, uint32_t bits) {
    const std::string sign = fill == Fill::Sign ? "" : "u";
    const auto ifPresent = [&](std::string name) {
      return b.target.routine(name) ? std::move(name) : std::string();
    };
    quotient = ifPresent(routineName(sign + "div", bits));
    remainder = ifPresent(routineName(sign + "mod", bits));
    throughPointer = ifPresent(routineName(sign + "divmod", bits, '4'));
    if (bits <= 64)
      inRegisters = ifPresent("__aeabi_" + sign + (bits == 32 ? "idivmod" : "ldivmod"));
  }

  bool give(Wanted wanted) const {
    return !quotient.empty() || !inRegisters.empty() || !throughPointer.empty() ||
           (!wanted.quotient && !remainder.empty());
  }

  std::string quotient;
  std::string remainder;
  std::string inRegisters;    ///< Returns both.
  std::string throughPointer; ///< Returns the quotient, and stores the remainder.
};

Argument addressOf(const Builder &b, const LaneSlot &slot) {
  return {slot.start().address, Fill::Any, b.model.stackSpace};
}

Out callThroughPointer(Builder &b, const std::string &name, Fill fill, Val x, Val y) {
  LaneSlot slot(b, Type::vector(x.type, 1), "the routine stores the remainder");
  const std::array args{Argument{x, fill}, Argument{y, fill}, addressOf(b, slot)};
  const std::optional<Called> called = callRoutine(b, name, {x.type, fill}, args, slot.chain());
  if (!called)
    return {};
  slot.follow(called->chain);
  return {called->value, slot.read(x.type, 1, slot.start())[0]};
}

/// A call of a `_BitInt` routine. It takes each integer as the address of its limbs and a
/// precision, which is negative for a signed one. Its limbs are as wide as a pointer.
class WideCall {
public:
  WideCall(Builder &b, std::string name) : b(b), name(std::move(name)) {}

  bool exists() const { return b.target.routine(name).has_value(); }

  void addValue(Val x) { args.push_back({x}); }
  void addOperand(Val x, Fill fill) {
    LaneSlot slot = addSlot(x.type.bits(), fill);
    slot.write(b.resize(x, slot.contents().bits(), fill), slot.start());
    chains.push_back(slot.chain());
  }
  void addResult(uint32_t bits, Fill fill = Fill::Zero) { results.push_back(addSlot(bits, fill)); }
  void addNoResult() {
    const Type pointer = b.target.addressType(0);
    const Val zero = b.constant(pointer.asInt(), 0);
    args.push_back({.value = b.emit(Op::IntToPtr, pointer, {zero}), .space = 0});
    addPrecision(0);
  }

  /// Gives what the routine returns.
  Val call(Type returned = {}) {
    const std::optional<Called> called = callRoutine(b, name, {returned}, args, b.join(chains));
    if (!called)
      return {};
    for (LaneSlot &slot : results)
      slot.follow(called->chain);
    return called->value;
  }
  Val result(size_t index, uint32_t bits) const {
    const LaneSlot &slot = results[index];
    return b.narrow(slot.read(slot.contents().element(), 1, slot.start())[0], bits);
  }

private:
  void addPrecision(int64_t precision) {
    args.push_back({b.constant(Type::integer(32), precision), Fill::Sign});
  }
  LaneSlot addSlot(uint32_t bits, Fill fill) {
    const Type limbs = integerOf(b, llvm::alignTo(bits, b.model.pointer().bits()));
    const LaneSlot slot(b, Type::vector(limbs, 1), "the routine takes wide integers in memory");
    args.push_back(addressOf(b, slot));
    addPrecision(fill == Fill::Sign ? -int64_t{bits} : int64_t{bits});
    return slot;
  }

  Builder &b;
  std::string name;
  llvm::SmallVector<Argument, 8> args;
  std::vector<LaneSlot> results;
  Vals chains;
};

} // namespace

bool hasProductRoutine(const Builder &b, uint32_t bits) {
  return routineWidth(b, "mul", bits) != 0;
}

Val callBinary(Builder &b, Op op, Val x, Val y) {
  const std::string_view stem = op == Op::Mul   ? "mul"
                                : op == Op::Shl ? "ashl"
                                : op == Op::Srl ? "lshr"
                                                : "ashr";
  const uint32_t bits = x.type.isVector() ? 0 : routineWidth(b, stem, x.type.bits());
  if (bits == 0)
    return {};
  const uint32_t width = x.type.bits();
  x = b.resize(x, bits, op == Op::Mul ? Fill::Any : signedness(op));
  y = op == Op::Mul ? b.resize(y, bits, Fill::Any) : b.zext(y, b.model.intBits);
  const auto called = callRoutine(b, routineName(stem, bits), {x.type, Fill::Sign},
                                  {{x, Fill::Sign}, {y, Fill::Sign}});
  return called ? b.narrow(called->value, width) : Val{};
}

uint32_t divisionRoutineWidth(const Builder &b, Fill fill, Wanted wanted, uint32_t least) {
  for (const uint32_t bits : Widths)
    if (bits >= least && hasRoutineWidth(b, bits) && Dividers(b, fill, bits).give(wanted))
      return bits;
  return 0;
}

Out callDivision(Builder &b, Fill fill, Wanted wanted, Val x, Val y) {
  const Dividers routines(b, fill, x.type.bits());
  const CalleeValue result{x.type, fill};
  const auto call = [&](const std::string &name, CalleeValue second = {}) {
    const std::array args{Argument{x, fill}, Argument{y, fill}};
    const Called called = callRoutine(b, name, result, args, {}, second).value_or(Called{});
    return Out(called.value, called.second);
  };
  if (!wanted.remainder && !routines.quotient.empty())
    return call(routines.quotient);
  if (!wanted.quotient && !routines.remainder.empty())
    return {{}, call(routines.remainder).value};
  if (!routines.inRegisters.empty())
    return call(routines.inRegisters, result);
  if (!routines.throughPointer.empty())
    return callThroughPointer(b, routines.throughPointer, fill, x, y);
  return call(routines.quotient);
}

Val callWideProduct(Builder &b, Val x, Fill xFill, Val y, Fill yFill, uint32_t bits) {
  WideCall call(b, "__mulbitint3");
  if (x.type.isVector() || !call.exists())
    return {};
  call.addResult(bits);
  call.addOperand(x, xFill);
  call.addOperand(y, yFill);
  call.call();
  return call.result(0, bits);
}

Out callWideDivision(Builder &b, Fill fill, Wanted wanted, Val x, Val y) {
  WideCall call(b, "__divmodbitint4");
  if (x.type.isVector() || !call.exists())
    return {};
  const uint32_t bits = x.type.bits();
  for (const bool isWanted : {wanted.quotient, wanted.remainder})
    isWanted ? call.addResult(bits) : call.addNoResult();
  call.addOperand(x, fill);
  call.addOperand(y, fill);
  call.call();
  const Val quotient = wanted.quotient ? call.result(0, bits) : Val{};
  return {quotient, wanted.remainder ? call.result(wanted.quotient ? 1 : 0, bits) : Val{}};
}

Val callWideConversion(Builder &b, const Inst &inst) {
  const bool toFloat = inst.type.isFloat();
  const Type format = toFloat ? inst.type : inst[0].type;
  const std::string mode(floatFormat(format).mode);
  WideCall call(b, toFloat ? "__floatbitint" + mode : "__fix" + mode + "bitint");
  const bool hasRoutines =
      llvm::is_contained(std::array{Type::f32(), Type::f64(), Type::f80(), Type::f128()}, format);
  // A call that has a chain for its memory cannot take the strict one too.
  if (!hasRoutines || b.isStrict() || !call.exists())
    return {};
  const Fill fill = signedness(inst.op);
  if (toFloat) {
    call.addOperand(inst[0], fill);
    return call.call(inst.type);
  }
  call.addResult(inst.type.bits(), fill);
  call.addValue(inst[0]);
  call.call();
  return call.result(0, inst.type.bits());
}

} // namespace lanefit::integer

// The integer routines of libgcc, compiler-rt and ARM's run-time ABI.
#include "legalizer/rules/integer/integer.h"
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

/// A routine that divides numbers of one width and signedness.
struct Divider {
  enum class Gives : uint8_t { Quotient, Remainder, Both, RemainderInSlot };
  std::string name; ///< Empty if there is no such routine.
  Gives gives{};
};

/// The best one for what is wanted. A remainder can be had from a quotient.
Divider findDivider(const Builder &b, Fill fill, Wanted wanted, uint32_t bits) {
  using enum Divider::Gives;
  const std::string sign = fill == Fill::Sign ? "" : "u";
  const std::array<Divider, 5> ranked{{
      {wanted.remainder ? "" : routineName(sign + "div", bits), Quotient},
      {wanted.quotient ? "" : routineName(sign + "mod", bits), Remainder},
      {bits > 64 ? "" : "__aeabi_" + sign + (bits == 32 ? "idivmod" : "ldivmod"), Both},
      {routineName(sign + "divmod", bits, '4'), RemainderInSlot},
      {routineName(sign + "div", bits), Quotient},
  }};
  for (const Divider &divider : ranked)
    if (!divider.name.empty() && b.target.routine(divider.name))
      return divider;
  return {};
}

/// A `_BitInt` routine takes each integer as the address of its limbs, which are as wide as a
/// pointer, and a precision, which is negative for a signed one.
void addWide(Builder &b, Arguments &args, Val x, Fill fill, InSlot use = InSlot::Read) {
  const int64_t bits = x.type.bits();
  const Type limbs = integerOf(b, llvm::alignTo(bits, b.model.pointer().bits()));
  args.push_back(use == InSlot::Written ? output(limbs)
                                        : Argument{b.resize(x, limbs.bits(), fill), fill, {}, use});
  args.push_back({b.constant(Type::integer(32), fill == Fill::Sign ? -bits : bits), Fill::Sign});
}

Out callForResults(Builder &b, std::string_view name, const Arguments &args, CalleeValue first = {},
                   CalleeValue second = {}) {
  const Called called = callRoutine(b, name, first, args, {}, second).value_or(Called{});
  return {called.value, called.second};
}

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
  const Arguments args{{x, Fill::Sign}, {y, Fill::Sign}};
  return b.narrow(callForResults(b, routineName(stem, bits), args, {x.type, Fill::Sign}).value,
                  width);
}

uint32_t divisionRoutineWidth(const Builder &b, Fill fill, Wanted wanted, uint32_t least) {
  for (const uint32_t bits : Widths)
    if (bits >= least && hasRoutineWidth(b, bits) &&
        !findDivider(b, fill, wanted, bits).name.empty())
      return bits;
  return 0;
}

Out callDivision(Builder &b, Fill fill, Wanted wanted, Val x, Val y) {
  using enum Divider::Gives;
  const auto [name, gives] = findDivider(b, fill, wanted, x.type.bits());
  Arguments args{{x, fill}, {y, fill}};
  if (gives == RemainderInSlot)
    args.push_back(output(x.type));
  const CalleeValue result{x.type, fill};
  const Out out = callForResults(b, name, args, result, gives == Both ? result : CalleeValue{});
  return gives == Remainder ? Out({}, out.value) : out;
}

Val callWideProduct(Builder &b, Val x, Fill xFill, Val y, Fill yFill, uint32_t bits) {
  constexpr std::string_view Name = "__mulbitint3";
  if (x.type.isVector() || !b.target.routine(Name))
    return {};
  Arguments args;
  addWide(b, args, b.undef(Type::integer(bits)), Fill::Zero, InSlot::Written);
  addWide(b, args, x, xFill);
  addWide(b, args, y, yFill);
  return b.narrow(callForResults(b, Name, args).value, bits);
}

Out callWideDivision(Builder &b, Fill fill, Wanted wanted, Val x, Val y) {
  constexpr std::string_view Name = "__divmodbitint4";
  if (x.type.isVector() || !b.target.routine(Name))
    return {};
  const Val null = b.constant(b.target.addressType(0), 0);
  Arguments args;
  for (const bool isWanted : {wanted.quotient, wanted.remainder})
    if (isWanted)
      addWide(b, args, x, Fill::Zero, InSlot::Written);
    else
      args.append({{.value = null, .space = 0}, {b.constant(Type::integer(32), 0), Fill::Sign}});
  addWide(b, args, x, fill);
  addWide(b, args, y, fill);
  const auto [first, second] = callForResults(b, Name, args);
  const auto fitted = [&](Val limbs) { return limbs ? b.narrow(limbs, x.type.bits()) : limbs; };
  return wanted.quotient ? Out{fitted(first), fitted(second)} : Out({}, fitted(first));
}

Val callWideConversion(Builder &b, const Inst &inst) {
  const bool toFloat = inst.type.isFloat();
  const Type format = toFloat ? inst.type : inst[0].type;
  const std::string mode(floatFormat(format).mode);
  const std::string name = toFloat ? "__floatbitint" + mode : "__fix" + mode + "bitint";
  const bool hasRoutines = contains(std::array{Type::f32(), Type::f64(), Type::f80()}, format) ||
                           (format == Type::f128() && !isPair(b.model.longDouble));
  // A call that has a chain for its memory cannot take the strict one too.
  if (!hasRoutines || b.isStrict() || !b.target.routine(name))
    return {};
  Arguments args;
  if (toFloat) {
    addWide(b, args, inst[0], signedness(inst.op));
    return callForResults(b, name, args, {inst.type}).value;
  }
  addWide(b, args, b.undef(inst.type), signedness(inst.op), InSlot::Written);
  args.push_back({inst[0]});
  return b.narrow(callForResults(b, name, args).value, inst.type.bits());
}

} // namespace lanefit::integer

// How vague bits and poison pass through an operation.
#include "dag/semantics/operation.h"

#include "dag/op_info.h"
#include "dag/semantics/floating.h"

#include "llvm/Support/MathExtras.h"

#include <array>

namespace lanefit::eval {
namespace {

bool isFloatOperation(const Operation &operation) {
  return operation.from.isFloat() || operation.type.isFloat();
}

Flag mayEqual(const Lane &lane, const Bits &value) {
  return lane.known().surely() ? lane.bits == value : (lane.bits ^ value).isSubsetOf(lane.vague);
}

/// A division traps if any choice of its vague bits would make it.
void checkDivision(Machine &machine, const Operation &operation, const Lane &a, const Lane &b) {
  const Op op = operation.op;
  const unsigned width = b.width();
  machine.trapIfOpen(machine.isPoison(b), "the divisor is poison");
  const auto trapIf = [&](Flag may, Flag known, const char *why) {
    machine.trapIf(may && known, why);
    machine.trapIfOpen(may && !known, why);
  };
  trapIf(mayEqual(b, Bits::of(width, 0)), b.known(), "the divisor is zero");
  if (op != Op::SDiv && op != Op::SRem && op != Op::SDivRem && op != Op::SDivFix)
    return;
  const APInt least = APInt::getSignedMinValue(width);
  const unsigned scale = op == Op::SDivFix ? operation.immediate : 0;
  // The least that the dividend may be: the sign set if it can be, and other vague bits clear.
  const Bits lowest = (a.bits & ~a.vague) | (a.vague & least);
  const Flag tooLow =
      scale == 0 ? lowest == least : !Bits(least.ashr(std::min(scale, width))).slt(lowest);
  trapIf(mayEqual(b, Bits::ones(width)) && tooLow, a.known() && b.known(),
         "the signed division overflows");
}

Lane withSign(Type type, const Lane &magnitude, const Lane &sign) {
  Lane lane = magnitude;
  lane.insert(sign, lane.width() - 1);
  if (floatFormat(type).hasNegativeZero())
    return lane;
  // The zero and the NaN of such a format have no sign to change.
  const Lane size = magnitude.low(lane.width() - 1);
  lane = ite(size.bits.isZero(), magnitude, lane);
  lane.vague =
      lane.vague | (Bits::spread(!size.known(), lane.width()) & APInt::getSignMask(lane.width()));
  return lane;
}

Lane frozen(Machine &machine, Lane lane) {
  lane.poison = false;
  if (machine.isAfter()) {
    machine.loosen(lane, Bits(lane.vague));
    return lane;
  }
  const Place &place = machine.place;
  machine.hasFrozen |= !lane.known().surely();
  if (&machine.running() != &machine.program.entry || !place.plan->onlyLeaves(place.node))
    machine.roughenIf(!lane.known());
  return lane;
}

/// Operations that only move bits, and so carry vague ones along in either run.
std::optional<Lane> move(Machine &machine, const Operation &operation, const Lane &a) {
  const unsigned width = operation.type.bits();
  switch (operation.op) {
  case Op::Freeze:
    return frozen(machine, a);
  case Op::ArithFence:
    return a;
  case Op::AnyExtend:
    return machine.resize(a, width, Fill::Any);
  case Op::Truncate:
    if (has(operation.flags, IntegerPromises))
      return std::nullopt;
    [[fallthrough]];
  case Op::PtrToInt:
  case Op::IntToPtr:
  case Op::AddrSpaceCast:
    return machine.resize(a, width, Fill::Zero);
  default:
    return std::nullopt;
  }
}

/// Operations on the sign of a float, which leave even a NaN's other bits alone.
std::optional<Lane> onSign(Machine &machine, const Operation &operation, Operands in) {
  const auto sign = [&] { return in.back()->slice(in.back()->width() - 1, 1); };
  switch (operation.op) {
  case Op::FNeg:
    return withSign(operation.type, *in[0], {~sign().bits, sign().vague, in[0]->poison});
  case Op::FAbs:
    return withSign(operation.type, *in[0], Lane(Bits::of(1, 0)));
  case Op::FCopySign:
    return withSign(operation.type, *in[0], sign());
  case Op::FGetSign:
    return machine.resize(sign(), operation.type.bits(), Fill::Zero);
  default:
    return std::nullopt;
  }
}

/// Whether some value of the vague bits could make poison.
Flag mayMakePoison(const Operation &operation, Operands in) {
  if (has(operation.flags, IntegerPromises | Flags::NoNaNs | Flags::NoInfs))
    return true;
  switch (operation.op) {
  case Op::Shl:
  case Op::Srl:
  case Op::Sra:
  case Op::SShlSat:
  case Op::UShlSat:
  case Op::ShlParts:
  case Op::SrlParts:
  case Op::SraParts:
    return !in.back()->known() || !in.back()->bits.below(operation.type.bits());
  case Op::CtlzZeroUndef:
  case Op::CttzZeroUndef:
  case Op::AssertSext:
  case Op::AssertZext:
  case Op::AssertAlign:
  case Op::AssertNoFPClass:
  case Op::SMulFix:
  case Op::UMulFix:
  case Op::SDivFix:
  case Op::UDivFix:
  case Op::FpToSInt:
  case Op::FpToUInt:
  case Op::LRound:
  case Op::LLRound:
  case Op::LRint:
  case Op::LLRint:
    return true;
  default:
    return operation.op == Op::FpRound && operation.immediate != 0;
  }
}

/// The bits of the first result that depend on undefined ones.
Bits vagueResult(Machine &machine, const Operation &operation, Operands in, unsigned width) {
  const Lane &a = *in[0];
  const Lane &b = *in.back();
  Flag lost;
  switch (operation.op) {
  case Op::And:
    return (a.vague | b.vague) & (a.bits | a.vague) & (b.bits | b.vague);
  case Op::Or:
    return (a.vague | b.vague) & (~a.bits | a.vague) & (~b.bits | b.vague);
  case Op::Xor:
    return a.vague | b.vague;
  case Op::Add:
  case Op::Sub:
  case Op::Mul: {
    const Bits mixed = a.vague | b.vague;
    return mixed | -mixed;
  }
  case Op::Rotl:
  case Op::Rotr:
  case Op::Fshl:
  case Op::Fshr:
    // The amount counts modulo the width.
    lost = llvm::isPowerOf2_32(width) ? !(b.vague.zext(32) & Bits::of(32, width - 1)).isZero()
                                      : !b.known();
    [[fallthrough]];
  case Op::Shl:
  case Op::Srl:
  case Op::Sra:
  case Op::Bswap:
  case Op::BitReverse:
  case Op::ZeroExtend:
  case Op::SignExtend:
  case Op::SignExtendInReg: {
    // These only rearrange bits, so they do the same to the mask.
    const Lane first(a.vague);
    const Lane second = in.size() == 3 ? Lane(in[1]->vague) : b;
    const std::array<const Lane *, 3> masks{&first, &second, &b};
    return computeInteger(machine, operation, Operands(masks).take_front(in.size())).first.bits |
           Bits::spread(lost, width);
  }
  default:
    return Bits::ones(width);
  }
}

/// Whether an operation can give each value that `vagueResult` allows.
Flag isExact(const Operation &operation, Operands in) {
  switch (operation.op) {
  case Op::And:
  case Op::Or:
  case Op::Xor:
  case Op::Bswap:
  case Op::BitReverse:
  case Op::ZeroExtend:
    return true;
  case Op::Shl:
  case Op::Srl:
  case Op::Rotl:
  case Op::Rotr:
    return in.back()->known();
  case Op::Add:
  case Op::Sub: {
    // All bits from the lowest vague one up must be vague in one operand.
    const Bits mixed = in[0]->vague | in[1]->vague;
    return in[0]->vague == (mixed | -mixed) || in[1]->vague == (mixed | -mixed);
  }
  default:
    return false;
  }
}

/// Adds to the results what follows from operands that are vague where `unsettled` holds.
void blur(Machine &machine, const Operation &operation, Operands in, Flag unsettled,
          LanePair &results) {
  if (has(operation.flags, Flags::Strict)) {
    machine.allow(Bits::spread(unsettled, ExceptionBits));
    if (machine.isAfter() && !has(operation.flags, Flags::NoFpExcept)) {
      machine.noteIf(unsettled, "a strict operation on poison may raise anything");
      machine.raise(Bits::spread(unsettled, ExceptionBits) &
                    Bits::of(ExceptionBits, APFloat::opInvalidOp));
    }
  }
  Flag poisoned;
  Flag undefined;
  for (const Lane *lane : in) {
    poisoned = poisoned || machine.isPoison(*lane);
    undefined = undefined || (!lane->known() && !machine.isPoison(*lane));
  }
  undefined = undefined && unsettled;
  if (undefined.maybe()) {
    const Flag mayPoison = undefined && !poisoned && mayMakePoison(operation, in);
    machine.roughPoison = machine.roughPoison || mayPoison;
    machine.roughenIf(mayPoison);
    poisoned = poisoned || mayPoison;
    machine.roughenIf(undefined && (machine.sawFloat || !isExact(operation, in)));
    Lane &first = results.first;
    first.vague = first.vague | (vagueResult(machine, operation, in, first.width()) &
                                 Bits::spread(undefined, first.width()));
    results.second.vague = results.second.vague | Bits::spread(undefined, results.second.width());
  }
  poisonIf(machine, operation, poisoned, results);
}

LanePair applyFloat(Machine &machine, const Operation &operation, Operands in) {
  machine.sawFloat = true;
  if (operation.op == Op::Fp16ToFp || operation.op == Op::BF16ToFp) {
    const Lane half = in[0]->low(16);
    Operation extend = operation;
    extend.op = Op::FpExtend;
    extend.from = operation.op == Op::Fp16ToFp ? Type::f16() : Type::bf16();
    return apply(machine, extend, {&half});
  }
  if (isPair(operation.type) || isPair(operation.from) || isPair(operation.last))
    return applyToPairs(machine, operation, in);
  Flag poisoned;
  for (const Lane *lane : in)
    poisoned = poisoned || machine.isPoison(*lane);
  if (std::optional<Lane> lane = onSign(machine, operation, in))
    return single(machine.poisonIf(
        poisoned, withFastMath(machine, operation.flags, std::move(*lane), operation.type)));

  const std::string_view roles = info(operation.op).operands;
  Flag unsettled = poisoned;
  for (const Lane *lane : in) {
    const bool isFloat = operation.from.isFloat() && (lane == in[0] || roles[1] == roles[0]);
    if (const Flag known = lane->known(); !known.surely())
      unsettled = unsettled || !(known || (isFloat ? isSurelyNaN(*lane, operation.from) : false));
  }
  LanePair results = [&] {
    const Machine::Guard settled(machine, !unsettled);
    return computeFloat(machine, operation, in);
  }();
  if (unsettled.maybe())
    blur(machine, operation, in, unsettled, results);
  return results;
}

} // namespace

void poisonIf(Machine &machine, const Operation &operation, Flag when, LanePair &results) {
  if (when.never())
    return;
  results.first = machine.poisonIf(when, std::move(results.first));
  if (info(operation.op).results.size() > 1)
    results.second = machine.poisonIf(when, std::move(results.second));
}

void leaveToLibrary(Machine &machine, const Operation &operation, LanePair &results) {
  results.first.vague = Bits::ones(results.first.width());
  if (info(operation.op).results.size() > 1 && !operation.second.isInt())
    results.second.vague = results.first.vague;
  if (has(operation.flags, Flags::Strict))
    machine.allow(Bits::ones(ExceptionBits));
}

LanePair apply(Machine &machine, const Operation &operation, Operands in) {
  if (std::optional<Lane> moved = move(machine, operation, *in[0]))
    return single(std::move(*moved));
  if (isFloatOperation(operation))
    return applyFloat(machine, operation, in);
  if (info(operation.op).newLanes[1] == Pad::One)
    checkDivision(machine, operation, *in[0], *in[1]);
  LanePair results = computeInteger(machine, operation, in);
  Flag known = true;
  for (const Lane *lane : in)
    known = known && lane->known();
  if (!known.surely())
    blur(machine, operation, in, !known, results);
  return results;
}

} // namespace lanefit::eval

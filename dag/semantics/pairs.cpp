// `ppcf128`, the sum of a head and a tail that are doubles. No standard fixes how it rounds, so its
// arithmetic is taken to be that of `f128`, with the result split in two again.
#include "dag/op_info.h"
#include "dag/semantics/float_unit.h"
#include "dag/semantics/floating.h"
#include "dag/semantics/operation.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit::eval {
namespace {

constexpr Type Half = Type::f64();
constexpr Type Quad = Type::f128();
constexpr auto Inward = llvm::RoundingMode::TowardZero;
constexpr unsigned HeadSign = 63;
constexpr unsigned TailSign = 127;

Float headOf(const Lane &pair) { return {pair.bits.slice(0, 64), Half}; }
Float tailOf(const Lane &pair) { return {pair.bits.slice(64, 64), Half}; }
Bits widened(const Bits &half) { return perform({Op::FpRound, Half, Quad}, {half}).value; }

/// The tail must be too small to change the head. The sign of a zero tail says nothing.
Flag isWellFormed(const Lane &pair) {
  const Float head = headOf(pair);
  const Bits sum = perform({Op::FAdd, Half, Half}, {head.bits, tailOf(pair).bits}).value;
  return ite(tailOf(pair).isZero(), pair.low(TailSign).known(),
             pair.known() && head.isFinite() && !head.isZero() && sum == head.bits);
}

/// The sum, with its last bit set if it is inexact, so that it rounds again as the pair would.
Lane toQuad(const Lane &pair) {
  Bits head = widened(headOf(pair).bits);
  head.insert(Bits::count(head[quietBit(Quad)] && !headOf(pair).isSignalling()), quietBit(Quad));
  const FloatResult sum =
      perform({Op::FAdd, Quad, Quad, Inward}, {head, widened(tailOf(pair).bits)});
  return Lane(ite(tailOf(pair).isZero(), head, sum.value | Bits::count(!sum.status.isZero(), 128)));
}

Lane fromQuad(Machine &machine, const Lane &quad) {
  const Float head(perform({Op::FpRound, Quad, Half}, {quad.bits}).value, Half);
  const Bits rest = perform({Op::FSub, Quad, Quad}, {quad.bits, widened(head.bits)}).value;
  const Bits tail = perform({Op::FpRound, Quad, Half, Inward}, {rest}).value;
  Lane pair(head.bits);
  if (!machine.isAfter())
    loosenNaN(pair, Half, head.isNaN(), /*quiet=*/false);
  pair = machine.resize(pair, 128, Fill::Zero);
  pair.bits.insert(ite(head.isFinite() && !head.isZero(), tail, Bits::of(64, 0)), 64);
  pair.vague.insert(Bits::count(!machine.isAfter() && tailOf(pair).isZero()), TailSign);
  const Flag isSettled = quad.known() || (!machine.isAfter() && isSurelyNaN(quad, Quad));
  return ite(isSettled, pair, Lane(pair.bits, Bits::ones(128), quad.poison));
}

/// The head has the sign of the whole, and negating turns both halves.
std::optional<Lane> onSignOfPair(Machine &machine, const Operation &operation, Operands in) {
  const Op op = operation.op;
  if (op != Op::FNeg && op != Op::FAbs && op != Op::FGetSign && op != Op::FCopySign)
    return std::nullopt;
  const Lane sign = in[0]->slice(HeadSign, 1);
  if (op == Op::FGetSign)
    return machine.resize(sign, operation.type.bits(), Fill::Zero);
  Lane turns = op == Op::FNeg ? Lane(Bits::of(1, 1)) : sign;
  if (op == Op::FCopySign) {
    const Lane wanted = in[1]->slice(isPair(operation.last) ? HeadSign : in[1]->width() - 1, 1);
    turns = Lane(sign.bits ^ wanted.bits, sign.vague | wanted.vague);
  }
  const Bits signs = APInt::getSplat(128, APInt::getSignMask(64));
  return Lane(in[0]->bits ^ (turns.bits.sext(128) & signs),
              in[0]->vague | (turns.vague.sext(128) & signs));
}

/// The class of a pair is that of its head.
Lane onClass(Machine &machine, const Operation &operation, const Lane &pair) {
  const Flag isIn = headOf(pair).isIn(operation.immediate);
  return operation.op == Op::IsFPClass ? Lane(Bits::count(isIn)) : machine.poisonIf(isIn, pair);
}

/// An integer can need more digits than an `f128` has, and still fit a pair. Its head is the
/// nearest double and its tail the nearest to the rest; their sum then settles a tie.
Lane fromInteger(Machine &machine, const Operation &operation, const Lane &x) {
  const Type wide = Type::integer(x.width() + 2);
  const auto convert = [&](Op op, Type from, Type to, const Bits &bits) {
    const Lane lane(bits);
    return apply(machine, {.op = op, .type = to, .from = from}, {&lane}).first.bits;
  };
  const auto step = [](Op op, const Bits &a, const Bits &b) {
    return perform({op, Half, Half}, {a, b}).value;
  };
  const Bits whole =
      operation.op == Op::SIntToFp ? x.bits.sext(wide.bits()) : x.bits.zext(wide.bits());
  const Bits nearest = convert(Op::SIntToFp, wide, Half, whole);
  const Bits left = whole - convert(Op::FpToSInt, Half, wide, nearest);
  const Bits zero = Bits::of(64, 0);
  const Bits rest =
      ite(Float(nearest, Half).isFinite(), convert(Op::SIntToFp, wide, Half, left), zero);
  const Bits head = step(Op::FAdd, nearest, rest);
  const Bits tail = step(Op::FSub, rest, step(Op::FSub, head, nearest));
  Lane pair(head.zext(128));
  pair.bits.insert(ite(Float(head, Half).isFinite(), tail, zero), 64);
  pair.vague.insert(Bits::count(!machine.isAfter() && tailOf(pair).isZero()), TailSign);
  const Flag breaksPromise = has(operation.flags, Flags::NonNeg) && x.bits.sign();
  return machine.poisonIf(machine.isPoison(x) || breaksPromise,
                          ite(x.known(), pair, Lane(pair.bits, Bits::ones(128))));
}

/// Two different pairs can give the same `f128`, if their tails are tiny. That of the greater pair
/// is then raised by one unit, so that they still compare as they should.
void keepOrder(Operands in, llvm::MutableArrayRef<Lane> quads) {
  const Flag isTied =
      quads[0].bits == quads[1].bits && !tailOf(*in[0]).isZero() && !tailOf(*in[1]).isZero();
  const Bits step = Bits::spread(quads[0].bits.sign(), 128) | APInt(128, 1);
  for (size_t i = 0; i < 2; ++i)
    quads[i].bits = ite(isTied && tailOf(*in[1 - i]).isBefore(tailOf(*in[i])), quads[i].bits + step,
                        quads[i].bits);
}

LanePair throughQuads(Machine &machine, const Operation &operation, Operands in,
                      llvm::MutableArrayRef<Lane> quads) {
  Operation wide = operation;
  wide.flags = operation.flags - Flags::NoSignedZeros;
  for (Type *type : {&wide.type, &wide.second, &wide.from, &wide.last})
    *type = isPair(*type) ? Quad : *type;
  const bool roundsToWhole =
      llvm::is_contained(std::array{Op::FCeil, Op::FFloor, Op::FTrunc, Op::FRound, Op::FRoundEven,
                                    Op::FRint, Op::FNearbyInt},
                         operation.op);
  // The last bit of the sum stands for all that it has no room for, so it must be a fraction.
  const Bits exponent = quads[0].bits.zext(127);
  const Flag isGreat =
      !exponent.ult(APInt(127, 16383 + precision(Quad) - 3).shl(precision(Quad) - 1));
  if (roundsToWhole || (operation.type.isInt() && operation.type.bits() >= precision(Quad)))
    machine.giveUpIf(quads[0].bits[0] && isGreat,
                     "the halves of a ppcf128 are too far apart to be summed");
  if (isFloatExtremum(operation.op) || info(operation.op).shape == Shape::Compare)
    keepOrder(in, quads);

  const SmallVector<const Lane *, 3> operands(llvm::make_pointer_range(quads));
  const auto [first, second] = apply(machine, wide, operands);
  LanePair results{isPair(operation.type) ? fromQuad(machine, first) : first,
                   isPair(operation.second) ? fromQuad(machine, second) : second};
  if (isFloatExtremum(operation.op) || operation.op == Op::FCanonicalize) {
    // What gives back an operand keeps even a tail that the sum has no room for.
    for (size_t i = 0; i < in.size(); ++i)
      results.first = ite(first.known() && first.bits == quads[i].bits && !tailOf(*in[i]).isZero(),
                          *in[i], results.first);
  } else if (machine.trial.isReplayed && !roundsToWhole &&
             info(operation.op).shape == Shape::Lanewise) {
    leaveToLibrary(machine, operation, results);
  }
  return results;
}

/// Here and above, a pair has its head in the low bits.
LanePair withLowHeads(Machine &machine, Operation operation, Operands in) {
  if (operation.op == Op::FCopySign && !isPair(operation.from)) {
    operation.last = Half;
    return single(apply(machine, operation, *in[0], in[1]->low(64)));
  }
  if (operation.op == Op::FMAD || operation.op == Op::FMulAdd) {
    operation.op = Op::FMul;
    const Lane product = withLowHeads(machine, operation, {in[0], in[1]}).first;
    operation.op = Op::FAdd;
    return withLowHeads(machine, operation, {&product, in[2]});
  }
  if ((operation.op == Op::SIntToFp || operation.op == Op::UIntToFp) && in[0]->width() > 64)
    return single(fromInteger(machine, operation, *in[0]));
  Flag poisoned;
  for (const Lane *lane : in)
    poisoned = poisoned || machine.isPoison(*lane);
  if (std::optional<Lane> lane = onSignOfPair(machine, operation, in))
    return single(machine.poisonIf(poisoned, std::move(*lane)));

  SmallVector<Lane, 3> quads;
  for (size_t i = 0; i < in.size(); ++i) {
    const bool takesPair = isPair(i == 0 ? operation.from : operation.last);
    quads.push_back(takesPair ? toQuad(*in[i]) : *in[i]);
    if (takesPair)
      poisoned = poisoned || !isWellFormed(*in[i]);
  }
  // A strict step on what is no pair may raise anything, and need raise nothing.
  const Flag isLoose = poisoned && has(operation.flags, Flags::Strict);
  machine.allow(Bits::spread(isLoose, ExceptionBits));
  const Bits raised = machine.raised;
  const bool testsClass = operation.op == Op::IsFPClass || operation.op == Op::AssertNoFPClass;
  LanePair results = testsClass ? single(onClass(machine, operation, *in[0]))
                                : throughQuads(machine, operation, in, quads);
  machine.raised = ite(isLoose, raised, machine.raised);
  poisonIf(machine, operation, poisoned, results);
  return results;
}

} // namespace

LanePair applyToPairs(Machine &machine, Operation operation, Operands in) {
  if (!operation.last)
    operation.last = in.back()->width() == 128 ? operation.from : Type::integer(in.back()->width());
  const bool bigEndian = machine.model.bigEndian;
  SmallVector<Lane, 3> turned;
  for (const Lane *lane : in)
    turned.push_back(
        inByteOrder(*lane, turned.empty() ? operation.from : operation.last, bigEndian));
  const SmallVector<const Lane *, 3> operands(llvm::make_pointer_range(turned));
  const auto [first, second] = withLowHeads(machine, operation, operands);
  return {inByteOrder(first, operation.type, bigEndian),
          inByteOrder(second, operation.second, bigEndian)};
}

} // namespace lanefit::eval

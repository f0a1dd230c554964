// The idioms for products of extended lanes, and for sums of neighbouring lanes.
#include "dag/simd.h"
#include "legalizer/combine/rewrites.h"

namespace lanefit::combine {
namespace {

/// A wide vector as the extension of a narrower one. A constant is its own source, and has
/// `Op::Truncate` for its extension.
struct Extended {
  Match source;
  Op extension = Op::Result;

  explicit operator bool() const { return bool(source); }
};
using Factors = std::array<Extended, 2>;

Extended asExtension(Match x) { return isExtension(x) ? Extended{x[0], x.op()} : Extended{}; }

/// Whether a vector's lanes can be cut in two.
bool hasHalves(Type type) {
  return type.isVector() && !type.isScalable() && type.bits() % 2 == 0 &&
         type.lanes() <= Type::MaxCount / 2;
}

/// How a vector fits lanes of `bits` bits that `extension` would bring back to it.
Extended narrowed(Match value, uint32_t bits, Op extension) {
  if (const std::optional<ConstantLanes> constants = value.constants()) {
    const auto fits = [&](const std::optional<llvm::APInt> &lane) {
      return lane && (extension == Op::SignExtend ? lane->isSignedIntN(bits) : lane->isIntN(bits));
    };
    return all_of(constants->lanes, fits) ? Extended{value, Op::Truncate} : Extended{};
  }
  const Extended found = asExtension(value);
  const uint32_t held = found.source.type().bits();
  // Zeros are sign bits too, once there is one to spare.
  const bool fits = found.extension == extension ? held <= bits
                                                 : found.extension == Op::ZeroExtend && held < bits;
  return fits ? found : Extended{};
}

Match resized(Site &out, Extended x, uint32_t bits) {
  const Type type = x.source.type().withBits(bits);
  if (auto constants = x.extension == Op::Truncate ? x.source.constants() : std::nullopt) {
    for (std::optional<llvm::APInt> &lane : constants->lanes)
      lane = lane.value_or(llvm::APInt()).zextOrTrunc(bits);
    return out.constant(type, *constants);
  }
  return type == x.source.type() ? x.source : out.add(x.extension, type, x.source);
}

Match addOnHalves(Site &out, Op op, Type type, const Factors &factors, uint32_t bits) {
  if (!out.hasOnElement(op, type))
    return {};
  return out.add(op, type, {resized(out, factors[0], bits), resized(out, factors[1], bits)});
}

/// The factors of a product, if both fit half its width. `wideningProduct` may have rewritten it.
std::optional<Factors> factorsOf(Match product, Op extension) {
  const uint32_t half = product.type().bits() / 2;
  if (!product.is(Op::Mul, extension == Op::SignExtend ? Op::SMulLow : Op::UMulLow))
    return std::nullopt;
  const auto factor = [&](Match side) {
    if (product.is(Op::Mul))
      return narrowed(side, half, extension);
    const Match low = side.operandCount() == 2 ? side.as(Op::ConcatVectors)[0] : Match();
    const Extended narrower = narrowed(low, half, extension);
    return narrower ? narrower : Extended{low, extension};
  };
  const Factors factors{factor(product[0]), factor(product[1])};
  return factors[0] && factors[1] ? std::optional(factors) : std::nullopt;
}

/// Adds neighbours in the narrowest lanes that hold their sums, and extends those.
Match addPairs(Site &out, Extended x, Type type) {
  const Type sums = widerLanes(x.source.type());
  const Op op = x.extension == Op::SignExtend ? Op::SAddPairs : Op::UAddPairs;
  if (!x || sums.bits() > type.bits() || !out.hasOnElement(op, sums))
    return {};
  return resized(out, {out.add(op, sums, x.source), x.extension}, type.bits());
}

/// The sum of each even lane of a vector and the lane after it.
Match pairSums(Site &out, Match value) {
  const Type whole = value.type();
  if (!hasHalves(whole) || whole.lanes() % 2 != 0)
    return {};
  const Type type = whole.withLanes(whole.lanes() / 2);
  if (const std::optional<Factors> factors = factorsOf(value, Op::SignExtend))
    return addOnHalves(out, Op::DotPairs, type, *factors, type.bits() / 2);
  return addPairs(out, asExtension(value), type);
}

/// Adds neighbours for as long as that leaves a multiple of `lanes` sums.
Match fewerTerms(Site &out, Match terms, uint32_t lanes) {
  const Match fewer = terms.type().lanes() % (2 * lanes) == 0 ? pairSums(out, terms) : Match();
  return fewer ? fewerTerms(out, fewer, lanes) : terms;
}

/// The vector whose even lanes are `even` and whose odd lanes are `odd`, if both came from it.
Match unzipped(Match even, Match odd) {
  const auto takes = [&](Match value, int32_t first) {
    return value.is(Op::VectorShuffle) && value[0].type().lanes() == 2 * value.type().lanes() &&
           all_of(value.shuffleMask(),
                  [&](int32_t lane) { return lane == std::exchange(first, first + 2); });
  };
  return takes(even, 0) && takes(odd, 1) && even[0] == odd[0] ? even[0] : Match();
}

Extended unzipped(Extended even, Extended odd) {
  return {even.extension == odd.extension ? unzipped(even.source, odd.source) : Match(),
          even.extension};
}

/// The lanes may have been parted last, or before they were extended and multiplied.
Match addNeighbours(Site &out, Match even, Match odd) {
  const Type type = even.type();
  if (const Match whole = unzipped(even, odd))
    return pairSums(out, whole);
  if (isExtension(even))
    return addPairs(out, unzipped(asExtension(even), asExtension(odd)), type);
  const std::optional<Factors> evens = factorsOf(even, Op::SignExtend);
  const std::optional<Factors> odds = evens ? factorsOf(odd, Op::SignExtend) : std::nullopt;
  for (size_t first = 0; odds && first < 2; ++first)
    if (const Factors whole{unzipped((*evens)[0], (*odds)[first]),
                            unzipped((*evens)[1], (*odds)[1 - first])};
        whole[0] && whole[1])
      return addOnHalves(out, Op::DotPairs, type, whole, type.bits() / 2);
  return {};
}

} // namespace

// mul (extend x), (extend y)  =>  mul_low (concat_vectors x, poison), (concat_vectors y, poison)
Match wideningProduct(Site &out, Match node) {
  const Type type = node.type();
  for (const Op op : {Op::SMulLow, Op::UMulLow}) {
    const std::optional<Factors> factors =
        hasHalves(type) ? factorsOf(node, op == Op::SMulLow ? Op::SignExtend : Op::ZeroExtend)
                        : std::nullopt;
    const Op upper = op == Op::SMulLow ? Op::MulHS : Op::MulHU;
    if (!factors ||
        !(out.hasOnElement(op, type) || out.hasOnElement(upper, type.withBits(type.bits() / 2))))
      continue;
    // A constant costs nothing to extend, so only a product that is slow or lacking is spared.
    if (type.bits() < 64 && out.hasOnElement(Op::Mul, type) &&
        any_of(*factors, [](Extended x) { return x.extension == Op::Truncate; }))
      return {};
    const auto lengthened = [&](Extended factor) {
      const Match low = resized(out, factor, type.bits() / 2);
      return out.add(Op::ConcatVectors, narrowerLanes(type),
                     {low, out.add(Op::Poison, low.type())});
    };
    return out.add(op, type, {lengthened((*factors)[0]), lengthened((*factors)[1])});
  }
  return {};
}

// truncate (srl (mul (extend x), (extend y)), bits)  =>  mulh x, y
Match highHalf(Site &out, Match node) {
  const Type type = node.type();
  Match product = node[0].as(Op::Srl, Op::Sra);
  if (!hasHalves(product.type()) || product.type().bits() != 2 * type.bits() ||
      product.peel(product.op()).value_or(llvm::APInt()) != type.bits())
    return {};
  for (const Op op : {Op::MulHS, Op::MulHU})
    if (const auto factors = factorsOf(product, op == Op::MulHS ? Op::SignExtend : Op::ZeroExtend))
      if (const Match high = addOnHalves(out, op, type, *factors, type.bits()))
        return high;
  return {};
}

// add (even lanes of x), (odd lanes of x)  =>  add_pairs x, or dot_pairs if x is a product
Match neighbourSums(Site &out, Match node) {
  if (!hasHalves(node.type()))
    return {};
  const Match sums = addNeighbours(out, node[0], node[1]);
  return sums ? sums : addNeighbours(out, node[1], node[0]);
}

// vecreduce_add x  =>  vecreduce_add (add_pairs x), or of dot_pairs, as often as that applies
Match totalSum(Site &out, Match node) {
  const Match terms = fewerTerms(out, node[0], 1);
  return terms == node[0] ? Match() : out.add(Op::ReduceAdd, node.type(), terms);
}

// partial_reduce_umla sums, x, y  =>  partial_reduce_umla sums, (dot_pairs x, y), 1; or add_pairs
Match partialSum(Site &out, Match node) {
  const Type type = node[1].type().withElement(node.type());
  const auto widened = [&](Match x, bool isSigned) {
    return x.type() == type ? x : out.add(isSigned ? Op::SignExtend : Op::ZeroExtend, type, x);
  };
  if (out.hasOnElement(node.op(), type))
    return {};
  Match all = widened(node[1], !node.is(Op::PartialReduceUMLA));
  if (node[1].type().isBool() || node[2].constant().value_or(llvm::APInt()) != 1)
    all = out.add(Op::Mul, type, {all, widened(node[2], node.is(Op::PartialReduceSMLA))});
  const Match terms = fewerTerms(out, all, node.type().lanes());
  const Match ones = out.constant(terms.type(), {{llvm::APInt(type.bits(), 1)}});
  return terms == all ? Match()
                      : out.add(Op::PartialReduceUMLA, node.type(), {node[0], terms, ones});
}

} // namespace lanefit::combine

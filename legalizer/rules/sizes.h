// Types whose size a rule works out. Each count of a `Type` has 24 bits, and a product of two
// counts may need more, so these refuse what `Type` would cut short.
#pragma once

#include "legalizer/values/builder.h"

namespace lanefit {

/// The scalar integer of this width.
inline Type integerOf(Builder &b, uint64_t bits) {
  if (bits > Type::MaxCount)
    b.refuse("it needs an integer of " + llvm::Twine(bits) + " bits, and the limit is " +
             llvm::Twine(Type::MaxCount));
  return Type::integer(static_cast<uint32_t>(bits));
}

/// A vector like `type` with another number of lanes.
inline Type withLaneCount(Builder &b, Type type, uint64_t lanes) {
  if (lanes > Type::MaxCount)
    b.refuse("it needs a vector of " + llvm::Twine(lanes) + " lanes, and the limit is " +
             llvm::Twine(Type::MaxCount));
  return type.withLanes(static_cast<uint32_t>(lanes));
}

/// A scalable vector that can have more lanes than this is never unrolled.
constexpr uint64_t MostUnrolledLanes = 1U << 14;

/// How many lanes a vector has at the greatest vscale.
inline uint64_t mostLanes(const DataModel &model, Type type) {
  return uint64_t{type.lanes()} * (type.isScalable() ? model.maxVScale : 1);
}

/// The fewest bits, a power of two from 8 up, that count all lanes of `vector` at any vscale.
inline uint32_t countingBits(const Builder &b, Type vector) {
  return std::bit_ceil(std::max<uint32_t>(8, std::bit_width(mostLanes(b.model, vector))));
}

} // namespace lanefit

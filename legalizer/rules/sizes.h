// Types whose size a rule works out. Each count of a `Type` has 24 bits, and a product of two
// counts may need more, so these refuse what `Type` would cut short.
#pragma once

#include "legalizer/values/builder.h"

namespace lanefit {

[[noreturn]] inline void refuseCount(Builder &b, const char *what, uint64_t count,
                                     const char *unit) {
  b.refuse(llvm::Twine("it needs ") + what + " of " + llvm::Twine(count) + " " + unit +
           ", and the limit is " + llvm::Twine(Type::MaxCount));
}

/// The scalar integer of this width.
inline Type integerOf(Builder &b, uint64_t bits) {
  if (bits > Type::MaxCount)
    refuseCount(b, "an integer", bits, "bits");
  return Type::integer(static_cast<uint32_t>(bits));
}

/// A vector like `type` with another number of lanes.
inline Type withLaneCount(Builder &b, Type type, uint64_t lanes) {
  if (lanes > Type::MaxCount)
    refuseCount(b, "a vector", lanes, "lanes");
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

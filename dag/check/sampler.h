// Seeded inputs that lean on edge cases.
#pragma once

#include "dag/semantics/hints.h"
#include "dag/semantics/random.h"
#include "dag/semantics/value.h"

#include <optional>

namespace lanefit::eval {

/// The temper of one trial's inputs.
enum class Style : uint8_t {
  Edges,     ///< Extremes, special floats, and values that were seen before.
  Uniform,   ///< Likewise, but with all lanes of a vector alike.
  Noise,     ///< Random bits, and floats of moderate size.
  Full,      ///< Likewise, with every length at its greatest and every mask lane on.
  Small,     ///< Small whole numbers, with which loops end and float sums are exact.
  Units,     ///< Mostly 1 and -1, with which float products are exact.
  Sparse,    ///< Integers with whole limbs of zeros or ones, and floats whose products are ties.
  Constants, ///< Mostly the constants of the two graphs.
  Spike,     ///< Each vector has one lane that differs from the rest.
  Corners,   ///< Only the few most special values of each type, in turn.
  Zeros,
  Ones, ///< Every bit set.
};

class Sampler {
public:
  /// This is a prime, which `corner` relies on.
  static constexpr unsigned CornerCount = 5;
  static constexpr unsigned CornerPairs = CornerCount * CornerCount;

  /// `constants` are those of the graphs, which comparisons are likely to turn on.
  Sampler(uint64_t seed, Style style, uint32_t vscale, ArrayRef<APInt> constants = {});

  /// Appends `count` lanes of a type.
  void fill(Type type, size_t count, const Hint &hint, Lanes &out);
  /// A scalar of a type, or one lane of it, with no particular use.
  APInt any(Type type) { return element(type.element(), {}); }

  /// Whether to start memory with the bytes that a graph looks for.
  bool favours() { return style != Style::Zeros && random.oneIn(2); }

  bool poisonsLane() { return poisons && random.oneIn(3); }

  Random random;
  /// With `Spike`, twice the lane that stands out, plus one if it is the low value among high ones.
  /// With `Corners`, a number below `CornerPairs`.
  uint64_t variant = 0;
  /// The order of the halves of a `ppcf128`, and of lanes that are drawn as one wider element.
  bool bigEndian = false;
  bool poisons = false; ///< Some lanes of the inputs are to be poison.

private:
  APInt element(Type type, const Hint &hint);
  APInt integer(unsigned width, const Hint &hint);
  APInt edgeInteger(unsigned width, const Hint &hint);
  APInt position(unsigned width, uint64_t last);
  APInt address(unsigned width, const Hint &hint);
  APInt floating(Type type, const Hint &hint);
  APInt pair(const Hint &hint);
  APInt corner(Type type);
  APInt sparseInteger(unsigned width);
  APInt sparseFloat(Type type);
  void mask(size_t count, Lanes &out);
  void spiked(Type type, size_t count, Lanes &out);
  std::optional<APInt> constant(unsigned width);
  APInt edgeFloat(Type type, const Hint &hint);
  APInt nearMidpoint(unsigned width, unsigned kept);
  APInt lane(unsigned width, Type readAs, const Hint &hint);

  Style style;
  uint32_t vscale;
  ArrayRef<APInt> constants;
  bool aliasing;   ///< All addresses lie close together.
  bool farOffsets; ///< Offsets may be of any size.
  unsigned regions = 0;
  uint64_t corners = 0; ///< How many have been drawn.
  bool hasSpiked = false;
  SmallVector<APInt, 8> recent;
  std::optional<APInt> lastHead; ///< Of the last `ppcf128`.
};

} // namespace lanefit::eval

// Lanes and vectors, with their undefined bits and poison.
#pragma once

#include "dag/formats.h"
#include "dag/semantics/bits.h"

#include "llvm/ADT/APFloat.h"

#include <string>
#include <utility>

namespace lanefit::eval {

using llvm::APFloat;

/// A scalar, or one lane of a vector.
///
/// `bits` is computed as if nothing were vague, and means nothing where `vague` is set. So the
/// formulas of a lane before and after legalization are the same even if their poison is not.
struct Lane {
  Lane() = default;
  explicit Lane(Bits value) : bits(std::move(value)), vague(Bits::of(bits.width(), 0)) {}
  Lane(Bits value, Bits vague, Flag poison = false)
      : bits(std::move(value)), vague(std::move(vague)), poison(poison) {}

  unsigned width() const { return bits.width(); }
  Flag known() const { return vague.isZero(); }
  /// `count` bits from `first` up.
  Lane slice(unsigned first, unsigned count) const {
    return {bits.slice(first, count), vague.slice(first, count), poison};
  }
  /// The low `count` bits.
  Lane low(unsigned count) const { return count == width() ? *this : slice(0, count); }
  /// Overwrites the bits from `first` up.
  void insert(const Lane &part, unsigned first);

  Bits bits;
  /// The bits that have no one value. Before legalization they may be anything; after it they are
  /// poison, because there undefined bits have been replaced by hostile ones.
  Bits vague;
  Flag poison; ///< Only before legalization. Then every bit is vague.
};

using Lanes = llvm::SmallVectorImpl<Lane>;

inline Lane ite(Flag test, const Lane &yes, const Lane &no) {
  if (test.term() == nullptr)
    return test.surely() ? yes : no;
  return {ite(test, yes.bits, no.bits), ite(test, yes.vague, no.vague),
          ite(test, yes.poison, no.poison)};
}

/// What one result of a node holds.
struct Datum {
  Type type;
  SmallVector<Lane, 1> lanes;
  /// Of a chain or glue: the length of the longest run of opaque effects that leads to it.
  uint32_t depth = 0;
  /// The lanes are vague, but the sum of their `bits` is settled: a partial reduction's result.
  bool onlySum = false;
  /// It depends on a node of which the other graph's maker may know more; see `Unknowns`.
  bool isUnsure = false;
};

/// The low `width` bits of a number.
inline APInt number(unsigned width, uint64_t value) { return Bits::of(width, value).number(); }
/// The same, with the sign copied into any bits above the sixty-fourth.
inline APInt signedNumber(unsigned width, int64_t value) {
  return Bits::ofSigned(width, value).number();
}

/// The lanes as one integer, as a store and a load would make it.
Lane joinLanes(ArrayRef<Lane> lanes, bool bigEndian);
/// The same bits as lanes of another width. Poison reaches each lane that it touches.
void reinterpret(ArrayRef<Lane> lanes, unsigned width, bool bigEndian, Lanes &out);
/// The lane at a position, or any lane if the position is past the end.
Lane pick(ArrayRef<Lane> lanes, const Bits &position);
/// Replaces the lane at a position, if there is one there and `when` holds.
void replace(llvm::MutableArrayRef<Lane> lanes, const Bits &position, const Lane &lane,
             Flag when = true);

/// How a lane after legalization stands to the lane before it.
struct Match {
  Flag differs;        ///< It has a bit, or poison, that the first does not allow.
  Flag poisonForUndef; ///< It is poison where the first is only undefined.
};
Match match(const Lane &before, const Lane &after);

/// The bits of the significand, the leading one included.
inline unsigned precision(Type type) { return floatFormat(type).precision; }

using lanefit::inByteOrder;
/// Exchanges the halves of a `ppcf128` on a big-endian target, and leaves any other lane alone.
Lane inByteOrder(Lane lane, Type type, bool bigEndian);

/// Text that `run` reads back, unless a digit is vague and therefore a `?`. It takes only numbers.
std::string format(const Lane &lane, Type type, bool bigEndian = false);
/// Likewise, and cut short after `mostLanes` lanes.
std::string format(const Datum &datum, bool bigEndian = false, size_t mostLanes = SIZE_MAX);
std::string formatAddress(uint64_t address);
std::string formatAddress(const Bits &address);

} // namespace lanefit::eval

// Reading and writing memory, and what each run may touch.
#pragma once

#include "dag/semantics/machine.h"

namespace lanefit::eval {

using Bytes = SmallVector<Lane, 16>;

/// The address in a lane. Traps if it has vague bits.
Bits addressIn(Machine &machine, const Lane &lane);
/// Traps if an address breaks what its access claims, or what the target needs.
void checkAlignment(Machine &machine, const Bits &address, uint64_t claimed, uint64_t needed);
/// Stops the run if an access overlaps one that the graph does not order before it.
void checkRaces(Machine &machine, const Span &span, bool writes);

enum class Volatility : uint8_t {
  None,
  Exact,  ///< Each byte is accessed once.
  Loose,  ///< Each byte is accessed, perhaps often: bit-packed lanes, or a `memcpy`.
  Unsaid, ///< A routine makes the access, and so it serves for a volatile one.
};

/// Lanes that lie side by side in memory, bit-packed.
struct Stretch {
  uint64_t bytes() const { return (uint64_t{element.bits()} * lanes + 7) / 8; }

  Bits address;
  Type element;
  size_t lanes = 1;
  uint32_t space = AnySpace;
  Volatility volatility = Volatility::None;
  Ordering ordering = Ordering::None;
  Ordering failureOrdering = Ordering::None;
};

/// The bytes that lanes take in memory. The bits that pad the last are zeros.
Bytes toBytes(ArrayRef<Lane> lanes, bool bigEndian);

/// Extends what is loaded, or truncates what is stored.
Lane resizeInAccess(Machine &machine, const Lane &lane, Type from, Type to, Fill extension);

/// Appends the lanes to `out`. Memory that nothing has touched is an input that suits the hint.
void load(Machine &machine, const Stretch &stretch, const Hint &hint, Lanes &out);
Lane loadScalar(Machine &machine, const Stretch &stretch, const Hint &hint = {});
void store(Machine &machine, const Stretch &stretch, ArrayRef<Lane> lanes);
/// Lets the run after legalization read more bytes from where a stretch starts.
void permitReading(Machine &machine, const Stretch &stretch, uint64_t bytes);
/// Whether a byte of a span was given a value that depends on an unknown node.
bool holdsUnsure(const Machine &machine, Span span);
/// Makes undefined what has been stored to the stack slot at an address since the last barrier.
void forgetSlot(Machine &machine, const Bits &address);
/// Puts the contents of the program's constant pools in place.
void fillPools(Machine &machine);

/// What an atomic operation read, and whether it compared equal.
struct Exchange {
  Lane old;
  bool succeeded = true;
};
/// One indivisible access. `operands` are the value, or the expected value and the new one, each
/// as one integer.
Exchange atomically(Machine &machine, Op op, const Stretch &stretch, ArrayRef<Lane> operands,
                    const Hint &hint = {});

/// A `memcpy`, `memmove` or `memset`, given its three operands.
void moveBytes(Machine &machine, Op op, ArrayRef<Lane> operands, const BulkAccess &access,
               bool byRoutine);

/// An access in its steps, for those that both read and write.
class Access {
public:
  /// Finds where the bytes lie, and traps if they are out of bounds.
  Access(Machine &machine, const Stretch &stretch, bool writes);

  /// `isAttempt` is false for the read within an atomic update, which no other thread can come
  /// between. In the first run a compare-and-swap counts as an attempt.
  Bytes read(const Hint &hint, bool isAttempt);
  void write(ArrayRef<Lane> bytes);
  /// If the access is volatile or atomic, enters it in the sequence of those.
  void finish(ArrayRef<Lane> old, ArrayRef<Lane> stored, bool compares = false) const;

  Span span;

private:
  void checkBounds(const Stack::Slot &slot, bool writes);
  void checkPermission(bool writes) const;
  void permitWords(bool writes, bool isSteady = false) const;

  Machine &machine;
  const Stretch &stretch;
  Flag inSlot; ///< It lies in a stack slot of which the size is known.
};

} // namespace lanefit::eval

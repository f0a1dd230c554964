// Where a run gets all that its graph leaves open. The tester answers with numbers, and the prover
// with variables.
#pragma once

#include "dag/semantics/hints.h"
#include "dag/semantics/value.h"

#include <string_view>

namespace lanefit::eval {

class Plan;

/// Why a run ended early.
enum class Stop : uint8_t {
  None,
  Trap, ///< Undefined behaviour; or, after legalization, something that the first run did not do.
  Halt, ///< A `trap` node. It is no fault, and the run forgets it once it has unwound.
  Unknown, ///< A limit, or something that the interpreter has no meaning for.
};

/// A node in one execution of its block.
struct Place {
  const Plan *plan = nullptr;
  Value node = NoValue;
  uint32_t activation = 0;
};

/// Whether a graph orders two nodes, of which the first has run. Control orders whole blocks.
bool precedes(const Place &earlier, const Place &later, bool byChain);

/// Memory is a new one after each call, acquire or release, since others may then have changed any
/// byte. Each of these is an era, and they are numbered from zero.
using Era = uint32_t;
/// Where the stack slots lie that nobody else can reach.
constexpr Era PrivateEra = UINT32_MAX - 2;
/// The address space of an access that names none, such as a routine's.
constexpr uint32_t AnySpace = UINT32_MAX;

/// Consecutive bytes.
struct Span {
  Span byte(uint64_t i) const { return {address + i, 1, era, space, startsUndefined}; }

  Bits address; ///< No more than 64 bits wide.
  uint64_t bytes = 0;
  Era era = 0;
  uint32_t space = AnySpace;
  bool startsUndefined = false; ///< As a stack slot does. Other memory is an input.
};

/// What a run has done to a byte.
enum Mark : uint8_t {
  Readable = 1,  ///< Reading it cannot fault.
  Written = 2,   ///< It was stored to.
  Writable = 4,  ///< It was, or it shares the least word that can be written with one that was.
  Atomic = 8,    ///< It lies in the word of an atomic access.
  Steady = 16,   ///< Its value counts for more than an atomic update, so no thread may change it.
  Volatile = 32, ///< A volatile access touched it that may be cut up in any way.
  Merged = 64,   ///< It lies in a word into which a plain store may be merged atomically.
  Unsure = 128,  ///< It was given a value that is; see `Datum::isUnsure`.
};

class Memory {
public:
  virtual ~Memory() = default;

  /// Appends a lane for each byte.
  virtual void read(const Span &span, Lanes &out) = 0;
  virtual void write(const Span &span, ArrayRef<Lane> bytes, Flag when) = 0;
  /// Says how the first run is about to read a span, so that what it starts with can suit.
  virtual void expect(const Span & /*span*/, Type /*element*/, size_t /*lanes*/, const Hint &) {}
  /// Says that it matters whether a span starts with these very bytes.
  virtual void favour(const Span & /*span*/, ArrayRef<Lane> /*bytes*/) {}

  virtual void mark(const Span &span, unsigned marks, Flag when) = 0;
  /// Whether each byte has a mark, and was reached through the span's address space.
  virtual Flag isMarked(const Span &span, Mark mark) const = 0;

  /// An earlier access that overlaps a new one, if `when` holds, and is not ordered before it.
  struct Race {
    Place other;
    Flag when;
  };
  /// Notes an access, and appends those that it races with. Two reads do not race. A span of
  /// no bytes stands for all that others can reach.
  virtual void findRaces(const Span &span, bool writes, Flag when, const Place &place, bool byChain,
                         llvm::SmallVectorImpl<Race> &races) = 0;
};

class Domain {
public:
  virtual ~Domain() = default;

  /// Whether values may be formulas.
  virtual bool isSymbolic() const = 0;
  virtual Memory &memory() = 0;
  /// Appends the lanes of the first run's next input.
  virtual void input(Type type, size_t count, const Hint &hint, Lanes &out) = 0;
  /// What the second run has in place of an undefined lane. `site` tells it from the others.
  virtual Bits junk(Type type, uint64_t site) = 0;
  /// An arbitrary function, which is the same one in both runs.
  virtual Bits unknown(const std::string &name, ArrayRef<Bits> operands, unsigned width) = 0;

  /// @name These are asked only of formulas
  /// @{
  /// Picks the side on which the run goes on.
  virtual bool decide(Flag test) = 0;
  /// Notes that the run would stop on the inputs that meet a condition.
  virtual void stopIf(Flag condition, Stop how) = 0;
  /// @}
  /// Why the run should go no further; empty if it may.
  virtual std::string_view exhausted() const { return {}; }
};

} // namespace lanefit::eval

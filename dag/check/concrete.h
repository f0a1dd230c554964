// The domain in which every value is a number: seeded inputs, and memory that is filled on demand.
#pragma once

#include "dag/check/sampler.h"
#include "dag/semantics/domain.h"

#include "llvm/ADT/DenseMap.h"

#include <array>
#include <deque>
#include <vector>

namespace lanefit::eval {

/// A byte that memory starts an era with.
struct InitialByte {
  Era era;
  uint64_t address;
  uint8_t bits;
  bool poison = false;
};

/// What a solver chose, and a run takes in place of what it would sample.
struct Witness {
  std::vector<std::vector<APInt>> inputs; ///< The lanes of each, in the order of their use.
  std::vector<InitialByte> memory;
  llvm::DenseMap<uint64_t, APInt> junk; ///< By site.
};

class SparseMemory final : public Memory {
public:
  /// Memory after legalization starts as `first` did.
  SparseMemory(Sampler &sampler, const SparseMemory *first) : sampler(sampler), first(first) {}

  void read(const Span &span, Lanes &out) override;
  void write(const Span &span, ArrayRef<Lane> bytes, Flag when) override;
  void expect(const Span &span, Type element, size_t lanes, const Hint &hint) override;
  void favour(const Span &span, ArrayRef<Lane> bytes) override;
  void mark(const Span &span, unsigned marks, Flag when) override;
  Flag isMarked(const Span &span, Mark mark) const override;
  void findRaces(const Span &span, bool writes, Flag when, const Place &place, bool byChain,
                 llvm::SmallVectorImpl<Race> &races) override;

  /// Sets what those bytes start with that have no value yet.
  void preset(Era era, uint64_t address, ArrayRef<Lane> bytes);

  std::vector<InitialByte> initial; ///< Those that were preset, or read before any write.

private:
  struct Cell {
    uint8_t bits = 0;
    uint8_t vague = 0;
    uint8_t initial = 0; ///< If `seeded`.
    uint8_t marks = 0;
    bool filled : 1 = false; ///< `bits` has a meaning.
    bool seeded : 1 = false;
    bool poison : 1 = false;
    bool wasPoison : 1 = false; ///< If `seeded`.
    bool inSeveralSpaces : 1 = false;
    uint32_t space : 24 = 0; ///< The one through which it was first marked.
    uint32_t writer = 0;     ///< The last write, as a position among the touches, from 1.
    uint32_t readers = 0;    ///< The last read since then, likewise.

    void put(const Lane &byte);
  };
  /// One node's access to one byte.
  struct Touch {
    Place place;
    uint32_t earlier; ///< The read before this one.
  };
  static constexpr uint64_t PageBytes = 32;
  using Page = std::array<Cell, PageBytes>;
  using PageKey = std::pair<Era, uint64_t>;

  /// Calls `visit(cell, address)` for each byte.
  template <typename Visit>
  void eachCell(const Span &span, Visit visit);
  Cell &cell(Era era, uint64_t address);
  /// Null if nothing has come near the address.
  const Cell *peek(Era era, uint64_t address) const;
  void fill(Cell &blank, const Span &span, uint64_t address);

  Sampler &sampler;
  const SparseMemory *first;
  std::deque<Page> pages;
  llvm::DenseMap<PageKey, Page *> pageAt;
  mutable PageKey lastKey;
  mutable Page *lastPage = nullptr;
  std::vector<Touch> touches;
};

class Concrete final : public Domain {
public:
  /// The second run has `first`. Both must have the same `seed`, and the same `witness` if any.
  Concrete(uint64_t seed, Sampler sampler, bool bigEndian, const Concrete *first = nullptr,
           const Witness *witness = nullptr);

  bool isSymbolic() const override { return false; }
  Memory &memory() override { return bytes; }
  void input(Type type, size_t count, const Hint &hint, Lanes &out) override;
  Bits junk(Type type, uint64_t site) override;
  Bits unknown(const std::string &name, ArrayRef<Bits> operands, unsigned width) override;
  bool decide(Flag test) override { return test.surely(); }
  void stopIf(Flag /*condition*/, Stop /*how*/) override {}

  Sampler sampler;
  SparseMemory bytes;

private:
  uint64_t seed;
  const Witness *witness;
  size_t inputsTaken = 0;
};

} // namespace lanefit::eval

// The domain in which inputs are variables. A run in it follows one path through the branches, and
// leaves what that path assumes and what must be shown of it.
#pragma once

#include "dag/semantics/machine.h"

#include <chrono>
#include <functional>
#include <map>

namespace lanefit::eval {

using Deadline = std::chrono::steady_clock::time_point;

/// What the two runs along one path share.
struct Path {
  struct Decision {
    bool answer;
    bool isOpen; ///< The other answer is possible, and has not been tried.
  };

  Terms terms;
  /// Those that an earlier path made are made again, and new ones are appended.
  std::vector<Decision> decisions;
  uint32_t rounds = 0; ///< See `ProofOptions::rounds`.
  Deadline deadline;
  bool memoryHoldsPoison = false; ///< Any byte may start as poison.
  /// The answer to a condition if the assumptions leave only one.
  std::function<std::optional<bool>(const Path &, const Term *)> settle;

  /// They hold of the inputs that take this path without undefined behaviour.
  std::vector<const Term *> assumptions;
  /// If one of these can hold as well, the second function may be wrong.
  std::vector<const Term *> faults;
  std::vector<std::vector<const Term *>> inputs;
  std::vector<std::pair<uint64_t, const Term *>> junk; ///< With their sites.
  bool isCut = false; ///< The first function went round a loop more often than `rounds`.

  size_t decisionsMade = 0;
  llvm::DenseMap<const Term *, bool> answers;
};

/// Memory as the list of all that was done to it.
class LoggedMemory final : public Memory {
public:
  LoggedMemory(Terms &terms, bool isAfter, bool holdsPoison = false)
      : terms(terms), isAfter(isAfter), holdsPoison(holdsPoison) {}

  void read(const Span &span, Lanes &out) override;
  void write(const Span &span, ArrayRef<Lane> bytes, Flag when) override;
  void mark(const Span &span, unsigned marks, Flag when) override;
  Flag isMarked(const Span &span, Mark mark) const override;
  void findRaces(const Span &span, bool writes, Flag when, const Place &place, bool byChain,
                 llvm::SmallVectorImpl<Race> &races) override;

private:
  struct Entry {
    Span span;
    Flag when;
    unsigned marks = 0;
    Place place{};
  };
  /// Stores in a row whose addresses differ by constants. It keeps no trace of how they were cut
  /// up, so that a split store reads as the same formula as the whole one.
  struct Run {
    Bits base;
    std::map<int64_t, std::pair<Flag, Lane>> bytes{}; ///< By offset: whether stored, and what.
  };
  /// An entry that may overlap a span, and how far the span starts past it.
  using Overlap = std::pair<const Entry *, Bits>;

  static std::optional<Bits> distanceIfNear(const Span &span, const Span &other);
  Lane initial(const Span &byte);
  Lane readByte(const Span &byte);

  Terms &terms;
  bool isAfter;
  bool holdsPoison;
  std::map<Era, std::vector<Run>> stores;
  std::vector<Entry> marked;
  std::vector<Entry> accesses;
};

class Symbolic final : public Domain {
public:
  Symbolic(Path &path, bool isAfter)
      : path(path), isAfter(isAfter), log(path.terms, isAfter, path.memoryHoldsPoison) {}

  bool isSymbolic() const override { return true; }
  Memory &memory() override { return log; }
  void input(Type type, size_t count, const Hint &hint, Lanes &out) override;
  Bits junk(Type type, uint64_t site) override;
  Bits unknown(const std::string &name, ArrayRef<Bits> operands, unsigned width) override;
  bool decide(Flag test) override;
  void stopIf(Flag condition, Stop how) override;
  std::string_view exhausted() const override;

  /// Where the run is, so that the rounds of a loop can be counted.
  const Place *place = nullptr;

private:
  bool isPastLastRound();

  Path &path;
  bool isAfter;
  LoggedMemory log;
  std::map<std::pair<const Plan *, Value>, std::set<uint32_t>> visits;
};

} // namespace lanefit::eval

// Each ordered access of the first run must happen once in the second, and in the graph's order.
// A volatile one may come in parts. Any may be widened to the target's least word, if the other
// bytes stay as they are. One that writes may be preceded by attempts that only read.
#include "dag/semantics/sequence.h"

#include "dag/semantics/refinement.h"

namespace lanefit::eval {
namespace {

bool isAtLeast(Ordering given, Ordering wanted) {
  return given >= wanted && !(given == Ordering::Release && wanted == Ordering::Acquire);
}

std::string nameOf(const OrderedAccess &access) {
  return std::string("the ") + (access.isAtomic() ? "atomic" : "volatile") + " access to " +
         formatAddress(access.span.address);
}

/// Matches one access of the second run.
class Follower {
public:
  Follower(Machine &machine, const OrderedAccess &access)
      : machine(machine), access(access), wanted(machine.before->record.ordered),
        record(machine.record) {}

  void run() {
    const char *complaint = " is new";
    for (size_t i = record.firstOpen; i < wanted.size(); ++i) {
      const std::optional<int64_t> offset = record.progress[i].isDone ? std::nullopt : overlap(i);
      if (!offset)
        continue;
      const bool isAttempt = wanted[i].writes && !access.writes && access.reads &&
                             (wanted[i].isAtomic() || isWordAround(wanted[i], *offset));
      const char *fault = !isNext(i)  ? " is out of order"
                          : isAttempt ? nullptr
                                      : misfit(i, *offset);
      if (access.mayMerge && (fault != nullptr || (!isAttempt && !storesAlike(i, *offset))))
        continue;
      if (fault == nullptr)
        return isAttempt ? void() : consume(i, *offset);
      // The word that a narrow compare-and-swap is about to fail on is read first too.
      if (isNext(i) && wanted[i].compares && access.reads && !access.writes && !access.compares)
        return;
      if (i == record.firstOpen || complaint == std::string_view(" is new"))
        complaint = fault;
    }
    machine.trapIf(!access.mayMerge, [&] { return nameOf(access) + complaint; });
  }

private:
  /// How far the access starts past an entry, if the two share a byte.
  std::optional<int64_t> overlap(size_t i) const {
    const Span &first = wanted[i].span;
    const unsigned width = std::max(first.address.width(), access.span.address.width());
    const Bits distance = access.span.address.zext(width) - first.address.zext(width);
    const auto least = 1 - static_cast<int64_t>(access.span.bytes);
    const auto end = static_cast<int64_t>(first.bytes);
    if (distance.isNumber()) {
      const int64_t offset = distance.number().getSExtValue();
      return offset >= least && offset < end ? std::optional(offset) : std::nullopt;
    }
    for (int64_t offset = least; i == record.firstOpen && offset < end; ++offset)
      if (machine.decide(distance == Bits::ofSigned(width, offset)))
        return offset;
    return std::nullopt;
  }

  /// Whether all that must come before an entry has.
  bool isNext(size_t i) const {
    for (size_t j = record.firstOpen; j < i; ++j)
      if (!record.progress[j].isDone && comesBefore(j, i))
        return false;
    return true;
  }
  bool comesBefore(size_t j, size_t i) const {
    const Place &early = wanted[j].place;
    const Place &late = wanted[i].place;
    return (early.node != late.node || early.activation != late.activation) &&
           precedes(early, late, /*byChain=*/true);
  }

  bool isWordAround(const OrderedAccess &entry, int64_t offset) const {
    const uint64_t word = entry.isAtomic() ? atomicWord(machine.model) : machine.model.wordBytes;
    return access.span.bytes == word && (entry.isAtomic() ? covers(entry, offset) : word > 1);
  }
  bool covers(const OrderedAccess &entry, int64_t offset) const {
    return offset <= 0 && access.span.bytes + offset >= entry.span.bytes;
  }

  /// Why the access cannot stand for an entry; null if it can.
  const char *misfit(size_t i, int64_t offset) const {
    const OrderedAccess &entry = wanted[i];
    if (entry.isVolatile && !access.isVolatile && !access.byRoutine)
      return " is no longer volatile";
    if (!entry.isAtomic()) {
      const bool isPart = offset >= 0 && offset + access.span.bytes <= entry.span.bytes;
      const auto [first, end] = shared(entry, offset);
      const llvm::BitVector &covered = record.progress[i].covered;
      if (access.writes != entry.writes || (!isPart && !isWordAround(entry, offset)))
        return " is new";
      return !covered.empty() && covered.find_first_in(first, end) >= 0 ? " is repeated" : nullptr;
    }
    const bool isWhole = offset == 0 && access.span.bytes == entry.span.bytes;
    if (!access.isAtomic() || (!isWhole && !isWordAround(entry, offset)))
      return " is torn or lost";
    if ((entry.reads && !access.reads) || (entry.writes && !access.writes) ||
        (entry.compares && !access.compares) || (!isWhole && !access.reads))
      return " is of another kind";
    const bool mayFail = access.compares && !entry.writes;
    const Ordering onFailure = entry.compares ? entry.failureOrdering
                               : mayFail      ? entry.ordering
                                              : Ordering::None;
    return isAtLeast(access.ordering, entry.ordering) &&
                   isAtLeast(access.failureOrdering, onFailure)
               ? nullptr
               : " has a weaker ordering";
  }

  /// The bytes of an entry that the access touches.
  std::pair<size_t, size_t> shared(const OrderedAccess &entry, int64_t offset) const {
    return {std::max<int64_t>(offset, 0), std::min(entry.span.bytes, offset + access.span.bytes)};
  }

  /// What the access must leave in one of its bytes if it stands for an entry; none for anything.
  std::optional<Lane> mustStore(const OrderedAccess &entry, int64_t offset, size_t byte) const {
    const auto [first, end] = shared(entry, offset);
    if (entry.writes && byte + offset >= first && byte + offset < end)
      return entry.stored[byte + offset];
    if (!access.reads)
      return std::nullopt;
    // This byte comes from the second run, where vague bits are poison.
    Lane kept = access.old[byte];
    kept.poison = kept.vague.isOnes();
    return kept;
  }

  bool storesAlike(size_t i, int64_t offset) const {
    Flag differs = false;
    for (size_t byte = 0; access.writes && byte < access.span.bytes; ++byte)
      if (const std::optional<Lane> lane = mustStore(wanted[i], offset, byte))
        differs = differs || match(*lane, access.stored[byte]).differs;
    return !machine.decide(differs);
  }

  void consume(size_t i, int64_t offset) {
    const OrderedAccess &entry = wanted[i];
    const auto [first, end] = shared(entry, offset);
    for (size_t byte = 0; access.writes && byte < access.span.bytes; ++byte)
      if (const std::optional<Lane> lane = mustStore(entry, offset, byte))
        requireBytes(machine, access.span.byte(byte), *lane, access.stored[byte]);
    Record::Progress &progress = record.progress[i];
    progress.covered.resize(entry.span.bytes);
    progress.covered.set(first, end);
    progress.isDone = progress.covered.all();
    machine.compared = true;
    if (machine.domain.isSymbolic())
      requireChained(i);
    while (record.firstOpen < wanted.size() && record.progress[record.firstOpen].isDone)
      ++record.firstOpen;
    if (progress.isDone && entry.endsEra)
      endEra(machine);
  }

  /// The tester tries several orders, but a proof runs in one, so the graph must allow no other.
  void requireChained(size_t i) {
    record.progress[i].parts.push_back(machine.place);
    for (size_t j = 0; j < i; ++j)
      if (wanted[j].place.activation == wanted[i].place.activation && comesBefore(j, i))
        for (const Place &part : record.progress[j].parts)
          if (!precedes(part, machine.place, /*byChain=*/false))
            return machine.giveUp("two ordered accesses are no longer chained");
  }

  Machine &machine;
  const OrderedAccess &access;
  const std::vector<OrderedAccess> &wanted;
  Record &record;
};

} // namespace

void enterSequence(Machine &machine, OrderedAccess access) {
  if (machine.trial.isAlone || machine.stopped() || !machine.decide(machine.guard))
    return;
  if (machine.isAfter())
    return Follower(machine, access).run();
  access.place = machine.place;
  access.endsEra = std::max(access.ordering, access.failureOrdering) > Ordering::Monotonic &&
                   machine.callsAreOrdered && access.place.plan->ordersAccesses(access.place.node);
  if (machine.record.ordered.emplace_back(std::move(access)).endsEra)
    endEra(machine);
}

void settleSequence(Machine &first) {
  Record &record = first.record;
  const auto loosen = [&](const OrderedAccess &access) {
    Flag overlaps = false;
    for (uint64_t i = 0; i < access.span.bytes && !access.isAtomic(); ++i)
      overlaps = overlaps || first.memory.isMarked(access.span.byte(i), Volatile);
    if (!first.decide(overlaps))
      return false;
    record.looseVolatiles.push_back({access.span, true});
    first.memory.mark(access.span, Volatile, true);
    return true;
  };
  for (bool changed = !record.looseVolatiles.empty(); changed;)
    changed = std::erase_if(record.ordered, loosen) != 0;
}

void finishSequence(Machine &after) {
  const Record &first = after.before->record;
  if (const size_t open = after.record.firstOpen; open < first.ordered.size())
    after.trapIf(true, [&] {
      return nameOf(first.ordered[open]) +
             (first.ordered[open].isAtomic() ? " is torn or lost" : " is lost");
    });
  for (const Write &access : first.looseVolatiles) {
    after.trapIf(access.when && !after.memory.isMarked(access.span, Volatile), [&] {
      return "the volatile access to " + formatAddress(access.span.address) + " is lost";
    });
    after.compared = true;
  }
}

} // namespace lanefit::eval

// Atomic operations by the C library's `__atomic_*` routines.
#include "legalizer/rules/libcall.h"
#include "legalizer/rules/memory/atomic.h"

namespace lanefit::memory {
namespace {

/// As C numbers `memory_order`.
Argument memoryOrder(Builder &b, Ordering ordering) {
  constexpr std::array<int64_t, 7> Numbers = {0, 0, 0, 2, 3, 4, 5};
  const Type cInt = Type::integer(b.model.intBits);
  return {b.constant(cInt, Numbers[static_cast<size_t>(ordering)]), Fill::Sign};
}

/// `__atomic_load_4` and the like take and give values. `__atomic_load` and the like take a size,
/// and every value by its address. A compare-and-swap leaves what it saw over what it expected.
std::optional<Outcome> callAtomic(Builder &b, const Atomic &atomic, bool isSized) {
  const Type type = atomic.mem.type;
  const bool givesOld = !atomic.expected && atomic.op != Op::AtomicStore;
  Arguments args;
  if (!isSized)
    args.push_back({b.constant(b.model.pointer().asInt(), type.storeBytes()), Fill::Zero});
  args.push_back({atomic.address, Fill::Any, atomic.mem.addressSpace});
  if (atomic.expected)
    args.push_back({.value = atomic.expected, .slot = InSlot::Written});
  if (atomic.value)
    args.push_back({atomic.value, Fill::Zero, {}, isSized ? InSlot::No : InSlot::Read});
  if (givesOld && !isSized)
    args.push_back(output(type));
  args.push_back(memoryOrder(b, atomic.mem.ordering));
  if (atomic.expected)
    args.push_back(memoryOrder(b, atomic.mem.failureOrdering));

  const std::string name = "__atomic_" + std::string(info(atomic.op).routine) +
                           (isSized ? "_" + std::to_string(type.storeBytes()) : "");
  const Type result = atomic.expected ? Type::integer(1) : givesOld && isSized ? type : Type();
  const auto called = callRoutine(b, name, {result, Fill::Zero}, args, atomic.chain);
  if (!called)
    return std::nullopt;
  return atomic.expected ? Outcome{called->second, called->value, called->chain}
                         : Outcome{called->value, {}, called->chain};
}

} // namespace

std::optional<Outcome> tryAtomicRoutine(Builder &b, const Atomic &atomic) {
  if (info(atomic.op).routine.empty())
    return std::nullopt;
  const uint64_t size = atomic.mem.type.storeBytes();
  if (isNatural(atomic.mem) && (size <= 8 || (size == 16 && hasRoutineWidth(b, 128))))
    if (auto outcome = callAtomic(b, atomic, true))
      return outcome;
  return onlyMoves(atomic.op) ? callAtomic(b, atomic, false) : std::nullopt;
}

} // namespace lanefit::memory

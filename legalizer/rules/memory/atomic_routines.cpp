// Atomic operations by the C library's `__atomic_*` routines.
#include "legalizer/rules/libcall.h"
#include "legalizer/rules/memory/atomic.h"

#include "llvm/Support/MathExtras.h"

#include <bit>

namespace lanefit::memory {
namespace {

/// A call of the C library's atomic routines, with its operands in stack slots where they must be.
class LibraryCall {
public:
  LibraryCall(Builder &b, const Atomic &atomic)
      : b(b), atomic(atomic), type(atomic.mem.type), chain(atomic.chain) {}

  /// `__atomic_load_4` and the like take and give values.
  std::optional<Outcome> sized() {
    addPointer(atomic.address, atomic.mem.addressSpace);
    const Val seen = atomic.expected ? addSlot(atomic.expected) : Val{};
    if (atomic.value)
      args.push_back({atomic.value, Fill::Zero});
    const bool givesOld = !seen && atomic.op != Op::AtomicStore;
    return call("_" + std::to_string(type.storeBytes()), givesOld ? type : Type(), seen);
  }

  /// `__atomic_load` and the like take a size, and every value by its address.
  std::optional<Outcome> generic() {
    const Type size = b.model.pointer().asInt();
    args.push_back({b.constant(size, type.storeBytes()), Fill::Zero});
    addPointer(atomic.address, atomic.mem.addressSpace);
    Val seen = atomic.expected ? addSlot(atomic.expected) : Val{};
    if (atomic.value)
      addSlot(atomic.value);
    if (!seen && atomic.op != Op::AtomicStore)
      seen = addSlot({});
    return call("", Type(), seen);
  }

private:
  uint64_t slotAlign() const {
    return std::min<uint64_t>(std::bit_ceil(type.storeBytes()), b.model.stackAlign);
  }

  void addPointer(Val address, uint32_t space) { args.push_back({address, Fill::Any, space}); }

  Val addSlot(Val contents) {
    const Val slot = b.stackSlot(llvm::alignTo(type.storeBytes(), slotAlign()), slotAlign());
    if (contents)
      chain = store(b, contents, {chain, slot, slotAccess(b, type, slotAlign())});
    addPointer(slot, b.model.stackSpace);
    return slot;
  }

  /// As C numbers `memory_order`.
  void addOrdering(Ordering ordering) {
    constexpr std::array<int64_t, 7> Numbers = {0, 0, 0, 2, 3, 4, 5};
    const Type cInt = Type::integer(b.model.intBits);
    args.push_back({b.constant(cInt, Numbers[static_cast<size_t>(ordering)]), Fill::Sign});
  }

  /// If `seen` is given, the old value is there afterwards.
  std::optional<Outcome> call(const std::string &suffix, Type result, Val seen) {
    addOrdering(atomic.mem.ordering);
    if (atomic.expected) {
      addOrdering(atomic.mem.failureOrdering);
      result = Type::integer(1);
    }
    const std::string name = "__atomic_" + std::string(info(atomic.op).routine) + suffix;
    const auto called = callRoutine(b, name, {result, Fill::Zero}, args, chain);
    if (!called)
      return std::nullopt;
    if (!seen)
      return Outcome{called->value, {}, called->chain};
    const Loaded old = load(b, type, {called->chain, seen, slotAccess(b, type, slotAlign())});
    return Outcome{old.value, called->value, old.chain};
  }

  Builder &b;
  const Atomic &atomic;
  Type type;
  Val chain;
  llvm::SmallVector<Argument, 6> args;
};

} // namespace

std::optional<Outcome> tryAtomicRoutine(Builder &b, const Atomic &atomic) {
  if (info(atomic.op).routine.empty())
    return std::nullopt;
  const uint64_t size = atomic.mem.type.storeBytes();
  if (isNatural(atomic.mem) && (size <= 8 || (size == 16 && hasRoutineWidth(b, 128))))
    if (auto outcome = LibraryCall(b, atomic).sized())
      return outcome;
  return onlyMoves(atomic.op) ? LibraryCall(b, atomic).generic() : std::nullopt;
}

} // namespace lanefit::memory

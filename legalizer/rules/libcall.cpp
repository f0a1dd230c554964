#include "legalizer/rules/libcall.h"

#include "legalizer/rules/access.h"

namespace lanefit {

std::optional<Called> callRoutine(Builder &b, std::string_view usualName, CalleeValue result,
                                  llvm::ArrayRef<Argument> args, Val chain, CalleeValue second) {
  const std::optional<std::string_view> symbol = b.target.routine(usualName);
  if (!symbol)
    return std::nullopt;
  b.remark(Remark::Cost::LibraryCall, "the target has no instruction for it");

  Callee callee{.name = std::string(*symbol)};
  Vals operands;
  llvm::SmallVector<Access, 2> outputs;
  for (Argument arg : args) {
    if (const Type type = arg.value.type; arg.slot != InSlot::No) {
      // C pads a float to a power of two, and may write the padding too.
      Access slot = freshSlot(b, type.isFloat() ? type.withBits(std::bit_ceil(type.bits())) : type,
                              "the routine takes a value by its address");
      slot.mem.type = type;
      slot.chain = chain ? chain : slot.chain;
      chain = arg.value.isPoison() ? slot.chain : store(b, arg.value, slot);
      if (arg.slot == InSlot::Written)
        outputs.push_back(slot);
      arg = {.value = slot.address, .space = b.model.stackSpace};
    }
    // A load can take an address of any legal width, but a routine needs a pointer's.
    if (arg.space && arg.value.type.bits() != b.target.addressType(*arg.space).bits())
      arg.value = legalSize(b, arg.value, *arg.space);
    if (const uint64_t space = arg.space.value_or(0); space != 0)
      arg.value = b.emit(Op::AddrSpaceCast, b.target.addressType(0), {arg.value}, space << 32);
    const Fill extension = b.model.routineExtension(arg.value.type, arg.extension);
    const Vals parts = b.parts(arg.value, extension);
    operands.append(parts);
    callee.params.push_back({arg.space ? b.model.pointer() : arg.value.type, extension,
                             static_cast<uint32_t>(parts.size())});
  }

  llvm::SmallVector<Type, 8> types;
  for (CalleeValue given : {result, second}) {
    if (!given.type)
      continue;
    const Layout layout = b.findLayout(given.type);
    given.extension = b.model.routineExtension(given.type, given.extension);
    given.parts = layout.groups * layout.limbs;
    types.append(given.parts, layout.part);
    callee.results.push_back(given);
  }
  const Val before = chain || !b.isStrict() ? chain : b.held(b.strictChain());
  if (before) {
    operands.insert(operands.begin(), before);
    types.push_back(Type::chain());
  }
  Vals results = b.results(b.node(Op::Libcall, types, operands, packCallee(callee),
                                  before ? Flags::Strict : Flags::None));
  Called called;
  if (chain)
    called.chain = results.pop_back_val();
  else if (before)
    b.noteStrictResult(results.pop_back_val().id());
  llvm::ArrayRef<Val> parts = results;
  for (const CalleeValue &given : callee.results) {
    (called.value ? called.second : called.value) =
        b.fromParts(b.lowered(given.type), parts.take_front(given.parts), given.extension);
    parts = parts.drop_front(given.parts);
  }
  for (const Val returned = called.chain; const Access &slot : outputs) {
    const Loaded left = load(b, slot.mem.type, {returned, slot.address, slot.mem});
    (called.value ? called.second : called.value) = left.value;
    called.chain = left.chain;
  }
  return called;
}

bool hasRoutineWidth(const Builder &b, uint32_t bits) {
  return bits == 32 || bits == 64 || (bits == 128 && b.target.isLegal(Type::integer(64)));
}

} // namespace lanefit

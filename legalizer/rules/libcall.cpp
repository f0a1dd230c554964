#include "legalizer/rules/libcall.h"

namespace lanefit {

std::optional<Called> callRoutine(Builder &b, std::string_view usualName, CalleeValue result,
                                  llvm::ArrayRef<Argument> args, Val chain, CalleeValue second) {
  const std::optional<std::string_view> symbol = b.target.routine(usualName);
  if (!symbol)
    return std::nullopt;
  b.remark(Remark::Cost::LibraryCall, "the target has no instruction for it");

  const Val before = chain || !b.isStrict() ? chain : b.held(b.strictChain());
  Callee callee{.name = std::string(*symbol)};
  Vals operands;
  if (before)
    operands.push_back(before);
  for (Argument arg : args) {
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
  if (before)
    types.push_back(Type::chain());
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
  return called;
}

bool hasRoutineWidth(const Builder &b, uint32_t bits) {
  return bits == 32 || bits == 64 || (bits == 128 && b.target.isLegal(Type::integer(64)));
}

} // namespace lanefit

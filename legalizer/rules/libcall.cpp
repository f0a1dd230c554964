#include "legalizer/rules/libcall.h"

namespace lanefit {

std::optional<Called> callRoutine(Builder &b, std::string_view usualName, CalleeValue result,
                                  llvm::ArrayRef<Argument> args, Val chain) {
  const std::optional<std::string_view> symbol = b.target.routine(usualName);
  if (!symbol)
    return std::nullopt;
  b.remark(Remark::Cost::LibraryCall, "the target has no instruction for it");

  const Val before = chain ? chain : b.strictChain;
  Callee callee{.name = std::string(*symbol)};
  Vals operands;
  if (before)
    operands.push_back(before);
  for (const Argument &arg : args) {
    const Vals parts = b.parts(arg.value, arg.extension);
    operands.append(parts);
    callee.params.push_back({arg.value.type, arg.extension, static_cast<uint32_t>(parts.size())});
  }

  llvm::SmallVector<Type, 8> types;
  if (result.type) {
    const Layout layout = b.target.layout(result.type);
    result.parts = layout.groups * layout.limbs;
    types.assign(result.parts, layout.part);
    callee.results.push_back(result);
  }
  if (before)
    types.push_back(Type::chain());
  const Val first = b.node(Op::Libcall, types, operands, packCallee(callee),
                           before ? Flags::Strict : Flags::None);

  Vals results;
  for (uint32_t i = 0; i < types.size(); ++i)
    results.push_back(b.result(first, i));
  Called called;
  if (chain)
    called.chain = results.pop_back_val();
  else if (before)
    b.strictResults.push_back(results.pop_back_val());
  if (result.type)
    called.value = b.fromParts(result.type, results, result.extension);
  return called;
}

bool hasRoutineWidth(const Builder &b, uint32_t bits) {
  return bits == 32 || bits == 64 || (bits == 128 && b.target.isLegal(Type::integer(64)));
}

} // namespace lanefit

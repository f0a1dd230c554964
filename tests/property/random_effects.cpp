// The calls of random functions, and what else they do to memory and the stack.
#include "tests/property/function_writer.h"

#include "llvm/ADT/STLExtras.h"

namespace lanefit::property {

FunctionWriter::Call FunctionWriter::prepareCall(uint32_t position) {
  const Function &callee = module.functions[position];
  Call call{.target = {.function = position}, .results = callee.results};
  std::vector<Param> passed = callee.params;
  if (callee.isVariadic) {
    call.target.params = someParams(false);
    llvm::append_range(passed, call.target.params);
  }
  call.args = argumentsFor(passed, true);
  if (random.oneIn(3)) {
    call.target = {.address = builder.global(palette.model.pointer(), callee.name),
                   .params = passed,
                   .results = callee.results};
    if (callee.isVariadic)
      call.target.fixedParams = callee.params.size();
  }
  return call;
}

void FunctionWriter::addCall() {
  const Call call = prepareCall(random.below(module.functions.size()));
  const Ref node = builder.call(call.target, call.args);
  for (uint32_t i = 0; i < call.results.size(); ++i)
    values.offer(builder.result(node, i));
}

/// Passes a value through a static slot or a dynamic allocation. The address itself is never
/// offered, since the legalizer's own slots may move it.
void FunctionWriter::addStackUse() {
  const Type type = values.recentType().value_or(theme);
  const uint64_t align = random.pick({1U, 4U, 16U});
  const bool isDynamic = !type.isScalable() && random.oneIn(2);
  const Ref saved = isDynamic && random.oneIn(2) ? builder.stackSave() : Ref{};
  Ref address;
  if (isDynamic) {
    const Type count = Type::integer(random.pick({24U, 32U, 64U, 70U}));
    const Ref spare = values.operand({count, Need::Below, 32});
    const Ref least = builder.integer(count, static_cast<int64_t>(type.storeBytes()));
    address = builder.stackAlloc(builder.binary(Op::Add, spare, least), align);
  } else {
    address = builder.stackSlot(type.storeBytes(), align, type.isScalable());
  }
  builder.store(values.value(type), address, align);
  values.offer(builder.load(type, address, align));
  if (saved.value != NoValue)
    builder.stackRestore(saved);
}

void FunctionWriter::addBulk() {
  const Op op = random.pick({Op::MemCopy, Op::MemMove, Op::MemSet});
  const bool isConstant = !random.oneIn(3);
  const BulkAccess access{.alignLog2 = random.pick<uint8_t>({0, 1, 2, 4}),
                          .sourceAlignLog2 = random.pick<uint8_t>({0, 1, 2, 4}),
                          .isVolatile = random.oneIn(8),
                          .alwaysInline = random.oneIn(4)};
  const auto nearMemory = [&](uint8_t alignLog2) {
    return values.operand({palette.model.pointer(), Need::Address, int64_t{1} << alignLog2});
  };
  const Ref destination = nearMemory(access.alignLog2);
  // Only a move may overlap its source.
  const Ref source = op == Op::MemSet    ? values.value(Type::integer(random.pick({8U, 32U, 70U})))
                     : op == Op::MemMove ? nearMemory(access.sourceAlignLog2)
                                         : values.unwritten();
  const Type count = Type::integer(random.pick({8U, 32U, 64U, 70U}));
  const Ref bytes = values.operand({count, isConstant ? Need::Exactly : Need::Length,
                                    random.below(random.pick({9U, 40U, 200U}))});
  builder.bulk(op, destination, source, bytes, access);
}

void FunctionWriter::addEffect() {
  const uint32_t choice = random.below(8);
  if (choice < 3 && !module.functions.empty())
    addCall();
  else if (choice < 5)
    addStackUse();
  else if (choice < 7)
    addBulk();
  else
    builder.fence(random.pick({Ordering::Acquire, Ordering::Release, Ordering::SeqCst}));
}

} // namespace lanefit::property

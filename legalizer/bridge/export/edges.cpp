// The opaque nodes of an excerpt: those that link it to the code that stays, and the intrinsics
// that the target describes.
#include "legalizer/bridge/export/exporter.h"

#include <functional>

namespace lanefit::bridge {
namespace {

using Kind = Occasion::Kind;

llvm::FunctionType *signatureOf(const Graph &graph, Value node, llvm::LLVMContext &context) {
  IRTypes results;
  for (Value result = node; result < graph.next(node); ++result)
    results.push_back(toIR(graph.type(result), context));
  IRTypes params;
  for (const Value operand : graph.operands(node).drop_front())
    params.push_back(toIR(graph.type(operand), context));
  return llvm::FunctionType::get(resultOf(results, context), params, false);
}

/// Whether a node turns a pointer into an integer, or back, where the layout forbids that.
bool castsNonIntegral(const Graph &graph, Value node, const llvm::DataLayout &layout) {
  const Op op = graph[node].op;
  if (op != Op::PtrToInt && op != Op::IntToPtr && op != Op::Bitcast)
    return false;
  const Value operand = graph.operands(node)[0];
  return llvm::any_of(std::array{graph.type(node), graph.type(operand)}, [&](Type type) {
    return type.isPointer() && layout.isNonIntegralAddressSpace(type.addressSpace());
  });
}

llvm::Error checkFunclets(const llvm::Function &original, const Excerpt &source,
                          const Function &legal, Reports &reports) {
  for (uint32_t i = 0; !source.funclets.empty() && i < legal.blocks.size(); ++i) {
    const llvm::BasicBlock *home = source.homeOf(legal, i);
    if (i >= source.homes.size() && isa<llvm::CatchSwitchInst>(home->getTerminator()))
      return reports.refusal(original, home->getTerminator(),
                             "the values that pass through here need a loop, which has no place",
                             "set the unroll limit to 0");
    const Graph &graph = legal.blocks[i].graph;
    for (Value node = 0; node < graph.size(); node = graph.next(node))
      if (const Occasion *cause = source.occasion(graph.source(node).tag);
          graph[node].op == Op::Libcall && !source.funclets.lookup(home))
        return reports.refusal(original, cause ? cause->origin : nullptr,
                               "this needs a call, but several funclets share its block",
                               "give each funclet its own copy of the block");
  }
  return llvm::Error::success();
}

} // namespace

llvm::Error Exporter::check(const llvm::Function &original, const Excerpt &source,
                            const Function &legal, Reports &reports) const {
  if (llvm::Error error = checkFunclets(original, source, legal, reports))
    return error;
  const llvm::DataLayout &layout = module.getDataLayout();
  if (llvm::none_of(target.legalTypes, std::mem_fn(&Type::isPointer)) &&
      model.lanewiseNodes.empty())
    return llvm::Error::success();
  for (const Block &each : legal.blocks)
    for (Value node = 0; node < each.graph.size(); node = each.graph.next(node)) {
      const Occasion *cause = source.occasion(each.graph.source(node).tag);
      if (!cause)
        continue;
      if (castsNonIntegral(each.graph, node, layout) &&
          !isa<llvm::PtrToIntInst, llvm::IntToPtrInst>(cause->origin))
        return reports.refusal(original, cause->origin,
                               "this takes the bits of a pointer that is not integral");
      if (each.graph[node].op != Op::Opaque || cause->kind != Kind::Instruction)
        continue;
      llvm::FunctionType *type = signatureOf(each.graph, node, context);
      if (!overloadsOf(cast<llvm::CallBase>(cause->origin)->getIntrinsicID(), type))
        return reports.refusal(original, cause->origin,
                               "the intrinsic has no form of the type " + spelled(*type));
    }
  return llvm::Error::success();
}

void Exporter::opaque(Value node) {
  Parts parts = graph->operands(node);
  switch (occasion->kind) {
  case Kind::Source:
    advance(node);
    return takeParts(node, crossings.split(ir, occasion->source));
  case Kind::Gap:
    parts = parts.drop_front();
    for (const Sink &to :
         llvm::ArrayRef(excerpt->sinks).slice(occasion->firstSink, occasion->sinks))
      sink(to, parts);
    return advance(node);
  case Kind::Number:
    for (const Value part : parts)
      at(node++) = {plain(part)};
    return;
  case Kind::Instruction:
    return ownIntrinsic(node);
  }
}

/// A source may come after a later one, and then the place stays.
void Exporter::advance(Value node) {
  if (const Tag tag = graph->source(node).tag; tag > home->reached) {
    home->reached = tag;
    home->cursor.advance(ir, occasion->place);
  }
}

void Exporter::sink(const Sink &to, Parts &parts) {
  if (to.use)
    return to.use->set(plain(std::exchange(parts, parts.drop_front()).front()));
  llvm::Instruction &old = *to.replaced;
  ir.SetCurrentDebugLocation(old.getDebugLoc());
  const Values values = carriers(old.getType(), parts);
  llvm::Value *made = crossings.join(ir, old.getType(), values);
  if (old.hasName() && isa<llvm::Instruction>(made) && !made->hasName())
    made->takeName(&old);
  // The debug records follow the parts instead, since the whole may yet be swept away.
  for (llvm::Use &use : llvm::make_early_inc_range(old.uses()))
    use.set(made);
}

/// Takes the parts of one value from the front of `parts`.
Values Exporter::carriers(llvm::Type *type, Parts &parts) {
  Values values;
  for (llvm::Type *carrier : crossings.carriersOf(type))
    values.push_back(as(parts[values.size()], carrier));
  parts = parts.drop_front(values.size());
  return values;
}

void Exporter::takeParts(Value node, llvm::ArrayRef<llvm::Value *> parts) {
  for (llvm::Value *part : parts)
    at(node++) = part->getType()->isIntegerTy(1) ? Held{.flag = part} : Held::of(part);
}

void Exporter::ownIntrinsic(Value node) {
  Values args;
  for (const Value operand : graph->operands(node).drop_front())
    args.push_back(plain(operand));
  llvm::Type *result = signatureOf(*graph, node, context)->getReturnType();
  llvm::CallInst *made = ir.CreateCall(
      declaration(cast<llvm::CallBase>(origin)->getIntrinsicID(), result, args), args);
  setFlags(*made, flagsOf(*origin));
  takeParts(node, crossings.split(ir, made));
}

} // namespace lanefit::bridge

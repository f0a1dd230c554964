// Blocks, phis and terminators. New instructions go before the old ones, which are erased at the
// end.
#include "legalizer/bridge/export/exporter.h"

#include "dag/signature.h"
#include "legalizer/bridge/export/debug.h"

#include "llvm/IR/CFG.h"

namespace lanefit::bridge {
namespace {

void eraseBlocks(llvm::ArrayRef<llvm::BasicBlock *> unreachable) {
  for (llvm::BasicBlock *block : unreachable)
    for (llvm::BasicBlock *next : successors(block))
      next->removePredecessor(block, true);
  for (llvm::BasicBlock *block : unreachable)
    block->dropAllReferences();
  for (llvm::BasicBlock *block : unreachable) {
    if (!block->hasAddressTaken()) {
      block->eraseFromParent();
      continue;
    }
    block->erase(block->begin(), block->end());
    llvm::IRBuilder<>(block).CreateUnreachable();
  }
}

void eraseInstructions(llvm::ArrayRef<llvm::Instruction *> rewritten) {
  for (llvm::Instruction *old : rewritten)
    old->dropAllReferences();
  // A `switch` is left alone in a block that its cursor has set aside.
  for (llvm::Instruction *old : rewritten)
    old->isTerminator() ? void(old->getParent()->eraseFromParent()) : void(old->eraseFromParent());
}

} // namespace

Exporter::Exporter(llvm::Module &module, const Target &target, Crossings &crossings,
                   NewMemory &memory)
    : module(module), target(target.spec()), model(target.model()), crossings(crossings),
      memory(memory), context(module.getContext()), ir(context) {}

llvm::Error Exporter::run(llvm::Function &original, const Excerpt &source, const Function &legal,
                          const Trace *trace, Reports &reports) {
  function = &original;
  isStrict = original.hasFnAttribute(llvm::Attribute::StrictFP);
  ir.setIsFPConstrained(isStrict);
  excerpt = &source;
  input = &legal;
  blocks.assign(legal.blocks.size(), BlockState());
  reached.clear();
  held.clear();
  newSlots.clear();
  problem.clear();

  eraseBlocks(source.unreachable);
  reach(0);
  for (size_t done = 0; done < reached.size(); ++done) // NOLINT(modernize-loop-convert): it grows.
    exportBlock(reached[done]);
  if (trace)
    describeVariables(*trace);
  eraseInstructions(source.rewritten);
  return problem.empty() ? llvm::Error::success() : reports.refusal(original, nullptr, problem);
}

llvm::BasicBlock *Exporter::newBlock() {
  return llvm::BasicBlock::Create(context, "", function, ir.GetInsertBlock()->getNextNode());
}

void Exporter::exportBlock(uint32_t position) {
  const bool isAdded = position >= excerpt->homes.size();
  block = &blocks[position];
  home = isAdded ? &blocks[input->blocks[position].origin] : block;
  funclet = excerpt->funclets.lookup(excerpt->homeOf(*input, position));
  if (isAdded) {
    ir.SetInsertPoint(block->start);
  } else {
    block->cursor = Cursor(excerpt->homes[position].place);
    block->cursor.resume(ir);
  }
  graph = &input->blocks[position].graph;
  firstValue = block->firstValue = held.size();
  held.resize(firstValue + graph->size());
  for (Value node = 0; node < graph->size(); node = graph->next(node))
    exportNode(node);
}

void Exporter::exportNode(Value node) {
  const Op op = (*graph)[node].op;
  const Shape shape = info(op).shape;
  if (shape == Shape::Leaf) {
    at(node) = leaf(node);
    return;
  }
  if (op == Op::TokenFactor)
    return;
  occasion = excerpt->occasion(graph->source(node).tag);
  origin = occasion ? occasion->origin : nullptr;
  if (origin && function->getSubprogram())
    ir.SetCurrentDebugLocation(origin->getDebugLoc());
  if (op == Op::Opaque)
    opaque(node);
  else if (isTerminator(op))
    terminate(node);
  else if (accessesMemory(op))
    access(node);
  else if (shape == Shape::Plumbing)
    effect(node);
  else if (const Held made = operation(node); made.plain || made.pointer || made.flag)
    at(node) = made;
  else
    intrinsic(node);
}

/// Gives a block its IR and its phis when the first edge to it is seen.
Exporter::BlockState &Exporter::reach(uint32_t position) {
  BlockState &next = blocks[position];
  if (next.start)
    return next;
  const bool isAdded = position >= excerpt->homes.size();
  next.start = isAdded ? newBlock() : excerpt->homes[position].block;
  const llvm::BasicBlock::iterator top = next.start->begin();
  for (const Param &param : input->blocks[position].params)
    next.phis.emplace_back(llvm::PHINode::Create(carrierOf(param.type, param.piece, context), 2))
        ->insertInto(next.start, top);
  if (isAdded || excerpt->homes[position].place)
    reached.push_back(position);
  return next;
}

void Exporter::passArguments(const Edge &edge, llvm::BasicBlock *from) {
  for (const auto &[phi, argument] : llvm::zip(reach(edge.block).phis, edge.args))
    phi->addIncoming(phi->getType()->isPointerTy() ? as(argument, phi->getType()) : plain(argument),
                     from);
}

/// Gives the block that an edge leads to, and tells its phis what comes from the current block.
llvm::BasicBlock *Exporter::follow(const Edge &edge) {
  passArguments(edge, ir.GetInsertBlock());
  return blocks[edge.block].start;
}

void Exporter::branch(Value node) {
  const auto out = graph->edges(node);
  llvm::Value *condition = flag(graph->operands(node)[1]);
  llvm::BasicBlock *taken = follow(out[0]);
  if (out[0].block != out[1].block || out[0].args == out[1].args) {
    ir.CreateCondBr(condition, taken, follow(out[1]));
    return;
  }
  // A phi has one value for each block that leads to it, so the second edge needs a block.
  llvm::BasicBlock *detour = newBlock();
  passArguments(out[1], detour);
  ir.CreateCondBr(condition, taken, detour);
  ir.SetInsertPoint(detour);
  ir.CreateBr(taken);
}

/// The IR block keeps its own terminator, and the new phis get an entry for each of its edges.
void Exporter::leave(Value node) {
  home->cursor.close(ir);
  const auto out = graph->edges(node);
  llvm::SmallDenseMap<const llvm::BasicBlock *, const Edge *> real;
  for (const Edge &edge : out)
    if (const BlockState &next = reach(edge.block); !edge.args.empty())
      real[next.start] = &edge;
  if (!real.empty())
    for (const llvm::BasicBlock *next : successors(ir.GetInsertBlock()))
      if (const Edge *edge = real.lookup(next))
        passArguments(*edge, ir.GetInsertBlock());
}

void Exporter::terminate(Value node) {
  const Op op = (*graph)[node].op;
  if (op == Op::JumpIndirect || op == Op::Return)
    return leave(node);
  home->cursor.open(ir);
  if (op == Op::Branch)
    return branch(node);
  llvm::SmallVector<llvm::BasicBlock *> to;
  for (const Edge &edge : graph->edges(node))
    to.push_back(follow(edge));
  if (op != Op::Switch) {
    to.empty() ? void(ir.CreateUnreachable()) : void(ir.CreateBr(to[0]));
    return;
  }
  llvm::SwitchInst *made = ir.CreateSwitch(plain(graph->operands(node)[1]), to[0], to.size() - 1);
  for (const auto &[number, next] : llvm::zip(graph->cases(node), llvm::drop_begin(to)))
    made->addCase(ir.getInt(number), next);
  // Branch weights and loop hints hold of a terminator that still has the same successors.
  if (origin && isa<llvm::SwitchInst>(origin) && origin->getNumSuccessors() == to.size())
    made->copyMetadata(*origin);
}

/// A variable whose value the legalizer has left out becomes unknown.
void Exporter::describeVariables(const Trace &trace) {
  for (const auto &[old, ref] : excerpt->described) {
    llvm::SmallVector<Part, 2> parts;
    Values values;
    for (const PartValue &part : trace.parts[ref.block][ref.value]) {
      const Held forms =
          part.value == NoValue ? Held() : held[blocks[part.block].firstValue + part.value];
      parts.push_back(part.part);
      values.push_back(old->getType()->isPointerTy() && forms.pointer ? forms.pointer
                       : old->getType()->isIntegerTy(1) && forms.flag ? forms.flag
                                                                      : forms.plain);
    }
    describeInParts(*old, parts, values, module.getDataLayout());
  }
}

} // namespace lanefit::bridge

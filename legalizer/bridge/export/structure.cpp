// The operations that make or move lanes.
#include "legalizer/bridge/export/exporter.h"

#include "legalizer/bridge/export/lanes.h"

namespace lanefit::bridge {

/// Gives null for any other operation.
llvm::Value *Exporter::structure(Value node) {
  const Type type = graph->type(node);
  const Parts x = graph->operands(node);
  const auto lanes = llvm::ElementCount::get(type.lanes(), type.isScalable());
  // An integer that goes into a lane, or comes out of one, may be wider than the lane.
  const auto lane = [&](Value value) { return resized(value, irType(type.element())); };
  switch ((*graph)[node].op) {
  case Op::BuildVector:
    return buildVector(node);
  case Op::SplatVector:
    return splat(ir, lanes, lane(x[0]));
  case Op::ScalarToVector:
    return frozen(
        ir.CreateInsertElement(llvm::PoisonValue::get(irType(type)), lane(x[0]), ir.getInt32(0)));
  case Op::InsertVectorElt: {
    const Values args{plain(x[0]), lane(x[1]), plain(x[2])};
    return ir.CreateInsertElement(args[0], args[1], args[2]);
  }
  case Op::ExtractVectorElt: {
    llvm::Value *vector = plain(x[0]);
    return ir.CreateZExt(ir.CreateExtractElement(vector, plain(x[1])), irType(type));
  }
  case Op::ExtractSubvector:
    return takeLanes(ir, plain(x[0]), graph->immediate(node), lanes);
  case Op::InsertSubvector: {
    llvm::Value *whole = plain(x[0]);
    return putLanes(ir, whole, plain(x[1]), graph->immediate(node), graph->type(x[1]).lanes());
  }
  case Op::ConcatVectors: {
    Values vectors;
    for (const Value operand : x)
      vectors.push_back(plain(operand));
    return joinVectors(ir, vectors, type.lanes());
  }
  case Op::VectorShuffle:
    return shuffle(node);
  default:
    return nullptr;
  }
}

llvm::Value *Exporter::buildVector(Value node) {
  const Parts x = graph->operands(node);
  llvm::Type *element = irType(graph->type(node).element());
  if (llvm::all_equal(x))
    return splat(ir, llvm::ElementCount::getFixed(x.size()), resized(x[0], element));
  const auto isUndef = [&](Value lane) { return (*graph)[lane].op == Op::Undef; };
  const auto isConstant = [&](Value lane) {
    return llvm::isa_and_nonnull<llvm::Constant>(at(lane).plain);
  };
  // To leave lanes out saves instructions, unless the vector is a constant.
  const bool skips = target.hasFreeze && llvm::any_of(x, isUndef) && !llvm::all_of(x, isConstant);
  Values lanes;
  for (const Value lane : x)
    lanes.push_back(skips && isUndef(lane) ? llvm::PoisonValue::get(element)
                                           : resized(lane, element));
  llvm::Value *vector = joinLanes(ir, lanes);
  return skips ? frozen(vector) : vector;
}

/// A lane that the mask leaves out is undef in the graph, but would be poison in IR.
llvm::Value *Exporter::shuffle(Value node) {
  const Parts x = graph->operands(node);
  llvm::SmallVector<int, 16> mask(graph->shuffleMask(node));
  llvm::Value *left = plain(x[0]);
  const bool hasOneSource = (*graph)[x[1]].op == Op::Undef;
  const auto lanes = static_cast<int>(graph->type(x[0]).lanes());
  std::ranges::replace_if(
      mask, [&](int lane) { return lane < 0 || (hasOneSource && lane >= lanes); },
      target.hasFreeze ? -1 : 0);
  llvm::Value *made = hasOneSource ? ir.CreateShuffleVector(left, mask)
                                   : ir.CreateShuffleVector(left, plain(x[1]), mask);
  return llvm::is_contained(mask, -1) ? frozen(made) : made;
}

} // namespace lanefit::bridge

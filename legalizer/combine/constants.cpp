// Reading and making constant vectors.
#include "legalizer/combine/rewrites.h"

namespace lanefit::combine {

std::optional<Constants> constantsOf(const Graph &graph, Value value) {
  const Op op = graph[value].op;
  const bool isVector = op == Op::BuildVector || op == Op::SplatVector;
  Constants result;
  for (const Value lane : isVector ? graph.operands(value) : llvm::ArrayRef<Value>(value)) {
    const Node &node = graph[lane];
    if (node.op == Op::Constant || node.op == Op::ConstantFP)
      result.lanes.emplace_back(graph.constant(lane).zextOrTrunc(graph.type(value).bits()));
    else if (isVector && (node.op == Op::Undef || node.op == Op::Poison))
      result.lanes.emplace_back();
    else
      return std::nullopt;
    result.flags |= node.flags & Flags::Rounded;
  }
  return result;
}

Value emit(Emitter &out, Type type, const Constants &constants) {
  const Type element = type.element();
  llvm::SmallVector<Value, 16> lanes;
  for (size_t i = 0; i < constants.lanes.size(); ++i) {
    const std::optional<llvm::APInt> &bits = constants.lanes[i];
    if (i != 0 && bits == constants.lanes[i - 1])
      lanes.push_back(lanes.back());
    else if (!bits)
      lanes.push_back(out.add(Op::Undef, element));
    else if (type.isFloat())
      lanes.push_back(out.add(Op::ConstantFP, element, {}, packConstant(*bits), constants.flags));
    else
      lanes.push_back(out.add(Op::Constant, element, {}, packConstant(*bits)));
  }
  if (!type.isVector())
    return lanes[0];
  const bool isSplat = type.isScalable() || lanes.size() != type.lanes();
  return out.add(isSplat ? Op::SplatVector : Op::BuildVector, type, lanes);
}

} // namespace lanefit::combine

#include "dag/rewriter.h"

#include <numeric>

namespace lanefit {

/// The nodes so far keep their positions, so each `Match` into `from` stays right.
void Rewriter::startChanging() {
  if (hasChanged())
    return;
  GraphWriter writer(to);
  writer.reserve(2 * size_t{from.size()}, 2 * GraphWriter::wordCount(from));
  writer.appendWordsOf(from);
  writer.setAnnotations(GraphWriter::annotations(from));
  for (Value node = 0; node <= visited; node = from.next(node))
    writer.appendAdopted(&from[node], 0, from[node].results);
  numbers.resize_for_overwrite(from.size());
  std::iota(numbers.begin(), numbers.begin() + to.size(), 0);
}

void Rewriter::copy(Value node) {
  GraphWriter writer(to);
  for (Value &operand : writer.operandsOf(from[node], 0))
    operand = numbers[operand];
  writer.reserve(to.size() + from[node].results, 0);
  std::iota(&numbers[node], &numbers[node] + from[node].results,
            writer.appendAdopted(&from[node], 0, from[node].results));
}

void Rewriter::replace(Value value, Match other) {
  startChanging();
  numbers[value] = other.id();
}

void Rewriter::replace(Match other) {
  startChanging();
  std::iota(&numbers[visited], &numbers[visited] + from[visited].results, other.id());
}

Match Rewriter::add(Op op, llvm::ArrayRef<Type> types, llvm::ArrayRef<Match> operands,
                    Payload payload, Flags flags) {
  llvm::SmallVector<Value, 16> values;
  for (const Match &operand : operands)
    values.push_back(operand.id());
  return add({op, types, values, payload, flags});
}

Match Rewriter::constant(Type type, const ConstantLanes &constants) {
  const Type element = type.element();
  llvm::SmallVector<Match, 16> lanes;
  for (size_t i = 0; i < constants.lanes.size(); ++i) {
    const std::optional<llvm::APInt> &bits = constants.lanes[i];
    if (i != 0 && bits == constants.lanes[i - 1])
      lanes.push_back(lanes.back());
    else if (bits && type.isFloat())
      lanes.push_back(add(Op::ConstantFP, element, {}, packConstant(*bits), constants.flags));
    else
      lanes.push_back(bits ? constant(*bits) : add(Op::Undef, element));
  }
  if (!type.isVector())
    return lanes[0];
  const bool isSplat = type.isScalable() || lanes.size() != type.lanes();
  return add(isSplat ? Op::SplatVector : Op::BuildVector, type, lanes);
}

Graph Rewriter::finish() {
  startChanging();
  llvm::SmallVector<Value, 2> roots;
  for (const Value root : from.roots())
    roots.push_back(numbers[root]);
  GraphWriter(to).setRoots(roots);
  llvm::SmallVector<Value, 256> kept;
  GraphWriter(to).sweep(kept);
  for (Value &value : numbers)
    value = kept[value];
  return std::move(to);
}

} // namespace lanefit

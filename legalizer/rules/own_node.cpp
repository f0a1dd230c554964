// A node of the target's own, which its description calls lane-wise.
#include "legalizer/rules/rules.h"

namespace lanefit {
namespace {

template <typename T>
T entryOr(const std::vector<T> &entries, size_t index, T missing) {
  return index < entries.size() ? entries[index] : missing;
}

bool canPromote(Builder &b, Type type, NewBits newBits) {
  return promotes(newBits) && type.isInt() && b.registerFor(type).bits() >= type.bits();
}

Val promoted(Builder &b, Val x, NewBits newBits) {
  if (b.isLegal(x.type) || x.isWhole())
    return x;
  if (!canPromote(b, x.type, newBits))
    b.refuse("the target's description of it does not say how to promote " + x.type.str(),
             "say how with \"newBits\" in the target file");
  return b.resize(x, b.carrier(x.type).bits(), fillFor(newBits));
}

} // namespace

Vals lowerOwnNode(Builder &b, const InputNode &input, const OwnNode &description) {
  const Type shape = input.types[0];
  const NewBits ofResults = promotesResults(description.newBits) ? NewBits::Any : NewBits::Unfit;
  llvm::SmallVector<std::pair<Type, NewBits>, 4> vectors;
  for (const Type type : input.types)
    vectors.push_back({type, ofResults});
  for (size_t i = 0; i < input.args.size(); ++i)
    if (input.args[i].type.isVector())
      vectors.push_back({input.args[i].type, entryOr(description.newBits, i, NewBits::Unfit)});
  if (!shape.isVector() || !all_of(vectors, [&](auto x) { return x.first.sameShape(shape); }))
    b.refuse("it is described as lane-wise, but its results and vectors differ in lanes");

  const auto areHeld = [&](uint32_t count, bool mayPromote) {
    return all_of(vectors, [&](auto x) {
      const Type chunk = x.first.withLanes(count);
      return b.isLegal(chunk) || (mayPromote && canPromote(b, chunk, x.second));
    });
  };
  uint32_t lanes = fewestChunks(b, shape, [&](uint32_t count) { return areHeld(count, false); });
  if (lanes == Builder::Scalars)
    lanes = fewestChunks(b, shape, [&](uint32_t count) { return areHeld(count, true); });
  if (lanes == Builder::Scalars)
    b.refuse("no legal vectors hold all of its types with the same number of lanes",
             "if wider integers would do, say so with \"newBits\" in the target file");
  const uint32_t count = ceilDiv(shape.lanes(), lanes);

  llvm::SmallVector<Vals, 4> operands;
  for (size_t i = 0; i < input.args.size(); ++i) {
    const Val arg = input.args[i];
    Vals &chunks =
        operands.emplace_back(arg.type.isVector() ? b.chunks(arg, lanes) : Vals(count, arg));
    if (arg.type.isVector())
      chunks.back() = padLanes(b, chunks.back(), arg.type.lanes() - (count - 1) * lanes,
                               entryOr(description.newLanes, i, Pad::Any));
    for (Val &chunk : chunks)
      chunk = promoted(b, chunk, entryOr(description.newBits, i, NewBits::Unfit));
  }
  llvm::SmallVector<Type, 2> types;
  for (const Type type : input.types)
    types.push_back(promoted(b, b.undef(type.withLanes(lanes)), ofResults).type);

  llvm::SmallVector<Vals, 2> chunks(types.size());
  for (uint32_t n = 0; n < count; ++n) {
    Vals args;
    for (const Vals &operand : operands)
      args.push_back(operand[n]);
    const Val first = b.node(Op::Opaque, types, args, input.graph.payload(input.node),
                             input.graph[input.node].flags);
    for (uint32_t i = 0; i < types.size(); ++i)
      chunks[i].push_back(b.narrow(b.result(first, i), input.types[i].bits()));
  }
  Vals results;
  for (size_t i = 0; i < types.size(); ++i)
    results.push_back(b.fromChunks(input.types[i], chunks[i]));
  return results;
}

} // namespace lanefit

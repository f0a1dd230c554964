// A node of the target's own, which its description calls lane-wise.
#include "legalizer/rules/rules.h"

namespace lanefit {
namespace {

template <typename T>
T entryOr(const std::vector<T> &entries, size_t index, T missing) {
  return index < entries.size() ? entries[index] : missing;
}

Val promoted(Builder &b, Val x, NewBits newBits) {
  if (b.isLegal(x.type) || x.isWhole())
    return x;
  if (newBits == NewBits::Unfit || !x.type.isInt() || !b.isLegal(b.carrier(x.type)))
    b.refuse("the target's description of it does not say how to promote " + x.type.str(),
             "give the node \"newBits\" in the target file");
  return b.resize(x, b.carrier(x.type).bits(), fillFor(newBits));
}

} // namespace

Vals lowerOwnNode(Builder &b, const InputNode &input, const OwnNode &description) {
  llvm::SmallVector<Type, 4> vectors;
  for (const Type type : input.types)
    if (type.isVector())
      vectors.push_back(type);
  if (vectors.size() != input.types.size())
    b.refuse("it is described as lane-wise, but not all of its results are vectors");
  for (const Val &arg : input.args)
    if (arg.type.isVector())
      vectors.push_back(arg.type);
  if (!all_of(vectors, [&](Type type) { return type.sameShape(vectors[0]); }))
    b.refuse("it is described as lane-wise, but its vectors differ in lanes");

  // Where every type is legal as it is, nothing needs promoting.
  const uint32_t exact = fewestChunks(b, vectors[0], [&](uint32_t count) {
    return all_of(vectors, [&](Type type) { return b.isLegal(type.withLanes(count)); });
  });
  const uint32_t lanes = exact != Builder::Scalars ? exact : commonLanes(b, vectors, {});
  if (lanes == Builder::Scalars)
    b.refuse("no legal vectors hold all of its types with the same number of lanes");
  const uint32_t count = ceilDiv(vectors[0].lanes(), lanes);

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
    types.push_back(
        promoted(b, b.undef(type.withLanes(lanes)), entryOr(description.newBits, 0, NewBits::Unfit))
            .type);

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

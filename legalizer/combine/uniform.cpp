// Which vectors hold the same integer in every lane, in their own block and in those after it.
#include "dag/control.h"
#include "legalizer/combine/rewrites.h"

namespace lanefit::combine {
namespace {

/// Each round can only take uniformity away, and all but a tangle of loops is settled in two or
/// three. Past this many, no parameter is taken to be uniform.
constexpr unsigned MostRounds = 8;

/// Whether a value is uniform, given which of the values before it and of the parameters are.
bool isUniform(const Function &function, size_t block, Value value, const UniformValues &values,
               const llvm::BitVector &params) {
  using enum Op;
  const Graph &graph = function.blocks[block].graph;
  const Match node(graph, value);
  if (!node.type().isVector() || !node.type().isInt())
    return false;
  if (node.is(SplatVector, BuildVector))
    return splatOf(graph, value) != NoValue;
  if (node.is(VectorShuffle))
    return llvm::all_equal(node.shuffleMask()) && node.shuffleMask()[0] >= 0;
  if (node.is(Param))
    return params[graph.immediate(value)];
  if (node.is(Shared)) {
    const SharedRef ref = graph.sharedRef(value);
    return values[ref.block][function.blocks[ref.block].graph.shared()[ref.position]];
  }
  // Equal lanes in give equal lanes out. `freeze` is not among these, since it may part poison.
  return node.is(Add, Sub, Mul, And, Or, Xor, Shl, Srl, Sra, SMin, SMax, UMin, UMax, ZeroExtend,
                 SignExtend, Truncate) &&
         all_of(graph.operands(value), [&](Value from) { return values[block][from]; });
}

/// Starts from the hope that all is uniform, or without `hopes` that nothing is, and goes round
/// until that is settled.
UniformValues findUniform(const Function &function, bool hopes = true) {
  UniformValues values;
  std::vector<llvm::BitVector> params;
  for (size_t block = 0; block < function.blocks.size(); ++block) {
    values.emplace_back(function.blocks[block].graph.size(), hopes);
    params.emplace_back(function.paramsOf(block).size(), hopes && block != 0);
  }
  for (unsigned round = 0; round < MostRounds; ++round) {
    const auto before = std::pair(values, params);
    for (size_t block = 0; block < values.size(); ++block) {
      for (Value value = 0; value < values[block].size(); ++value)
        values[block][value] = isUniform(function, block, value, values, params[block]);
      for (const Edge &edge : edgesOf(function.blocks[block])) {
        // The edges of an `invoke` fill only the last parameters.
        llvm::BitVector &known = params[edge.block];
        for (size_t i = 0, first = known.size() - edge.args.size(); i < known.size(); ++i)
          known[i] = known[i] && i >= first && values[block][edge.args[i - first]];
      }
    }
    if (!hopes || values.size() == 1 || before == std::pair(values, params))
      return values;
  }
  return findUniform(function, false);
}

} // namespace

// shl x, amount  =>  shl x, (splat_vector (lane 0 of amount)), which the rules can see to be
// uniform
Match uniformAmount(Site &out, Match node) {
  llvm::SmallVector<Match, 4> operands = node.operands();
  Match &amount = operands.back();
  const Type type = amount.type();
  if (!type.isVector() || amount.is(Op::SplatVector, Op::BuildVector))
    return {};
  // The blocks from this one on are as they were, whenever the analysis runs.
  if (out.uniform.empty())
    out.uniform = findUniform(out.draft.function());
  if (!out.uniform[out.block][out.from.operands(out.current()).back()])
    return {};
  const Match first = out.constant(llvm::APInt(32, 0));
  amount = out.add(Op::SplatVector, type,
                   out.add(Op::ExtractVectorElt, type.element(), {amount, first}));
  return out.add(node.op(), node.type(), operands, {}, node.flags());
}

} // namespace lanefit::combine

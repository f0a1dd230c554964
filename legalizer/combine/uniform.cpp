// Which vectors hold the same integer in every lane, in their own block and in those after it.
#include "dag/control.h"
#include "legalizer/combine/rewrites.h"

namespace lanefit::combine {
namespace {

/// Each round can only take uniformity away, and all but a tangle of loops is settled in two or
/// three. Past this many, no parameter is taken to be uniform.
constexpr unsigned MostRounds = 8;

/// Whether equal lanes in give equal lanes out. `freeze` does not, since it may part poison.
bool keepsLanesEqual(Op op) {
  using enum Op;
  return llvm::is_contained(std::array{Add, Sub, Mul, And, Or, Xor, Shl, Srl, Sra, SMin, SMax, UMin,
                                       UMax, ZeroExtend, SignExtend, Truncate},
                            op);
}

class Uniformity {
public:
  explicit Uniformity(const Function &function) : function(function) {
    for (size_t i = 0; i < function.blocks.size(); ++i) {
      values.emplace_back(function.blocks[i].graph.size(), true);
      params.emplace_back(function.paramsOf(i).size(), i != 0);
    }
  }

  /// Starts from the hope that all is uniform, and gives it up wherever it proves false.
  UniformValues run() {
    for (unsigned round = 0; round < MostRounds; ++round)
      if (!visitAll() || function.blocks.size() == 1)
        return std::move(values);
    isLocal = true;
    visitAll();
    return std::move(values);
  }

private:
  bool visitAll() {
    changed = false;
    for (size_t block = 0; block < values.size(); ++block) {
      const Graph &graph = function.blocks[block].graph;
      for (Value value = 0; value < graph.size(); ++value)
        require(values[block], value, isUniform(block, value));
      for (const Edge &edge : edgesOf(function.blocks[block]))
        pass(block, edge);
    }
    return changed;
  }

  void require(llvm::BitVector &known, size_t position, bool holds) {
    if (known[position] && !holds) {
      known.reset(position);
      changed = true;
    }
  }

  /// The edges of an `invoke` fill only the last parameters.
  void pass(size_t block, const Edge &edge) {
    llvm::BitVector &known = params[edge.block];
    const size_t first = known.size() - edge.args.size();
    for (size_t i = 0; i < known.size(); ++i)
      require(known, i, i >= first && values[block][edge.args[i - first]]);
  }

  bool isUniform(size_t block, Value value) const {
    const Graph &graph = function.blocks[block].graph;
    const Node &node = graph[value];
    if (!node.type.isVector() || !node.type.isInt() || has(node.flags, Modifiers))
      return false;
    switch (node.op) {
    case Op::SplatVector:
    case Op::BuildVector:
      return splatOf(graph, value) != NoValue;
    case Op::VectorShuffle:
      return llvm::all_equal(graph.shuffleMask(value)) && graph.shuffleMask(value)[0] >= 0;
    case Op::Param:
      return !isLocal && params[block][graph.immediate(value)];
    case Op::Shared: {
      const SharedRef ref = graph.sharedRef(value);
      return !isLocal && values[ref.block][function.blocks[ref.block].graph.shared()[ref.position]];
    }
    default:
      return keepsLanesEqual(node.op) &&
             llvm::all_of(graph.operands(value), [&](Value from) { return values[block][from]; });
    }
  }

  const Function &function;
  std::vector<llvm::BitVector> values;
  std::vector<llvm::BitVector> params;
  bool changed = false;
  bool isLocal = false;
};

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
    out.uniform = Uniformity(out.draft.function()).run();
  if (!out.uniform[out.block][out.from.operands(out.current()).back()])
    return {};
  const Match first = out.constant(llvm::APInt(32, 0));
  amount = out.add(Op::SplatVector, type,
                   out.add(Op::ExtractVectorElt, type.element(), {amount, first}));
  return out.add(node.op(), node.type(), operands, {}, node.flags());
}

} // namespace lanefit::combine

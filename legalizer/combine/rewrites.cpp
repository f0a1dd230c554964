#include "legalizer/combine/rewrites.h"

#include "legalizer/emit/cast_folds.h"
#include "targets/support.h"

#include <bit>

namespace lanefit {
namespace combine {
namespace {

// cast (constant vector)  =>  constant vector
Match castOfConstants(Site &out, Match cast) {
  if (!cast[0].is(Op::BuildVector, Op::SplatVector))
    return {};
  const auto folded = castConstants(out.graph()[cast.id()].op, cast[0].type(), cast.type(),
                                    out.graph().immediate(cast.id()), cast[0].constants());
  return folded ? out.constant(cast.type(), *folded) : Match();
}

// fp_round (fadd (fp_extend x), (fp_extend y))  =>  fadd x, y
Match narrowArithmetic(Site &out, Match round) {
  const Type type = round.type();
  const Match wide = round.as(Op::FpRound)[0];
  const auto narrowed = [&](Match x) {
    return x.is(Op::FpExtend) ? x[0] : out.constant(type, *exactConstants(x, type));
  };
  const std::optional<Flags> flags = narrowArithmeticFlags(wide, type, out.types.target);
  return flags ? out.add(wide.op(), type, {narrowed(wide[0]), narrowed(wide[1])}, {}, *flags)
               : Match();
}

// gather 0, (ptradd (splat_vector base), offsets)  =>  gather base, offsets
Match commonBase(Site &out, Match access) {
  const size_t at = traits(access.op()).address;
  const Match sum = access[at + 1].as(Op::PtrAdd);
  const Match base = sum[0].as(Op::SplatVector)[0];
  if (!base || out.types.isLegal(sum.type()) || access.access().scale != 1 ||
      access[at].constant() != 0)
    return {};
  MemAccess mem = access.access();
  mem.signedIndex = true;
  llvm::SmallVector<Match, 4> operands = access.operands();
  operands[at] = base;
  operands[at + 1] = sum[1];
  const Match other = out.add(access.op(), resultTypes(out.from, out.current()), operands,
                              pack(mem), access.flags());
  out.replace(other);
  return other;
}

struct Row {
  /// The opcodes at which the pattern ends; none stands for every cast.
  std::array<Op, 7> ops{};
  Rewrite *rewrite;
  /// If any are given, the pattern starts at one of these opcodes.
  std::array<Op, 2> from{};
  /// If any are given, the target must have one of these on some type.
  std::array<Op, 4> needs{};
  /// If one is given, the target must lack it on some type or in some form. Otherwise the pattern
  /// is as good as its replacement.
  Op lacks = Op::Result;
  /// If one is given, the row applies only with this option.
  bool Options::*option = nullptr;
  /// A row that is no idiom applies to every block, and to vectors of every kind.
  bool isIdiom = option == nullptr;
};

using enum Op;

// The rows for an opcode are tried in this order.
// clang-format off
constexpr auto Rows = std::to_array<Row>({
    {.rewrite = castOfConstants, .from = {BuildVector, SplatVector}, .option = &Options::foldSplatCasts},
    {.ops = {FpRound}, .rewrite = narrowArithmetic, .option = &Options::narrowFloats},
    {.ops = {Truncate}, .rewrite = undoExtension, .from = {SignExtend, ZeroExtend}, .lacks = Truncate},
    {.ops = {Truncate}, .rewrite = clampThenTruncate, .from = {SMax}, .needs = {TruncateSSatS, TruncateSSatU, PackSSatS, PackSSatU}},
    {.ops = {Truncate}, .rewrite = average, .from = {Srl, Sra}, .needs = {AvgCeilU, AvgFloorU, AvgCeilS, AvgFloorS}},
    {.ops = {Truncate}, .rewrite = highHalf, .from = {Srl, Sra}, .needs = {MulHS, MulHU}},
    {.ops = {Abs}, .rewrite = distance, .needs = {AbdS, AbdU, SMax, UMax}},
    {.ops = {VSelect}, .rewrite = chosenDistance, .from = {Sub}, .needs = {AbdS, AbdU, SMax, UMax}},
    {.ops = {VSelect}, .rewrite = chosenFloat, .needs = {FMinSelect, FMaxSelect}},
    {.ops = {SetCC}, .rewrite = maskTest, .from = {Bitcast}, .lacks = ReduceOr},
    {.ops = {UIntToFp}, .rewrite = signedConversion, .needs = {SIntToFp}, .lacks = UIntToFp},
    {.ops = {VectorShuffle}, .rewrite = splatShuffle, .from = {InsertVectorElt}, .lacks = VectorShuffle},
    {.ops = {Mul}, .rewrite = wideningProduct, .needs = {SMulLow, UMulLow, MulHS, MulHU}, .lacks = Mul},
    {.ops = {Add}, .rewrite = neighbourSums, .needs = {DotPairs, SAddPairs, UAddPairs}},
    {.ops = {ReduceAdd}, .rewrite = totalSum, .needs = {DotPairs, SAddPairs, UAddPairs}},
    {.ops = {PartialReduceUMLA, PartialReduceSMLA, PartialReduceSUMLA}, .rewrite = partialSum, .needs = {DotPairs, SAddPairs, UAddPairs}},
    {.ops = {Load}, .rewrite = loadInWindow, .from = {BuildVector, InsertVectorElt}, .needs = {VectorShuffle}, .lacks = InsertVectorElt},
    {.ops = {Load}, .rewrite = extendingLoad, .from = {SignExtend, ZeroExtend}, .lacks = ZeroExtend},
    {.ops = {MaskedGather, MaskedScatter, VpGather, VpScatter, Histogram}, .rewrite = commonBase, .isIdiom = false},
    {.ops = {BuildVector, InsertVectorElt}, .rewrite = shuffleExtracted, .needs = {VectorShuffle}, .lacks = InsertVectorElt},
    {.ops = {Shl, Srl, Sra, Rotl, Rotr, Fshl, Fshr}, .rewrite = uniformAmount, .needs = {ShlScalar, SrlScalar, SraScalar}},
});
// clang-format on
static_assert(Rows.size() <= 32);

/// Idioms leave a block alone if none of its fixed vectors needs legalizing, as in lanefit's
/// output.
bool hasWorkOnVectors(const Graph &graph, const TargetSpec &target) {
  for (Value node = 0; node < graph.size(); node = graph.next(node))
    if (const Type type = graph.type(node);
        type.isVector() && !type.isScalable() &&
        (!target.isLegal(type) || !supports(target, graph, node) ||
         (graph[node].op == UIntToFp && has(graph[node].flags, Flags::NonNeg) &&
          !target.hasEverywhere(UIntToFp))))
      return true;
  return false;
}

[[gnu::noinline]] void tryRows(Site &out, Value node, uint32_t rows) {
  const Node &record = out.from[node];
  const auto takesIdioms = [&] {
    if (record.type.isScalable() || has(record.flags, Modifiers))
      return false;
    if (!out.hasWork)
      out.hasWork = hasWorkOnVectors(out.from, out.types.target);
    return *out.hasWork;
  };
  for (; rows != 0; rows &= rows - 1)
    if (const Row &row = Rows[std::countr_zero(rows)]; !row.isIdiom || takesIdioms())
      if (const Match other = row.rewrite(out, out[node]))
        return out.replace(node, other);
}

} // namespace
} // namespace combine

Rewrites::Rewrites(TypeTable &types, const Options &options) : types(types) {
  for (size_t index = 0; index < combine::Rows.size(); ++index) {
    const combine::Row &row = combine::Rows[index];
    if ((row.option && !(options.*row.option)) ||
        (row.needs[0] != Op::Result && !types.hasAnywhere(row.needs)) ||
        (row.lacks != Op::Result && types.target.hasEverywhere(row.lacks)))
      continue;
    const uint64_t ends = uint64_t{1} << index;
    const uint64_t starts = ends << 32;
    for (const Op op : row.ops)
      rowsFor[static_cast<size_t>(op)] |= row.from[0] == Op::Result ? ends | starts : ends;
    // The casts lie together in the opcode table, and `bitcast` follows them.
    for (auto op = size_t(Op::AnyExtend); row.ops[0] == Op::Result && op <= size_t(Op::Bitcast);
         ++op)
      if (TraitTable[op].shape == Shape::Cast || static_cast<Op>(op) == Op::Bitcast)
        rowsFor[op] |= ends;
    for (const Op op : row.from)
      rowsFor[static_cast<size_t>(op)] |= starts;
    idioms |= row.isIdiom ? ends : 0;
  }
  rowsFor[static_cast<size_t>(Op::Result)] = 0; // It only pads the lists of opcodes.
}

Cues Rewrites::survey(const Function &function) const {
  uint64_t merged = 0;
  uint64_t rows = 0;
  __builtin_prefetch(function.name.data());
  for (const Block &block : function.blocks) {
    GraphWriter::prefetch(block.graph);
    for (const Node &record : GraphWriter::records(block.graph)) {
      merged |= record.type.raw();
      rows |= rowsFor[static_cast<size_t>(record.op)];
    }
  }
  const Type all = Type::fromRaw(merged);
  return {all, static_cast<uint32_t>(rows & rows >> 32) & (all.isVector() ? ~0U : ~idioms)};
}

void Rewrites::apply(Draft &draft, uint32_t possible) const {
  combine::UniformValues uniform;
  for (uint32_t block = 0; block < draft.blockCount(); ++block) {
    combine::Site out(draft, block, types, uniform);
    const auto rowsAt = [&](const Node &record) -> uint32_t {
      return rowsFor[static_cast<size_t>(record.op)] & possible;
    };
    out.run(rowsAt, [&](Value node) { combine::tryRows(out, node, rowsAt(out.from[node])); });
    draft.commit(block, out);
  }
}

} // namespace lanefit

// Turning scalable types into fixed ones, for a vscale that is known.
#include "dag/control.h"
#include "legalizer/combine/passes.h"

#include <cstdlib>
#include <utility>

namespace lanefit {
namespace {

/// Multiplies by vscale whatever is stated per unit of it: lane counts, positions and sizes.
class Scaler {
public:
  explicit Scaler(uint32_t vscale) : vscale(vscale) {}

  void scale(std::vector<Param> &params) {
    for (Param &param : params) {
      param.type = fixed(param.type);
      scale(param.piece);
    }
  }

  /// What replaces the node that is being visited.
  Match scaled(Rewriter &out) {
    const Graph &from = out.from;
    const Value node = out.current();
    llvm::SmallVector<Type, 4> types = resultTypes(from, node);
    for (Type &type : types)
      type = fixed(type);
    if (from[node].op == Op::VScale)
      return out.constant(llvm::APInt(64, from.immediate(node)).sextOrTrunc(types[0].bits()) *
                          vscale);
    if (!isOutOfRange(from, node))
      return out.remake(types, payloadOf(from, node));
    if (from[node].op != Op::ExtractSubvector)
      return out.add(Op::Poison, types);
    // The lanes that do exist keep their values.
    const Match whole = out[node][0];
    llvm::SmallVector<int32_t, 16> mask(types[0].lanes(), -1);
    const uint64_t first = from.immediate(node);
    for (uint64_t lane = first; lane < whole.type().lanes(); ++lane)
      mask[lane - first] = static_cast<int32_t>(lane);
    return out.add(Op::VectorShuffle, types, {whole, whole}, packMask(mask));
  }

  /// A type that has no fixed counterpart, if one was met.
  Type tooLong;

private:
  Type fixed(Type type) {
    if (!type.isScalable())
      return type;
    const uint64_t lanes = uint64_t{type.lanes()} * vscale;
    if (lanes > Type::MaxCount) {
      tooLong = type;
      return type;
    }
    return Type::vector(type, static_cast<uint32_t>(lanes));
  }

  void scale(Piece &piece) {
    if (!piece.whole.isScalable())
      return;
    piece.whole = fixed(piece.whole);
    piece.firstLane *= vscale;
    piece.lanes *= vscale;
  }

  /// The vector that an `insert_subvector` or `extract_subvector` moves, and the one that holds it.
  static std::pair<Type, Type> partAndWhole(const Graph &graph, Value node) {
    const llvm::ArrayRef<Value> operands = graph.operands(node);
    const Value part = graph[node].op == Op::InsertSubvector ? operands[1] : node;
    return {graph.type(part), graph.type(operands[0])};
  }

  /// Whether a node names lanes that only a greater vscale has.
  bool isOutOfRange(const Graph &graph, Value node) {
    const Op op = graph[node].op;
    if (op == Op::InsertSubvector || op == Op::ExtractSubvector) {
      const auto [part, whole] = partAndWhole(graph, node);
      return !part.isScalable() && graph.immediate(node) + part.lanes() > fixed(whole).lanes();
    }
    return (op == Op::VectorSplice || op == Op::VpSplice) &&
           std::abs(static_cast<int64_t>(graph.immediate(node))) >
               int64_t{fixed(graph.type(node)).lanes()};
  }

  /// Whether a node's immediate counts lanes per unit of vscale.
  static bool hasScalablePosition(const Graph &graph, Value node) {
    const Op op = graph[node].op;
    if (op == Op::InsertSubvector || op == Op::ExtractSubvector)
      return partAndWhole(graph, node).first.isScalable();
    return (op == Op::LoopDependenceWar || op == Op::LoopDependenceRaw) &&
           graph.type(node).isScalable();
  }

  Words payloadOf(const Graph &graph, Value node) {
    Words words(GraphWriter::payload(graph, node));
    const auto overwrite = [&](const auto &record) { llvm::copy(pack(record), words.begin()); };
    const Op op = graph[node].op;
    if (info(op).shape == Shape::Memory) {
      MemAccess access = graph.access(node);
      access.type = fixed(access.type);
      overwrite(access);
    } else if (op == Op::FrameIndex) {
      StackSlot slot = graph.slot(node);
      slot.size *= std::exchange(slot.scalable, false) ? vscale : 1;
      overwrite(slot);
    } else if (op == Op::Register) {
      RegisterRef reg = graph.registerRef(node);
      scale(reg.piece);
      overwrite(reg);
    } else if (isCall(op)) {
      // The signature comes first, and keeps its size.
      CallSite site = unpackCall(ownPayload(op, words));
      scale(site.params);
      scale(site.results);
      llvm::copy(packCall(site), words.begin());
    } else if (hasScalablePosition(graph, node)) {
      overwrite(graph.immediate(node) * vscale);
    }
    return words;
  }

  uint32_t vscale;
};

} // namespace

llvm::Error fixVScale(Draft &draft, uint32_t vscale) {
  Scaler scaler(vscale);
  Function &function = draft.edit();
  scaler.scale(function.params);
  scaler.scale(function.results);
  for (uint32_t block = 0; block < draft.blockCount(); ++block) {
    scaler.scale(function.blocks[block].params);
    Rewriter out(draft.graph(block));
    out.run([&](Value) { out.replace(scaler.scaled(out)); });
    draft.commit(block, out);
  }
  if (scaler.tooLong)
    return llvm::make_error<Diagnostic>(
        "at a vscale of " + std::to_string(vscale) + ", " + scaler.tooLong.str() +
        " has more lanes than the limit of " + std::to_string(Type::MaxCount));
  return llvm::Error::success();
}

} // namespace lanefit
